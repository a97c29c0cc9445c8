import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmdet.structures import DetDataSample
from mmengine.evaluator import Evaluator
from mmengine.structures import InstanceData

from mmdet_ood.errors import UserError
from mmdet_ood.evaluation import ImageResult, ood_metrics, precision_tables, threshold_at_recall, threshold_to_store
from mmdet_ood.evaluation.bootstrap import bootstrap_intervals
from mmdet_ood.evaluation.table import format_acceptance
from tests.helpers import read_json

scores = st.lists(st.integers(-5, 5) | st.floats(-5, 5), min_size=1, max_size=60)


def test_the_vos_protocol_matches_the_reference(shared):
    for case in read_json(shared / 'oracles' / 'fpr95_auroc_aupr.json')['cases']:
        found = ood_metrics(case['id_scores'], case['ood_scores'], protocol='vos')
        assert {key.lower(): value for key, value in found.items()} == pytest.approx(case['expected'], abs=1e-9)


def test_map_and_the_cut_match_the_reference(shared):
    for case in read_json(shared / 'oracles' / 'optimal_f1_threshold.json')['cases']:
        truth, expected = case['ground_truth'], case['expected']
        categories = sorted(each['id'] for each in truth['categories'])

        def arrays(entries, image, key, categories=categories):
            entries = [each for each in entries if each['image_id'] == image['id']]
            boxes = np.array([each['bbox'] for each in entries], dtype=float).reshape(-1, 4)
            labels = np.array([categories.index(each['category_id']) for each in entries])
            return (
                np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]),
                labels,
                np.array([e[key] for e in entries]),
            )

        images = [
            ImageResult(*arrays(case['detections'], image, 'score'), *arrays(truth['annotations'], image, 'iscrowd'))
            for image in truth['images']
        ]
        tables = precision_tables(images, len(categories))
        found = tables.mean_ap(), tables.mean_ap(0), tables.mean_ap(5), tables.f1_cut(with_vos_quirk=True)
        assert found == pytest.approx([expected[key] for key in ('mAP', 'mAP50', 'mAP75', 'threshold')], abs=1e-9)
        assert tables.f1_cut() == pytest.approx(np.mean([cut for cut in expected['per_class_threshold'] if cut > 0]))


@given(known=scores, unknown=scores)
def test_the_default_protocol_follows_its_definitions(known, unknown):
    threshold = max(cut for cut in known if 20 * sum(each >= cut for each in known) >= 19 * len(known))
    found = ood_metrics(known, unknown)
    assert threshold_at_recall(known) == threshold
    assert found['FPR95'] == pytest.approx(np.mean([each >= threshold for each in unknown]))
    assert found['AUROC'] == pytest.approx(np.mean([(a > b) + (a == b) / 2 for a in known for b in unknown]))


@given(seed=st.integers(0, 999), count=st.integers(20, 400), recall=st.floats(0.5, 1), scale=st.floats(1e-3, 1e3))
def test_a_stored_threshold_keeps_its_share_when_rounding_moves_the_scores(seed, count, recall, scale):
    known = scale * np.random.default_rng(seed).normal(size=count)
    threshold = threshold_to_store(known, recall)
    assert np.mean(known - 1e-4 * scale >= threshold) >= recall
    assert threshold == pytest.approx(threshold_at_recall(known, recall), abs=0.005 * scale)


def test_undefined_and_bad_input():
    assert all(map(math.isnan, ood_metrics([1.0], []).values()))
    assert ood_metrics([math.inf, 1], [-math.inf])['AUROC'] == 1
    with pytest.raises(UserError, match='NaN'):
        ood_metrics([1, math.nan], [0])
    with pytest.raises(UserError, match='default, vos'):
        ood_metrics([1], [0], protocol='voc')


def sample(ood_set, rows):
    """Each row is (score, its RoI's two probabilities, id_score). The threshold is 0, and the cut 0.5."""
    confidence, probabilities, id_scores = (torch.tensor([row[i] for row in rows]).float() for i in range(3))
    probabilities = probabilities.view(-1, 2)
    box = torch.tensor([[0.0, 0, 10, 10]])
    result = DetDataSample(metainfo=dict(ood_set=ood_set, score_thr=0.5))
    result.gt_instances = InstanceData(bboxes=box, labels=torch.tensor([0]))
    result.pred_instances = InstanceData(
        bboxes=box.expand(len(rows), 4),
        labels=(probabilities[:, 1] == confidence).long(),
        scores=confidence,
        logits=torch.cat([probabilities, 1 - probabilities.sum(dim=1, keepdim=True)], dim=1).log(),
        id_scores=id_scores,
        is_ood=id_scores < 0,
    )
    return result


