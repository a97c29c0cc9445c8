_base_ = ['faster-rcnn_r50_opendet_voc.py', '../_base_/plugins/mpd.py']

model = _base_.pop('mpd')
custom_hooks = [*_base_.custom_hooks, _base_.pop('plug_in')]
