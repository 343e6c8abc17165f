"""The check that all other end-to-end tests rely on."""

import numpy as np
import pytest

from bench.accuracy import find_mismatch


def test_norm_bound():
    reference = np.ones(100)
    assert find_mismatch(reference + 0.9e-4, reference) is None
    assert "for a norm of 10" in find_mismatch(reference + 1.1e-4, reference)


def test_one_wrong_element_cannot_hide_in_a_large_tensor():
    reference = np.ones((100, 100))
    result = reference.copy()
    result[3, 7] += 0.9e-3
    assert find_mismatch(result, reference) is None
    result[3, 7] += 0.2e-3
    assert "element [3, 7]" in find_mismatch(result, reference)


@pytest.mark.parametrize("expected", [1.0, np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("actual", [1.0, np.nan, np.inf, -np.inf])
def test_nans_and_infinities_must_match(actual, expected):
    mismatch = find_mismatch(np.array([2.0, actual]), np.array([2.0, expected]))
    assert (mismatch is None) == (str(actual) == str(expected))


def test_an_infinity_does_not_widen_the_bounds():
    assert "element [1]" in find_mismatch(np.array([np.inf, 2.0]), np.array([np.inf, 1.0]))


def test_shapes_and_types_must_match():
    assert "shape" in find_mismatch(np.ones((1, 2)), np.ones(2))
    assert "type" in find_mismatch(np.ones(2, np.float32), np.ones(2, np.float64))
