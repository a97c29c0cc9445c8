import shutil
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from mmdet_ood.visualization import UNKNOWN_COLOUR
from tests.helpers import read_json, run, write_coco, write_image


@pytest.fixture
def detect(trained, tmp_path):
    def detect(*inputs, status=0, checkpoint=trained):
        assert run('detect', checkpoint, *inputs, '--out-dir', tmp_path / 'out') == status
        return read_json(tmp_path / 'out' / 'detections.json')

    return detect


def test_an_image_gets_the_same_answer_alone_as_in_a_folder(detect, verified, trained, scene, tmp_path, capsys):
    folder = tmp_path / 'photos'
    write_image(folder / '0.png', (16, 16))
    write_image(folder / 'sub' / '1.png', (300, 40))
    shutil.copy(scene, folder / '1.JPG')
    for checkpoint in (trained, verified):
        together, (alone,) = (
            detect(folder, checkpoint=checkpoint),
            detect(folder / '1.JPG', checkpoint=checkpoint),
        )
        assert len(together) == 3 and together[1] == alone
        assert set(alone['detections'][0]) == {'bbox', 'label', 'score', 'id_score', 'is_ood'}
    assert 'knows 6 classes: 0, 1, 2, 3, 4, 5' in capsys.readouterr().out
    assert (tmp_path / 'out' / 'sub' / '1.png').exists()


def test_only_unknown_boxes_are_red(detect, ood, tmp_path):
    for number, image in enumerate(sorted(ood.glob('*.jpg'))):
        Image.open(image).save(write_image(tmp_path / 'in' / f'{number:02}.png'))
    entries = detect(tmp_path / 'in')
    flagged = [any(each['is_ood'] for each in entry['detections']) for entry in entries]
    pictures = [np.asarray(Image.open(path)) for path in sorted((tmp_path / 'out').glob('*.png'))]
    assert [(each == UNKNOWN_COLOUR).all(axis=2).sum() > 100 for each in pictures] == flagged
    assert 0 < sum(flagged) < len(flagged)


def test_what_cameras_and_phones_produce(detect, digits, tmp_path):
    folder = tmp_path / 'in'
    folder.mkdir()
    grey = Image.open(digits / 'test' / '0001.jpg').convert('L').crop((0, 0, 128, 112))
    exif = Image.Exif()
    exif[0x0112] = 6
    grey.convert('RGB').save(folder / 'plain.png')
    grey.save(folder / 'grey é.png')
    grey.convert('RGBA').save(folder / 'alpha.png')
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(folder / 'deep.tiff')
    grey.rotate(90, expand=True).save(folder / 'turned.jpg', exif=exif, quality=100)
    *same, turned = (entry['detections'] for entry in detect(folder))
    assert len(same) == 4 and same[0] and all(each == same[0] for each in same)
    assert turned[0]['bbox'] == pytest.approx(same[0][0]['bbox'], abs=1)


def test_bad_inputs_are_named_and_the_others_processed(detect, ood, tmp_path, capsys):
    folder = tmp_path / 'in'
    shutil.copy(ood / '0001.jpg', write_image(folder / 'good.jpg'))
    (folder / 'cut.jpg').write_bytes((ood / '0002.jpg').read_bytes()[:2000])
    for name in ('empty.png', 'phone.HEIC', 'film.mp4'):
        (folder / name).touch()
    write_image(folder / 'thread.png', (1, 900))
    header = b'IHDR' + struct.pack('>IIBBBBB', 12000, 12000, 8, 0, 0, 0, 0)
    png = write_image(folder / 'huge.png').read_bytes()
    (folder / 'huge.png').write_bytes(png[:12] + header + struct.pack('>I', zlib.crc32(header)) + png[33:])
    assert [entry['image'] for entry in detect(folder, tmp_path / 'gone.jpg', status=1)] == [str(folder / 'good.jpg')]
    error = capsys.readouterr().err
    assert all(name in error for name in ('cut.jpg', 'empty.png', 'phone.HEIC', 'film.mp4', 'thread.png', 'gone.jpg'))
    assert 'huge.png: the image has more than 120,000,000 pixels' in error


