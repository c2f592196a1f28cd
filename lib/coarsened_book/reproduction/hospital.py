"""The 90% intervals for 355 hospital charges in the paper's section 5, from published summaries.

hospital-charges.ipynb gives the formulas. `log_mean` and `log_sd` are the sample mean and standard
deviation of the log charges, and `n` is the sample size.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, stats

import coarsened as cb
from coarsened import rivals
from coarsened_book.datasets import stored

CONFIDENCE_LEVEL = 0.90
METHOD_LABELS = {
    "naive": "Naive",
    "conservative": "Conservative",
    "bootstrap": "Bootstrap",
    "cox": "Cox",
    "coarsened": "Coarsened",
}
_TAIL_PROBABILITY = (1 - CONFIDENCE_LEVEL) / 2
_CRITICAL_Z = stats.norm.isf(_TAIL_PROBABILITY)
_QUADRATURE_NODE_COUNT = 10_000

_PUBLISHED_ROWS = pd.read_csv(stored("data/hospital_charges.csv"))
_SAMPLE_STATISTICS = _PUBLISHED_ROWS.set_index("quantity")["value"].dropna()
N = int(_SAMPLE_STATISTICS["n"])
MEAN = _SAMPLE_STATISTICS["mean"]
MEDIAN = _SAMPLE_STATISTICS["median"]
SD = _SAMPLE_STATISTICS["sd"]
PUBLISHED_INTERVALS = (
    _PUBLISHED_ROWS.set_index(["quantity", "method"]).dropna(subset="low").drop(columns="value")
)


class LogMoments(NamedTuple):
    """The sample mean and standard deviation of the log charges."""

    mean: float
    sd: float


def recover_log_moments() -> LogMoments:
    """Return the moments at which `compute_naive_interval` gives the published naive interval."""
    low, high = np.log(PUBLISHED_INTERVALS.loc[("mean", "naive"), ["low", "high"]])
    return LogMoments(mean=(low + high) / 2, sd=(high - low) * np.sqrt(N) / (2 * _CRITICAL_Z))


def compute_naive_interval(log_mean: float, log_sd: float, n: int) -> cb.Interval:
    """Return the Wald interval for the mean of the logs, exponentiated."""
    margin = _CRITICAL_Z * log_sd / np.sqrt(n)
    return cb.Interval(np.exp(log_mean - margin), np.exp(log_mean + margin))


def _invert_pivot(
    log_mean: float, log_sd: float, n: int, pivot_low: float, pivot_high: float
) -> cb.Interval:
    """Return the Lognormal means θ at which Angus's pivot is between `pivot_low` and `pivot_high`.

    The pivot is (estimate of log θ − log θ) / its standard error.
    """
    log_estimate = log_mean + log_sd**2 / 2
    se = np.sqrt(log_sd**2 * (1 + log_sd**2 / 2) / n)
    low = np.exp(log_estimate - pivot_high * se)
    high = np.exp(log_estimate - pivot_low * se)
    return cb.Interval(low, high)


def compute_conservative_interval(log_mean: float, log_sd: float, n: int) -> cb.Interval:
    """Return Angus's conservative interval, from the pivot's limits as σ → ∞ and as σ → 0."""
    df = n - 1
    pivot_low = -np.sqrt(n / 2) * (df / stats.chi2.ppf(_TAIL_PROBABILITY, df) - 1)
    pivot_high = stats.t.isf(_TAIL_PROBABILITY, df)
    return _invert_pivot(log_mean, log_sd, n, pivot_low, pivot_high)


def compute_bootstrap_interval(log_mean: float, log_sd: float, n: int) -> cb.Interval:
    """Return Angus's parametric bootstrap interval, by quadrature instead of resampling."""
    # Given u = s² / σ², which is χ² / df, the pivot is (Normal(0, 1) + shift) / scale.
    df = n - 1
    probabilities = (np.arange(_QUADRATURE_NODE_COUNT) + 0.5) / _QUADRATURE_NODE_COUNT
    variance_ratio = stats.chi2.ppf(probabilities, df) / df
    shift = log_sd * np.sqrt(n) * (variance_ratio - 1) / 2
    scale = np.sqrt(variance_ratio * (1 + log_sd**2 * variance_ratio / 2))

    def compute_pivot_cdf(pivot: float) -> float:
        return stats.norm.cdf(pivot * scale - shift).mean()

    def find_pivot_quantile(probability: float) -> float:
        return optimize.brentq(lambda pivot: compute_pivot_cdf(pivot) - probability, -50, 50)

    pivot_low = find_pivot_quantile(_TAIL_PROBABILITY)
    pivot_high = find_pivot_quantile(1 - _TAIL_PROBABILITY)
    return _invert_pivot(log_mean, log_sd, n, pivot_low, pivot_high)


def compute_coarsened_interval(estimate: float, c: float) -> cb.Interval:
    """Return the coarsened interval for `estimate`, with `c` known and the prior 1/θ."""
    return cb.from_summary(estimate, N, c=c).interval(CONFIDENCE_LEVEL)


def find_implied_c(quantity: str) -> float:
    """Return the c that reproduces the published width for `quantity`, "mean" or "median"."""
    low, high = PUBLISHED_INTERVALS.loc[(quantity, "coarsened"), ["low", "high"]].to_numpy()

    def compute_excess_width(c: float) -> float:
        interval = compute_coarsened_interval(_SAMPLE_STATISTICS[quantity], c)
        return (interval.high - interval.low) - (high - low)

    return optimize.brentq(compute_excess_width, 0.01, 1)


def recompute_intervals() -> pd.DataFrame:
    """Return the recomputed `low`, `high` and `width` for each row of `PUBLISHED_INTERVALS`.

    The naive row is the source of the log moments, so it agrees by construction. The paper states
    no c: the mean uses the sample's (SD / mean)², and the median the Lognormal's π log_sd² / 2.
    """
    log_mean, log_sd = recover_log_moments()
    intervals = {
        ("mean", "naive"): compute_naive_interval(log_mean, log_sd, N),
        ("mean", "conservative"): compute_conservative_interval(log_mean, log_sd, N),
        ("mean", "bootstrap"): compute_bootstrap_interval(log_mean, log_sd, N),
        ("mean", "cox"): rivals.cox_interval(
            log_mean, log_sd, N, confidence_level=CONFIDENCE_LEVEL
        ),
        ("mean", "coarsened"): compute_coarsened_interval(MEAN, c=(SD / MEAN) ** 2),
        ("median", "coarsened"): compute_coarsened_interval(MEDIAN, c=np.pi * log_sd**2 / 2),
    }
    index = PUBLISHED_INTERVALS.index
    limits = pd.DataFrame([intervals[key] for key in index], index=index)
    return limits.assign(width=limits["high"] - limits["low"])
