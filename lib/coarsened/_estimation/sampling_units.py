"""A sample's primary sampling units (PSUs) and strata. A PSU is a cluster, or else a row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self
from uuid import uuid4

import numpy as np
lazy import pandas as pd

from coarsened._array_utils import factorize_labels, split_indices_by_code, sum_by_code
from coarsened._estimation.influence import InfluenceValues
from coarsened._exceptions import ErrorCode, Problem
from coarsened._validation.design_columns import DesignColumn
from coarsened._validation.sample import Sample, SampleBlock
from coarsened.text import listed
from coarsened.typing import Array, IndexArray


class Group(NamedTuple):
    """A `block` of a sample, with its weights and the PSUs in which it has rows."""

    block: SampleBlock
    total_weight: float
    normalized_weights: Array  # per row; they sum to 1
    psu_indices: IndexArray  # among all the sample's PSUs
    row_psu_codes: IndexArray | None  # each row's index in `psu_indices`; None if rows are PSUs
    stratum_indices: IndexArray | None  # of the strata in which it has rows; None without strata
    psu_stratum_codes: IndexArray | None  # each PSU's index in `stratum_indices`
    bias_correction: float  # √(n / (n − 1)) for n PSUs, since influence values sum to zero

    def sum_by_psu(self, matrix: Array) -> Array:
        """Return the weighted sums of `matrix`, shape (m, rows), in each PSU: shape (m, PSUs)."""
        weighted = self.normalized_weights * matrix
        if self.row_psu_codes is None:
            return weighted
        return sum_by_code(self.row_psu_codes, weighted, self.psu_indices.size)

    def compute_psu_weights(self) -> Array:
        """Return each PSU's fraction of the group's weight."""
        return self.sum_by_psu(np.ones((1, 1)))[0]


@dataclass(frozen=True)
class SamplingUnits:
    """The PSUs of a sample. One whose values of y are all missing still counts."""

    keys: Any  # a pandas Index, with an integer per PSU
    psu_index_by_row: IndexArray  # per row
    stratum_index: IndexArray | None  # per PSU
    are_clusters: bool

    @classmethod
    def from_sample(cls, sample: Sample) -> Self:
        """Identify the PSUs of `sample`; raise if a stratum has only one.

        A cluster's key is a hash of its stratum and id, so that it matches across calls. A row's
        key is its position plus a random offset for the call, so that it does not.
        """
        clusters = sample.columns.get("cluster")
        strata = sample.columns.get("strata")
        is_labelled = np.ones(sample.row_count, dtype=bool)
        for column in filter(None, [clusters, strata]):
            is_labelled &= column.values >= 0
        psu_index_by_row = is_labelled.cumsum() - 1
        keys: Any = uuid4().int % 2**62 + np.arange(is_labelled.sum())
        if clusters:
            hashes = _hash_labels(clusters) + (31 * _hash_labels(strata) if strata else 0)
            psu_index_by_row[is_labelled], keys = factorize_labels(hashes[is_labelled], sort=True)
        if not strata:
            return cls(pd.Index(keys), psu_index_by_row, None, bool(clusters))

        stratum_index = np.empty(len(keys), dtype=np.intp)
        stratum_index[psu_index_by_row[is_labelled]] = strata.values[is_labelled]
        _check_no_singleton_strata(stratum_index, strata, "cluster" if clusters else "row")
        return cls(pd.Index(keys), psu_index_by_row, stratum_index, bool(clusters))

    def build_group(self, block: SampleBlock, weights: Array) -> Group:
        """Return `block` as a `Group`, given the `weights` of all the sample's rows."""
        psu_indices = self.psu_index_by_row[block.observation_indices]
        row_psu_codes = None
        if self.are_clusters:
            row_psu_codes, psu_indices = factorize_labels(psu_indices, sort=True)
        psu_stratum_codes = stratum_indices = None
        if self.stratum_index is not None:
            psu_strata = self.stratum_index[psu_indices]
            psu_stratum_codes, stratum_indices = factorize_labels(psu_strata, sort=True)
        psu_count = psu_indices.size
        # With strata, `center_in_strata` makes the correction.
        lost_df = 1 if self.stratum_index is None and psu_count > 1 else 0
        row_weights = weights[block.observation_indices]
        total_weight = row_weights.sum()
        return Group(
            block=block,
            total_weight=total_weight,
            normalized_weights=row_weights / total_weight,
            psu_indices=psu_indices,
            row_psu_codes=row_psu_codes,
            stratum_indices=stratum_indices,
            psu_stratum_codes=psu_stratum_codes,
            bias_correction=np.sqrt(psu_count / (psu_count - lost_df)),
        )

    def list_strata(self) -> list[IndexArray]:
        """Return the PSU indices of each stratum that has any. Without strata there is one."""
        if self.stratum_index is None:
            return [np.arange(len(self.keys))]
        return [psu_indices for psu_indices in self._psu_indices_by_stratum if psu_indices.size]

    def expand_to_strata(self, group: Group) -> list[IndexArray]:
        """Return the PSU indices of each whole stratum in which `group` has rows.

        Without strata, the group's own PSUs are the only stratum.
        """
        if group.stratum_indices is None:
            return [group.psu_indices]
        return [self._psu_indices_by_stratum[stratum] for stratum in group.stratum_indices]

    def pad_to_strata(self, influence_values: Array, group: Group) -> Array:
        """Return the `influence_values` of `group`, with zeros for its strata's other PSUs.

        The columns of the result are in the order of `expand_to_strata(group)`.
        """
        sizes = self._stratum_sizes[group.stratum_indices]
        offsets = sizes.cumsum() - sizes
        columns = offsets[group.psu_stratum_codes] + self._rank_in_stratum[group.psu_indices]
        padded_values = np.zeros((len(influence_values), sizes.sum()))
        padded_values[:, columns] = influence_values
        return padded_values

    def center_in_strata(self, influence_values: Array, strata: list[IndexArray]) -> Array:
        """Return `influence_values` less their stratum's mean, times √(nₕ / (nₕ − 1)).

        Their columns belong to the PSUs of `strata`, in that order. Stratum h has nₕ PSUs.
        """
        if self.stratum_index is None:
            return influence_values
        sizes = np.array([psu_indices.size for psu_indices in strata])
        means = np.add.reduceat(influence_values, sizes.cumsum() - sizes, axis=1) / sizes
        corrections = np.sqrt(sizes / (sizes - 1))
        return (influence_values - means.repeat(sizes, axis=1)) * corrections.repeat(sizes)

    def compute_stratified_df(self, group: Group, psu_weights: Array) -> float:
        """Return Satterthwaite's degrees of freedom over the strata; infinity without strata.

        They are (Σ Vₕ)² / Σ (Vₕ² / (nₕ − 1)), where stratum h has nₕ PSUs, and Vₕ is the sum of
        the squared `psu_weights` of those in `group`.
        """
        if group.psu_stratum_codes is None:
            return np.inf
        variances = np.bincount(group.psu_stratum_codes, psu_weights**2)
        stratum_df = self._stratum_sizes[group.stratum_indices] - 1
        return variances.sum() ** 2 / (variances**2 / stratum_df).sum()

    def label_influence_values(
        self, influence_values: Array, psu_indices: IndexArray, group: Group, design_df: float
    ) -> Any:
        """Return an object array with an `InfluenceValues` for each data set of `group`.

        `influence_values` has a row per data set, and a column for each of `psu_indices`.
        """
        keys = self.keys.take(psu_indices)
        observed_keys = self.keys.take(group.psu_indices)
        series = [pd.Series(row, keys, copy=False) for row in influence_values]
        return np.array([InfluenceValues(values, observed_keys, design_df) for values in series])

    @cached_property
    def _psu_indices_by_stratum(self) -> list[IndexArray]:
        """The indices of the PSUs in each stratum."""
        assert self.stratum_index is not None
        return split_indices_by_code(self.stratum_index, int(self.stratum_index.max()) + 1)

    @cached_property
    def _stratum_sizes(self) -> IndexArray:
        """The number of PSUs in each stratum."""
        return np.array([psu_indices.size for psu_indices in self._psu_indices_by_stratum])

    @cached_property
    def _rank_in_stratum(self) -> IndexArray:
        """Each PSU's position among those of its stratum."""
        ranks = np.empty(len(self.keys), dtype=np.intp)
        for psu_indices in self._psu_indices_by_stratum:
            ranks[psu_indices] = np.arange(psu_indices.size)
        return ranks


def _check_no_singleton_strata(stratum_index: IndexArray, strata: DesignColumn, noun: str) -> None:
    """Raise if a stratum occurs once in `stratum_index`. The error calls a PSU a `noun`."""
    singleton_strata = strata.categories[np.flatnonzero(np.bincount(stratum_index) == 1)].tolist()
    message = (
        f"`strata` must have at least 2 {noun}s in each stratum; got only one {noun} in "
        f"{listed(map(repr, singleton_strata))}"
    )
    hint = "A stratum needs two to estimate its variance. Merge it with a similar stratum."
    Problem(ErrorCode.SINGLETON_STRATUM, "strata", message, hint).raise_if(bool(singleton_strata))


def _hash_labels(column: DesignColumn) -> Any:
    """Return a 64-bit hash of each row's label in `column`, the same in every call."""
    labels = np.array([_normalize_label(label) for label in column.categories.tolist()], object)
    return pd.util.hash_array(labels, categorize=False).view(np.int64)[column.values]


def _normalize_label(label: Any) -> str:
    """Return `label` as text, so that "7", 7 and 7.0 from different files are equal."""
    if isinstance(label, tuple):
        return repr([_normalize_label(part) for part in label])
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)
