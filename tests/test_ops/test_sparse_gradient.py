import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from mmdet.models.dense_heads import RPNHead
from mmdet.models.task_modules import RandomSampler

from mmdet_ood.ops.sparse_gradient import head_for_few_cells
from mmdet_ood.upstream.sparse_rpn import run_rpn


@given(st.integers(0, 99), st.integers(1, 6), st.integers(1, 6), st.sampled_from([0, 0.2, 1]), st.booleans())
def test_the_gradients_are_those_of_the_dense_layers(seed, height, width, share, is_channels_last):
    torch.manual_seed(seed)
    layout = torch.channels_last if is_channels_last else torch.contiguous_format
    maps, weight, last_weight = (
        torch.randn(shape).double().to(memory_format=layout)
        for shape in ((2, 3, height, width), (4, 3, 3, 3), (5, 4, 1, 1))
    )
    first, second = (weight, torch.randn(4).double()), (last_weight, torch.randn(5).double())
    inputs = [each.requires_grad_() for each in (maps, *first, *second)]
    # Some cells have gradients of one sign, and some that sum to zero.
    grad = torch.randint(-1, 2, (2, 5, height, width)).double() * (torch.rand(2, 1, height, width) < share)
    found = head_for_few_cells(maps, first, second)
    expected = F.conv2d(F.conv2d(maps, *first, padding=1).relu(), *second)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(torch.autograd.grad(found, inputs, grad), torch.autograd.grad(expected, inputs, grad))


@pytest.mark.parametrize('amp', [False, True])
def test_the_rpn_gets_the_outputs_and_gradients_of_mmdets(amp):
    torch.manual_seed(0)
    anchors = dict(type='mmdet.AnchorGenerator', scales=[8], ratios=[0.5, 1, 2], strides=[4, 8])
    head = RPNHead(in_channels=8, feat_channels=16, anchor_generator=anchors)
    head.sampler = RandomSampler(num=256, pos_fraction=0.5)
    maps = [torch.randn(2, 8, side, side + 1).to(torch.bfloat16 if amp else torch.float32) for side in (12, 6)]
    inputs = [*(level.requires_grad_() for level in maps), *head.parameters()]

    def results(run):
        with torch.autocast('cpu', enabled=amp):
            outputs = [level for output in run(maps) for level in output]
        loss = sum(level[..., ::5, ::3].float().sin().sum() for level in outputs)
        return [each.float() for each in (*outputs, *torch.autograd.grad(loss, inputs))]

    for found, expected in zip(results(lambda maps: run_rpn(head, maps)), results(head), strict=True):
        assert (found - expected).norm() <= (0.1 if amp else 1e-5) * expected.norm()
