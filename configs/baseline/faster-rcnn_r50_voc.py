_base_ = [
    '../_base_/models/faster-rcnn_r50.py',
    '../_base_/datasets/voc.py',
    '../_base_/schedules/voc.py',
    '../_base_/default_runtime.py',
]

test_evaluator = dict(protocol='vos')
