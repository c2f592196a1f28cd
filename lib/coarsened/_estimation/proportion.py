"""Detection of binary outcomes, and the `Estimate` of a proportion."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coarsened._estimation.estimate import Estimate
from coarsened._priors import Prior
from coarsened._validation.sample import Sample, SampleBlock
from coarsened.typing import Array, BoolOrMask, Mask


def detect_binary(
    sample: Sample, prior: Prior | None, has_boolean_type: Callable[[], Mask]
) -> Mask:
    """Return which elements of `sample` are binary outcomes. The groups of `by` are all or none.

    Values of 0 and 1 are ambiguous if they are constant (zeros could be costs), or if the median
    of `prior` is above 1 (they could be counts). Only then is `has_boolean_type` called, to decide.
    """
    is_binary = sample.maximum <= 1
    if not is_binary.any():
        return is_binary
    is_binary &= sample.map_blocks(_has_only_zeros_and_ones)
    is_ambiguous: BoolOrMask = sample.minimum == sample.maximum
    if "by" in sample.columns:
        is_binary &= is_binary.all()
        is_ambiguous = sample.minimum.min() == sample.maximum.max()
    if prior:
        is_ambiguous = is_ambiguous | (prior.median > 1)
    if (is_binary & is_ambiguous).any():
        is_binary &= ~np.asarray(is_ambiguous) | has_boolean_type()
    return is_binary


def _has_only_zeros_and_ones(block: SampleBlock) -> Mask:
    """Return whether each data set of `block` contains no value other than 0 and 1."""
    return ((block.values == 0) | (block.values == 1)).all(1)


def convert_to_proportion(
    mean: Estimate, is_binary: Mask, effective_sample_size: Array
) -> Estimate:
    """Return `mean` with the elements under `is_binary` as Binomial proportions."""
    if not is_binary.any():
        return mean
    return replace(
        mean,
        value=np.where(is_binary, mean.value.clip(0, 1), mean.value),  # adjustment may overshoot
        se=np.nan_to_num(mean.se),  # a single row has none
        df=np.where(is_binary, np.inf, mean.df),
        slope=np.where(is_binary, 0, mean.slope),
        low=np.where(is_binary, 0, mean.low),
        is_constant=mean.is_constant & ~is_binary,
        is_proportion=is_binary,
        effective_sample_size=np.where(is_binary, effective_sample_size, np.nan),
        se_per_event=np.where(is_binary, 1 / effective_sample_size, 0),
    )
