_base_ = 'faster-rcnn_r50_tib_voc.py'

# The reverse stream's outliers, on a plain detector's features.
model = dict(method_neck=dict(bottleneck=False), roi_head=dict(bbox_head=dict(refiner=None)))
