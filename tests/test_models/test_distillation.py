import torch
from hypothesis import given
from hypothesis import strategies as st

from mmdet_ood.engine.config import load_config
from mmdet_ood.models.losses import Distillation
from mmdet_ood.models.losses.distillation import clamped_divergence
from tests.helpers import make_batch
from tests.test_models.test_configs import build


@given(st.integers(0, 99), st.integers(1, 5), st.floats(1, 8))
def test_the_clamped_divergence_matches_the_literal_one(seed, rois, temperature):
    teacher, student = 5 * torch.randn(2, rois, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))
    q, p = ((logits / temperature).softmax(dim=1).flatten() for logits in (teacher, student))
    expected = temperature**2 * sum(max(a * (a / b).log(), a * 0) for a, b in zip(q, p, strict=True)) / rois
    torch.testing.assert_close(clamped_divergence(teacher, student, temperature), expected)


def test_on_a_c4_detector_each_term_sees_its_own_part_drift():
    options = {'backbone.depth': 18, 'rpn_head.in_channels': 256, 'train_cfg.rcnn.sampler.num': 4}
    options |= {'roi_head.bbox_head.stage.depth': 18, 'roi_head.bbox_head.in_channels': 512}
    student = build(
        load_config('faster-rcnn_r50-c4_iod_voc-15-5', {f'model.{key}': each for key, each in options.items()})
    )
    student.distillation = Distillation(student.train(), range(15))
    data, head = student.data_preprocessor(make_batch(), True), student.roi_head.bbox_head

    def drifting(parameter):
        parameter += 0.1
        losses = student(**data, mode='loss')
        parameter -= 0.1
        return [name for name in ('map', 'logit', 'box') if losses[f'loss_distil_{name}'] > 1e-5]

    assert drifting(head.fc_cls.bias.data[15:]) == []  # the new classes and the background
    assert drifting(head.fc_cls.bias.data[:1]) == ['logit']
    assert drifting(head.fc_reg.bias.data) == ['box']
    assert drifting(student.backbone.layer3[1].bn2.bias.data) == ['map']
