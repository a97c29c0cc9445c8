# OpenDet's baseline: its towers and its cosine classifier, without its two losses.
_base_ = 'faster-rcnn_r50_opendet_voc.py'

model = dict(roi_head=dict(extra_losses=dict(contrast=None, unknown=None)))
