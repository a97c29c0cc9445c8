# The VOS benchmark's OOD sets for VOC. BDD100K has another COCO subset.
_ood = dict(
    type='AnnotatedImages',
    layout="The papers' OOD sets come from the README of deeplearning-wisc/vos, and belong in data/coco and "
    'data/OpenImages. Or pass --ood NAME=PATH.',
)
ood_datasets = dict(
    coco=dict(
        _ood,
        data_root='data/coco',
        ann_file='annotations/instances_val2017_ood_rm_overlap.json',
        image_dir='val2017',
    ),
    openimages=dict(
        _ood,
        data_root='data/OpenImages/ood_classes_rm_overlap',
        ann_file='COCO-Format/val_coco_format.json',
        image_dir='images',
    ),
)
