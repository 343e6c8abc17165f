"""Seeded random ONNX graphs, with ONNX Runtime as the oracle.

They share nothing with the compiler: not its importer, and not its idea of any op.
"""

from random_onnx import blocks, elementwise, mixed, movement, quantized, reductions, sizes, windows
from random_onnx.builder import RULES, Graph, generate

__all__ = [
    "RULES",
    "Graph",
    "blocks",
    "elementwise",
    "generate",
    "mixed",
    "movement",
    "quantized",
    "reductions",
    "sizes",
    "windows",
]
