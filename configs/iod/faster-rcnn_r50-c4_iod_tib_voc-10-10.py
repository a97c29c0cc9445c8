_base_ = ['faster-rcnn_r50-c4_iod_voc-10-10.py', '../_base_/plugins/tib.py']

model = _base_.pop('tib')
model.method_neck.channels = 1024
model.roi_head.bbox_head.refiner.channels = 2048
custom_hooks = [*_base_.custom_hooks, _base_.pop('plug_in')]
