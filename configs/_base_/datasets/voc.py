# The VOS benchmark on PASCAL VOC, from MMDetection's VOCdevkit: 2007 and 2012 trainval, then 2007 test.
_base_ = ['vos_loaders.py', 'vos_ood.py', 'voc_classes.py']

_known = dict(
    data_root='data/VOCdevkit',
    metainfo=dict(classes=_base_.pop('voc_classes')),
    layout='Unpack PASCAL VOC 2007 (trainval and test) and 2012 (trainval) so that data/VOCdevkit/VOC2007 and '
    'data/VOCdevkit/VOC2012 each hold Annotations/, ImageSets/ and JPEGImages/. Or pass --data PATH.',
)
_trainval = [f'VOC{year}/ImageSets/Main/trainval.txt' for year in (2007, 2012)]
train_dataloader = dict(dataset=dict(_known, ann_file=_trainval))
# The recipe has no validation split.
val_dataloader = dict(dataset=dict(_known, ann_file='VOC2007/ImageSets/Main/test.txt'))
test_dataloader = dict(dataset=dict(_known, ann_file='VOC2007/ImageSets/Main/test.txt'))
