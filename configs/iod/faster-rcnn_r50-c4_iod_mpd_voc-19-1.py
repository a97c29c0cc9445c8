_base_ = ['faster-rcnn_r50-c4_iod_voc-19-1.py', '../_base_/plugins/mpd.py']

model = _base_.pop('mpd')
model.method_neck.channels = 1024
model.roi_head.extra_losses.virtual.channels = 2048
custom_hooks = [*_base_.custom_hooks, _base_.pop('plug_in')]
