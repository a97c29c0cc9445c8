_base_ = [
    '../_base_/models/faster-rcnn_r50.py',
    '../_base_/datasets/bdd.py',
    '../_base_/schedules/bdd.py',
    '../_base_/default_runtime.py',
]

model = dict(roi_head=dict(bbox_head=dict(num_classes=10)))
test_evaluator = dict(protocol='vos')
