_base_ = ['../baseline/faster-rcnn_r50_bdd.py', '../_base_/methods/tib.py']

model = _base_.pop('tib')
