_base_ = [
    '../_base_/models/faster-rcnn_r50-c4.py',
    '../_base_/methods/iod.py',
    '../_base_/datasets/voc.py',
    '../_base_/schedules/voc.py',
    '../_base_/default_runtime.py',
]

train_dataloader = dict(dataset=dict(ann_file='VOC2007/ImageSets/Main/trainval.txt'))
ood_datasets = dict(_delete_=True)
# For 4 GPUs of 2 images each.
optim_wrapper = dict(optimizer=dict(lr=0.005))
auto_scale_lr = dict(base_batch_size=8)

incremental = dict(
    new_classes=5,
    phases=dict(
        incremental=dict(
            warp=dict(layer='stage.layer4.2.conv3.weight'),
            train_cfg=dict(max_iters=2000),
            param_scheduler=_base_.param_scheduler[:1],
        ),
        finetune=dict(
            train_cfg=dict(max_iters=10000), optim_wrapper=dict(optimizer=dict(lr=0.0001)), param_scheduler=[]
        ),
    ),
)
