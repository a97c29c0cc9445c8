import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from mmdet_ood.models.necks import TIBNeck
from mmdet_ood.models.roi_heads import BottleneckMixture, TableRoIExtractor
from mmdet_ood.ops.bottleneck import sample_gaussian, sample_with_kl
from tests.literal import tib as literal

EXTENTS = [(7, 5), (4, 6)]


@pytest.fixture
def fixed_noise(monkeypatch):
    """Make every ε 0.7, so that the two versions can be compared."""
    monkeypatch.setattr(torch.Tensor, 'normal_', lambda self, *args, **kwargs: self.fill_(0.7))
    return lambda like: torch.full_like(like, 0.7)


def shaken(module):
    torch.manual_seed(0)
    for parameter in module.double().parameters():
        parameter.data += 0.03 * torch.randn_like(parameter)
    return module


def test_the_neck_matches_the_literal_version_on_each_image_alone(fixed_noise):
    neck = shaken(TIBNeck(channels=4, kl_weight=0.5))
    level = torch.randn(2, 4, 7, 6, dtype=torch.float64, requires_grad=True)
    output = neck.loss([level], [EXTENTS])
    fast_total, plain_total, divergences = output.losses['loss_map_kl'], 0, []
    for image, (height, width) in enumerate(EXTENTS):
        own = (slice(image, image + 1), slice(None), slice(height), slice(width))
        *expected, divergence = literal.streams(neck, level[own], fixed_noise)
        divergences.append(divergence.flatten())
        for fast, plain in zip((output.maps[0][own], output.extra_maps['ood'](None)[0][own]), expected, strict=True):
            assert_close(fast, plain)
            fast_total, plain_total = fast_total + fast.sin().sum(), plain_total + plain.sin().sum()
        assert_close(neck([level], [EXTENTS])[0][own], literal.streams(neck, level[own], torch.zeros_like)[0])
    plain_total = plain_total + 0.5 * torch.cat(divergences).mean()
    assert_close(fast_total, plain_total)
    inputs = [level, *neck.parameters()]
    assert_close(torch.autograd.grad(fast_total, inputs), torch.autograd.grad(plain_total, inputs))


ROIS = st.tuples(st.integers(0, 1), st.floats(-30, 410), st.floats(-30, 310), st.floats(1, 300), st.floats(1, 300))


@given(st.lists(ROIS, max_size=8), st.booleans())
def test_the_outlier_map_and_its_gradients_are_right_wherever_rois_read_it(boxes, is_padded):
    torch.manual_seed(0)
    neck, extractor = TIBNeck(channels=2, variational_reverse=False).double(), TableRoIExtractor([4, 8])
    levels = [torch.randn(2, 2, *size).double().requires_grad_() for size in ((75, 100), (38, 50))]
    extents = [[(75, 100), (60, 70)], [(38, 50), (30, 35)]] if is_padded else [[(75, 100)] * 2, [(38, 50)] * 2]
    outliers = neck.loss(levels, extents).extra_maps['ood']
    rois = torch.tensor([[image, x, y, x + w, y + h] for image, x, y, w, h in boxes], dtype=torch.float64).view(-1, 5)
    pooled = [extractor(outliers(windows), rois) for windows in (extractor.windows(rois), None)]
    assert_close(*pooled)
    # With no RoI, too, every weight gets a gradient, as distributed training requires.
    inputs = [*levels, *neck.encoders['ood_mean'].parameters()]
    assert_close(*(torch.autograd.grad(each.sin().sum(), inputs) for each in pooled))


def test_the_outlier_map_is_not_computed_between_distant_rois():
    torch.manual_seed(0)
    neck, extractor = TIBNeck(channels=2), TableRoIExtractor([4])
    outliers = neck.loss([torch.randn(2, 2, 100, 100)], [[(100, 100)] * 2]).extra_maps['ood']
    (level,) = outliers(extractor.windows(torch.tensor([[0.0, 0, 0, 40, 40], [0, 360, 360, 400, 400]])))
    assert level[0, :, :10, :10].all() and level[0, :, 90:, 90:].all()
    assert not level[0, :, 20:80].any() and not level[1].any()


@pytest.mark.parametrize('options', [{}, dict(branches=2), dict(mean_gate=True), dict(alpha=0.6)], ids=str)
def test_the_mixture_matches_the_literal_version(options, request):
    torch.manual_seed(0)
    module = shaken(BottleneckMixture(channels=32, width=5, kl_weight=0.5, **options))
    module.mean.bias.data += 0.5  # The printed gate is defined where the affinities are positive.
    features = torch.rand(9, 32, dtype=torch.float64, requires_grad=True)
    noise, counts = request.getfixturevalue('fixed_noise'), [6, 0, 3]
    per_image = [each for each in features.split(counts) if len(each)]

    fast, losses = module(features, counts)
    plain, divergences = zip(*(literal.mixture(module, each, noise) for each in per_image), strict=True)
    assert_close(fast, torch.cat(plain))
    totals = (
        fast.sin().sum() + losses['loss_roi_kl'],
        torch.cat(plain).sin().sum() + 0.5 * torch.cat(divergences, 1).mean(),
    )
    assert_close(*totals)
    assert_close(*(torch.autograd.grad(total, [features, *module.parameters()]) for total in totals))

    means = [literal.mixture(module, each, torch.zeros_like)[0] for each in per_image]
    assert_close(module.eval()(features, counts)[0], torch.cat(means))


@pytest.mark.parametrize('is_training', [True, False])
def test_a_gate_whose_denominator_is_zero_stays_finite(is_training):
    module = BottleneckMixture(channels=8, branches=2, width=4).train(is_training)
    module.mean.weight.data.zero_()
    module.mean.bias.data = torch.tensor([1.0, -1.0]).view(2, 1, 1).repeat(1, 1, 8)
    for features in (torch.ones(3, 8), torch.zeros(3, 8)):
        assert module(features, [3])[0].abs().max() < 3


def test_samples_have_the_stated_mean_and_spread():
    torch.manual_seed(0)
    mean = torch.full((8, 16, 20, 20), 2.0).contiguous(memory_format=torch.channels_last)
    samples = sample_gaussian(mean, torch.full_like(mean, 0.5).log())
    assert (samples.mean().item(), samples.std().item()) == pytest.approx((2, 0.5), abs=0.01)


def test_a_huge_log_sigma_is_clamped():
    assert all(each.isfinite().all() for each in sample_with_kl(torch.zeros(1), torch.tensor([1e4]), dim=0))


@given(st.integers(0, 99), st.integers(0, 2))
def test_the_bottlenecks_own_backward_pass_is_right(seed, dim):
    def seeded(mean, log_sigma):
        torch.manual_seed(seed)
        return sample_with_kl(mean, log_sigma, dim)

    torch.manual_seed(seed)
    mean, log_sigma = (each.requires_grad_() for each in (4 * torch.randn(2, 2, 3, 2, dtype=torch.float64)).unbind())
    normal = torch.distributions.Normal
    expected = torch.distributions.kl_divergence(normal(mean, log_sigma.clamp(-10, 4).exp()), normal(0, 1))
    torch.testing.assert_close(seeded(mean, log_sigma)[1], expected.sum(dim, keepdim=True))
    assert torch.autograd.gradcheck(seeded, (mean, log_sigma), fast_mode=True)
