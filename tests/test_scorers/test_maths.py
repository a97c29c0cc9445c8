"""The scorers against pytorch-ood, whose scores are higher for outliers."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from mmengine.structures import InstanceData
from torch import nn
from torch.testing import assert_close
from torch.utils.data import DataLoader, TensorDataset

from mmdet_ood.engine.checkpoint import build_model
from mmdet_ood.engine.config import load_config
from mmdet_ood.errors import NotFittedError, UserError
from mmdet_ood.ops.crops import crop_boxes
from mmdet_ood.ops.subsets import balanced_subset
from mmdet_ood.scorers import NOT_AN_OBJECT, Scene, build_scorer
from mmdet_ood.scorers.gram import gram_features
from mmdet_ood.scorers.odin import odin_logits

reference = pytest.importorskip('pytorch_ood.detector')


@pytest.fixture
def data():
    torch.manual_seed(0)
    labels = torch.arange(300) % 3
    return 2 * torch.randn(3, 8)[labels] + torch.randn(300, 8), labels, 2 * torch.randn(20, 8)


def fitted(config, features, labels):
    scorer = build_scorer(config)
    scorer.fit(features, labels)
    return scorer


@pytest.mark.parametrize(
    ('name', 'theirs'), [('energy', 'EnergyBased'), ('msp', 'MaxSoftmax'), ('max_logit', 'MaxLogit')]
)
def test_logit_scorers(name, theirs, data):
    logits = data[2]
    assert_close(
        build_scorer(name).score(logits, None).float(),
        -getattr(reference, theirs)(None).predict_logits(logits),
    )


@pytest.mark.parametrize(
    ('name', 'theirs', 'factor'), [('mahalanobis', 'Mahalanobis', 2), ('relative_mahalanobis', 'RMD', 1)]
)
def test_mahalanobis(name, theirs, factor, data):
    features, labels, queries = data
    other = getattr(reference, theirs)(None).fit_features(F.normalize(features), labels)
    # Their covariance is a sum and not a mean.
    expected = -other.predict_features(F.normalize(queries)) * len(labels) * factor
    assert_close(
        fitted(dict(type=name, shrinkage=0), features, labels).score(queries, None),
        expected,
        rtol=1e-3,
        atol=1e-2,
    )


def test_knn(data):
    features, labels, queries = data
    distances = reference.KNN(None, k=10).fit_features(features, labels).predict_features(queries)
    assert_close(fitted('knn', features, labels).score(queries, None), -distances.float().square())


def test_vim(data):
    features, labels, queries = data
    classifier = nn.Linear(8, 3).requires_grad_(False)
    scorer = build_scorer(dict(type='vim', dimensions=5))
    scorer.weight, scorer.bias = classifier.weight.data, classifier.bias.data
    scorer.fit(features, labels)
    other = reference.ViM(None, 5, classifier.weight, classifier.bias).fit_features(features, labels)
    assert_close(scorer.score(queries, None), -other.predict_features(queries), rtol=1e-3, atol=1e-3)


def test_odin(data):
    network = nn.Sequential(nn.Linear(8, 16), nn.Tanh(), nn.Linear(16, 3))
    found = build_scorer('odin').score(odin_logits(network, data[2], temperature=2, step=0.1), None)
    assert_close(found.float(), -reference.ODIN(network, eps=0.1, temperature=2).predict(data[2]))


def test_gram():
    torch.manual_seed(0)
    images, queries, labels = torch.rand(90, 3, 7, 7), 1.5 * torch.rand(9, 3, 7, 7), torch.arange(90) // 30
    second = nn.Sequential(nn.Conv2d(3, 5, 1), nn.Softplus()).requires_grad_(False)
    scorer = build_scorer(dict(type='gram', powers=(1, 2, 3)))
    scorer.layer_widths, scorer.num_known = [9, 15], 3
    scorer.fit(gram_features([images, second(images)], scorer.powers), labels)

    other = reference.Gram(lambda maps: maps[:, :3, 0, 0], [nn.Identity(), second], 3, [1, 2, 3])
    other.validation_fraction = 0
    # Which tenth is held out for the layers' scales is arbitrary, so they get ours.
    ranged = torch.arange(90) % 10 != 9
    other.fit(DataLoader(TensorDataset(images[ranged], labels[ranged]), batch_size=30)).layer_norm = scorer.scales
    found = scorer.score(
        gram_features([queries, second(queries)], scorer.powers), second(queries)[:, :3, 0, 0].argmax(1)
    )
    assert_close(found, -other.predict(queries), rtol=1e-3, atol=1e-3)


def test_safe_learns_to_tell_attacked_features_from_clean_ones():
    torch.manual_seed(0)
    clean = torch.randn(2000, 16) + 5
    labels = torch.tensor([0, NOT_AN_OBJECT]).repeat_interleave(2000)
    scorer = fitted(dict(type='safe', epochs=20), torch.cat([clean, clean + 1]), labels)
    assert (
        (scorer.score(clean, None) > 0).float().mean() > 0.9 > 0.1 > (scorer.score(clean + 1, None) > 0).float().mean()
    )


def test_a_sum_standardises_its_parts(data):
    scorer = build_scorer(dict(type='sum', scorers=['energy', 'max_logit']))
    features, labels = dict.fromkeys(scorer.leaves(), data[0]), data[1]
    with pytest.raises(NotFittedError):
        scorer.combine(features, labels)
    scorer.tune(features, labels)
    parts = data[0].logsumexp(dim=1), data[0].amax(dim=1)
    assert_close(scorer.combine(features, labels).float(), sum((each - each.mean()) / each.std() for each in parts))


@pytest.mark.parametrize('name', ['mahalanobis', 'relative_mahalanobis', 'knn', 'verifier'])
def test_classes_of_0_1_and_15_examples_work_on_pooled_statistics(name):
    torch.manual_seed(0)
    centres = 2 * torch.randn(6, 64)

    def draw(labels):
        return centres[labels] + torch.randn(len(labels), 64)

    labels = torch.tensor([0, 1, 2, 3]).repeat_interleave(torch.tensor([400, 400, 15, 1]))
    scorer = fitted(dict(type=name, k=1) if name == 'knn' else name, draw(labels), labels)
    for label in (2, 3):
        claimed = torch.full((50,), label)
        assert scorer.score(draw(claimed), claimed).median() > scorer.score(draw(torch.full((50,), 5)), claimed).max()
    assert scorer.score(draw(torch.tensor([4])), torch.tensor([4])).isfinite().all()
    assert fitted(name, centres[:1], labels[:1]).score(centres, torch.arange(6)).isfinite().all()


def test_the_verifier_favours_frequent_classes_and_leaves_the_others(data):
    features, labels, _ = data
    scorer = fitted('verifier', features, labels)
    before = scorer.score(features, labels)
    scorer.tune({}, torch.tensor([0] * 90 + [1] * 9 + [2]))
    gain = scorer.score(features, labels) - before
    assert gain.min() >= 0 and gain[labels == 0].mean() > 10 * gain[labels != 0].mean()


def test_wrong_use_is_named(data):
    scorer = build_scorer('knn')
    with pytest.raises(NotFittedError):
        scorer.combine({scorer: data[0]}, data[1])
    with pytest.raises(UserError, match=r'Choose from .*energy'):
        build_scorer('os.getcwd')


@given(counts=st.lists(st.integers(0, 40), min_size=1, max_size=6), budget=st.integers(6, 120))
def test_a_subset_thins_out_the_frequent_classes_first(counts, budget):
    labels = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))
    cap = max(cap for cap in range(41) if sum(min(count, cap) for count in counts) <= budget)
    chosen = balanced_subset(labels, budget)
    assert labels[chosen].bincount(minlength=len(counts)).tolist() == [min(count, cap) for count in counts]
    assert len(chosen.unique()) == len(chosen)


@given(height=st.integers(1, 60), width=st.integers(1, 60), size=st.integers(1, 12))
def test_a_crop_is_an_antialiased_bicubic_resize(height, width, size):
    torch.manual_seed(0)
    image = torch.rand(height + size, width + size, 3, dtype=torch.float64)
    box = torch.tensor([[0, 0, width + size, height + size]], dtype=torch.float64)
    expected = F.interpolate(image.permute(2, 0, 1)[None], (size, size), mode='bicubic', antialias=True)
    assert_close(crop_boxes(image, box, size), expected)
    assert_close(
        crop_boxes(image, box.new_tensor([[width, 0, width + size, size]]), size)[0],
        image[:size, width:].permute(2, 0, 1),
    )


def test_the_outlier_head_averages_over_overlapping_detections_alone():
    cfg = load_config('faster-rcnn_tiny_mpd_digits')
    detector, scorer = build_model(cfg.model, '').eval(), build_scorer('outlier_head')
    torch.manual_seed(0)
    stages, logits = (torch.rand(1, 32, 16, 16), None), torch.randn(3, 7)
    boxes, scores = torch.tensor([[0.0, 0, 40, 40], [0, 0, 40, 20], [70, 70, 120, 120]]), torch.tensor([0.5, 0.8, 0.9])

    def scene(rows):
        found = InstanceData(bboxes=boxes, scores=scores, logits=logits, labels=torch.arange(3))[rows]
        return Scene(found, 6, None, detector, None, {}, stages=stages)

    with torch.no_grad():
        scorer.fit(torch.randn(70, 96), torch.arange(70) % 7 - 1)
        scorer.tune({scorer: scorer.describe(scene([0, 1, 2]))}, torch.arange(3))
        a, b, c = (scorer(scene([row])) for row in range(3))
        expected = [(0.5 * a + 0.4 * b) / 0.9, (0.25 * a + 0.8 * b) / 1.05, c]
        assert_close(scorer(scene([0, 1, 2])), torch.cat(expected), rtol=1e-3, atol=1e-3)
        assert scorer(scene(slice(0))).shape == (0,)
