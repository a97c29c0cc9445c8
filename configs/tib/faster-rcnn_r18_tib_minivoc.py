_base_ = ['../baseline/faster-rcnn_r18_minivoc.py', '../_base_/methods/tib.py']

model = _base_.pop('tib')
model.method_neck.channels = 128
model.roi_head.bbox_head.refiner.update(channels=512, width=128)

# These layers start near the identity, like pretrained ones. At the heads' rate they cost mAP.
_slow = dict(lr_mult=0.1)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(method_neck=_slow, refiner=_slow)))
