"""The files of ``test`` that hold single predictions: pictures, a pickle, and arrays."""

from collections.abc import Sequence
from pathlib import Path

import mmengine
import numpy as np
from mmdet.structures import DetDataSample
from torch import Tensor

from ..datasets import KnownAndOOD
from ..files import replacing
from ..scorers import Scene
from ..visualization import PictureFolder, draw_detections

_DUMPED = dict(
    bboxes='boxes', labels='labels', scores='scores', id_scores='id_scores', is_ood='is_ood', logits='logits'
)


class Painter:
    """Saves a picture of each image. Names are fixed first, so that processes agree on them."""

    def __init__(self, folder: str, dataset: KnownAndOOD, classes: Sequence[str]) -> None:
        paths = {
            (name, index): Path(part.get_data_info(index)['img_path'])
            for name, part in dataset.parts.items()
            for index in range(len(part))
        }
        pictures = PictureFolder(folder, paths.values())
        self._classes = classes
        self._targets = {
            (name, index): pictures.reserve(Path('known' if name is None else f'ood-{name}', path.name))
            for (name, index), path in paths.items()
        }

    def __call__(self, scene: Scene) -> None:
        sample = scene.sample
        confident = scene.detections[scene.detections.scores >= sample.score_thr]
        picture = draw_detections(scene.pixels, confident, self._classes)
        PictureFolder.save(picture, self._targets[sample.ood_set, sample.position])


def write_pickle(path: str, samples: Sequence[DetDataSample]) -> None:
    """Write the predictions as MMDetection's ``--out`` does."""
    with replacing(path) as partial:
        mmengine.dump([sample.to_dict() for sample in samples], partial, file_format='pkl')


def write_arrays(
    path: str, samples: Sequence[DetDataSample], scorer_features: Sequence[Tensor], classes: Sequence[str]
) -> None:
    """Write one row for each detection. docs/scorers.md lists the arrays."""
    detections = [sample.pred_instances.numpy() for sample in samples]
    arrays = {
        name: np.concatenate([each.get(field) for each in detections])
        for field, name in (_DUMPED | dict(embeddings='features')).items()
        if field in detections[0]
    }
    arrays['scorer_features'] = np.concatenate([each.numpy() for each in scorer_features])
    arrays.setdefault('features', arrays['scorer_features'])
    arrays['image_index'] = np.repeat(np.arange(len(samples)), list(map(len, detections)))
    arrays['images'] = np.array([sample.img_path for sample in samples])
    arrays['ood_sets'] = np.array([sample.ood_set or '' for sample in samples])
    arrays['classes'] = np.array(classes)
    with replacing(path) as partial, partial.open('wb') as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]
