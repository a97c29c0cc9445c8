_base_ = [
    '../_base_/models/faster-rcnn_tiny.py',
    '../_base_/methods/mpd.py',
    '../_base_/datasets/digits.py',
    '../_base_/schedules/digits.py',
    '../_base_/default_runtime.py',
]

model = _base_.pop('mpd')
model.method_neck.update(channels=32, unet_width=8)
