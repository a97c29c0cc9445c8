import pytest
import torch
from torch.testing import assert_close

from mmdet_ood.models.necks import MPDNeck
from tests.literal import mpd as literal

EXTENTS = [[(12, 9), (7, 10), (12, 9)], [(4, 5), (2, 1), (1, 1)]]


def make_neck(channels=6, **options):
    torch.manual_seed(0)
    return MPDNeck(
        channels=channels,
        unet_width=4,
        loss_ood=dict(type='PhaseLoss', loss_weight=0.7),
        loss_aug=dict(type='PhaseLoss', loss_weight=0.3),
        loss_dis=dict(type='MapDivergenceLoss', loss_weight=2.0, max_divergence=1.0),
        **options,
    ).double()


def make_levels():
    return [torch.randn(3, 6, *size, dtype=torch.float64, requires_grad=True) for size in ((12, 10), (4, 5))]


@pytest.mark.parametrize(
    'options',
    [
        {},
        dict(steps=1),
        dict(steps=2, kernel_size=7),
        dict(aug=False),
        dict(ood=False),
        dict(enhance=False),
        dict(separate_unet=True),
    ],
    ids=str,
)
def test_maps_losses_and_gradients_match_the_literal_version(options):
    neck = make_neck(**options)
    for parameter in neck.parameters():  # Away from the identity, and with negative scales.
        parameter.data += torch.randn_like(parameter) * (2 if parameter.dim() == 1 else 0.2)
    levels = make_levels()
    output = neck.loss(levels, EXTENTS)
    expected_maps, expected_losses = literal.neck_loss(neck, levels, EXTENTS)
    assert_close(output.losses, expected_losses)

    totals = [sum(output.losses.values()), sum(expected_losses.values())]
    for name, maps in {'enhanced': output.maps, **output.extra_maps}.items():
        for level, sizes in enumerate(EXTENTS):
            for image, (height, width) in enumerate(sizes):
                fast, plain = maps[level][[image], :, :height, :width], expected_maps[level][image][name]
                assert_close(fast, plain)
                probe = torch.randn_like(plain)
                totals = [totals[0] + (fast * probe).sum(), totals[1] + (plain * probe).sum()]
    inputs = [*levels, *neck.parameters()]
    assert_close(*(torch.autograd.grad(total, inputs) for total in totals), atol=1e-6, rtol=1e-6)


def test_inference_gives_the_maps_of_training():
    neck, levels = make_neck(), make_levels()
    torch.nn.init.normal_(neck.fuse.weight)
    assert_close(neck(levels, EXTENTS), neck.loss(levels, EXTENTS).maps)


@pytest.mark.parametrize('noise_std', [None, 0.5])
def test_chunks_of_channels_change_nothing(noise_std, monkeypatch):
    neck, level = make_neck(channels=40, noise_std=noise_std).eval(), torch.randn(3, 40, 12, 10, dtype=torch.float64)
    torch.nn.init.normal_(neck.fuse.weight)
    whole = neck([level], EXTENTS[:1])
    monkeypatch.setattr('mmdet_ood.models.necks.mpd._CHUNK_ELEMENTS', 1)
    assert_close(neck([level], EXTENTS[:1]), whole)


def test_a_new_neck_changes_nothing():
    levels = make_levels()
    assert_close(make_neck()(levels, EXTENTS), levels)


@pytest.mark.parametrize('noise_std', [None, 0.5])
def test_an_image_depends_on_neither_its_batch_nor_its_padding(noise_std):
    neck, level = make_neck(noise_std=noise_std).eval(), make_levels()[0]
    torch.nn.init.normal_(neck.fuse.weight)
    (together,) = neck([level], EXTENTS[:1])
    (alone,) = neck([level[2:, :, :12, :9]], [[(12, 9)]])
    assert_close(together[2:, :, :12, :9], alone)


def test_the_modulation_as_printed_gets_no_gradient():
    # A positive scale and a constant shift of a channel leave its phase as it is.
    neck = make_neck()
    output = neck.loss(make_levels(), EXTENTS)
    (output.losses['loss_aug'] + output.extra_maps['aug'][0].square().sum()).backward()
    assert neck.gamma.grad.abs().max() < 1e-8 and neck.beta.grad.abs().max() < 1e-8
    assert neck.unets['shared'].stem.weight.grad.abs().max() > 1e-3


def test_an_even_kernel_is_refused():
    with pytest.raises(ValueError, match='odd'):
        make_neck(kernel_size=4)
