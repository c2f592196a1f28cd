"""The `Estimate` of a mean from a simple random sample.

For n values with mean m, and bias-corrected variance s², skewness G and excess kurtosis κ:

1. The influence value of y is (y − m) / √(n (n − 1)). Under a design each primary sampling unit
   has one (survey.py), and the other steps are the same.
2. Their moments give se = s / √n and ν = 2 / (2 / (n − 1) + max(κ, 0) / n) (moments.py).
3. The standard error is linear in θ, se(θ) = se + b (θ − m), and `build_mean_estimate` gives b.

chapters/default.ipynb derives these rules.
"""

import numpy as np

from coarsened._estimation.estimate import Estimand, Estimate
from coarsened._estimation.moments import Moments
from coarsened._validation.sample import Sample, SampleBlock
from coarsened.typing import Array

_ZERO_RTOL = 1e-6  # relative to the sample range: a value this close to zero has no sign
_SLOPE_RTOL = 1e-13


def estimate_mean_without_se(sample: Sample) -> Estimate:
    """Return the sample mean alone, for a model whose variance constant `c` is given."""
    if sample.design:
        raise ValueError(
            "A given `c` requires a simple random sample, since c θ^power / n ignores the design; "
            f"got a sample that is {' and '.join(sample.design)}. Leave out c."
        )
    mean = sample.map_blocks(SampleBlock.compute_mean)
    low = np.where(sample.minimum < 0, -np.inf, 0)
    return Estimate.from_sample(Estimand.MEAN, mean, sample, sample.n, low=low)


def estimate_mean(sample: Sample) -> Estimate:
    """Return the mean of a simple random `sample`, with its standard-error function."""
    block_means = [block.compute_mean() for block in sample.blocks]
    block_moments = [
        Moments.from_influence_values(block.values - mean[:, None])
        for block, mean in zip(sample.blocks, block_means, strict=True)
    ]
    moments = sample.concatenate_records(block_moments)
    n = sample.n
    return build_mean_estimate(
        sample,
        mean=sample.concatenate_blocks(block_means),
        se=moments.norm / np.sqrt(n * (n - 1)),
        df=moments.compute_df(n),
        skewness=moments.compute_skewness(n),
        psu_count=n,
    )


def build_mean_estimate(
    sample: Sample, *, mean: Array, se: Array, df: Array, skewness: Array, psu_count: Array
) -> Estimate:
    """Return the estimate of a mean, with the slope and the range of θ that `sample` implies.

    In skewed data a low mean comes with a low SD, so Student's interval undercovers on one side. A
    slope of `skewness` / 3 removes the skewness of the t statistic (Johnson 1978). But a small
    sample underestimates its skewness badly, and its coefficient of variation less so. So the slope
    is the paper's, se / mean, clipped to between `skewness` / 3 and `skewness`.

    A symmetric, heavy-tailed population also gives skewed samples, and then the true mean is on
    the short side. So the slope there is at most the paper's, for nonnegative values that are
    skewed to the right. For other values that cap fades continuously to 0.
    """
    sample_extreme = np.where(skewness > 0, sample.minimum, sample.maximum)  # of the short tail
    # This is the mean itself, for nonnegative values that are skewed to the right.
    scale_distance = abs(mean - sample_extreme) + abs(sample_extreme)
    steepness = np.fmin(np.fmax(se / scale_distance, abs(skewness) / 3), abs(skewness))
    max_short_steepness = se / scale_distance * (abs(mean) / scale_distance)
    is_capped = steepness > max_short_steepness * (1 + _SLOPE_RTOL)

    sample_range = sample.maximum - sample.minimum
    is_nonnegative = (sample.minimum >= -_ZERO_RTOL * sample_range) & (mean >= 0)
    is_nonpositive = (sample.maximum <= _ZERO_RTOL * sample_range) & (mean < 0)
    return Estimate.from_sample(
        Estimand.MEAN,
        mean,
        sample,
        psu_count,
        se=se,
        df=df,
        slope=np.sign(skewness) * steepness,
        short_side_factor=np.where(is_capped, max_short_steepness / steepness, 1),
        low=np.where(is_nonnegative, 0, -np.inf),
        high=np.where(is_nonpositive, 0, np.inf),
        skewness=skewness,
        is_constant=sample_range == 0,
    )
