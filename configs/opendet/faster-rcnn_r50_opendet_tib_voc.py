_base_ = ['faster-rcnn_r50_opendet_voc.py', '../_base_/plugins/tib.py']

model = _base_.pop('tib')
custom_hooks = [*_base_.custom_hooks, _base_.pop('plug_in')]
