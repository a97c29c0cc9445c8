# The VOS benchmark on PASCAL VOC, from MMDetection's VOCdevkit: 2007 and 2012 trainval, then 2007 test.
_base_ = 'vos_loaders.py'

_classes = (
    *('aeroplane', 'bicycle', 'bird', 'boat', 'bottle', 'bus', 'car', 'cat', 'chair', 'cow', 'diningtable'),
    *('dog', 'horse', 'motorbike', 'person', 'pottedplant', 'sheep', 'sofa', 'train', 'tvmonitor'),
)
_known = dict(
    data_root='data/VOCdevkit',
    metainfo=dict(classes=_classes),
    layout='Unpack PASCAL VOC 2007 (trainval and test) and 2012 (trainval) so that data/VOCdevkit/VOC2007 and '
    'data/VOCdevkit/VOC2012 each hold Annotations/, ImageSets/ and JPEGImages/. Or pass --data PATH.',
)
_trainval = [f'VOC{year}/ImageSets/Main/trainval.txt' for year in (2007, 2012)]
train_dataloader = dict(dataset=dict(_known, ann_file=_trainval))
# The recipe has no validation split.
val_dataloader = dict(dataset=dict(_known, ann_file='VOC2007/ImageSets/Main/test.txt'))
test_dataloader = dict(dataset=dict(_known, ann_file='VOC2007/ImageSets/Main/test.txt'))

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
