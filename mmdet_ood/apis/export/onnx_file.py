"""Choosing the graphs of a checkpoint, and writing them."""

import inspect
import io
import json
import warnings
from dataclasses import asdict
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from ...engine.data import inference_pipeline
from ...errors import UserError
from ...files import replacing
from ...models.detectors import OODFasterRCNN, ScoredDetector
from ...scorers import SCORERS, Verifier
from ..inferencer import OODInferencer
from .detector_graph import DetectorGraph
from .verifier_graph import VerifierGraph

_OPSET = 17


def export_onnx(checkpoint: str | Path, out: str | Path) -> list[Path]:
    """Write the graph that gives the verdicts to ``out``, and return the files written.

    That is the detector with its scorer, or the verifier alone. In that case one of our detectors goes to
    ``<out>.detector.onnx``, without verdicts.
    """
    inferencer = OODInferencer(weights=checkpoint, device='cpu')
    model, out = inferencer.model, Path(out)
    is_ours, is_verified = isinstance(model.detector, OODFasterRCNN), isinstance(model.scorer, Verifier)
    if not is_verified and not (is_ours and all(leaf.is_exportable for leaf in model.scorer.leaves())):
        names = [name for name, scorer in SCORERS.module_dict.items() if scorer.is_exportable]
        raise UserError(
            f'{checkpoint}: {type(model.detector).__name__} with the scorer {model.scorer.name} cannot be exported. '
            f'The verifier can, after any detector; and so can our Faster R-CNN with {", ".join(names)}.'
        )
    image = torch.randint(256, (240, 320, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    files = {}
    if is_verified:
        inputs = dict(image=image, boxes=torch.tensor([[9.0, 9, 99, 99]] * 2))
        files[out] = _trace(VerifierGraph(model.scorer, model.calibration), inputs, ['id_scores', 'is_ood'], model)
    if is_ours:
        graph = DetectorGraph(model, inference_pipeline(inferencer.cfg))
        path = out.with_suffix('.detector.onnx') if is_verified else out
        files[path] = _trace(graph, dict(image=image), graph.output_names, model)
    for path, content in files.items():
        with replacing(path) as partial:
            partial.write_bytes(content)
    return list(files)


def _trace(graph: nn.Module, inputs: dict[str, Tensor], outputs: list[str], model: ScoredDetector) -> bytes:
    axes = {name: {0: 'detections'} for name in [*inputs, *outputs]} | dict(image={0: 'height', 1: 'width'})
    # The tracing exporter, which torch 2.1 to 2.14 all have.
    options: dict = dict(dynamo=False) if 'dynamo' in inspect.signature(torch.onnx.export).parameters else {}
    options |= dict(input_names=list(inputs), output_names=outputs, dynamic_axes=axes, opset_version=_OPSET)
    buffer = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter('ignore')  # Tracing warns of every check of a shape.
        torch.onnx.export(graph.eval(), tuple(inputs.values()), buffer, **options)  # type: ignore[arg-type]
    proto = onnx.load_from_string(buffer.getvalue())
    assert model.calibration is not None
    metadata = dict(classes=model.classes, scorer=model.scorer.name, **asdict(model.calibration))
    del metadata['split']  # A path on the user's machine.
    onnx.helper.set_model_props(proto, {key: json.dumps(value) for key, value in metadata.items()})
    return proto.SerializeToString()
