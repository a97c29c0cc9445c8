"""Where a model's virtual outliers lie, beside real unknown objects: python -m benchmarks.outliers CONFIG CHECKPOINT"""

import argparse
from collections import defaultdict

import torch
import torch.nn.functional as F
from mmengine.dataset import pseudo_collate
from torch import Tensor

import mmdet_ood.components  # noqa: F401
from mmdet_ood.datasets import AnnotatedImages, KnownAndOOD
from mmdet_ood.engine.checkpoint import Checkpoint
from mmdet_ood.engine.config import load_config
from mmdet_ood.engine.data import build_dataset, build_for_inference, build_ood_sets, use_ood_sets
from mmdet_ood.engine.prediction import map_images
from mmdet_ood.engine.restore import restore_model
from mmdet_ood.evaluation import ood_metrics
from mmdet_ood.models.detectors import ScoredDetector
from mmdet_ood.models.losses import RoILoss
from mmdet_ood.models.roi_heads import RoIRecord
from mmdet_ood.ops.distances import kth_neighbour_distance


class Recorder(RoILoss):
    """Keeps the embeddings of a training step's foreground RoIs, and of its virtual outliers."""

    def __init__(self, from_embeddings: torch.nn.Module | None) -> None:
        super().__init__(loss_weight=0)
        self.from_embeddings, self.kept = from_embeddings, defaultdict(list)

    def compute(self, record: RoIRecord) -> Tensor:
        virtual = self.from_embeddings.synthesise() if self.from_embeddings else record.foreground('ood').embeddings
        self.kept['virtual'].append(virtual.float())
        self.kept['trained'].append(record.foreground().embeddings)
        return virtual.new_zeros(())


def detected(model: ScoredDetector, images: AnnotatedImages) -> Tensor:
    """Return the embeddings of the confident detections."""

    def step(batch: dict) -> Tensor:
        found = next(model.scenes(batch)).detections
        return found.embeddings[found.scores >= model.calibration.score_thr]

    return torch.cat(map_images(KnownAndOOD(images), step, 'Detecting'))


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config')
    parser.add_argument('checkpoint')
    parser.add_argument('--ood', default='data/minivoc/ood_val', metavar='PATH', help='by default %(default)s')
    parser.add_argument('--images', type=int, default=160, help='how many training and validation images to read')
    args = parser.parse_args()
    torch.manual_seed(0)
    cfg = load_config(args.config)
    use_ood_sets(cfg, dict(real=args.ood))
    model = restore_model(cfg, Checkpoint.read(args.checkpoint), torch.device('cpu'))
    known = detected(model, build_for_inference(cfg, 'val').get_subset(args.images))
    unknown = detected(model, build_ood_sets(cfg, model.classes)['real'])

    detector, train = model.detector, build_dataset(cfg.train_dataloader.dataset)
    losses = detector.roi_head.extra_losses
    recorder = Recorder(next((loss for loss in losses.values() if hasattr(loss, 'synthesise')), None))
    detector.roi_head.extra_losses = torch.nn.ModuleDict(dict(recorder=recorder))
    for indices in torch.randperm(len(train))[: args.images].split(4):
        batch = pseudo_collate([train[index] for index in indices.tolist()])
        detector(**detector.data_preprocessor(batch, True), mode='loss')
    trained, virtual = (torch.cat(recorder.kept[name]) for name in ('trained', 'virtual'))

    def energy(embeddings: Tensor) -> Tensor:
        return detector.roi_head.bbox_head.classify(embeddings)[:, : len(model.classes)].logsumexp(dim=1)

    print(
        '| | Median `energy` score | AUROC against known | Median cosine to the nearest known RoI |\n|---|---|---|---|'
    )
    for name, each in {'known detections': known, 'real unknowns': unknown, 'virtual outliers': virtual}.items():
        cosines = 1 - kth_neighbour_distance(F.normalize(each), F.normalize(trained), k=1) / 2
        auroc = ood_metrics(energy(known), energy(each))['AUROC']
        print(f'| {name} | {energy(each).median():.1f} | {100 * auroc:.1f} | {cosines.median():.2f} |')


if __name__ == '__main__':
    main()
