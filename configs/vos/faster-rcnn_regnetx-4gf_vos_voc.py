_base_ = '../baseline/faster-rcnn_regnetx-4gf_voc.py'

_vos = dict(type='VOSLoss', num_classes=20, channels=1024, queue_size=1000, start_iter=12000, loss_weight=0.1)
model = dict(roi_head=dict(extra_losses=dict(vos=_vos)))
