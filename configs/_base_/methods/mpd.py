# MPD with the paper's settings. Beside a detector in `_base_`, switch it on with `model = _base_.pop('mpd')`.
# (Two bases cannot both define `model`.)
mpd = dict(
    method_neck=dict(
        type='MPDNeck',
        channels=256,
        steps=4,
        kernel_size=5,
        sigma=0.8,
        loss_ood=dict(type='PhaseLoss', loss_weight=0.001),
        loss_aug=dict(type='PhaseLoss', loss_weight=0.001),
        loss_dis=dict(type='MapDivergenceLoss', loss_weight=0.001),
    ),
    roi_head=dict(
        extra_losses=dict(
            consistency=dict(type='ConsistencyLoss', loss_weight=0.001),
            uncertainty=dict(type='UncertaintyLoss', loss_weight=0.1),
        )
    ),
)
