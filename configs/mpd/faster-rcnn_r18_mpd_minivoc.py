_base_ = ['../baseline/faster-rcnn_r18_minivoc.py', '../_base_/methods/mpd.py']

model = _base_.pop('mpd')
model.method_neck.update(channels=128, unet_width=16)
