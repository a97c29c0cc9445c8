# A detector for photos of about 320 pixels, which two CPU cores can train.
_base_ = 'faster-rcnn_r50.py'

model = dict(
    backbone=dict(depth=18, out_indices=(1, 2, 3), init_cfg=dict(checkpoint='hf://timm/resnet18.tv_in1k')),
    neck=dict(in_channels=[128, 256, 512], out_channels=128, num_outs=3),
    rpn_head=dict(in_channels=128, feat_channels=128, anchor_generator=dict(scales=[4, 7], strides=[8, 16, 32])),
    roi_head=dict(
        bbox_roi_extractor=dict(featmap_strides=[8, 16, 32], sampling_ratio=2, finest_scale=40),
        bbox_head=dict(in_channels=128, fc_out_channels=512, bbox_coder=dict(clip_border=True)),
    ),
    train_cfg=dict(
        rpn=dict(assigner=dict(pos_iou_thr=0.6, min_pos_iou=0.2)),
        rpn_proposal=dict(nms_pre=200, max_per_img=200),
        rcnn=dict(sampler=dict(num=64)),
    ),
    test_cfg=dict(rpn=dict(nms_pre=200, max_per_img=150)),
)
