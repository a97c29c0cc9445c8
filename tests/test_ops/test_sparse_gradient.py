import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from mmdet_ood.ops.sparse_gradient import convolve_for_few_cells


@given(st.integers(0, 99), st.integers(1, 6), st.integers(1, 6), st.sampled_from([0, 0.2, 1]), st.booleans())
def test_the_gradients_are_those_of_the_dense_convolution(seed, height, width, share, is_channels_last):
    torch.manual_seed(seed)
    layout = torch.channels_last if is_channels_last else torch.contiguous_format
    maps, weight = (
        torch.randn(shape).double().to(memory_format=layout) for shape in ((2, 3, height, width), (4, 3, 3, 3))
    )
    inputs = [each.requires_grad_() for each in (maps, weight, torch.randn(4).double())]
    # Some cells have gradients of one sign, and some that sum to zero.
    grad = torch.randint(-1, 2, (2, 4, height, width)).double() * (torch.rand(2, 1, height, width) < share)
    found, expected = convolve_for_few_cells(*inputs), F.conv2d(*inputs, padding=1)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(torch.autograd.grad(found, inputs, grad), torch.autograd.grad(expected, inputs, grad))
