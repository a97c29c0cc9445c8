# iOD's detector: no FPN, and the backbone's last stage runs on each RoI.
_base_ = 'faster-rcnn_r50.py'

_shared = dict(depth=50, norm_cfg=_base_.model.backbone.norm_cfg, init_cfg=_base_.model.backbone.init_cfg)
model = dict(
    backbone=dict(num_stages=3, strides=(1, 2, 2), dilations=(1, 1, 1), out_indices=(2,)),
    neck=None,
    rpn_head=dict(in_channels=1024, feat_channels=1024, anchor_generator=dict(scales=[2, 4, 8, 16, 32], strides=[16])),
    roi_head=dict(
        bbox_roi_extractor=dict(featmap_strides=[16], output_size=14),
        bbox_head=dict(
            _delete_=True,
            type='C4BBoxHead',
            stage=dict(_shared, type='ResLayer'),
            in_channels=2048,
            num_classes=20,
            reg_class_agnostic=True,
            bbox_coder=dict(type='DeltaXYWHBBoxCoder', target_stds=[0.1, 0.1, 0.2, 0.2]),
            loss_cls=dict(type='CrossEntropyLoss'),
            loss_bbox=dict(type='L1Loss'),
        ),
    ),
    train_cfg=dict(rpn_proposal=dict(nms_pre=12000, max_per_img=2000)),
    test_cfg=dict(rpn=dict(nms_pre=6000, max_per_img=1000), rcnn=dict(nms=dict(iou_threshold=0.3))),
)
