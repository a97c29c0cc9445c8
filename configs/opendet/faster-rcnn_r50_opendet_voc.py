_base_ = ['../baseline/faster-rcnn_r50_voc.py', '../_base_/methods/opendet.py']

model = _base_.pop('opendet')
model.backbone = dict(frozen_stages=-1)
model.roi_head.bbox_head.placeholders = 60  # The reference keeps a logit for each of COCO's other classes.
scorer = dict(type='unknown_class')

# VOC 2007's val is not trained on, so the confidence cut is set there.
train_dataloader = dict(
    dataset=dict(ann_file=['VOC2007/ImageSets/Main/train.txt', 'VOC2012/ImageSets/Main/trainval.txt'])
)
val_dataloader = dict(dataset=dict(ann_file='VOC2007/ImageSets/Main/val.txt'))
ood_datasets = dict(_delete_=True)
test_evaluator = dict(protocol='default')
open_set = dict(
    type='AnnotatedImages',
    ann_file='data/voc_coco/ImageSets/Main/voc_coco_20_40_test.txt',
    layout="This is VOC-COCO-20 in OpenDet's layout. Or build a set with `mmdet-ood voc-coco`, and pass --open-set.",
)

train_cfg = dict(max_iters=32000)
param_scheduler = _base_.param_scheduler
param_scheduler[1].milestones = [21000, 29000]
