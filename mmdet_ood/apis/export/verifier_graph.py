"""The verifier alone, to follow any deployed detector. Shapes: D detections."""

import torch
from torch import Tensor, nn

from ...models.detectors import Calibration
from ...scorers import Verifier


class VerifierGraph(nn.Module):
    """From a uint8 BGR image (H, W, 3) and boxes (D, 4) to ``id_scores`` and ``is_ood``."""

    def __init__(self, verifier: Verifier, calibration: Calibration) -> None:
        super().__init__()
        self.verifier, self.calibration = verifier, calibration

    def forward(self, image: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        # The runtime cannot reshape an empty batch, so no detections become one dummy.
        count = torch._shape_as_tensor(boxes)[0]
        boxes = torch.cat([boxes, torch.tensor([[0.0, 0, 1, 1]])])[: count.clamp(min=1)]
        assert self.verifier.encoder is not None
        unused_labels = boxes[:, 0].long()
        id_scores = self.verifier.score(self.verifier.encoder(image.float(), boxes), unused_labels)[:count]
        return id_scores, self.calibration.is_ood(id_scores)
