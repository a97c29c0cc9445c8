# The plain detector. The synthesis comes after its training, and teaches a small head of its own.
_base_ = '../baseline/faster-rcnn_r50_voc.py'

scorer = dict(type='mpd_head')
