"""Fixtures that several test packages share."""

import numpy as np
import pytest

# pytest shows the operands of a failed assertion only in the modules that it rewrites.
pytest.register_assert_rewrite("tests.helpers")


@pytest.fixture
def rng():
    """Return a new random generator with seed 0."""
    return np.random.default_rng(0)
