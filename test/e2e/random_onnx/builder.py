"""Grows a graph one node at a time, and keeps only nodes that have one right answer.

ONNX Runtime runs each node as it is added, on the true values and on two noisy copies:

- `strict` has noise from the ops whose rounding ONNX leaves open, such as sums and `Exp`;
- `loose` also has it from `Add`, `Mul` and `Div`, which a compiler may fuse or reorder.

A node stays only if that noise hardly moves its result. One that magnifies the last bit is
judged by `strict`, so `Floor(41 / 41)` stays and must be 1, while `Floor(Exp(Log(3)))` goes.
"""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

FLOATS = (np.float32,)
SIGNED = (np.float32, np.int32, np.int64)
NUMBERS = (*SIGNED, np.uint8)
INTEGERS = NUMBERS[1:]
BOOLS = (np.bool_,)
ANY = (*NUMBERS, np.bool_)

NOISE = 2e-7
MAX_ELEMENTS = 40_000


class Rounding(IntEnum):
    EXACT = auto()
    ONCE = auto()  # IEEE 754 fixes the result.
    OPEN = auto()  # The order of a sum, or an approximation, is the implementation's choice.
    NEAR_ONE = auto()  # The same, with an error that does not shrink with the result.


class UnfitError(Exception):
    """The node is not valid here, or its result depends on how it is rounded."""


@dataclass
class Value:
    name: str
    data: np.ndarray
    strict: np.ndarray
    loose: np.ndarray
    is_constant: bool = False

    @property
    def shape(self):
        return self.data.shape

    @property
    def rank(self):
        return self.data.ndim

    @property
    def dtype(self):
        return self.data.dtype.type


RULES: dict[str, tuple[Callable, float]] = {}


def rule(*ops, weight=1.0):
    """Registers `function(graph, op)`, which adds a node of each of `ops`."""

    def register(function):
        RULES.update(dict.fromkeys(ops, (function, weight)))
        return function

    return register


def declare(name, array):
    element = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, element, array.shape)


def is_steady(noisy, exact):
    """Whether `noisy` is well within the tolerance, which is 1e-4."""
    if exact.dtype != np.float32:
        return np.array_equal(noisy, exact)
    error = np.linalg.norm((noisy.astype(np.float64) - exact).ravel())
    return error <= 5e-5 * np.linalg.norm(exact.astype(np.float64).ravel())


