_base_ = '../baseline/faster-rcnn_r50_bdd.py'

model = dict(roi_head=dict(bbox_head=dict(cls_predictor_cfg=dict(type='DecomposedClassifier', scale=5.0))))
scorer = dict(type='godin')
