"""The batch root finder."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from coarsened._integration.roots import find_root, make_search_grid

ATOL = 1e-10
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("size", [1, 200])
@pytest.mark.parametrize(
    "function",
    [
        pytest.param(np.sinh, id="smooth"),
        pytest.param(lambda x: np.expm1(300 * x), id="steep"),
        pytest.param(lambda x: x**3, id="zero slope"),
        pytest.param(np.sign, id="jump"),
        pytest.param(lambda x: np.maximum(x, 0), id="zero below the root"),
        pytest.param(lambda x: np.where(x > 0.01, np.inf, x), id="infinite"),
    ],
)
def test_find_root_is_within_tolerance(function, size):
    expected = np.random.default_rng(size).uniform(-1, 1, size)
    actual = find_root(lambda x: function(x - expected), make_search_grid(1, (size,)), ATOL)
    assert_allclose(actual, expected, rtol=0, atol=ATOL)


def test_find_root_returns_end_of_grid_if_root_is_outside():
    roots = np.array([-5, 0.3, 5])
    actual = find_root(lambda x: x - roots, make_search_grid(1, roots.shape), ATOL)
    assert actual[[0, 2]].tolist() == [-1, 1]
    assert actual[1] == pytest.approx(0.3, abs=ATOL)


def test_find_root_needs_fewer_calls_than_bisection_on_smooth_function():
    roots = np.linspace(-0.9, 0.9, 200)
    arguments = []

    def compute_residual(x):
        arguments.append(x)
        return np.expm1(x - roots)

    find_root(compute_residual, make_search_grid(1, roots.shape), ATOL)
    assert len(arguments) < np.log2(1 / ATOL) / 3
