# OpenDet's baseline: its towers and its cosine classifier, without its two losses.
_base_ = 'faster-rcnn_r18_opendet_minivoc.py'

model = dict(roi_head=dict(extra_losses=dict(contrast=None, unknown=None)))
