_base_ = 'voc.py'

train_cfg = dict(max_iters=90000)
param_scheduler = _base_.param_scheduler
param_scheduler[1].milestones = [60000, 80000]
