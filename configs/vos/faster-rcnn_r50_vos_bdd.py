_base_ = '../baseline/faster-rcnn_r50_bdd.py'

_vos = dict(type='VOSLoss', num_classes=10, channels=1024, queue_size=300, start_iter=60000, loss_weight=0.1)
model = dict(roi_head=dict(extra_losses=dict(vos=_vos)))
