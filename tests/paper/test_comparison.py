"""Tests of the reproduction report's verdicts."""

import numpy as np
import pandas as pd
import pytest

from coarsened_book.reproduction import comparison


def compare_width(key, width, se):
    """Return the comparison of the published width at `key` with `width` from 10,000 data sets."""
    row = dict(zip(["table", "truth", "n", "method"], key, strict=True))
    row |= {"coverage": 0.5, "coverage_se": 0.005, "width": width, "width_se": se}
    return comparison.compare_with_paper(pd.DataFrame([row])).set_index("measure").loc["width"]


def test_compare_with_paper_allows_for_errors_rounding_and_multiplicity():
    key = 2, "exponential", 10, "exponential"  # printed as 3.725
    assert round(comparison.CRITICAL_Z, 2) == 3.73
    inside = compare_width(key, 3.7255 + 3.7 * np.sqrt(2) * 0.001, se=0.001)
    assert inside.z == pytest.approx(-3.7)
    assert inside.verdict == "reproduced"
    outside = compare_width(key, 3.7245 - 3.8 * np.sqrt(2) * 0.001, se=0.001)
    assert outside.z == pytest.approx(3.8)
    assert outside.verdict == "differs"


@pytest.mark.parametrize(
    ("n", "method", "width", "verdict"),
    [
        (25, "exponential", 3.4894, "reproduced"),  # truncated to 3.48
        (25, "exponential", 3.4896, "differs"),
        (25, "exponential", 3.4794, "differs"),
        (10, "coarsened", 3.7204, "reproduced"),  # rounded to 3.720
        (10, "coarsened", 3.7206, "differs"),
    ],
)
def test_compare_with_paper_allows_for_truncated_widths(n, method, width, verdict):
    assert compare_width((3, "exponential", n, method), width, se=1e-6).verdict == verdict
