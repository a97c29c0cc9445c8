# The VOS benchmark on BDD100K, from its det_20 labels.
_base_ = ['vos_loaders.py', 'vos_ood.py']

_classes = (
    *('pedestrian', 'rider', 'car', 'truck', 'bus', 'train', 'motorcycle', 'bicycle'),
    *('traffic light', 'traffic sign'),
)
_known = dict(
    data_root='data/bdd100k',
    metainfo=dict(classes=_classes),
    layout='Unpack BDD100K so that data/bdd100k holds images/100k/{train,val}/ and labels/det_20/det_{train,val}.json. '
    'Or pass --data PATH.',
)
train_dataloader = dict(dataset=dict(_known, ann_file='labels/det_20/det_train.json'))
# The recipe tests on BDD100K's val, and has no validation split.
val_dataloader = dict(dataset=dict(_known, ann_file='labels/det_20/det_val.json'))
test_dataloader = dict(dataset=dict(_known, ann_file='labels/det_20/det_val.json'))
ood_datasets = dict(coco=dict(ann_file='annotations/instances_val2017_ood_wrt_bdd_rm_overlap.json'))
