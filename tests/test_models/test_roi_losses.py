import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from mmengine.logging import MessageHub
from scipy.special import ive
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score
from torch.testing import assert_close

from mmdet_ood.engine.hooks import EasyOutliersHook
from mmdet_ood.models.losses import ConsistencyLoss, DiscrepancyLoss, SirenLoss, UncertaintyLoss, VOSLoss
from mmdet_ood.models.losses.base import log_separation
from mmdet_ood.models.losses.class_queues import ClassQueues
from mmdet_ood.models.roi_heads import DecomposedClassifier, RoIFeatures, RoIRecord
from mmdet_ood.ops.gaussian_tail import least_likely_of
from mmdet_ood.ops.von_mises_fisher import log_normaliser
from tests.literal import mpd, tib, vos

LABELS = torch.tensor([0, 3, 2, 3, 0, 0, 3])  # 3 is background, and class 1 never occurs.
FOREGROUND = LABELS < 3


def make_record(labels=LABELS):
    torch.manual_seed(0)
    classify = torch.nn.Linear(6, 4)
    embeddings = {name: torch.randn(len(labels), 6) for name in (None, 'ood', 'aug')}

    def describe(name, indices):
        chosen = embeddings[name] if indices is None else embeddings[name][indices]
        return RoIFeatures(chosen, classify(chosen))

    foreground = (labels < 3).nonzero()[:, 0]
    return RoIRecord(labels, torch.ones(len(labels)), 3, foreground, 9, describe(None, None), classify, describe)


@pytest.fixture(autouse=True)
def step():
    hub = MessageHub.get_current_instance()
    hub.update_info('iter', 5)
    return hub


def test_the_papers_losses_match_their_equations():
    record = make_record()
    real, outlier, augmented = (record.sampled(name).logits for name in (None, 'ood', 'aug'))
    assert_close(UncertaintyLoss(0.1)(record), 0.1 * mpd.uncertainty(real[FOREGROUND, :3], outlier[FOREGROUND, :3]))
    assert_close(ConsistencyLoss(2)(record), 2 * mpd.consistency(real, augmented))
    assert_close(DiscrepancyLoss(2)(record), -2 * tib.discrepancy(real[FOREGROUND], outlier[FOREGROUND], 3))


@pytest.mark.parametrize('start_iter', [0, 9])
@pytest.mark.parametrize(
    'make', [lambda **kw: VOSLoss(3, 6, **kw), lambda **kw: SirenLoss(3, 6, **kw), UncertaintyLoss]
)
def test_without_foreground_a_loss_is_zero_and_touches_its_parameters(make, start_iter):
    loss = make(start_iter=start_iter)
    value = loss(make_record(torch.tensor([3, 3])))
    value.backward()
    assert value == 0 and all(each.grad is not None and each.grad.isfinite().all() for each in loss.parameters())


def test_a_loss_starts_at_its_step(step):
    loss = UncertaintyLoss(start_iter=6)
    assert loss(make_record()) == 0
    step.update_info('iter', 6)
    assert loss(make_record()) > 0


@given(batches=st.lists(st.lists(st.integers(0, 2), max_size=12), min_size=1, max_size=6))
def test_queues_keep_the_latest_features_and_their_moments(batches):
    torch.manual_seed(0)
    queues, seen = ClassQueues(3, size=4, channels=5), [[], [], []]
    for labels in [[0], *batches]:
        features = torch.randn(len(labels), 5) + 3
        queues.push(features, torch.tensor(labels, dtype=torch.long))
        for feature, label in zip(features.double(), labels, strict=True):
            seen[label].append(feature)
    expected_means, covariance = vos.gaussians([torch.stack(each[-4:]) for each in seen if each])
    means, cholesky = queues.gaussians()
    assert_close(means[queues.pushed > 0], expected_means)
    assert_close(cholesky @ cholesky.T, covariance)


def test_the_direct_draw_has_the_distribution_of_the_least_likely_sample():
    torch.manual_seed(0)
    factor = torch.randn(4, 4, dtype=torch.float64).tril() + 3 * torch.eye(4)
    means = torch.randn(1, 4, dtype=torch.float64).expand(1500, -1)
    direct, plain = least_likely_of(200, means, factor), vos.outliers(means, factor @ factor.T, 200)
    for statistic in (
        lambda x: x[:, 0],
        lambda x: x.sum(dim=1),
        lambda x: ((x - means) @ factor.inverse().T).norm(dim=1),
    ):
        assert ks_2samp(statistic(direct), statistic(plain)).pvalue > 0.01


