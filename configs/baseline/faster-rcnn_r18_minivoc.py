_base_ = [
    '../_base_/models/faster-rcnn_r18.py',
    '../_base_/datasets/minivoc.py',
    '../_base_/schedules/minivoc.py',
    '../_base_/default_runtime.py',
]
