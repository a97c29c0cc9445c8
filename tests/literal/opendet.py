"""OpenDet's two losses, RoI by RoI."""

import torch


class Memory:
    def __init__(self, num_classes, size):
        self.slots, self.pointers, self.size = [{} for _ in range(num_classes)], [0] * num_classes, size

    def write(self, directions, labels, ious, writes):
        for label, slots in enumerate(self.slots):
            rows = [row for row, each, iou in zip(directions, labels, ious, strict=True) if each == label and iou > 0.7]
            if slots:
                rows.sort(key=lambda row, slots=slots: (torch.stack(list(slots.values())) @ row).mean())
            for row in rows[:writes]:
                if self.pointers[label] < self.size:
                    slots[self.pointers[label]] = row.detach()
                self.pointers[label] += 1
            if self.pointers[label] >= self.size:
                self.pointers[label] = 0

    def contrast(self, directions, labels, ious):
        terms = []
        for row, label, iou in zip(directions, labels, ious, strict=True):
            if iou <= 0.5:
                continue
            entries = [(each, row @ entry / 0.1) for each, slots in enumerate(self.slots) for entry in slots.values()]
            entries = [(each, value) for each, value in entries if value < max(value for _, value in entries)]
            positives = [value for each, value in entries if each == label]
            if not positives:
                return directions.sum() * 0
            normaliser = sum(value.exp() for _, value in entries).log()
            terms.append(-sum(value - normaliser for value in positives) / len(positives))
        return sum(terms) / len(terms) if terms else directions.sum() * 0


def unknown_probability(logits, labels, count=3):
    unknown, background = logits.shape[1] - 2, logits.shape[1] - 1
    certainty = [max(value for column, value in enumerate(row.tolist()) if column != unknown) for row in logits]
    ranked = sorted(range(len(logits)), key=certainty.__getitem__)
    objects = [row for row in ranked if labels[row] != background][:count]
    terms = []
    for row in objects + [row for row in ranked if labels[row] == background][: len(objects)]:
        exponentials = logits[row].exp()
        own = (exponentials[labels[row]] / exponentials.sum()).detach()
        terms.append(
            -own * (1 - own) * (exponentials[unknown] / (exponentials.sum() - exponentials[labels[row]])).log()
        )
    return sum(terms) / len(terms) if terms else logits.sum() * 0
