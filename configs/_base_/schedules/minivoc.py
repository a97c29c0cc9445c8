# Three passes over minivoc's 4,000 training images.
train_cfg = dict(type='ResumableTrainLoop', max_iters=1500)
optim_wrapper = dict(
    type='OptimWrapper',
    optimizer=dict(type='AdamW', lr=6e-4, weight_decay=0.05),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.2))),
)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, by_epoch=False, begin=0, end=50),
    dict(type='LinearLR', start_factor=1, end_factor=0.01, by_epoch=False, begin=500, end=1500),
]
auto_scale_lr = dict(enable=False, base_batch_size=8)
