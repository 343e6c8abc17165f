"""The same graph at sizes of 0 and 1."""

import faulthandler
import io
import os
import warnings

import numpy as np
import onnxruntime
from onnx.reference import ReferenceEvaluator

from random_onnx.builder import NOISE, is_steady


def find_agreed_outputs(model, inputs):
    """The outputs that ONNX Runtime and ONNX's own evaluator both give, with noise too.

    Each has faults of its own on empty tensors, and the graph was only grown to be steady at its
    first sizes.
    """
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feed = {value.name: data for value, data in zip(model.graph.input, inputs, strict=True)}
    outputs = session.run(None, feed)
    trials = [ReferenceEvaluator(model).run(None, feed)]
    random = np.random.default_rng(0)
    for gain in (-3 * NOISE, 3 * NOISE):
        noisy = {
            name: np.asarray(x * (1 + gain * random.uniform(-1, 2, x.shape)), x.dtype)
            for name, x in feed.items()
            if x.dtype == np.float32
        }
        trials.append(session.run(None, feed | noisy))
    for trial in trials:
        for own, other in zip(outputs, trial, strict=True):
            if own.shape != np.shape(other) or not is_steady(np.asarray(other, own.dtype), own):
                return None
    return outputs if all(np.isfinite(output).all() for output in outputs) else None


def run_apart(model, inputs):
    """The same in a child, as ONNX Runtime may crash. None for sizes that the model refuses."""
    reader, writer = os.pipe()
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        faulthandler.disable()
        try:
            with warnings.catch_warnings(action="ignore"), os.fdopen(writer, "wb") as pipe:
                if outputs := find_agreed_outputs(model, inputs):
                    np.savez(archive := io.BytesIO(), *outputs)
                    pipe.write(archive.getvalue())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        data = pipe.read()
    os.waitpid(child, 0)
    return list(np.load(io.BytesIO(data)).values()) if data else None


def shrink(model, inputs, random):
    """Inputs of which some open sizes are 0 or 1, and their outputs. None if none are found."""
    axes = [
        (number, axis)
        for number, value in enumerate(model.graph.input)
        for axis, dim in enumerate(value.type.tensor_type.shape.dim)
        if dim.dim_param
    ]
    for _ in range(6):
        first = axes[random.integers(len(axes))]
        size, old = random.integers(2), inputs[first[0]].shape[first[1]]
        # Axes of one size may have to stay alike, or one of them may broadcast.
        share = random.choice([0, 1, 1])
        cuts = [[slice(None)] * x.ndim for x in inputs]
        for number, axis in axes:
            if (number, axis) == first or (share and inputs[number].shape[axis] == old):
                cuts[number][axis] = slice(size)
        small = [np.array(x[tuple(cut)]) for x, cut in zip(inputs, cuts, strict=True)]
        if size != old and (outputs := run_apart(model, small)):
            return small, outputs
    return None
