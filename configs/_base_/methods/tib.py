# TIB with the paper's settings. Beside a detector in `_base_`, switch it on with `model = _base_.pop('tib')`.
tib = dict(
    method_neck=dict(type='TIBNeck', channels=256, kl_weight=0.0001),
    roi_head=dict(
        bbox_head=dict(refiner=dict(type='BottleneckMixture', channels=1024, branches=8, width=256, kl_weight=0.0001)),
        extra_losses=dict(
            discrepancy=dict(type='DiscrepancyLoss', loss_weight=0.001),
            uncertainty=dict(type='UncertaintyLoss', loss_weight=0.1),
        ),
    ),
)
