"""Covariate adjustment (ANCOVA) by least squares within groups, with its influence values.

See chapters/designs.ipynb.
"""

from typing import NamedTuple

import numpy as np

from coarsened._estimation.sampling_units import Group
from coarsened._exceptions import ErrorCode, Problem
from coarsened._validation.sample import Design
from coarsened.typing import Array

_MIN_RESIDUAL_DF = 3
_MIN_PSUS_PER_COVARIATE = 10  # for a group to have its own slopes
_RANK_RTOL = 1e-10  # relative to a covariate's variance
_TOO_MANY_COVARIATES = Problem(
    ErrorCode.TOO_MANY_COVARIATES,
    "adjust",
    f"`adjust` must leave at least {_MIN_RESIDUAL_DF} degrees of freedom",
    "Drop some covariates, or merge categories.",
)
_CONFOUNDED = Problem(
    ErrorCode.CONFOUNDED,
    "adjust",
    "`adjust` must vary within groups; got a covariate, or a combination of them, that differs "
    "between the groups but not within them",
    "Its effect cannot be separated from the groups' own. Leave it out.",
)


class Adjustment(NamedTuple):
    """The change in a group's mean when it is standardized to the population's mean covariates."""

    shift: float
    influence_values: Array  # of the adjusted mean, for every PSU in the sample
    residual_df: float


class _GroupData(NamedTuple):
    """One group's outcome and whitened covariates, each centered on the group's own mean."""

    group: Group
    x: Array  # shape (covariates, rows)
    y: Array
    covariate_offset: Array  # the sample's mean covariates less the group's

    def compute_scatter(self) -> Array:
        """Return the weighted sums of squares and products of `x`."""
        return (self.x * self.group.normalized_weights) @ self.x.T * self.group.total_weight


def compute_adjustments(
    groups: list[Group], covariates: Array, psu_count: int
) -> tuple[list[Adjustment], Design]:
    """Return an adjustment for each of `groups`, and whether their slopes are separate or common.

    `covariates` has shape (covariates, rows), for a sample of `psu_count` PSUs. Common slopes are
    biased if the covariates are unbalanced and the effect is multiplicative. So each group gets
    its own (Lin 2013), provided that every group can estimate them.
    """
    group_covariates = [covariates[:, group.block.observation_indices] for group in groups]
    whitened, covariate_offsets = _whiten_covariates(group_covariates, groups)
    datasets = []
    for group, x, offset in zip(groups, whitened, covariate_offsets, strict=True):
        y = group.block.values[0] - group.block.compute_mean(group.normalized_weights)
        datasets.append(_GroupData(group, x, y, offset))

    mean_influence = _compute_covariate_mean_influence(datasets, psu_count)
    if not all(map(_can_estimate_slopes, datasets)):
        return _fit_shared_slopes(datasets, mean_influence), Design.COMMON_SLOPES
    adjustments = [_fit_shared_slopes([data], mean_influence)[0] for data in datasets]
    # A contrast draws on the residuals of every fit, as it does under common slopes.
    residual_df = sum(adjustment.residual_df for adjustment in adjustments)
    return [each._replace(residual_df=residual_df) for each in adjustments], Design.SEPARATE_SLOPES


def _can_estimate_slopes(data: _GroupData) -> bool:
    """Return whether the group has enough PSUs for its own slopes, and covariates of full rank."""
    if data.group.psu_indices.size < _MIN_PSUS_PER_COVARIATE * max(len(data.x), 1):
        return False
    return bool((np.linalg.eigvalsh(data.compute_scatter()) > _RANK_RTOL).all())


def _compute_covariate_mean_influence(datasets: list[_GroupData], psu_count: int) -> Array:
    """Return the influence values of the sample's mean covariates: shape (covariates, PSUs)."""
    total_weight = sum(data.group.total_weight for data in datasets)
    influence_values = np.zeros((len(datasets[0].x), psu_count))
    for group, x, _, offset in datasets:
        weight_fraction = group.total_weight / total_weight
        deviations = x - offset[:, None]
        influence_values[:, group.psu_indices] += group.sum_by_psu(deviations) * weight_fraction
    return influence_values


