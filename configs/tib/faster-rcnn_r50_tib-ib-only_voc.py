_base_ = ['../vos/faster-rcnn_r50_vos_voc.py', '../_base_/methods/tib.py']

# TIB's features, with VOS's outliers in place of the reverse stream.
model = _base_.pop('tib')
model.method_neck.reverse = False
del model.roi_head.extra_losses
