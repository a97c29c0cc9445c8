_base_ = ['../baseline/faster-rcnn_r18_minivoc.py', '../_base_/methods/opendet.py']

model = _base_.pop('opendet')
model.roi_head.extra_losses.contrast.update(channels=512, memory_size=64)
# The paper's 3 are for each 2 images. With 3 a step, and from the start, the loss drowns a short training in noise.
model.roi_head.extra_losses.unknown.update(hard_examples=12, start_iter=1000, loss_weight=0.8)
scorer = dict(type='unknown_class')
open_set = dict(
    type='AnnotatedImages',
    ann_file='data/minivoc/open_set/instances.json',
    layout='Rebuild minivoc with `mmdet-ood minivoc`, or pass --open-set PATH.',
)