@pytest.mark.parametrize('head', ['linear', 'mlp'])
def test_vos_matches_the_reference_loss_although_a_class_is_missing(head, monkeypatch):
    loss, record = VOSLoss(3, 6, queue_size=100, head=head), make_record()
    loss(record)
    outliers = loss.synthesise().float()
    monkeypatch.setattr(loss, 'synthesise', lambda: outliers)
    loss.class_weights.data[1] = -1

    logits = torch.cat([record.real.logits[FOREGROUND], record.classify(outliers[[0, 2]])])[:, :3]
    outputs = loss.head((loss.class_weights.relu() * logits.exp()).sum(dim=1, keepdim=True).log())
    targets = torch.tensor([1, 1, 1, 1, 0, 0])
    expected = (
        F.cross_entropy(outputs, targets)
        if head == 'linear'
        else F.binary_cross_entropy(outputs[:, 0].sigmoid(), targets.float())
    )
    assert_close(loss(record), 0.1 * expected)


@pytest.mark.parametrize('scale', [0, 1e15, float('nan')])
def test_degenerate_features_give_finite_outliers(scale):
    loss, record = VOSLoss(3, 6), make_record()
    loss(record)
    record.real.embeddings.copy_(torch.rand(7, 1) * scale)
    loss(record)
    assert loss.synthesise().isfinite().all()


def test_the_queues_are_part_of_the_state():
    first, second = VOSLoss(3, 6), VOSLoss(3, 6)
    first(make_record())
    second.load_state_dict(first.state_dict())
    assert second.queues.pushed.tolist() == [3, 0, 1]
    assert_close(second.queues.gaussians(), first.queues.gaussians())


@given(concentration=st.floats(0.01, 1000), dimensions=st.sampled_from([3, 16, 64]))
def test_the_normaliser_matches_scipy(concentration, dimensions):
    order = dimensions / 2 - 1
    log_bessel = math.log(ive(order, concentration)) + concentration
    expected = order * math.log(concentration) - dimensions / 2 * math.log(2 * math.pi) - log_bessel
    assert log_normaliser(torch.tensor(concentration, dtype=torch.float64), dimensions).item() == pytest.approx(
        expected
    )


def test_siren_matches_the_reference_loop():
    loss, record = SirenLoss(3, 6, dimensions=8), make_record()
    loss.concentration.data = torch.tensor([4.0, 10.0, 25.0])
    value = loss(record)

    directions = F.normalize(loss.projection(record.real.embeddings[FOREGROUND]), dim=1).detach()
    prototypes = torch.zeros(3, 8)
    for direction, label in zip(directions, LABELS[FOREGROUND], strict=True):
        prototypes[label] = F.normalize(0.95 * prototypes[label] + 0.05 * direction, dim=0)
    kappa = loss.concentration.detach().numpy().astype(float)
    densities = kappa**3 / (ive(3, kappa) * np.exp(kappa)) * np.exp(kappa * (directions @ prototypes.T).numpy())
    posterior = (densities / densities.sum(axis=1, keepdims=True))[range(4), LABELS[FOREGROUND]]
    assert_close(loss.prototypes, prototypes)
    assert value.item() == pytest.approx(-0.1 * np.log(posterior + 1e-6).mean(), rel=1e-4)


def test_the_decomposed_classifier_divides_a_cosine_by_a_sigmoid():
    classifier, features = DecomposedClassifier(6, 4, scale=2), torch.randn(5, 6)
    cosines = F.cosine_similarity(features[:, None], classifier.weight, dim=2)
    assert_close(classifier(features), 2 * cosines / classifier.norm(classifier.divisor(features)).sigmoid())
    assert classifier(features[:1]).isfinite().all()


@given(st.lists(st.integers(0, 5), min_size=1), st.lists(st.integers(0, 5), min_size=1))
def test_the_logged_auroc_is_scikit_learns(known, virtual):
    record = SimpleNamespace(logged={})
    # The last outlier has no weight.
    log_separation(
        record, torch.tensor(known) * 1.0, torch.tensor([*virtual, 9.0]), torch.tensor([1.0] * len(virtual) + [0])
    )
    expected = roc_auc_score([1] * len(known) + [0] * len(virtual), known + virtual)
    assert record.logged['synthesis_auroc'].item() == pytest.approx(expected, abs=1e-6)


def test_easy_outliers_are_reported_once(monkeypatch):
    hook, messages = EasyOutliersHook(window=3), []
    monkeypatch.setattr('mmdet_ood.engine.hooks.print_log', lambda text, *_: messages.append((step, text)))
    for step, auroc in enumerate([1, 1, 0.9, 1, 1, 1, 1]):
        hook.after_train_iter(None, step, outputs=dict(synthesis_auroc=torch.tensor(auroc)))
    assert [(step, 'stopped teaching' in text) for step, text in messages] == [(5, True)]
