# OpenDet's head and losses. Beside a detector in `_base_`, switch them on with `model = _base_.pop('opendet')`.
opendet = dict(
    roi_head=dict(
        bbox_head=dict(
            type='OpenSetBBoxHead',
            cls_predictor_cfg=dict(type='CosineClassifier', scale=20.0),
            bbox_coder=dict(clip_border=True),
            init_cfg=[
                dict(type='Caffe2Xavier', override=[dict(name='shared_fcs'), dict(name='reg_fcs')]),
                dict(type='Normal', std=0.001, override=dict(name='fc_reg')),
            ],
        ),
        extra_losses=dict(
            contrast=dict(type='InstanceContrastiveLoss', num_classes=20, channels=1024, loss_weight=0.1),
            unknown=dict(type='UnknownProbabilityLoss', hard_examples=3, loss_weight=1.0, start_iter=101),
        ),
    )
)
