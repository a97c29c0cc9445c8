# Handwritten digits on photos, composed on first use. 0 to 5 are known; 6 to 9 are in the OOD set alone.
_source = dict(type='DigitScenes', data_root='data/digits')
_known = dict(_source, metainfo=dict(classes=('0', '1', '2', '3', '4', '5')))

train_pipeline = [
    dict(type='LoadPhoto'),
    dict(type='LoadAnnotations'),
    dict(type='Resize', scale=(128, 128), keep_ratio=True),
    dict(type='PackDetInputs'),
]
test_pipeline = [
    dict(type='LoadPhoto'),
    dict(type='Resize', scale=(128, 128), keep_ratio=True),
    dict(type='PackDetInputs'),
]

train_dataloader = dict(
    batch_size=8,
    num_workers=0,
    sampler=dict(type='InfiniteSampler'),
    dataset=dict(_known, split='train', pipeline=train_pipeline),
)
val_dataloader = dict(dataset=dict(_known, split='val', pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(_known, split='test', pipeline=test_pipeline))
ood_datasets = dict(digits=dict(_source, split='ood_test'))
