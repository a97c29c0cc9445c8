_base_ = 'faster-rcnn_r50-c4_iod_voc-15-5.py'

incremental = dict(new_classes=1, phases=dict(finetune=dict(train_cfg=dict(max_iters=3000))))
