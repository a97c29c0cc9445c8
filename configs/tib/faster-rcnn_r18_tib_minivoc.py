_base_ = ['../baseline/faster-rcnn_r18_minivoc.py', '../_base_/methods/tib.py']

model = _base_.pop('tib')
model.method_neck.channels = 128
model.roi_head.bbox_head.refiner.update(channels=512, width=128)