class Graph:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.opset = self.choose([11, 13, 17, 18, 19, 20, 21, 21, 22, 24, 24, 9])
        # Whole numbers make sums exact, so that a rounding after them has a right answer.
        self.is_whole = self.chance(0.35)
        self.nodes, self.inputs, self.weights, self.values = [], [], [], []
        self.count = 0
        self.max_elements = MAX_ELEMENTS

    @contextlib.contextmanager
    def allowing_large_values(self):
        """Other rules do not pick such values, as that would take too long."""
        self.max_elements = 10 * MAX_ELEMENTS
        try:
            yield
        finally:
            self.max_elements = MAX_ELEMENTS

    def choose(self, options):
        return options[self.random.integers(len(options))]

    def chance(self, probability):
        return self.random.random() < probability

    def between(self, least, most):
        return int(self.random.integers(least, most + 1))

    def axis(self, rank):
        return self.between(-rank if self.opset >= 11 else 0, rank - 1)

    def some_axes(self, rank):
        axes = self.random.permutation(rank)[: self.between(1, rank)]
        return [int(a) - rank * (self.opset >= 11 and self.chance(0.3)) for a in axes]

    def new_name(self, stem):
        self.count += 1
        return f"{stem.lower()}{self.count}"

    def make_integers(self, shape, dtype):
        limits = np.iinfo(dtype)
        data = self.random.integers(max(limits.min, -9), 10, shape, dtype)
        if self.chance(0.5):
            edges = [limits.max, limits.max - 1, limits.min, limits.min + 1, limits.max // 1023]
            edges = self.random.choice(np.array(edges, dtype), shape)
            data = np.where(self.random.random(shape) < 0.4, edges, data)
        return data

    def make_data(self, shape, dtype):
        if dtype == np.bool_:
            return np.asarray(self.random.random(shape) < 0.5)
        if dtype != np.float32:
            return np.asarray(self.make_integers(shape, dtype))
        if self.is_whole:
            data = self.random.integers(-3, 4, shape) * self.choose([1, 1, 1, 7, 41, 49])
        else:
            data = self.random.normal(size=shape)
        return np.asarray(np.abs(data) if self.chance(0.3) else data, dtype)

    def constant(self, data, dtype=np.int64):
        data = np.asarray(data, getattr(data, "dtype", dtype))
        self.weights.append(Value(self.new_name("w"), data, data, data, is_constant=True))
        return self.weights[-1]

    def weight(self, shape, dtype=np.float32):
        return self.constant(self.make_data(shape, dtype))

    def given(self, data):
        self.inputs.append(Value(self.new_name("x"), data, data, data))
        return self.inputs[-1]

    def new_input(self, shape, dtype):
        data = self.make_data(shape, dtype)
        offset = None
        if dtype == np.float32 and len(shape) > 0 and self.chance(0.3):
            data[..., : (shape[-1] + 1) // 2] = 0
        elif dtype == np.float32 and self.chance(0.2):
            offset = np.float32(self.choose([100, 4000, 1e5]))
            data = np.asarray(data + offset)
        value = self.given(data)
        if offset is not None and self.chance(0.7):
            return self.add("Sub", [value, self.constant(offset)], Rounding.EXACT)
        return value

    def pick(self, types=ANY, ranks=range(1, 7)):
        """A value for the next node: usually the last one, and sometimes a new one."""
        fitting = [v for v in self.values if v.dtype in types and v.rank in ranks]
        fitting = [v for v in fitting if v.data.size <= MAX_ELEMENTS]
        if fitting and self.chance(0.9):
            return fitting[-1] if self.chance(0.8) else self.choose(fitting)
        shape = [self.between(1, 3) for _ in range(self.choose(ranks))]
        if shape and self.chance(0.3):
            shape[self.axis(len(shape))] = self.between(4, 34)
        dtype = types[0] if self.chance(0.5) else self.choose(types)
        return self.weight(shape, dtype) if self.chance(0.1) else self.new_input(shape, dtype)

    def partner(self, x, dtype=None):
        """A value that broadcasts to `x`."""
        dtype = dtype or x.dtype
        same = [v for v in self.values if v.shape == x.shape and v.dtype == dtype]
        if same and self.chance(0.3):
            return self.choose(same)
        shape = self.choose(
            [
                [],
                [n if axis == 1 else 1 for axis, n in enumerate(x.shape)],
                [self.choose([n, 1]) for n in x.shape[self.between(0, x.rank) :]],
            ]
        )
        return self.weight(shape, dtype) if self.chance(0.75) else self.new_input(shape, dtype)

    def shake(self, data, floor=0.0):
        if data.dtype != np.float32:
            return data
        noise = self.random.choice([-1, 1], data.shape) * self.random.uniform(1, 2, data.shape)
        return np.asarray(data + NOISE * noise * np.maximum(np.abs(data), floor), np.float32)

    def make_model(self, nodes, inputs, outputs, weights):
        initializers = [numpy_helper.from_array(v.data, v.name) for v in weights]
        declared = [declare(v.name, v.data) for v in inputs]
        graph = helper.make_graph(nodes, "random", declared, outputs, initializers)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def open_session(self, nodes, operands):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        outputs = [onnx.ValueInfoProto(name=name) for name in nodes[-1].output]
        model = self.make_model(nodes, operands, outputs, []).SerializeToString()
        session = onnxruntime.InferenceSession(model, options)

        def run(arrays):
            feeds = {v.name: np.asarray(a) for v, a in zip(operands, arrays, strict=True)}
            return [np.asarray(result) for result in session.run(None, feeds)]

        return run

    def add(self, op, inputs, rounding=Rounding.EXACT, *, magnifies=False, outputs=1, **attributes):
        """Adds a node, whose absent inputs are None. Returns its last output."""
        names = [self.new_name(op) for _ in range(outputs)]
        node = helper.make_node(op, [v.name if v else "" for v in inputs], names, **attributes)
        return self.add_nodes([node], [v for v in inputs if v], rounding, magnifies)

    def add_nodes(self, nodes, inputs: Sequence[Value], rounding=Rounding.EXACT, magnifies=False):
        operands = list({v.name: v for v in inputs}.values())
        # ONNX Runtime also has some ops in opsets that came before them.
        if not all(onnx.defs.has(node.op_type, self.opset) for node in nodes):
            raise UnfitError("not in this opset")
        try:
            run = self.open_session(nodes, operands)
            exact = run([v.data for v in operands])
        except Exception as error:
            raise UnfitError(error) from error
        if any(not 0 < r.size <= self.max_elements or r.ndim > 6 for r in exact):
            raise UnfitError("too small or too large")
        for result in (np.abs(r) for r in exact if r.dtype == np.float32):
            if not np.all((result == 0) | ((result > 1e-15) & (result < 1e15))):
                raise UnfitError("near the limits of floats")

        def run_noisy(arrays, is_noisy):
            if rounding >= Rounding.OPEN and is_noisy:
                pairs = zip(operands, arrays, strict=True)
                arrays = [a if v.is_constant else self.shake(a) for v, a in pairs]
            floor = float(rounding == Rounding.NEAR_ONE)
            return [self.shake(r, floor) if is_noisy else r for r in run(arrays)]

        strict = run_noisy([v.strict for v in operands], rounding > Rounding.ONCE)
        before = [v.strict if magnifies else v.loose for v in operands]
        loose = run_noisy(before, rounding != Rounding.EXACT)
        trials = [strict, loose]
        for gain in (-3, 3):
            pairs = zip(operands, before, strict=True)
            trials.append(
                run([v.data + gain * (a - v.data) if v.dtype in FLOATS else a for v, a in pairs])
            )
        if not all(is_steady(*pair) for t in trials for pair in zip(t, exact, strict=True)):
            raise UnfitError("the result depends on rounding")

        self.nodes += nodes
        self.values += map(Value, nodes[-1].output, exact, strict, loose)
        return self.values[-1]

    def finish(self):
        """The model, its inputs and its outputs: the values that no node reads, and a few more."""
        read = {name for node in self.nodes for name in node.input}
        inputs = [v for v in self.inputs if v.name in read]
        outputs = [v for v in self.values if v.name not in read or self.chance(0.1)]
        declared = [declare(v.name, v.data) for v in outputs]
        weights = [v for v in self.weights if v.name in read]
        model = self.make_model(self.nodes, inputs, declared, weights)
        return model, [v.data for v in inputs], [v.data for v in outputs]


def generate(seed):
    graph = Graph(seed)
    ops = sorted(RULES)
    weights = np.array([RULES[op][1] for op in ops])
    wanted = graph.between(4, 16)
    with np.errstate(all="ignore"):
        while len(graph.nodes) < wanted:
            op = str(graph.random.choice(ops, p=weights / weights.sum()))
            with contextlib.suppress(UnfitError):
                RULES[op][0](graph, op)
    return graph.finish()
