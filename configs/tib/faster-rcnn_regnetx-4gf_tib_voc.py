_base_ = ['../baseline/faster-rcnn_regnetx-4gf_voc.py', '../_base_/methods/tib.py']

model = _base_.pop('tib')
