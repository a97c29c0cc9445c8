_base_ = [
    '../_base_/models/faster-rcnn_tiny.py',
    '../_base_/methods/tib.py',
    '../_base_/datasets/digits.py',
    '../_base_/schedules/digits.py',
    '../_base_/default_runtime.py',
]

model = _base_.pop('tib')
model.method_neck.channels = 32
model.roi_head.bbox_head.refiner.update(channels=256, width=32)
