_base_ = ['faster-rcnn_r18_opendet_minivoc.py', '../_base_/plugins/tib.py']

model = _base_.pop('tib')
model.method_neck.channels = 128
model.roi_head.bbox_head.refiner.update(channels=512, width=128)
custom_hooks = [*_base_.custom_hooks, _base_.pop('plug_in')]
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(method_neck=dict(lr_mult=0.1), refiner=dict(lr_mult=0.1))))
