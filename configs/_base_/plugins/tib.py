# TIB as a guest of another method (its section 4.3): there is no uncertainty loss.
_base_ = '../methods/tib.py'

tib = dict(roi_head=dict(extra_losses=dict(uncertainty=None)))
plug_in = dict(type='PlugInHook', losses=['map_kl', 'roi_kl', 'discrepancy'])
