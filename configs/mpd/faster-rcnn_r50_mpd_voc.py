_base_ = ['../baseline/faster-rcnn_r50_voc.py', '../_base_/methods/mpd.py']

model = _base_.pop('mpd')
