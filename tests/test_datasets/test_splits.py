import json
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

from mmdet_ood.datasets.digits import KNOWN_DIGITS, SPLITS, handwriting_of
from mmdet_ood.datasets.splits import held_out
from mmdet_ood.engine.config import load_config
from mmdet_ood.engine.data import build_for_inference, config_classes, use_data
from mmdet_ood.errors import UserError
from tests.helpers import TINY_MPD, coco_content, read_json, run, write_coco, write_image, write_voc

CAT = [('cat', [1, 2, 10, 20])]
STEMS = list('abcdefghij')


def splits_of(data, val_data=None, config=TINY_MPD):
    cfg = load_config(config)
    use_data(cfg, data and str(data), val_data and str(val_data))
    datasets = (build_for_inference(cfg, split) for split in ('train', 'val', 'test'))
    return [
        ''.join(sorted(Path(each.get_data_info(i)['img_path']).stem for i in range(len(each)))) for each in datasets
    ]


@given(copies=st.lists(st.integers(1, 4), min_size=2, max_size=40), random=st.randoms())
def test_a_holdout_keeps_copies_together_whatever_their_order(copies, random):
    paths = [Path(f'{photo}_jpg.rf.{copy:032x}.jpg') for photo, count in enumerate(copies) for copy in range(count)]
    held = {path for path, is_held in zip(paths, held_out(paths), strict=True) if is_held}
    photos = [{path.name.split('.')[0] for path in side} for side in (held, set(paths) - held)]
    assert all(photos) and not photos[0] & photos[1]
    random.shuffle(paths)
    assert held_out(paths) == [path in held for path in paths]


@pytest.mark.parametrize(
    ('lists', 'expected'),
    [
        (dict(train='abcd', val='ef', test='gh'), ['abcd', 'ef', 'gh']),
        (dict(train='abcd', val='ef', trainval='abcdef'), ['abcd', 'ef', 'ef']),
        (dict(trainval='abcdef', val='ef', test='gh'), ['abcd', 'ef', 'gh']),
        (dict(val='ab'), ['cdefghij', 'ab', 'ab']),
    ],
)
def test_voc_lists(tmp_path, lists, expected):
    write_voc(tmp_path / 'VOC2007', dict.fromkeys(STEMS, CAT), lists)
    assert splits_of(tmp_path / 'VOC2007') == splits_of(tmp_path) == expected


@pytest.mark.parametrize('lists', [None, dict(default=STEMS), dict(train=STEMS, val=STEMS, test=STEMS)])
def test_without_a_validation_split_one_is_held_out(tmp_path, lists):
    train, val, _ = splits_of(write_voc(tmp_path, dict.fromkeys(STEMS, CAT), lists))
    assert len(val) == 2 and sorted(train + val) == STEMS


def test_the_test_list_is_neither_trained_nor_calibrated_on(tmp_path):
    train, val, test = splits_of(write_voc(tmp_path, dict.fromkeys(STEMS, CAT), dict(test='ab')))
    assert test == 'ab' and sorted(train + val) == STEMS[2:]


@pytest.mark.parametrize(
    ('annotations', 'images'),
    [
        ('{}/_annotations.coco.json', '{}'),
        ('annotations/instances_{}2017.json', '{}2017'),
        ('annotations/instances_{}.json', 'images/{}'),
        ('{}.json', 'images'),
    ],
)
def test_folders_of_coco_splits(tmp_path, annotations, images):
    for split, stems in dict(train='abc', valid='de', test='f').items():
        write_coco(
            tmp_path / annotations.format(split),
            {f'{s}.jpg': CAT for s in stems},
            tmp_path / images.format(split),
        )
    assert splits_of(tmp_path) == ['abc', 'de', 'f']


def test_val_data_is_left_out_of_training(tmp_path):
    everything = write_coco(tmp_path / 'all.json', {f'{stem}.jpg': CAT for stem in 'abcd'})
    part = write_coco(tmp_path / 'part.json', {f'{stem}.jpg': CAT for stem in 'ab'})
    assert splits_of(everything, part)[:2] == ['cd', 'ab']
    with pytest.raises(UserError, match='could be its train split'):
        splits_of(tmp_path)


def test_the_vos_layout_works_unchanged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    root = tmp_path / 'data' / 'VOC_0712_converted'
    names = config_classes(load_config('faster-rcnn_r50_voc', {}))
    spelled = ['person', 'airplane', 'dining table', 'couch', 'tv', 'motorcycle', 'potted plant']
    spelled += [
        n
        for n in names
        if n not in ('person', 'aeroplane', 'diningtable', 'sofa', 'tvmonitor', 'motorbike', 'pottedplant')
    ]
    for file, stems in {'voc0712_train_all.json': 'abc', 'val_coco_format.json': 'de'}.items():
        content = coco_content({f'{stem}.jpg': [] for stem in stems})
        content['categories'] = [dict(id=number, name=name) for number, name in enumerate(spelled, 1)]
        for image in content['images']:
            image['id'] = write_image(root / 'JPEGImages' / image['file_name']).stem
        content['annotations'] = [
            dict(id=n, image_id=stems[0], category_id=n + 1, bbox=[1, 2, 9, 9]) for n in range(20)
        ]
        (root / file).write_text(json.dumps(content))
    assert splits_of(root, config='faster-rcnn_r50_voc') == ['abc', 'de', 'de']
    cfg = load_config('faster-rcnn_r50_voc')
    use_data(cfg, str(root), None)
    labels = [each['bbox_label'] for each in build_for_inference(cfg, 'test').get_data_info(0)['instances']]
    assert [names[label] for label in labels[:5]] == [
        'person',
        'aeroplane',
        'diningtable',
        'sofa',
        'tvmonitor',
    ]


@pytest.mark.parametrize(
    ('name', 'images', 'boxes', 'classes'),
    [
        ('cvat_coco', 15, 43, 12),
        ('cvat_voc_xml', 15, 40, 15),
        ('roboflow_coco', 12, 170, 12),
        ('bdd100k', 2, 13, 4),
    ],
)
def test_real_exports_train(shared, tmp_path, capsys, name, images, boxes, classes):
    folder = shared / 'data' / 'exports' / name
    assert run('train', TINY_MPD, '--data', folder, '--max-iters', 2, '--batch-size', 2, '--work-dir', tmp_path) == 0
    assert f'{images} images, {boxes} boxes, {classes} classes' in capsys.readouterr().out


def test_an_export_without_its_images_says_so(shared, tmp_path, capsys):
    folder = shared / 'data' / 'exports' / 'labelstudio_coco_no_images'
    assert run('train', TINY_MPD, '--data', folder, '--work-dir', tmp_path) == 1
    assert '10 of its 10 images are missing' in capsys.readouterr().err


def test_no_handwriting_is_in_two_splits(digits, ood):
    targets = load_digits().target
    samples = {split: set(handwriting_of(split, targets)) for split in SPLITS}
    assert not any(first & second for first, second in combinations(samples.values(), 2))
    for split, folder in dict(train=digits / 'train', val=digits / 'val', ood_test=ood).items():
        used = {each['handwriting_sample'] for each in read_json(folder / 'annotations.json')['annotations']}
        assert used <= samples[split]
        assert {targets[each] in KNOWN_DIGITS for each in used} == {split != 'ood_test'}
