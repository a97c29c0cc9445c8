custom_imports = dict(imports=['mmdet_ood.components'])
default_scope = 'mmdet'

scorer = dict(type='energy')
test_evaluator = dict(type='OODMetric', protocol='default')

default_hooks = dict(
    logger=dict(type='LoggerHook', interval=50, log_metric_by_epoch=False),
    checkpoint=dict(type='CheckpointHook', by_epoch=False, interval=1000, max_keep_ckpts=2),
)
custom_hooks = [dict(type='FiniteLossHook'), dict(type='EasyOutliersHook')]
log_processor = dict(
    type='LogProcessor', window_size=50, by_epoch=False, mean_pattern='.*(loss|time|grad_norm|auroc).*'
)
# Forking a process that already runs threads can deadlock, and Windows cannot fork.
env_cfg = dict(mp_cfg=dict(mp_start_method='spawn', opencv_num_threads=0))
randomness = dict(seed=0)
load_from = None
resume = False
