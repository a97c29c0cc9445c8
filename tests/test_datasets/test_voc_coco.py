from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdet_ood.datasets.phase_images import choose_exemplars
from mmdet_ood.datasets.readers import ImageRecord, read_annotations
from mmdet_ood.datasets.readers.records import Box
from mmdet_ood.datasets.voc_coco import BENCHMARKS, NOT_PUBLISHED, UNKNOWN_GROUPS, draw_coco_images, provenance_note
from tests.helpers import TINY_MPD, read_json, run, write_coco, write_voc

SCENES = [['zebra'], ['zebra', 'dog'], ['zebra', 'person'], ['kite', 'bear'], ['cup'], ['dog'], [], ['cup', 'tv']]


def records(scenes):
    return [
        ImageRecord(Path(f'{n:03}.jpg'), None, [Box(each, (0, 0, 9, 9)) for each in names])
        for n, names in enumerate(scenes)
    ]


@pytest.mark.parametrize(
    ('name', 'kept'), [('20', [0, 1]), ('40', [0, 1, 3]), ('60', [0, 1, 3, 4, 7]), ('n', [0, 3, 4])]
)
def test_which_images_each_set_may_take(name, kept):
    assert [int(each.path.stem) for each in draw_coco_images(records(SCENES), BENCHMARKS[name], 0)] == kept
    assert [len(set(group)) for group in UNKNOWN_GROUPS] == [20] * 3


@given(st.integers(0, 99), st.sampled_from(['20', 'n']))
def test_a_draw_depends_on_the_seed_and_not_on_the_files_order(seed, name):
    coco, benchmark = records(SCENES * 40), BENCHMARKS[name]._replace(coco_images=20)
    drawn = draw_coco_images(coco, benchmark, seed)
    assert len(drawn) == 20 and drawn == draw_coco_images(coco[::-1], benchmark, seed)
    assert drawn != draw_coco_images(coco, benchmark, seed + 1)


def test_only_a_list_of_the_published_name_and_size_passes_for_published():
    published = Path('voc_coco_20_60_test.txt')
    assert provenance_note(published, 14284) == provenance_note(Path('mine.json'), 5) == ''
    assert provenance_note(published, 14952) == provenance_note(Path('voc_coco_40_seed0.json'), 14284) == NOT_PUBLISHED


def test_a_built_set_and_opendets_layout_both_go_through_test(trained, digits, tmp_path, capsys):
    voc = write_voc(tmp_path / 'voc', {'000001': [('0', [1, 2, 30, 40]), ('1', [9, 9, 20, 20])]}, dict(test=['000001']))
    xml = voc / 'Annotations' / '000001.xml'
    xml.write_text(xml.read_text().replace('</name>', '</name><difficult> 1 </difficult>', 1))
    coco = write_coco(
        tmp_path / 'coco' / 'train.json',
        {f'{n}.jpg': [(each, [1, 1, 20, 20]) for each in names] for n, names in enumerate(SCENES)},
    )
    assert (
        run('voc-coco', '--voc', voc / 'ImageSets/Main/test.txt', '--coco', coco, '--out-dir', tmp_path / 'sets') == 0
    )
    built = tmp_path / 'sets' / 'voc_coco_20_seed0.json'
    first, *others = read_annotations(built).images
    assert first.boxes == [Box('0', (1, 2, 30, 40), is_difficult=True), Box('1', (9, 9, 20, 20))] and len(others) == 2

    images = {'000001': [('1', [9, 9, 20, 20])], '000000000009': [('traffic light', [2, 2, 21, 21])]}
    layout = write_voc(tmp_path / 'voc_coco', images, dict(voc_coco_20_40_test=list(images)))
    command = ['test', TINY_MPD, trained, '--data', digits, '--work-dir', tmp_path, '--open-set']
    for source in (built, layout / 'ImageSets/Main/voc_coco_20_40_test.txt'):
        capsys.readouterr()
        assert run(*command, source) == 0 and NOT_PUBLISHED in capsys.readouterr().out
        assert read_json(tmp_path / 'metrics.json')['open_set/recall_U'] is not None
    assert run(*command, layout) == 1 and 'Name one of its lists' in capsys.readouterr().err
    assert run(*command, voc / 'JPEGImages') == 1 and 'no annotations' in capsys.readouterr().err


@given(st.lists(st.sets(st.integers(0, 3)), max_size=30), st.integers(1, 4))
def test_exemplars_show_their_class_and_are_taken_once(on_image, count):
    chosen = choose_exemplars(on_image, 4, count, seed=0)
    taken = [position for each in chosen for position in each]
    assert len(taken) == len(set(taken))
    for label, positions in enumerate(chosen):
        showing = {position for position, labels in enumerate(on_image) if label in labels}
        assert set(positions) <= showing and (len(positions) == count or showing <= set(taken))
