import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmdet_ood.datasets import AnnotatedImages
from mmdet_ood.datasets.readers import Box, limits, read_annotations
from mmdet_ood.errors import UserError
from tests.helpers import coco_content, voc_xml, write_coco, write_image, write_voc

CAT = [('cat', [1, 2, 10, 20])]
identifiers = st.integers(0, 2**70) | st.text('ab0é ', min_size=1, max_size=4)


def boxes_of(path):
    return {image.path.name: image.boxes for image in read_annotations(path).images}


def dataset(path, classes=('cat',), **options):
    return AnnotatedImages(str(path), metainfo=dict(classes=classes), pipeline=[dict(type='LoadPhoto')], **options)


@pytest.fixture(scope='module')
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp('photos')
    for name in ('a.JPG', 'b.jpeg', unicodedata.normalize('NFD', 'café 猫.png')):
        write_image(folder / 'images' / name)
    return folder


@given(
    image_ids=st.lists(identifiers, min_size=3, max_size=3, unique_by=str),
    category_id=identifiers,
    prefix=st.sampled_from(['', 'images/', 'C:\\Users\\me\\images\\', '../../gone/']),
    size=st.sampled_from([{}, dict(width=None, height=None), dict(width='64', height=48.0), dict(width=0, height=0)]),
    encoding=st.sampled_from(['utf-8', 'utf-8-sig', 'utf-16']),
)
def test_coco_as_people_export_it(photos, image_ids, category_id, prefix, size, encoding):
    names = ['a.jpg', 'B.JPEG', 'café 猫.png']
    content = dict(
        images=[dict(id=key, file_name=prefix + name, **size) for key, name in zip(image_ids, names, strict=True)],
        categories=[dict(id=category_id, name='猫')],
        annotations=[
            dict(id=0, image_id=str(key), category_id=category_id, bbox=[1, '2', 10, 20.0]) for key in image_ids[1:]
        ],
    )
    (photos / 'labels.json').write_text(json.dumps(content, ensure_ascii=False), encoding=encoding)
    box = Box('猫', (1, 2, 11, 22))
    assert list(boxes_of(photos / 'labels.json').values()) == [[], [box], [box]]
    assert dataset(photos / 'labels.json', ('猫',)).get_data_info(2)['width'] == 64


@given(
    corners=st.lists(st.floats(0, 1000), min_size=4, max_size=4),
    encoding=st.sampled_from(['utf-8-sig', 'utf-16']),
)
def test_voc_boxes_are_read_as_they_stand(photos, corners, encoding):
    (photos / 'a.XML').write_text(voc_xml([(' Straße\n', corners)]), encoding=encoding)
    (x1, x2), (y1, y2) = sorted(corners[::2]), sorted(corners[1::2])
    assert boxes_of(photos) == {'a.JPG': [Box('Straße', (x1, y1, x2, y2))]}


def test_a_voc_list_from_windows(tmp_path):
    write_voc(tmp_path, {'a': CAT, 'my photo.v2': [], 'c': CAT}, dict(train=[]))
    path = tmp_path / 'ImageSets' / 'Main' / 'train.txt'
    path.write_bytes('a \r\n\r\nmy photo.v2\r\nJPEGImages\\a.jpg\r\n'.encode('utf-8-sig'))
    assert list(boxes_of(path)) == ['a.jpg', 'my photo.v2.jpg']


def test_the_parts_of_a_voc_object_are_no_objects(tmp_path):
    write_voc(tmp_path, {'a': CAT})
    part = '<part><name>head</name><bndbox><xmin>5</xmin><ymin>5</ymin><xmax>6</xmax><ymax>6</ymax></bndbox></part>'
    (tmp_path / 'Annotations' / 'a.xml').write_text(voc_xml(CAT).replace('<object>', '<object>' + part))
    assert boxes_of(tmp_path) == {'a.jpg': [Box('cat', (1, 2, 10, 20))]}


def test_bdd_labels(tmp_path):
    box = dict(x1=1, y1=2, x2=3, y2=4)
    labels = [
        dict(category='car', box2d=box),
        dict(category='trailer', box2d=box),
        dict(category='lane', box2d=None),
    ]
    path = tmp_path / 'labels' / 'det_20' / 'det_val.json'
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps([dict(name='a.jpg', labels=labels), dict(name='b.jpg')]))
    for name in ('val/a.jpg', 'val/b.jpg', 'train/a.jpg'):
        write_image(tmp_path / 'images' / '100k' / name)
    assert boxes_of(path) == {
        'a.jpg': [Box('car', (1, 2, 3, 4)), Box('truck', (1, 2, 3, 4), True)],
        'b.jpg': [],
    }
    assert read_annotations(path).images[0].path.parent.name == 'val'


