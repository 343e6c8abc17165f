"""Fits the costs of lib/machine/FittedCosts.def to the profiled times of kernels.

The compiler reports what share of each estimate is in proportion to each cost. So if the costs
are scaled by e^x, the logarithm of an estimate grows by about `shares @ x`, and a fit is a linear
problem. That holds for small changes and for the same schedules: rebuild, and fit again.
"""

import re
from collections.abc import Sequence

import numpy as np

from bench.estimates import Kernel
from bench.report import table
from devtool.process import ROOT

COSTS = ROOT / "lib" / "machine" / "FittedCosts.def"
# Holds a cost that few kernels depend on near its value.
STIFFNESS = 0.05


def fit_factors(kernels: Sequence[Kernel]) -> dict[str, float]:
    """By how much to scale each cost, for the least squared error in the logarithms of times."""
    names = sorted({name for kernel in kernels for name in kernel.cost_shares})
    # The last unknown is the length of a cycle.
    rows = [[*(kernel.cost_shares.get(name, 0) for name in names), 1] for kernel in kernels]
    errors = np.log([kernel.seconds / kernel.cycles for kernel in kernels])
    springs = STIFFNESS * np.sqrt(len(kernels)) * np.eye(len(names), len(names) + 1)
    goals = np.concatenate([errors, np.zeros(len(names))])
    solution = np.linalg.lstsq(np.vstack([rows, springs]), goals, rcond=None)[0]
    return dict(zip(names, np.exp(solution[:-1]).tolist(), strict=True))


def to_markdown(kernels: Sequence[Kernel]) -> str:
    values = dict(re.findall(r"^RELAYOUT_COST\((\w+), (.+)\)", COSTS.read_text(), re.MULTILINE))
    rows = [
        [name, values[name], f"{float(values[name]) * factor:.3g}"]
        for name, factor in fit_factors(kernels).items()
    ]
    return "\n".join([*table([["Cost", "Now", "Fitted"], *rows]), ""])
