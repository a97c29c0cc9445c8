train_cfg = dict(type='ResumableTrainLoop', max_iters=1200)
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type='AdamW', lr=3e-3, weight_decay=0.05))
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, by_epoch=False, begin=0, end=50),
    dict(type='LinearLR', start_factor=1, end_factor=0.01, by_epoch=False, begin=400, end=1200),
]
auto_scale_lr = dict(enable=False, base_batch_size=8)
