# How the VOS benchmark loads its images, for VOC and BDD100K alike.
_resize = dict(keep_ratio=True, backend='pillow')
train_pipeline = [
    dict(type='LoadPhoto'),
    dict(type='LoadAnnotations'),
    dict(type='RandomChoiceResize', scales=[(1333, side) for side in range(480, 801, 32)], **_resize),
    dict(type='RandomFlip', prob=0.5),
    dict(type='PackDetInputs'),
]
test_pipeline = [
    dict(type='LoadPhoto'),
    dict(type='Resize', scale=(1333, 800), **_resize),
    dict(type='PackDetInputs'),
]

train_dataloader = dict(
    batch_size=2,
    num_workers=2,
    sampler=dict(type='InfiniteSampler'),
    batch_sampler=dict(type='AspectRatioBatchSampler'),
    dataset=dict(type='AnnotatedImages', pipeline=train_pipeline, filter_cfg=dict(filter_empty_gt=True)),
)
val_dataloader = dict(num_workers=2, dataset=dict(type='AnnotatedImages', pipeline=test_pipeline))
test_dataloader = dict(num_workers=2, dataset=dict(type='AnnotatedImages', pipeline=test_pipeline))
