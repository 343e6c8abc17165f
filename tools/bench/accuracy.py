"""What it means for a result to be right."""

import numpy as np
from numpy.typing import NDArray

NORM_TOLERANCE = 1e-4
ELEMENT_TOLERANCE = 1e-3
ELEMENT_FLOOR = 1e-6
# A network in 8 or 16 bits may be this many times as far from its f32 source as the reference is.
SOURCE_TOLERANCE = 1.15


def find_mismatch(result: NDArray[np.generic], reference: NDArray[np.generic]) -> str | None:
    """Says how `result` is wrong, or returns None if it is right.

    Its error must be within NORM_TOLERANCE of the reference's norm, and each element's within
    ELEMENT_TOLERANCE of the largest element plus ELEMENT_FLOOR. NaNs and infinities must match.
    Integers must be equal, and floats of 16 bits may be off by one more step.
    """
    if result.shape != reference.shape:
        return f"shape {result.shape} differs from {reference.shape}"
    if result.dtype != reference.dtype:
        return f"type {result.dtype} differs from {reference.dtype}"

    def describe(offset: np.intp) -> str:
        index = [int(i) for i in np.unravel_index(offset, reference.shape)]
        return f"element {index} is {result.flat[offset]} instead of {reference.flat[offset]}"

    if reference.dtype.kind != "f":
        differs = np.not_equal(result, reference)
        return describe(differs.argmax()) if differs.any() else None

    actual = result.astype(np.float64).ravel()
    expected = reference.astype(np.float64).ravel()
    finite = np.isfinite(actual) & np.isfinite(expected)
    misplaced = ~finite & (actual != expected) & ~(np.isnan(actual) & np.isnan(expected))
    if misplaced.any():
        return describe(misplaced.argmax())

    values = np.where(finite, expected, 0)
    errors = np.abs(np.where(finite, actual, 0) - values)
    if reference.dtype == np.float16:
        errors = np.maximum(errors - np.finfo(np.float16).eps * np.abs(values), 0)
    if errors.max(initial=0) > ELEMENT_TOLERANCE * np.abs(values).max(initial=0) + ELEMENT_FLOOR:
        return describe(errors.argmax())
    error, norm = np.linalg.norm(errors), np.linalg.norm(values)
    if error > NORM_TOLERANCE * norm:
        return f"the error is {error:.3g} for a norm of {norm:.3g}; {describe(errors.argmax())}"
    return None


def find_drift(
    result: NDArray[np.generic],
    reference: NDArray[np.generic],
    source: NDArray[np.generic],
    tolerance: float = SOURCE_TOLERANCE,
) -> str | None:
    """The same for a network with fewer bits, whose f32 form gives `source`."""
    exact = source.astype(np.float64)
    own, allowed = (np.linalg.norm(x.astype(np.float64) - exact) for x in (result, reference))
    if own <= tolerance * allowed:
        return None
    return f"it is {own:.3g} from the f32 result, and the reference only {allowed:.3g}"