def _fit_shared_slopes(datasets: list[_GroupData], mean_influence: Array) -> list[Adjustment]:
    """Fit one slope per covariate to all of `datasets`, and return each one's adjustment.

    `mean_influence` is from `_compute_covariate_mean_influence`.
    """
    inverse_scatter = np.linalg.inv(sum(data.compute_scatter() for data in datasets))
    slopes = np.zeros(len(inverse_scatter))
    model_df = 0.0
    for group, x, y, _ in datasets:
        slopes += inverse_scatter @ (x @ (group.normalized_weights * y)) * group.total_weight
        # A covariate uses a degree of freedom to the extent that it varies between PSUs.
        psu_sums = group.sum_by_psu(x)
        between_scatter = (psu_sums / group.compute_psu_weights()) @ psu_sums.T
        model_df += np.vdot(inverse_scatter, between_scatter) * group.total_weight
    total_df = sum(data.group.psu_indices.size - 1 for data in datasets)
    residual_df = round(total_df - model_df, 6)
    _TOO_MANY_COVARIATES.raise_if(residual_df < _MIN_RESIDUAL_DF, residual_df)

    # A PSU influences its own group's mean, the slopes, and the sample's mean covariates.
    influence_values = np.zeros((len(datasets), mean_influence.shape[1]))
    score_by_psu = np.zeros_like(mean_influence)
    for row, (group, x, y, _) in zip(influence_values, datasets, strict=True):
        correction = group.bias_correction * np.sqrt(total_df / residual_df)
        residuals = (y - np.dot(slopes, x))[None] * correction
        row[group.psu_indices] = group.sum_by_psu(residuals)[0]
        score_by_psu[:, group.psu_indices] += group.sum_by_psu(x * residuals) * group.total_weight
    offsets = np.array([data.covariate_offset for data in datasets])
    influence_values += offsets @ inverse_scatter @ score_by_psu + slopes @ mean_influence
    return [
        Adjustment(offset @ slopes, row, residual_df)
        for offset, row in zip(offsets, influence_values, strict=True)
    ]


def _whiten_covariates(
    group_covariates: list[Array], groups: list[Group]
) -> tuple[list[Array], Array]:
    """Return each group's centered covariates, and the sample's mean covariates less each group's.

    Both are transformed so that the covariates are orthonormal within groups, with any redundant
    ones dropped. `group_covariates` holds arrays of shape (covariates, rows), and is overwritten.
    """
    weights = np.array([group.total_weight for group in groups])
    origin = group_covariates[0][:, :1].copy()  # so that a constant becomes exactly zero
    means = []
    within_scatter = np.zeros((origin.size, origin.size))
    for x, group in zip(group_covariates, groups, strict=True):
        x -= origin
        means.append(x @ group.normalized_weights)
        x -= means[-1][:, None]
        within_scatter += (x * group.normalized_weights) @ x.T * group.total_weight
    offsets = np.average(means, axis=0, weights=weights) - means

    scale = np.sqrt(within_scatter.diagonal() + weights @ offsets**2)
    scale[scale == 0] = 1
    eigenvalues, eigenvectors = np.linalg.eigh(within_scatter / np.outer(scale, scale))
    directions = eigenvectors.T / scale
    varies_within = eigenvalues > _RANK_RTOL
    between_scatter = weights @ (offsets @ directions[~varies_within].T) ** 2
    _CONFOUNDED.raise_if(between_scatter.sum() > 100 * _RANK_RTOL)
    whitening_matrix = directions[varies_within] / np.sqrt(eigenvalues[varies_within, None])
    return [whitening_matrix @ x for x in group_covariates], offsets @ whitening_matrix.T
