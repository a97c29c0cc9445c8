_base_ = '../baseline/faster-rcnn_r18_minivoc.py'

# As on VOC, synthesis starts after two thirds of the schedule. A step has 1/16 of the RoIs, hence shorter queues.
_vos = dict(type='VOSLoss', num_classes=20, channels=512, queue_size=300, start_iter=1000, loss_weight=0.1)
model = dict(roi_head=dict(extra_losses=dict(vos=_vos)))
