# What iOD is measured against: training goes on with the new classes alone.
_base_ = 'faster-rcnn_r18_iod_minivoc-15-5.py'

incremental = dict(phases=dict(incremental=dict(distillation=None, warp=None), finetune=None))
