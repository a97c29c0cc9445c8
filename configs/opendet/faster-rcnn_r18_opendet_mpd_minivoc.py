_base_ = ['faster-rcnn_r18_opendet_minivoc.py', '../_base_/plugins/mpd.py']

model = _base_.pop('mpd')
model.method_neck.update(channels=128, unet_width=16)
model.roi_head.extra_losses.virtual.channels = 512
custom_hooks = [*_base_.custom_hooks, _base_.pop('plug_in')]
