"""Checks Relayout on what torch-mlir and JAX write."""
