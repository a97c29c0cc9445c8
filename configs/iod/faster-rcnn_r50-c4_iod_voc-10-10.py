_base_ = 'faster-rcnn_r50-c4_iod_voc-15-5.py'

model = dict(test_cfg=dict(rcnn=dict(nms=dict(iou_threshold=0.4))))
incremental = dict(
    new_classes=10,
    phases=dict(incremental=dict(train_cfg=dict(max_iters=18000)), finetune=dict(train_cfg=dict(max_iters=5000))),
)
