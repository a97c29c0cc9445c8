import torch
from hypothesis import given
from hypothesis import strategies as st

from mmdet_ood.ops.exchange import exchange_amplitude, exchange_channels
from mmdet_ood.ops.outlier_classifier import class_log_odds, fit_outlier_classifier

pairs = st.builds(
    lambda seed, side: torch.rand(
        2, 3, 8, side, side, dtype=torch.float64, generator=torch.Generator().manual_seed(seed)
    ),
    st.integers(0, 99),
    st.integers(1, 7),
)


@given(pairs)
def test_exchanging_the_amplitude_matches_the_full_spectrum(pair):
    objects, background = torch.fft.fft2(pair)
    expected = torch.fft.ifft2(background.abs() * objects / objects.abs()).real.relu()
    torch.testing.assert_close(exchange_amplitude(*pair), expected)


@given(pairs)
def test_an_outlier_loses_the_half_of_the_channels_where_its_object_stands_out(pair):
    for outlier, objects, background in zip(exchange_channels(*pair), *pair, strict=True):
        best = sorted(range(8), key=lambda channel: objects[channel].mean() - background[channel].mean())[4:]
        assert all(outlier[each].equal((background if each in best else objects)[each]) for each in range(8))


def test_the_outlier_classifier_is_seeded_and_takes_unscaled_features():
    torch.manual_seed(1)
    centres = 50 + 0.01 * torch.eye(3)
    known, outliers = (centres[labels] + 0.001 * torch.randn(60, 3) for labels in (torch.arange(60) % 2, [2] * 60))
    state = torch.get_rng_state()
    first, second = (fit_outlier_classifier(known, torch.arange(60) % 2, outliers, 50) for _ in range(2))
    assert all(a.equal(b) for a, b in zip(first, second, strict=True)) and torch.get_rng_state().equal(state)
    assert class_log_odds(known, first).amax(dim=1).min() > 0 > class_log_odds(outliers, first).max()
