import json

import pytest
from PIL import Image

from mmdet_ood.datasets.minivoc import build_minivoc, minivoc_ids
from mmdet_ood.datasets.readers import Box, read_annotations
from mmdet_ood.errors import UserError
from tests.helpers import write_image, write_voc


def test_the_ids_are_those_of_the_measured_set(shared):
    root, ids = shared / 'data' / 'minivoc', minivoc_ids()
    for part, folder in dict(ood_val='ood_val', ood_test='ood_test', open_set='open_set/images').items():
        assert ids[part] == [path.stem.lstrip('0') for path in sorted((root / folder).glob('*.jpg'))]
    for split in ('train', 'val', 'test'):
        assert ids[split] == [
            stem.lstrip('0') for stem in (root / f'VOC2007/ImageSets/Main/{split}.txt').read_text().split()
        ]


def test_photos_and_boxes_are_scaled_and_windows_cut(tmp_path):
    voc, coco, out = tmp_path / 'VOCdevkit', tmp_path / 'coco', tmp_path / 'minivoc'
    write_voc(voc / 'VOC2007', {f'00000{n}': [('cat', [1, 101, 500, 200])] for n in (1, 2, 3)}, size=(500, 375))
    for path in ('train2017/000000000009.jpg', 'val2017/000000000139.jpg'):
        write_image(coco / path, (640, 480))
    ids = dict(train=['1'], val=['2'], test=['3'], ood_val=['139_40_0_140_200'], ood_test=['9'], open_set=['139'])
    with pytest.raises(UserError, match=r'instances_val2017\.json'):
        build_minivoc(voc, coco, out, ids)
    (coco / 'annotations').mkdir()
    annotations = [dict(image_id=139, category_id=7, bbox=[10, 20, 31, 40], iscrowd=crowd) for crowd in (0, 1)]
    (coco / 'annotations' / 'instances_val2017.json').write_text(
        json.dumps(dict(annotations=annotations, categories=[dict(id=7, name='tv')]))
    )
    build_minivoc(voc, coco, out, ids)

    (photo,) = read_annotations(out / 'VOC2007' / 'ImageSets' / 'Main' / 'val.txt').images
    assert (photo.path.name, photo.size, photo.boxes) == ('000002.jpg', (320, 240), [Box('cat', (1, 65, 320, 128))])
    assert read_annotations(out / 'open_set' / 'instances.json').images[0].boxes == [Box('tv', (5, 10, 20.5, 30))]
    assert Image.open(out / 'ood_val' / '000000000139_40_0_140_200.jpg').size == (160, 320)
    assert Image.open(out / 'ood_test' / '000000000009.jpg').size == (320, 240)