def evaluate(samples, protocol):
    evaluator = Evaluator(dict(type='mmdet.OODMetric', protocol=protocol))
    evaluator.dataset_meta = dict(classes=('a', 'b'))
    evaluator.process(samples)
    return evaluator.evaluate(len(samples))


def test_the_evaluator_counts_each_set_by_its_protocol():
    samples = [
        sample(None, [(0.875, [0.875, 0.0625], 3), (0.0625, [0.875, 0.0625], 3)]),
        sample(None, [(0.625, [0.625, 0.125], -1)]),
        sample('zoo', [(0.75, [0.75, 0.125], 1), (0.125, [0.75, 0.125], 1), (0.25, [0.25, 0.125], 9)]),
        sample('zoo', [(0.75, [0.75, 0.125], -2)]),
        sample('empty', []),
    ]
    expected = {'id/mAP50': 1, 'id/TPR': 0.5, 'id/false_flags': 50, 'ood/zoo/false_alarms': 50}
    expected |= {'ood/empty/detections': 0, 'ood/empty/false_alarms': 0}
    default = {
        'id/detections': 2,
        'ood/zoo/detections': 2,
        'ood/zoo/FPR95': 0.5,
        'ood/zoo/AUROC': 0.75,
        'run/cut': 0.5,
    }
    # VOS fits its cut on these images, with -1 for the class that has no object, and keeps runner-up classes.
    vos = {'id/detections': 3, 'ood/zoo/detections': 4, 'run/cut': (0.625 - 1) / 2}
    for protocol, figures in dict(default=default, vos=vos).items():
        metrics = evaluate(samples, protocol)
        assert {key: metrics[key] for key in expected | figures} == pytest.approx(expected | figures)
        assert math.isnan(metrics['ood/empty/FPR95'])


def test_every_key_is_there_when_nothing_is_detected():
    nothing = evaluate([sample(None, []), sample('zoo', [])], 'default')
    something = evaluate([sample(name, [(0.75, [0.75, 0.125], 1)]) for name in (None, 'zoo')], 'default')
    assert nothing.keys() == something.keys() and nothing['id/mAP'] == 0


def random_images(count, ood_set=None, seed=0):
    random, images = np.random.default_rng(seed), []
    for _ in range(count):
        corners = random.uniform(0, 80, (3, 2))
        truth, labels = np.hstack([corners, corners + 20]), random.integers(2, size=3)
        id_scores = np.full(6, random.normal(0 if ood_set else 2))
        images.append(
            ImageResult(
                *(truth.repeat(2, axis=0) + random.normal(0, 2, (6, 4)), labels.repeat(2), random.random(6)),
                *(truth, labels, random.random(3) < 0.1),
                ood_set=ood_set,
                id_scores=id_scores,
                is_ood=id_scores < 0.4,
                score_thr=0.0,
            )
        )
    return images


@given(seed=st.integers(0, 999))
def test_resampled_ap_is_the_ap_of_the_resampled_images(seed):
    images = random_images(6, seed=seed)
    draws = np.random.default_rng(seed).multinomial(6, [1 / 6] * 6)
    expected = precision_tables([images[index] for index in np.arange(6).repeat(draws)], 2)
    found = precision_tables(images, 2).resampled_ap(draws)
    assert (found.mean(), found[0]) == pytest.approx((expected.mean_ap(), expected.mean_ap(0)))


def test_intervals_resample_images_and_not_detections():
    known, unknown = random_images(100), random_images(100, 'zoo', seed=1)
    low, high = bootstrap_intervals(known + unknown, precision_tables(known, 2), 0, 'default')['ood/zoo/false_alarms']
    # An image's six detections share one verdict, so there are 100 independent draws and not 600.
    rate = np.mean([not image.is_ood[0] for image in unknown])
    assert high - low == pytest.approx(600 * 2 * 1.96 * (rate * (1 - rate) / 100) ** 0.5, rel=0.25)


def test_a_rare_class_that_is_always_rejected_is_marked():
    table = format_acceptance(['common', 'rare', 'absent'], *np.array([[900, 3, 0], [900, 3, 0], [858, 0, 0]]), 0.95)
    assert ['often rejected' in line for line in table.splitlines()[2:]] == [False, True, False]
