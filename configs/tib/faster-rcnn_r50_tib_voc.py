_base_ = ['../baseline/faster-rcnn_r50_voc.py', '../_base_/methods/tib.py']

model = _base_.pop('tib')