def test_a_video(detect, digits, tmp_path):
    path = tmp_path / 'clip.avi'
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*'MJPG'), 5, (128, 128))
    for number in range(1, 5):
        writer.write(cv2.imread(str(digits / 'test' / f'{number:04}.jpg')))
    writer.release()
    entries = detect(path)
    assert [entry['frame'] for entry in entries] == [0, 1, 2, 3] and any(entry['detections'] for entry in entries)
    result = cv2.VideoCapture(str(tmp_path / 'out' / 'clip.avi.mp4'))
    assert (result.get(cv2.CAP_PROP_FRAME_COUNT), result.get(cv2.CAP_PROP_FPS)) == (4, 5)


def test_pictures_replace_neither_inputs_nor_each_other(detect, trained, tmp_path):
    first, second = (write_image(tmp_path / name / 'a.jpg') for name in 'xy')
    assert len(detect(first, second)) == len(list((tmp_path / 'out').glob('*.jpg'))) == 2
    assert len(detect(tmp_path)) == 2  # The earlier pictures are no input.
    assert run('detect', trained, first, '--out-dir', tmp_path) == 0
    before = first.read_bytes()
    assert run('detect', trained, first.parent, '--out-dir', first.parent) == 1
    assert first.read_bytes() == before


def test_the_papers_pictures(trained, ood, tmp_path):
    assert run('maps', trained, ood / '0001.jpg', '--out', tmp_path / 'maps.svg') == 0
    picture = (tmp_path / 'maps.svg').read_text(encoding='utf-8')
    assert all(
        f'{name} {kind}' in picture for name in ('source', 'enhanced', 'augmented', 'OOD') for kind in ('map', 'phase')
    )


def test_an_ood_set_from_coco(tmp_path, capsys):
    box = [1, 1, 9, 9]
    images = {
        'a.jpg': [('airplane', box), ('zebra', box)],
        'b.jpg': [('zebra', box)],
        'c.jpg': [('tv', box)],
        'd.jpg': [],
    }
    source, out = write_coco(tmp_path / 'coco' / 'all.json', images), tmp_path / 'sets' / 'ood.json'
    assert run('ood-set', source, '--config', 'faster-rcnn_r50_voc', '--out', out) == 0
    assert [each['file_name'] for each in read_json(out)['images']] == ['../coco/b.jpg', '../coco/d.jpg']
    assert 'not the published hand-filtered split' in capsys.readouterr().out


def test_an_ood_set_from_openimages(tmp_path):
    for name in 'abcd':
        write_image(tmp_path / 'images' / f'{name}.jpg')
    (tmp_path / 'names.csv').write_text('/m/1,Woman\n/m/2,"Zebra, plains"\n/m/3,Cattle\n')
    rows = 'ImageID,Source,LabelName,Confidence\r\na,x,/m/1,1\r\nb,x,/m/2,1\r\nb,x,/m/3,0\r\nc,x,/m/3,1\r\n'
    (tmp_path / 'boxes.csv').write_bytes(rows.encode('utf-8-sig'))
    options = [
        '--images',
        tmp_path / 'images',
        '--class-descriptions',
        tmp_path / 'names.csv',
        '--out',
        tmp_path / 'o.json',
    ]
    assert run('ood-set', tmp_path / 'boxes.csv', '--classes', 'person', 'cow', *options) == 0
    assert [each['file_name'] for each in read_json(tmp_path / 'o.json')['images']] == ['images/b.jpg']


def test_help_does_not_import_torch():
    code = 'import sys; from mmdet_ood.cli import main\ntry: main(["train", "-h"])\n'
    code += 'finally: assert "torch" not in sys.modules'
    assert '--resume' in subprocess.run([sys.executable, '-c', code], check=True, capture_output=True, text=True).stdout