@pytest.mark.parametrize(
    ('change', 'message'),
    [
        (lambda c: c['annotations'][0].update(bbox=[1, 2, 3]), r'annotation 1 .*not \[x, y, width, height\]'),
        (lambda c: c['annotations'][0].update(bbox=[1, 2, 3, float('nan')]), 'not finite'),
        (lambda c: c['annotations'][0].pop('bbox'), "annotation 1 has no 'bbox'"),
        (lambda c: c['annotations'][0].update(image_id=9), 'no image 9'),
        (lambda c: c['images'][1].update(id=0), 'belongs to both a.jpg and b.jpg'),
        (
            lambda c: c['images'][1].update(file_name='gone.jpg'),
            "1 of its 2 images are missing, such as 'gone.jpg'",
        ),
        (lambda c: c['images'][0].update(width=640, height=480), 'is 64x48, but .* says 640x480'),
        (lambda c: c['categories'][0].update(name='dog'), r'none of its classes, dog \(1\)'),
        (lambda c: c.update(annotations={}) or c.pop('images'), 'not a COCO file'),
    ],
)
def test_a_bad_coco_file_is_named_with_its_cause(tmp_path, change, message):
    path = write_coco(tmp_path / 'labels.json', {'a.jpg': CAT, 'b.jpg': []})
    content = coco_content({'a.jpg': CAT, 'b.jpg': []})
    change(content)
    path.write_text(json.dumps(content))
    with pytest.raises(UserError, match=message) as error:
        dataset(path)
    assert 'labels.json' in str(error.value)


def test_an_ambiguous_image_name_is_refused(tmp_path):
    path = write_coco(tmp_path / 'labels.json', {'a.jpg': CAT}, tmp_path / 'one')
    write_image(tmp_path / 'two' / 'a.jpg')
    with pytest.raises(UserError, match='could be'):
        read_annotations(path)


@pytest.mark.parametrize(
    ('content', 'message'),
    [
        ('<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><annotation>&b;</annotation>', 'entities'),
        ('<annotation>' + '<a>' * 10**5 + '</a>' * 10**5 + '</annotation>', 'nested'),
        ('<annotation>' + ' ' * limits.MAX_XML_BYTES, 'larger than the limit'),
        ('<annotation><object>', 'not valid XML'),
        (voc_xml([('cat', [1, 2, '3,5', 4])]), "object 1 is malformed.*'3,5'"),
    ],
    ids=['entities', 'nesting', 'size', 'truncated', 'decimal comma'],
)
def test_bad_xml_is_refused(tmp_path, content, message):
    write_voc(tmp_path, {'a': CAT})
    (tmp_path / 'Annotations' / 'a.xml').write_text(content)
    with pytest.raises(UserError, match=rf'a\.xml.*{message}'):
        read_annotations(tmp_path)


def test_absurd_json_is_refused(tmp_path):
    path = tmp_path / 'labels.json'
    path.write_text('[' * 10**6)
    with pytest.raises(UserError, match='nested too deeply'):
        read_annotations(path)
    with path.open('wb') as file:
        file.truncate(limits.MAX_JSON_BYTES + 1)
    with pytest.raises(UserError, match='larger than the limit of 2048 MiB'):
        read_annotations(path)


def test_classes_are_matched_by_name_and_the_rest_is_reported(tmp_path, capsys):
    names = ['tv', 'Dining Table', 'airplane', 'zebra']
    path = write_coco(tmp_path / 'labels.json', {'a.jpg': [(name, [1, 2, 10, 20]) for name in names]})
    instances = dataset(path, ('aeroplane', 'diningtable', 'tvmonitor')).get_data_info(0)['instances']
    assert [each['bbox_label'] for each in instances] == [2, 1, 0]
    assert 'zebra (1)' in capsys.readouterr().out
    assert not dataset(path, ('zebra',), is_ood=True).get_data_info(0)['instances']
    assert 'has boxes of known classes' in capsys.readouterr().out


def test_an_ood_folder_is_all_its_images_and_its_annotations_are_checked(tmp_path, capsys):
    write_coco(tmp_path / '_annotations.coco.json', {'a.jpg': CAT})
    write_image(tmp_path / 'more' / 'b.PNG')
    (tmp_path / 'notes.json').write_text('{}')
    assert len(dataset(tmp_path, is_ood=True)) == 2
    assert 'cat (1)' in capsys.readouterr().out


@pytest.mark.parametrize('size', [(64, 48), (48, 64)])
def test_the_stated_size_says_whether_boxes_follow_the_exif_orientation(tmp_path, size):
    write_voc(tmp_path, {'a': CAT}, size=size)
    exif = Image.Exif()
    exif[0x0112] = 6
    write_image(tmp_path / 'JPEGImages' / 'a.jpg', (64, 48), exif=exif)
    assert dataset(tmp_path)[0]['img'].shape[1::-1] == size
