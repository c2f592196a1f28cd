"""The standard 95% intervals for comparisons and sampling designs.

Data have shape (n, reps), with one data set in each column. Limits have shape (2, reps).
"""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from coarsened.typing import Array

TAIL_PROBABILITY = 0.025


class LinearizedEstimate(NamedTuple):
    """An estimate, (reps,), and each primary sampling unit's influence value, (psu_count, reps)."""

    estimate: Array
    influence_values: Array


def compute_symmetric_interval(estimate: Array, se: Array, df: Array | float = np.inf) -> Array:
    """Return the limits `estimate` ± t × `se`, where t has `df` degrees of freedom."""
    margin = stats.t.isf(TAIL_PROBABILITY, df) * se
    return np.array([estimate - margin, estimate + margin])


def compute_welch_interval(a: Array, b: Array) -> Array:
    """Return Welch's limits for mean(a) − mean(b), or NaN where both columns are constant."""
    variance_a = _estimate_variance_of_mean(a)
    variance_b = _estimate_variance_of_mean(b)
    variance = variance_a + variance_b
    with np.errstate(invalid="ignore"):
        # Satterthwaite (1946).
        df = variance**2 / (variance_a**2 / (len(a) - 1) + variance_b**2 / (len(b) - 1))
    margin = special.stdtrit(df, 1 - TAIL_PROBABILITY) * np.sqrt(variance)
    return a.mean(axis=0) - b.mean(axis=0) + np.array([-margin, margin])


def _estimate_variance_of_mean(y: Array) -> Array:
    """Return the squared standard error of each column mean of `y`: exactly 0 if it is constant."""
    return np.where(np.ptp(y, axis=0), y.var(axis=0, ddof=1) / len(y), 0)


def linearize_mean(y: Array, weights: Array, psu_count: int) -> LinearizedEstimate:
    """Return the mean of `y` under `weights`, and its influence values.

    The rows form `psu_count` primary sampling units, in consecutive blocks of equal size. The page
    "Comparisons and designs" gives the formula.
    """
    normalized_weights = weights / weights.sum(axis=0)
    estimate = (normalized_weights * y).sum(axis=0)
    row_influence = normalized_weights * (y - estimate)
    influence_values = row_influence.reshape(psu_count, -1, y.shape[1]).sum(axis=1)
    return LinearizedEstimate(estimate, influence_values)


def compute_design_se(influence_values: Array, stratum_count: int = 1) -> Array:
    """Return the with-replacement standard error, (reps,), from `influence_values`.

    Their rows form `stratum_count` strata, in consecutive blocks of equal size.
    """
    stratum_size = len(influence_values) // stratum_count
    by_stratum = influence_values.reshape(stratum_count, stratum_size, -1)
    return np.sqrt(stratum_size * by_stratum.var(axis=1, ddof=1).sum(axis=0))


def compute_design_t_interval(linearized: LinearizedEstimate, stratum_count: int = 1) -> Array:
    """Return the t limits that survey software gives for `linearized`.

    The degrees of freedom are the number of primary sampling units minus `stratum_count`.
    """
    se = compute_design_se(linearized.influence_values, stratum_count)
    df = len(linearized.influence_values) - stratum_count
    return compute_symmetric_interval(linearized.estimate, se, df)


def compute_weighted_t_interval(y: Array, weights: Array) -> Array:
    """Return design-based t limits for the mean of `y` under `weights`, for independent rows."""
    return compute_design_t_interval(linearize_mean(y, weights, psu_count=len(y)))


def compute_korn_graubard_interval(y: Array, cluster_count: int) -> Array:
    """Return Clopper–Pearson limits at the effective sample size (Korn and Graubard 1998).

    The rows of the binary `y` form `cluster_count` consecutive clusters of equal size.
    """
    n = len(y)
    cluster_proportions = y.reshape(cluster_count, -1, y.shape[1]).mean(axis=1)
    proportion = cluster_proportions.mean(axis=0)
    cluster_variance = cluster_proportions.var(axis=0, ddof=1)
    row_quantile = stats.t.isf(TAIL_PROBABILITY, n - 1)
    cluster_quantile = stats.t.isf(TAIL_PROBABILITY, cluster_count - 1)
    df_adjustment = (row_quantile / cluster_quantile) ** 2
    with np.errstate(all="ignore"):
        unadjusted_size = proportion * (1 - proportion) * cluster_count / cluster_variance
        effective_sample_size = np.fmin(unadjusted_size * df_adjustment, n)
    successes = proportion * effective_sample_size
    failures = (1 - proportion) * effective_sample_size
    low = special.betaincinv(successes, failures + 1, TAIL_PROBABILITY)
    high = special.betaincinv(successes + 1, failures, 1 - TAIL_PROBABILITY)
    return np.array([np.where(successes > 0, low, 0), np.where(failures > 0, high, 1)])


def compute_delta_ratio_interval(a: Array, b: Array) -> Array:
    """Return limits for mean(a) / mean(b), by the delta method on the log scale."""
    with np.errstate(all="ignore"):
        return np.exp(compute_symmetric_interval(*_estimate_log_ratio(a, b)))


