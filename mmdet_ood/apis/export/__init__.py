"""Export to ONNX. docs/deployment.md describes the graphs."""

from .onnx_file import export_onnx

__all__ = ['export_onnx']
