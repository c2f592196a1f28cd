"""The paper's simulation design: its constants, its populations, and c for a sample median."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from coarsened import Posterior, median
from coarsened._priors import read_prior
from coarsened._validation.batch_index import BatchIndex
from coarsened.rivals import Target
from coarsened.typing import Array, Distribution

SEED = 2005
SIZES = (10, 25, 40, 100, 250)
PRIOR = stats.norm(10, 1)
# The SD of log y in the Lognormal population, by target. The Lognormal model takes it as known.
SIGMA = {"mean": np.sqrt(np.log(2)), "median": 1.0}
# The mixing weight λ of the Exponential component, by population.
TRUTHS = {"exponential": 1.0, "lognormal": 0.0, "mixture": 0.5}


def _draw_positive_theta(rng: np.random.Generator, reps: int, prior: Distribution) -> Array:
    """Return `reps` values of θ from `prior` truncated at zero, in shape (reps,)."""
    distribution, _ = read_prior(prior, BatchIndex())
    if distribution is None:
        raise ValueError("`prior` must be a proper distribution, to draw θ from; got None.")
    if not distribution.is_shared:
        raise ValueError(f"`prior` must have scalar parameters; got {distribution.label}.")
    positive_mass = distribution.sf(0.0)
    if positive_mass == 0:
        raise ValueError(f"`prior` must have some mass above 0; got {distribution.label}.")

    # SciPy's frozen distributions have `rvs`, and its new-style ones have `sample`.
    is_frozen = hasattr(prior, "rvs")
    theta = prior.rvs(size=reps, random_state=rng) if is_frozen else prior.sample(reps, rng=rng)

    # Redraw by inversion, which unlike rejection sampling is fast for any `positive_mass`.
    is_negative = theta < 0
    if is_negative.any():
        uniform = rng.random(np.count_nonzero(is_negative))
        theta[is_negative] = distribution.isf(positive_mass * uniform)

    is_invalid = (theta <= 0) | ~np.isfinite(theta)
    if is_invalid.any():
        raise ValueError(
            "`prior` must give values of θ that neither underflow nor overflow; got "
            f"{theta[is_invalid][0]} from {distribution.label}. Use a less diffuse prior."
        )
    return theta


def draw(
    rng: np.random.Generator,
    n: int,
    reps: int,
    *,
    truth: str,
    target: Target,
    prior: Distribution = PRIOR,
) -> tuple[Array, Array]:
    """Draw `reps` values of θ from `prior`, and for each a data set whose mean or median is θ.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of random numbers.
    n, reps : int
        The sample size, and the number of data sets.
    truth : {"exponential", "lognormal", "mixture", "random_mixture"}
        The population. The mixing weight is 1/2 in "mixture", and is drawn from Uniform(0, 1) for
        each data set in "random_mixture".
    target : {"mean", "median"}
        The quantity that equals θ (the paper's sections 4.1 and 4.2).
    prior : SciPy distribution
        The distribution of θ, by default the paper's Normal(10, 1). Every population needs a
        positive θ, so `prior` is truncated at zero.

    Returns
    -------
    theta : ndarray, shape (reps,)
    y : ndarray, shape (n, reps)
    """
    populations = [*TRUTHS, "random_mixture"]
    if truth not in populations:
        raise ValueError(f"`truth` must be one of {populations}; got {truth!r}.")
    if target not in SIGMA:
        raise ValueError(f"`target` must be 'mean' or 'median'; got {target!r}.")

    # With these parameters, the target of each component is 1.
    sigma = SIGMA[target]
    exponential_scale = 1 if target == "mean" else 1 / np.log(2)
    lognormal_mu = -(sigma**2) / 2 if target == "mean" else 0

    theta = _draw_positive_theta(rng, reps, prior)
    mixing_weight = TRUTHS[truth] if truth in TRUTHS else rng.random((reps, 1))
    is_exponential = rng.random((reps, n)) < mixing_weight
    exponential_count = np.count_nonzero(is_exponential)
    y = np.empty((reps, n))
    y[is_exponential] = rng.exponential(exponential_scale, exponential_count)
    y[~is_exponential] = rng.lognormal(lognormal_mu, sigma, y.size - exponential_count)
    return theta, theta * y.T


def median_c(share: ArrayLike) -> Array:
    """Return the asymptotic c of the sample median of an Exponential-Lognormal mixture.

    `share` is the mixing weight λ of the Exponential component, and the result has its shape.
    c = 1 / (2 θ f(θ))², where f is the mixture's density (the paper's section 4.2).
    """
    mixing_weight = np.asarray(share, dtype=float)
    density_at_median = mixing_weight * np.log(2) / 2 + (1 - mixing_weight) / np.sqrt(2 * np.pi)
    return 1 / (2 * density_at_median) ** 2


def bootstrap_c(y: Array, *, resamples: int = 200, rng: Any = None) -> Array:
    """Return the paper's ĉ: n times the variance of `resamples` bootstrap medians of log y.

    `y` has shape (n, reps), and the result has shape (reps,). `rng` is a seed or a generator. The
    estimator is from the paper's section 4.2.
    """
    rng = np.random.default_rng(rng)
    sorted_logs = np.log(np.sort(np.transpose(y)), order="C")
    n = sorted_logs.shape[-1]
    batch_shape = sorted_logs.shape[:-1]
    row_offsets = np.arange(0, sorted_logs.size, n).reshape(*batch_shape, 1)

    def get_empirical_quantiles(probability: Array) -> Array:
        """Return each data set's quantiles of log y at `probability`, shape (reps, resamples)."""
        ranks = np.minimum(n * probability, n - 1).astype(np.intp)
        return sorted_logs.take(row_offsets + ranks)

    # A resample is the empirical quantiles at n uniform variates, and its median depends only on
    # the middle one or two. The kth smallest of n is Beta(k, n + 1 − k), so draw that directly.
    shape = (*batch_shape, resamples)
    lower_middle = rng.beta((n + 1) // 2, n // 2 + 1, shape)
    medians = get_empirical_quantiles(lower_middle)
    if n % 2 == 0:
        # The next order statistic is the minimum of n/2 uniform variates above `lower_middle`.
        upper_middle = 1 - (1 - lower_middle) * np.exp(-rng.standard_exponential(shape) / (n // 2))
        medians = (medians + get_empirical_quantiles(upper_middle)) / 2
    return n * medians.var(axis=-1, ddof=1)


def plugin_median(y: Array, *, prior: Distribution = PRIOR, rng: Any = None) -> Posterior:
    """Return the posterior of the median in the "coarsened" column of Tables 3 and 4.

    `y` has shape (n, reps). c is estimated by `bootstrap_c` with the seed or generator `rng`, and
    then treated as known. `prior` is truncated at zero, and is by default the paper's
    Normal(10, 1): give your own for data in other units.
    """
    return median(y, c=bootstrap_c(y, rng=rng), prior=prior)
