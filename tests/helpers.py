"""Small data sets and models for the tests."""

import json
import socket
from pathlib import Path

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from PIL import Image

from mmdet_ood.cli import main

ROOT = Path(__file__).parents[1]
TINY_MPD = 'faster-rcnn_tiny_mpd_digits'

HOST = """
_base_ = [
    'mmdet_ood::_base_/models/faster-rcnn_tiny.py',
    'mmdet_ood::_base_/datasets/digits.py',
    'mmdet_ood::_base_/schedules/digits.py',
    'mmdet_ood::_base_/default_runtime.py',
    'mmdet_ood::_base_/methods/{host}.py',
]
default_hooks = dict(checkpoint=dict(interval=2, max_keep_ckpts=-1))
"""
HOST_SIZES = dict(
    iod="""
_warp = dict(interval=2, images_per_class=2, features_per_class=8)
incremental = dict(new_classes=1, phases=dict(incremental=dict(warp=_warp)))
""",
    opendet="""
model = _base_.pop('opendet')
model.roi_head.extra_losses.contrast.channels = 256
scorer = dict(type='unknown_class')
""",
)
GUEST = """
_base_ = ['host.py', 'mmdet_ood::_base_/plugins/{guest}.py']
model = _base_.pop('{guest}')
model.method_neck.channels = 32
custom_hooks = [*_base_.custom_hooks, _base_.pop('plug_in')]
"""
GUEST_SIZES = dict(
    mpd='model.roi_head.extra_losses.virtual.channels = 256\n',
    tib='model.roi_head.bbox_head.refiner.update(channels=256, width=16)\n',
)


def write_host_config(folder, host, guest=None):
    """Write a tiny OpenDet or iOD, with MPD or TIB plugged in if asked, and return its path."""
    (folder / 'host.py').write_text(HOST.format(host=host) + HOST_SIZES[host])
    if guest:
        (folder / 'guest.py').write_text(GUEST.format(guest=guest) + GUEST_SIZES[guest])
    return folder / ('guest.py' if guest else 'host.py')


def run(*arguments):
    """Run `mmdet-ood` in this process, and return its exit status."""
    return main([str(each) for each in arguments])


def read_json(path):
    return json.loads(Path(path).read_text(encoding='utf-8'))


def free_port():
    with socket.socket() as probe:
        probe.bind(('127.0.0.1', 0))
        return probe.getsockname()[1]


def write_image(path, size=(64, 48), seed=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(256, size=(size[1], size[0], 3), dtype=np.uint8)
    Image.fromarray(pixels).save(path, **options)
    return path


def voc_xml(objects, size=(64, 48)):
    tags = ('xmin', 'ymin', 'xmax', 'ymax')
    boxes = ''.join(
        f'<object><name>{name}</name><bndbox>{"".join(f"<{t}>{v}</{t}>" for t, v in zip(tags, box, strict=True))}'
        '</bndbox></object>'
        for name, box in objects
    )
    return f'<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>{boxes}</annotation>'


def write_voc(root, images, lists=None, size=(64, 48)):
    """Write a VOC folder from {stem: [(name, box), ...]} and {list name: stems}."""
    (root / 'Annotations').mkdir(parents=True)
    for seed, (stem, objects) in enumerate(images.items()):
        write_image(root / 'JPEGImages' / f'{stem}.jpg', size, seed)
        (root / 'Annotations' / f'{stem}.xml').write_text(voc_xml(objects, size), encoding='utf-8')
    for name, stems in (lists or {}).items():
        (root / 'ImageSets' / 'Main').mkdir(parents=True, exist_ok=True)
        (root / 'ImageSets' / 'Main' / f'{name}.txt').write_text('\n'.join(stems), encoding='utf-8')
    return root


def coco_content(images):
    """Return a COCO dictionary from {file name: [(name, [x, y, w, h]), ...]}."""
    names = sorted({name for objects in images.values() for name, _ in objects})
    return dict(
        images=[dict(id=number, file_name=file, width=64, height=48) for number, file in enumerate(images)],
        categories=[dict(id=number, name=name) for number, name in enumerate(names)],
        annotations=[
            dict(image_id=number, category_id=names.index(name), bbox=box)
            for number, objects in enumerate(images.values())
            for name, box in objects
        ],
    )


def write_coco(path, images, image_dir=None):
    for seed, file in enumerate(images):
        write_image((image_dir or path.parent) / file, seed=seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(coco_content(images)), encoding='utf-8')
    return path


def make_batch(sizes=((64, 96), (80, 64)), boxes=((4, 4, 40, 44), (20, 10, 60, 50))):
    """Return a collated batch of noise. The first image has the boxes, and the others none."""
    generator = torch.Generator().manual_seed(0)
    samples = []
    for number, size in enumerate(sizes):
        corners = torch.tensor(boxes if number == 0 else [], dtype=torch.float32).view(-1, 4)
        sample = DetDataSample(metainfo=dict(img_shape=size, ori_shape=size, scale_factor=(1.0, 1.0)))
        sample.gt_instances = InstanceData(bboxes=corners, labels=torch.arange(len(corners)))
        samples.append(sample)
    inputs = [torch.randint(256, (3, *size), dtype=torch.uint8, generator=generator) for size in sizes]
    return dict(inputs=inputs, data_samples=samples)
