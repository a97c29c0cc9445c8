import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torchvision.ops import roi_align

from mmdet_ood.models.roi_heads import TableRoIExtractor
from mmdet_ood.ops import build_roi_table, flatten_levels

STRIDES = (4, 8, 16)


def pyramid(height, width, dtype=torch.float64):
    shapes = [(2, 3, -(-height // stride), -(-width // stride)) for stride in STRIDES]
    return [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]


@given(
    seed=st.integers(0, 999),
    height=st.integers(1, 150),
    width=st.integers(1, 150),
    count=st.integers(1, 12),
    bins=st.integers(1, 7),
    ratio=st.integers(0, 3),
)
def test_values_and_gradients_match_torchvision(seed, height, width, count, bins, ratio):
    torch.manual_seed(seed)
    maps = pyramid(height, width)
    # Boxes may leave the image, and the first has no area.
    corner = (torch.rand(count, 2, dtype=torch.float64) * 1.4 - 0.3) * torch.tensor([width, height])
    extent = torch.rand(count, 2) * torch.tensor([width, height])
    extent[0] = 0
    rois = torch.cat([torch.randint(2, (count, 1)), corner, corner + extent], dim=1)
    levels = torch.randint(3, (count,))

    table = build_roi_table(rois, levels, [each.shape for each in maps], STRIDES, bins, ratio)
    pooled = table.pool(flatten_levels(maps))
    by_level = [roi_align(m, rois, bins, 1 / s, ratio, aligned=True) for m, s in zip(maps, STRIDES, strict=True)]
    expected = torch.stack(by_level)[levels, torch.arange(count)]
    assert_close(pooled, expected)
    upstream = torch.randn_like(expected)
    assert_close(torch.autograd.grad(pooled, maps, upstream), torch.autograd.grad(expected, maps, upstream))


def test_no_rois_give_no_features_and_zero_gradients():
    maps = pyramid(32, 32)
    pooled = TableRoIExtractor(STRIDES)(maps, torch.zeros(0, 5))
    assert pooled.shape == (0, 3, 7, 7)
    assert all(not gradient.any() for gradient in torch.autograd.grad(pooled.sum(), maps))


def test_half_precision_maps_do_not_move_the_boxes():
    # bf16 would round these corners to multiples of 8 pixels.
    stripes = (torch.arange(400) % 4).float().expand(1, 1, 4, 400)
    rois = torch.tensor([[0, 1203.0, 0, 1211.0, 16]])
    extractor = TableRoIExtractor([4])
    assert_close(extractor([stripes.bfloat16()], rois).float(), extractor([stripes], rois), atol=0.03, rtol=0)


def test_levels_are_chosen_as_in_mmdet():
    sides = torch.tensor([10.0, 111, 112, 223, 224, 900])
    rois = torch.cat([torch.zeros(6, 3), sides[:, None], sides[:, None]], dim=1)
    maps = [torch.full((1, 1, 1024 // stride, 1024 // stride), float(level)) for level, stride in enumerate(STRIDES)]
    assert TableRoIExtractor(STRIDES)(maps, rois).mean(dim=(1, 2, 3)).round().tolist() == [0, 0, 1, 1, 2, 2]
