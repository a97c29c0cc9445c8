# A detector for 128-pixel scenes, which trains from scratch in minutes.
_base_ = 'faster-rcnn_r50.py'

model = dict(
    data_preprocessor=dict(pad_size_divisor=16),
    backbone=dict(
        depth=18,
        stem_channels=16,
        base_channels=16,
        num_stages=3,
        strides=(1, 2, 2),
        dilations=(1, 1, 1),
        out_indices=(1, 2),
        frozen_stages=-1,
        norm_cfg=dict(requires_grad=True),
        norm_eval=False,
        init_cfg=None,
    ),
    neck=dict(in_channels=[32, 64], out_channels=32, num_outs=2),
    rpn_head=dict(
        in_channels=32,
        feat_channels=32,
        anchor_generator=dict(scales=[3.5], ratios=[1, 1.7], strides=[8, 16]),
    ),
    roi_head=dict(
        bbox_roi_extractor=dict(featmap_strides=[8, 16], output_size=5, sampling_ratio=2),
        bbox_head=dict(
            in_channels=32,
            roi_feat_size=5,
            fc_out_channels=256,
            num_classes=6,
            bbox_coder=dict(clip_border=True),
        ),
    ),
    train_cfg=dict(
        rpn=dict(assigner=dict(pos_iou_thr=0.5, min_pos_iou=0.2), sampler=dict(num=64)),
        rpn_proposal=dict(nms_pre=100, max_per_img=64),
        rcnn=dict(sampler=dict(num=32, pos_fraction=0.5)),
    ),
    test_cfg=dict(rpn=dict(nms_pre=100, max_per_img=32), rcnn=dict(nms=dict(iou_threshold=0.3))),
)
