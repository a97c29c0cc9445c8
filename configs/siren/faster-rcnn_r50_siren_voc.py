_base_ = '../baseline/faster-rcnn_r50_voc.py'

_siren = dict(type='SirenLoss', num_classes=20, channels=1024, dimensions=64, loss_weight=0.1)
model = dict(roi_head=dict(extra_losses=dict(siren=_siren)))
scorer = dict(type='siren_knn')
