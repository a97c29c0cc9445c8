# iOD's phases, in order. Each starts from the config, with its own entries laid over it.
_roi_losses = dict(loss_cls=dict(type='CrossEntropyLoss', loss_weight=0.8), loss_bbox=dict(loss_weight=0.8))
incremental = dict(
    new_classes=5,  # the last five; or a list of names
    phases=dict(
        base=dict(classes='old'),
        incremental=dict(
            classes='new',
            distillation=dict(map_weight=1.0, logit_weight=0.2, box_weight=0.2, temperature=6.0),
            warp=dict(layer='shared_fcs.1.weight', interval=20, images_per_class=10, features_per_class=100),
            model=dict(roi_head=dict(bbox_head=_roi_losses)),
        ),
        finetune=dict(classes='all', images_per_class=10),
    ),
)
