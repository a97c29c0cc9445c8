import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from mmengine.logging import MessageHub

from mmdet_ood.engine.config import load_config, set_num_classes
from mmdet_ood.models.detectors import Calibration, ScoredDetector
from mmdet_ood.models.losses import InstanceContrastiveLoss, UnknownProbabilityLoss
from mmdet_ood.models.roi_heads import CosineClassifier, RoIFeatures, RoIRecord
from tests.helpers import make_batch
from tests.literal import opendet as literal
from tests.test_models.test_configs import build


def make_record(num_known, objects, background):
    labels = torch.cat([torch.randint(num_known, (objects,)), torch.full((background,), num_known + 1)])
    features = RoIFeatures(*(torch.randn(len(labels), n).double().requires_grad_() for n in (6, num_known + 2)))
    return RoIRecord(
        labels, 0.45 + torch.rand(len(labels)) / 2, num_known, torch.arange(objects), 32, features, None, None
    )


def assert_same_value_and_gradient(found, expected, source):
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each, source, retain_graph=True) for each in (found, expected)))


@given(st.integers(0, 99), st.integers(1, 4), st.lists(st.integers(0, 12), min_size=1, max_size=6))
def test_the_contrastive_loss_and_its_memory_match_the_literal_ones(seed, num_known, steps):
    torch.manual_seed(seed)
    loss = InstanceContrastiveLoss(num_known, 6, dimensions=4, memory_size=5, writes=2).double()
    loss.projection = torch.nn.Linear(6, 4).double()  # A dead ReLU would make ties.
    memory = literal.Memory(num_known, 5)
    hub = MessageHub.get_current_instance()
    hub.update_info_dict(dict(iter=25, max_iters=100))
    for objects in steps:
        record = make_record(num_known, objects, 3)
        directions = F.normalize(loss.projection(record.real.embeddings[:objects]), dim=1)
        rois = (directions, record.labels[:objects], record.ious[:objects])
        memory.write(*rois, writes=2)
        assert_same_value_and_gradient(loss(record), 0.075 * memory.contrast(*rois), record.real.embeddings)
        assert loss.pointers[:-1].tolist() == memory.pointers
    hub.pop_info('max_iters')


@given(st.integers(0, 99), st.integers(1, 5), st.integers(0, 6), st.integers(0, 6))
def test_the_unknown_probability_loss_matches_the_literal_one(seed, num_known, objects, background):
    torch.manual_seed(seed)
    record = make_record(num_known, objects, background)
    expected = literal.unknown_probability(record.real.logits, record.labels)
    assert_same_value_and_gradient(UnknownProbabilityLoss()(record), expected, record.real.logits)


def test_the_cosine_classifier_keeps_its_weights_on_the_sphere_in_training_alone():
    classifier, embeddings = CosineClassifier(8, 3), torch.randn(5, 8)
    expected, before = (
        20 * F.cosine_similarity(embeddings[:, None], classifier.weight, dim=2),
        classifier.weight.clone(),
    )
    torch.testing.assert_close(classifier.eval()(embeddings), expected, atol=0.02, rtol=0)
    assert classifier.weight.equal(before)
    torch.testing.assert_close(classifier.train()(embeddings), expected, atol=0.02, rtol=0)
    torch.testing.assert_close(classifier.weight.norm(dim=1), torch.ones(3), atol=1e-3, rtol=0)


@pytest.mark.parametrize(('num_known', 'placeholders'), [(1, 0), (3, 4)])
@pytest.mark.parametrize('scorer', ['unknown_class', 'energy'])
def test_unknowns_come_out_as_is_ood_with_a_known_label(num_known, placeholders, scorer):
    options = {'model.roi_head.bbox_head.placeholders': placeholders, 'model.test_cfg.rcnn.score_thr': 0}
    cfg = load_config('faster-rcnn_r18_opendet_minivoc', options | {'model.test_cfg.rcnn.max_per_img': 999})
    classes = list('abc'[:num_known])
    set_num_classes(cfg.model, classes)
    model = ScoredDetector(build(cfg), classes, scorer)
    model.calibration = Calibration(0, 0 if scorer == 'unknown_class' else -99, 0.95, '', 0)
    batch = make_batch(sizes=[(64, 96)])
    batch['data_samples'][0].set_metainfo(dict(pixels=None))
    with torch.no_grad():
        found = model.test_step(batch)[0].pred_instances
    assert found.logits.shape[1] == num_known + placeholders + 2 and found.labels.max() < num_known
    assert found.is_ood.equal(found.is_unknown) and 0 < found.is_ood.sum() < len(found)
    columns = torch.where(found.is_ood, -2, found.labels)
    torch.testing.assert_close(found.scores, found.logits.softmax(dim=1)[range(len(found)), columns])
