# MPD as a guest of another method (its section A.2): a binary classifier replaces the uncertainty loss.
_base_ = '../methods/mpd.py'

mpd = dict(
    roi_head=dict(
        extra_losses=dict(uncertainty=None, virtual=dict(type='KnownOrVirtualLoss', channels=1024, loss_weight=0.1))
    )
)
plug_in = dict(type='PlugInHook', losses=['ood', 'aug', 'dis', 'consistency', 'virtual'])
