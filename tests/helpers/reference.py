"""Reference computations from SciPy's moments and `quad`, sharing no code with the library."""

import warnings
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import integrate, stats


class MeanParameters(NamedTuple):
    """The parameters of the approximate likelihood of a mean."""

    estimate: float
    se: float
    df: float
    slope: float


def make_log_posterior(estimate, se, prior, *, power=2, df=None):
    """Return the unnormalized log posterior density as a function of θ (chapters/method.ipynb).

    The standard error at θ is `se` (θ / `estimate`)^(`power` / 2). The error is Student's t with
    `df` degrees of freedom, or Normal if `df` is None. `prior=None` stands for θ^(−`power` / 2).
    """
    error_distribution = stats.norm() if df is None else stats.t(df)

    def log_density(theta):
        sd = se * (theta / estimate) ** (power / 2) if power else se
        log_prior = -power / 2 * np.log(theta) if prior is None else prior.logpdf(theta)
        return error_distribution.logpdf((estimate - theta) / sd) - np.log(sd) + log_prior

    return log_density


def _make_search_grid(centers, low, high):
    """Return sorted points in (`low`, `high`), spaced geometrically around each of `centers`."""
    steps = np.geomspace(1e-13, 1e40, 6000)
    half_grids = [
        center + sign * steps * (abs(center) or 1) for center in centers for sign in (-1, 1)
    ]
    grid = np.concatenate(half_grids)
    return np.unique(grid[(low < grid) & (grid < high)])


def _choose_breakpoints(grid, mass, centers, required_points):
    """Return sorted breakpoints between which `quad` can integrate a density accurately.

    They are approximate quantiles, from the `mass` at each point of `grid`; points near each of
    `centers`; and `required_points`.
    """
    cumulative_mass = np.cumsum(mass)
    tail_probabilities = np.geomspace(1e-14, 0.1, 14)
    probabilities = [*tail_probabilities, 0.3, 0.5, 0.7, *(1 - tail_probabilities)]
    quantiles = grid[np.searchsorted(cumulative_mass / cumulative_mass[-1], probabilities)]

    relative_offsets = np.outer([-1, 0, 1], np.geomspace(1e-7, 0.1, 7))
    neighbors = np.outer(centers, 1 + relative_offsets).ravel()
    neighbors = neighbors[(quantiles.min() < neighbors) & (neighbors < quantiles.max())]
    breakpoints = np.unique([*quantiles, *neighbors, *required_points])

    # quad is inaccurate on an interval that spans many orders of magnitude.
    for start, end in pairwise(breakpoints.copy()):
        if start * end > 0 and max(start / end, end / start) > 30:
            point_count = int(abs(np.log10(start / end))) + 2
            breakpoints = np.union1d(breakpoints, np.geomspace(start, end, point_count))
    return breakpoints


def compute_quantile_errors(log_density, limits, probabilities, centers, low=0.0, high=np.inf):
    """Return each of `limits` minus the true quantile, as a fraction of the interval's width.

    The true quantiles are those at `probabilities` of the unnormalized `log_density` on
    (`low`, `high`). `centers` lists the values of θ near which its mass may be concentrated.
    """
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", integrate.IntegrationWarning)
        finite_bounds = [bound for bound in (low, high) if np.isfinite(bound)]
        grid = _make_search_grid([*centers, *limits, *finite_bounds], low, high)
        grid_log_density = np.nan_to_num(log_density(grid), nan=-np.inf, posinf=-np.inf)
        log_mass = np.log(np.gradient(grid)) + grid_log_density
        max_log_mass = log_mass.max()
        mass = np.exp(log_mass - max_log_mass)
        breakpoints = _choose_breakpoints(grid, mass, centers, [*limits, *finite_bounds])

        def compute_density(theta):
            return np.nan_to_num(np.exp(log_density(np.float64(theta)) - max_log_mass), posinf=0)

        panel_masses = [
            integrate.quad(compute_density, start, end, epsabs=1e-11, epsrel=1e-10)[0]
            for start, end in pairwise(breakpoints)
        ]
    mass_below = dict(zip(breakpoints, np.cumsum([0, *panel_masses]), strict=True))
    total_mass = sum(panel_masses)
    # One Newton step converts an error in mass to an error in θ.
    errors = [
        (mass_below[limit] - probability * total_mass) / compute_density(limit)
        for limit, probability in zip(limits, probabilities, strict=True)
    ]
    return np.array(errors) / (limits[-1] - limits[0])


def compute_mean_parameters(y):
    """Return the MeanParameters of the 1-D sample `y`, by the docstring of `coarsened.mean`."""
    n = len(y)
    estimate = np.mean(y)
    se = stats.sem(y)
    df = 2 / (2 / (n - 1) + max(stats.kurtosis(y, bias=False), 0) / n)
    skewness = stats.skew(y, bias=False) / np.sqrt(n)
    sample_extreme = min(y) if skewness > 0 else max(y)
    scale_distance = abs(estimate - sample_extreme) + abs(sample_extreme)
    slope = np.sign(skewness) * np.clip(se / scale_distance, abs(skewness) / 3, abs(skewness))
    return MeanParameters(estimate, se, df, slope)


def compute_short_side_slope(y):
    """Return the slope of the standard-error function of the mean of `y`, where that decreases."""
    estimate, se, _, slope = compute_mean_parameters(y)
    sample_extreme = min(y) if slope > 0 else max(y)
    scale_distance = abs(estimate - sample_extreme) + abs(sample_extreme)
    return np.sign(slope) * min(abs(slope), se * abs(estimate) / scale_distance**2)


def make_signed_log_posterior(y, prior):
    """Return the log posterior density of the mean of `y`, under a `prior` that spans zero."""
    estimate, se, df, slope = compute_mean_parameters(y)
    student = stats.t(df)
    retained_mass = student.cdf(1 / abs(slope))
    short_t, long_t = student.ppf(retained_mass * np.array([0.025, 0.975]))
    short_se = se * -short_t / stats.norm.isf(0.025)
    long_se = se * long_t / (1 - abs(slope) * long_t) / stats.norm.isf(0.025)

    def log_density(theta):
        offset = theta - estimate
        z = offset / np.where(offset * slope > 0, long_se, short_se)
        return stats.norm.logpdf(z) + prior.logpdf(theta)

    return log_density


def measure_se_slope(posterior, log=False):
    """Return the slope b of the standard-error function of a `posterior` with the default prior.

    The derivative of its log density at the estimate is −2b / se, which a central difference
    measures. With `log`, the density is that of log θ.
    """
    estimate = posterior.estimate
    offsets = np.array([-1e-5, 1e-5]) * posterior.se
    if log:
        theta = estimate * np.exp(offsets / estimate)
        density_below, density_above = posterior.pdf(theta) * theta
    else:
        density_below, density_above = posterior.pdf(estimate + offsets)
    return np.log(density_below / density_above) / 4e-5


def measure_one_sided_se_slopes(posterior, log=False):
    """Return the slopes of the standard-error function below and above the estimate, shape (2,).

    Each comes from a second-order one-sided difference of the log density of `posterior`, which
    must have the default prior. With `log`, the density is that of log θ.
    """
    estimate = posterior.estimate
    steps = np.array([[-2, -1, 0], [2, 1, 0]]) * 1e-4
    offsets = steps * posterior.se
    theta = estimate * np.exp(offsets / estimate) if log else estimate + offsets
    jacobian = theta if log else 1
    at_two_steps, at_one_step, at_estimate = np.log(posterior.pdf(theta) * jacobian).T
    return (at_two_steps - 4 * at_one_step + 3 * at_estimate) / (4 * steps[:, 1])
