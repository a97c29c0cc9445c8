"""From a config's ``incremental`` entry to the config, the images and the hooks of each phase."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmengine.config import Config

from ..datasets.classes import match_classes
from ..datasets.phase_images import PhaseImages, choose_exemplars, labels_by_image
from ..errors import UserError
from .teacher import TeacherHook
from .warp import WarpHook


@dataclass
class Phase:
    """One run of the Runner. A training that is not incremental has one, without a name."""

    cfg: Config
    images: Any
    name: str | None = None
    hooks: list[TeacherHook | WarpHook] = field(default_factory=list)


def new_labels(cfg: Config, classes: Sequence[str]) -> list[int]:
    """Return the labels of ``incremental.new_classes``: so many of the last classes, or the named ones."""
    wanted = cfg.incremental.get('new_classes')
    if isinstance(wanted, int):
        labels = list(range(len(classes) - wanted, len(classes)))
    else:
        names = [wanted] if isinstance(wanted, str) else [str(name) for name in wanted or ()]
        found = match_classes(names, classes)
        if missing := [name for name in names if name not in found]:
            raise UserError(f'incremental.new_classes: {missing[0]!r} is none of the classes: {", ".join(classes)}.')
        labels = sorted(set(found.values()))
    if not 0 < len(labels) < len(classes):
        raise UserError(
            f'incremental.new_classes is {wanted!r}, and of the {len(classes)} classes at least one must be old and '
            'one new. Name the new ones: --cfg-options "incremental.new_classes=[cat,dog]".'
        )
    return labels


def plan_phases(cfg: Config, dataset: Any, classes: Sequence[str], amp: bool) -> list[Phase]:
    """Return the phases in order. All but the first start from the weights that the one before writes."""
    if not cfg.get('incremental'):
        return [Phase(cfg, dataset)]
    new, everything = new_labels(cfg, classes), list(range(len(classes)))
    groups = dict(old=[label for label in everything if label not in new], new=new, all=everything)
    on_image = labels_by_image(dataset)

    def exemplars(count: int) -> list[list[int]]:
        return choose_exemplars(on_image, len(classes), count, cfg.randomness.seed)

    phases: list[Phase] = []
    seen: set[int] = set()
    for name, entry in cfg.incremental.phases.items():
        if entry is None:
            continue
        overrides = deepcopy(entry.to_dict())
        group, count, distillation, warp = (
            overrides.pop(key, None) for key in ('classes', 'images_per_class', 'distillation', 'warp')
        )
        if group not in groups or not name.isidentifier() or name == 'model':
            raise UserError(f"The phase {name!r} needs a plain name, and `classes` of 'old', 'new' or 'all'.")
        labels, learned = groups[group], sorted(seen)
        if count:
            positions = sorted(
                each for label, chosen in enumerate(exemplars(count)) if label in labels for each in chosen
            )
        else:
            positions = [position for position, present in enumerate(on_image) if not present.isdisjoint(labels)]
        if not positions:
            raise UserError(f'No training image shows one of the {group} classes, so the phase {name} has no data.')
        seen.update(labels)

        phase = Phase(deepcopy(cfg), PhaseImages(dataset, positions, labels), name)
        phase.cfg.merge_from_dict(overrides)
        phase.cfg.merge_from_dict(dict(phase=name, work_dir=str(Path(cfg.work_dir, name))))
        phase.cfg.model.roi_head.bbox_head.future_labels = sorted(set(everything) - seen)
        if phases:
            phase.cfg.load_from = str(weights_path(cfg, phases[-1]))
        elif distillation is not None or warp is not None:
            raise UserError(f'The first phase, {name}, has no earlier model for `distillation` or `warp`.')
        if distillation is not None:
            phase.hooks.append(TeacherHook(learned, distillation))
        if warp is not None:
            chosen = exemplars(warp.get('images_per_class', 10))
            try:
                phase.hooks.append(WarpHook(phase.images, {label: chosen[label] for label in learned}, amp, **warp))
            except TypeError as error:
                raise UserError(f'{cfg.filename}: cannot set up the warp layer: {error}') from error
        phases.append(phase)
    if len(seen) < len(classes):
        raise UserError(f'{cfg.filename}: its phases must train both the old and the new classes.')
    return phases


def weights_path(cfg: Config, phase: Phase) -> Path:
    """Return where a phase that is not the last leaves its weights."""
    return Path(cfg.work_dir, f'{phase.name}.pth')
