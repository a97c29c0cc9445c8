import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmdet.evaluation.functional.mean_ap import average_precision, tpfp_default
from mmdet.structures import DetDataSample
from mmengine.evaluator import Evaluator
from mmengine.structures import InstanceData

from mmdet_ood.evaluation import ImageResult, flagged_as_unknown, incremental_metrics, open_set_metrics
from mmdet_ood.evaluation.voc import find_overlaps
from tests.helpers import read_json


def make_image(detections, objects, **fields):
    """From (box, label, score) and (box, label)."""
    return ImageResult(
        boxes=np.array([each[0] for each in detections], float).reshape(-1, 4),
        labels=np.array([each[1] for each in detections], int),
        scores=np.array([each[2] for each in detections], float),
        true_boxes=np.array([each[0] for each in objects], float).reshape(-1, 4),
        true_labels=np.array([each[1] for each in objects], int),
        is_crowd=np.zeros(len(objects), bool),
        **{name: np.array(values, bool) for name, values in fields.items()},
    )


def test_the_figures_are_those_of_opendets_evaluator(shared):
    for case in read_json(shared / 'oracles' / 'open_set.json')['cases']:
        known = case['known_classes']
        labels = {name: label for label, name in enumerate(known)}
        images = [
            make_image(
                [(each['bbox'], labels.get(each['name'], 0), each['score']) for each in image['detections']],
                # From VOC's inclusive pixel numbers to continuous coordinates.
                [(np.subtract(each['bbox'], [1, 1, 0, 0]), labels.get(each['name'], len(known))) for each in objects],
                is_unknown=[each['name'] == 'unknown' for each in image['detections']],
                is_difficult=[each['difficult'] for each in objects],
            )
            for image in case['images']
            for objects in [image['ground_truth']]
        ]
        is_eleven_point, expected = case['ap_mode'] == '11point', case['expected']
        has_unknown = any((image.true_labels == len(known)).any() for image in images)
        for key, value in open_set_metrics(images, len(known), is_eleven_point).items():
            if key.endswith('_U') and not has_unknown:
                assert math.isnan(value)
            else:
                assert value == pytest.approx(expected[key], abs=1e-6), (case['name'], key)
        overlaps = find_overlaps(images, len(known))
        by_class = {name: 100 * overlaps.curve(labels[name]).average_precision(is_eleven_point) for name in known}
        assert by_class == pytest.approx(expected['per_class_AP'], abs=1e-6), case['name']


@given(st.integers(0, 999))
def test_incremental_figures_match_mmdets_eleven_point_ap(seed):
    random, images = np.random.default_rng(seed), []
    for _ in range(6):
        corners = random.uniform(0, 60, (random.integers(5), 2))
        objects = [(np.r_[each, each + random.uniform(20, 40, 2)], random.integers(3)) for each in corners]
        found = [((box + random.normal(0, 2.5, 4)).round(1), label, random.random()) for box, label in objects * 2]
        images.append(make_image(found, objects))
    figures = incremental_metrics(images, 'abc', [2])
    detections = [[np.c_[each.boxes, each.scores][each.labels == label] for label in range(3)] for each in images]
    annotations = [dict(bboxes=each.true_boxes, labels=each.true_labels) for each in images]
    for level in (50, 75):
        expected = [_mmdet_ap(detections, annotations, label, level / 100) for label in range(3)]
        assert [figures[f'AP{level}/{name}'] for name in 'abc'] == pytest.approx(expected, abs=1e-6, nan_ok=True)
        assert figures[f'new_mAP{level}'] == pytest.approx(expected[2], abs=1e-6, nan_ok=True)
        if not np.isnan(expected).any():
            assert figures[f'old_mAP{level}'] == pytest.approx(np.mean(expected[:2]), abs=1e-6)


def _mmdet_ap(detections, annotations, label, iou):
    found, objects = (
        [each[label] for each in detections],
        [each['bboxes'][each['labels'] == label] for each in annotations],
    )
    if not sum(map(len, objects)):
        return math.nan
    parts = [tpfp_default(*pair, np.zeros((0, 4)), iou) for pair in zip(found, objects, strict=True)]
    order = np.argsort(-np.vstack(found)[:, 4])
    true, false = (np.hstack(each)[0, order].cumsum().astype(float) for each in zip(*parts, strict=True))
    return average_precision(true / sum(map(len, objects)), true / (true + false), '11points')


def test_flagged_detections_become_one_unknown_class():
    animal, car = [0, 0, 50, 50], [60, 0, 100, 40]
    detections, objects = [(animal, 0, 0.9), (animal, 1, 0.8), (car, 1, 0.7)], [(animal, 2), (car, 1)]
    unflagged = open_set_metrics([flagged_as_unknown(make_image(detections, objects, is_ood=[0, 0, 0]))], 2)
    assert unflagged == dict(WI=50, AOSE=2, mAP_K=50, AP_U=0, recall_U=0)
    flagged = flagged_as_unknown(make_image(detections, objects, is_ood=[1, 1, 0]))
    assert flagged.scores.tolist() == [0.9, 0.7]
    assert open_set_metrics([flagged], 2) == dict(WI=0, AOSE=0, mAP_K=100, AP_U=100, recall_U=100)


def test_no_detections_and_no_objects():
    figures = open_set_metrics([make_image([], []), make_image([], [([0, 0, 9, 9], 0)])], 2)
    assert figures == pytest.approx(dict(WI=0, AOSE=0, mAP_K=0, AP_U=math.nan, recall_U=math.nan), nan_ok=True)


def test_the_metrics_work_in_mmengines_evaluator():
    boxes = torch.tensor([[0.0, 0, 9, 9], [20, 20, 40, 40]])
    found = InstanceData(
        bboxes=boxes, labels=torch.tensor([1, 0]), scores=torch.ones(2), is_ood=torch.tensor([False, True])
    )
    sample = DetDataSample(pred_instances=found, gt_instances=InstanceData(bboxes=boxes, labels=torch.tensor([1, 2])))
    evaluator = Evaluator([dict(type='OpenSetMetric'), dict(type='IncrementalMetric', new_labels=[1])])
    evaluator.dataset_meta = dict(classes='ab')
    figures = evaluator.offline_evaluate([sample])
    assert (figures['open_set/AP_U'], figures['open_set/AOSE'], figures['incremental/new_mAP50']) == (100, 0, 1)
