"""iOD's figures: VOC 2007's 11-point AP, as fractions."""

from collections.abc import Collection, Sequence

from .results import ImageResult
from .voc import defined_mean, find_overlaps


def incremental_metrics(
    images: Sequence[ImageResult], classes: Sequence[str], new_labels: Collection[int]
) -> dict[str, float]:
    """Return '{old,new,all}_mAP{50,75}', and 'AP{50,75}/<class>'. A class without objects has NaN, and is left out."""
    overlaps, labels = find_overlaps(images, len(classes)), range(len(classes))
    groups = dict(old=[label for label in labels if label not in new_labels], new=new_labels, all=labels)
    means: dict[str, float] = {}
    by_class: dict[str, float] = {}
    for level in (50, 75):
        values = [overlaps.curve(label, level / 100).average_precision(eleven_point=True) for label in labels]
        means |= {
            f'{name}_mAP{level}': defined_mean([values[each] for each in group]) for name, group in groups.items()
        }
        by_class |= {f'AP{level}/{name}': value for name, value in zip(classes, values, strict=True)}
    return means | by_class
