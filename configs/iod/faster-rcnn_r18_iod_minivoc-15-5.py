# With an FPN, since a C4 head costs a CPU four times the rest of the detector.
_base_ = ['../baseline/faster-rcnn_r18_minivoc.py', '../_base_/methods/iod.py']


def _schedule(steps: int, lr: float) -> dict:
    return dict(
        train_cfg=dict(max_iters=steps),
        optim_wrapper=dict(optimizer=dict(lr=lr)),
        param_scheduler=[
            dict(type='LinearLR', start_factor=0.01, by_epoch=False, begin=0, end=min(steps // 10, 50)),
            dict(type='LinearLR', start_factor=1, end_factor=0.01, by_epoch=False, begin=steps // 3, end=steps),
        ],
    )


incremental = dict(
    phases=dict(base=_schedule(800, 6e-4), incremental=_schedule(350, 3e-4), finetune=_schedule(100, 1e-4))
)
