# 5,011 PASCAL VOC 2007 photos at a long side of 320, and COCO photos with no VOC class. See docs/data.md.
_base_ = 'voc_classes.py'

data_root = 'data/minivoc'
_layout = 'This config reads minivoc from data/minivoc (VOC2007/, ood_val/, ood_test/). Or pass --data and --ood.'
_source = dict(type='AnnotatedImages', data_root=data_root, layout=_layout)
_known = dict(_source, metainfo=dict(classes=_base_.pop('voc_classes')))

train_pipeline = [
    dict(type='LoadPhoto'),
    dict(type='LoadAnnotations'),
    dict(type='Resize', scale=(320, 320), keep_ratio=True),
    dict(type='RandomFlip', prob=0.5),
    dict(type='PackDetInputs'),
]
test_pipeline = [
    dict(type='LoadPhoto'),
    dict(type='Resize', scale=(320, 320), keep_ratio=True),
    dict(type='PackDetInputs'),
]

train_dataloader = dict(
    batch_size=8,
    num_workers=0,
    sampler=dict(type='InfiniteSampler'),
    batch_sampler=dict(type='AspectRatioBatchSampler'),
    dataset=dict(_known, ann_file='VOC2007/ImageSets/Main/train.txt', pipeline=train_pipeline),
)
val_dataloader = dict(dataset=dict(_known, ann_file='VOC2007/ImageSets/Main/val.txt', pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(_known, ann_file='VOC2007/ImageSets/Main/test.txt', pipeline=test_pipeline))
ood_datasets = dict(coco=dict(_source, ann_file='ood_test'))