def _estimate_log_ratio(a: Array, b: Array) -> tuple[Array, Array]:
    """Return the log of mean(a) / mean(b), and its standard error by the delta method."""
    with np.errstate(all="ignore"):
        relative_se_a = a.std(axis=0, ddof=1) / np.sqrt(len(a)) / a.mean(axis=0)
        relative_se_b = b.std(axis=0, ddof=1) / np.sqrt(len(b)) / b.mean(axis=0)
        log_ratio = np.log(a.mean(axis=0) / b.mean(axis=0))
        return log_ratio, np.hypot(relative_se_a, relative_se_b)


def compute_wald_difference_interval(count_a: Array, n_a: int, count_b: Array, n_b: int) -> Array:
    """Return Wald's limits for `count_a` / `n_a` − `count_b` / `n_b`. The counts broadcast."""
    variance_a = count_a * (n_a - count_a) / n_a**3
    variance_b = count_b * (n_b - count_b) / n_b**3
    difference = count_a / n_a - count_b / n_b
    return compute_symmetric_interval(difference, np.sqrt(variance_a + variance_b))


def compute_wald_ratio_interval(count_a: Array, n_a: int, count_b: Array, n_b: int) -> Array:
    """Return Wald's log-scale limits for (`count_a` / `n_a`) / (`count_b` / `n_b`).

    The counts broadcast. If any cell of the 2 × 2 table is zero, 0.5 is added to all four (the
    Haldane–Anscombe correction).
    """
    has_zero_cell = (count_a % n_a == 0) | (count_b % n_b == 0)
    correction = np.where(has_zero_cell, 0.5, 0)
    successes_a = count_a + correction
    successes_b = count_b + correction
    size_a = n_a + 2 * correction
    size_b = n_b + 2 * correction
    log_ratio = np.log(successes_a / size_a * size_b / successes_b)
    se = np.sqrt(1 / successes_a - 1 / size_a + 1 / successes_b - 1 / size_b)
    return np.exp(compute_symmetric_interval(log_ratio, se))


def compute_hc3_interval(y: Array, covariate: Array) -> Array:
    """Return least-squares limits for the difference of two arms, adjusted for `covariate`.

    The first half of the rows of `y` is the first arm. The standard error is HC3 (MacKinnon and
    White 1985).
    """
    n = len(y)
    is_first_arm = np.arange(n) < n // 2
    regressors = np.broadcast_arrays(is_first_arm, 1.0, covariate.T)
    design_matrix = np.stack(regressors, axis=-1)  # (reps, n, 3)
    pseudoinverse = np.linalg.pinv(design_matrix)
    coefficients = pseudoinverse @ y.T[..., None]
    residuals = y.T - (design_matrix @ coefficients)[..., 0]
    leverage = np.einsum("rij,rji->ri", design_matrix, pseudoinverse)
    se = np.linalg.norm(pseudoinverse[:, 0] * residuals / (1 - leverage), axis=1)
    return compute_symmetric_interval(coefficients[:, 0, 0], se, df=n - len(regressors))


def compute_variance_function_interval(a: Array, b: Array, power: float) -> Array:
    """Return Wald's limits for mean(a) − mean(b), if each value has variance mean^`power`."""
    mean_a = a.mean(axis=0)
    mean_b = b.mean(axis=0)
    se = np.sqrt(mean_a**power / len(a) + mean_b**power / len(b))
    return compute_symmetric_interval(mean_a - mean_b, se)


def compute_price_bonett_difference_interval(a: Array, b: Array) -> Array:
    """Return the limits of Price and Bonett (2002) for median(a) − median(b)."""
    se = np.hypot(_estimate_median_se(a), _estimate_median_se(b))
    return compute_symmetric_interval(np.median(a, axis=0) - np.median(b, axis=0), se)


def compute_price_bonett_ratio_interval(a: Array, b: Array) -> Array:
    """Return the limits of Price and Bonett (2002) for median(a) / median(b), for values > 0."""
    se = np.hypot(_estimate_median_se(np.log(a)), _estimate_median_se(np.log(b)))
    # Multiplying keeps the ratio exact where ties make `se` zero.
    factors = np.exp(compute_symmetric_interval(np.zeros_like(se), se))
    return np.median(a, axis=0) / np.median(b, axis=0) * factors


def _estimate_median_se(y: Array) -> Array:
    """Return the standard error of each column median of `y`, from two order statistics.

    Their rank is that of `ci.median2` in Bonett's R package, statpsych.
    """
    n = len(y)
    rank = max(round(n / 2 - np.sqrt(n)), 1)
    z = stats.norm.isf(stats.binom.cdf(rank - 1, n, 0.5))
    sorted_y = np.sort(y, axis=0)
    return (sorted_y[-rank] - sorted_y[rank - 1]) / (2 * z)


def compute_conjugate_ratio_interval(a: Array, b: Array, prior_log_sd: float) -> Array:
    """Return posterior limits for mean(a) / mean(b), from the delta method's Normal likelihood.

    The prior on the log of the ratio is Normal, with mean 0 and SD `prior_log_sd`.
    """
    log_ratio, se = _estimate_log_ratio(a, b)
    data_weight = prior_log_sd**2 / (prior_log_sd**2 + se**2)
    return np.exp(compute_symmetric_interval(data_weight * log_ratio, np.sqrt(data_weight) * se))
