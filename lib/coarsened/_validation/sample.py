"""Validation of the observations `y` and their design columns, which gives a `Sample`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from coarsened._array_utils import CHUNK_SIZE, BatchRecord, split_indices_by_code
from coarsened._exceptions import ErrorCode, Problem
from coarsened._validation.batch_index import BatchIndex
from coarsened._validation.design_columns import DesignColumn, read_design_column
from coarsened._validation.labels import fit_labels_to_shape, get_axis_labels, is_non_pandas_table
from coarsened._validation.numeric import to_float_array
from coarsened.text import counted
from coarsened.typing import Array, IndexArray, Mask

_EMPTY_SAMPLE = Problem(
    ErrorCode.EMPTY,
    "y",
    "`y` must have at least one observation; got an empty array",
    "Check any filter that was applied to the data.",
)
_ALL_OMITTED = _EMPTY_SAMPLE._replace(
    message="`y` must have at least one observation; got only missing values or weights of zero"
)


class Design(StrEnum):
    """A way in which a sample differs from a simple random sample. The values are printed."""

    CLUSTERED = "clustered"
    STRATIFIED = "stratified"
    WEIGHTED = "weighted"
    ADJUSTED = "adjusted"
    # One of these accompanies ADJUSTED, once the covariates have been fitted.
    COMMON_SLOPES = "common slopes"
    SEPARATE_SLOPES = "separate slopes"


_DESIGN_BY_ARGUMENT = {
    "cluster": Design.CLUSTERED,
    "strata": Design.STRATIFIED,
    "weights": Design.WEIGHTED,
    "adjust": Design.ADJUSTED,
}


class SampleBlock(NamedTuple):
    """Data sets that use the same observations of `y`, those at `observation_indices`.

    `values` has shape (data sets, observations). Groups that have no design are stacked although
    their observations differ, and then `observation_indices` is None.
    """

    values: Array
    observation_indices: IndexArray | slice | None

    def compute_mean(self, normalized_weights: Array | None = None) -> Array:
        """Return each data set's mean, under `normalized_weights` that sum to 1 if given."""
        if normalized_weights is None:
            mean = self.values.mean(1)
        else:
            mean = self.values @ normalized_weights
        # The mean of a constant must be exact, so that its deviations are exactly zero.
        is_constant = (self.values == self.values[:, :1]).all(1)
        return np.where(is_constant, self.values[:, 0], mean)


@dataclass(frozen=True)
class Sample(BatchRecord):
    """Validated observations for each batch element.

    A complete array is split into `blocks` of up to `CHUNK_SIZE` data sets. With a missing value,
    or with `by` and a design, each data set is a block. A batched prior can give several elements
    one data set.
    """

    blocks: list[SampleBlock]
    columns: dict[str, DesignColumn]  # by argument name
    row_count: int  # the length of y, including omitted rows
    unlabelled_count: int

    dataset_index: IndexArray  # of each element, counting through the blocks
    n: Array
    minimum: Array
    maximum: Array
    missing_count: IndexArray | int
    zero_weight_count: IndexArray | int

    batched_fields = (
        "dataset_index",
        "n",
        "minimum",
        "maximum",
        "missing_count",
        "zero_weight_count",
    )

    @property
    def design(self) -> tuple[Design, ...]:
        """The ways in which the sample differs from a simple random sample."""
        return tuple(design for name, design in _DESIGN_BY_ARGUMENT.items() if name in self.columns)

    def transform_values(self, function: Callable[[Array], Array]) -> Sample:
        """Return the sample of `function` of each value, for an increasing `function`."""
        return replace(
            self,
            blocks=[block._replace(values=function(block.values)) for block in self.blocks],
            minimum=function(self.minimum),
            maximum=function(self.maximum),
        )

    def map_blocks(self, statistic: Callable[[SampleBlock], Any]) -> Any:
        """Return `statistic`, which gives a value per data set of a block, for each element."""
        return self.concatenate_blocks([statistic(block) for block in self.blocks])

    def concatenate_blocks(self, block_results: Sequence[Any]) -> Any:
        """Return a value per element, from `block_results`: a value per data set of each block."""
        return np.concatenate(block_results, axis=-1)[..., self.dataset_index]

    def concatenate_records[Record: tuple[Any, ...]](self, records: Sequence[Record]) -> Record:
        """Apply `concatenate_blocks` to each field of `records`, a named tuple per block."""
        fields = zip(*records, strict=True)
        return type(records[0])(*map(self.concatenate_blocks, fields))


class _RowSelection(NamedTuple):
    """The values of `y` to keep, and each element's counts of those that are omitted."""

    keep_mask: Mask  # shape (data sets, observations)
    missing_count: IndexArray | int = 0
    zero_weight_count: IndexArray | int = 0


def read_sample(
    y: Any, axis: Any = 0, nan_policy: str = "raise", **design_arguments: Any
) -> tuple[Sample, BatchIndex]:
    """Validate `y` and its `design_arguments`; return the sample and the index of its batch.

    The parameters are those of `coarsened.mean`.
    """
    if nan_policy not in ("raise", "omit"):
        raise ValueError(f"`nan_policy` must be 'raise' or 'omit'; got {nan_policy!r}.")
    values, batch, row_labels = _read_observations(y, axis)
    row_count = values.shape[1]
    columns = {}
    for name, argument in design_arguments.items():
        if argument is not None:
            columns[name], row_labels = read_design_column(argument, name, row_count, row_labels)

    by = columns.get("by")
    if by:
        if len(values) > 1:
            raise ValueError(
                f"`by` requires one column of `y`; got {len(values):,}. Pass them one at a time."
            )
        batch = BatchIndex((len(by.categories),), (by.categories,))
    elif "adjust" in columns:
        raise ValueError(
            "`adjust` requires `by`, as it compares groups at the same covariates; got by=None. "
            "Give the groups as by=."
        )

    selection = _RowSelection(np.array(True))
    if columns or not np.isfinite(values).all():
        with batch.add_error_context():
            selection = _select_complete_rows(values, columns, nan_policy)
    blocks = _split_into_blocks(values, selection.keep_mask, by)
    dataset_index = np.arange(batch.size)
    if list(columns) == ["by"]:
        blocks, dataset_index = _stack_equal_sizes(blocks)

    sizes = [np.full(len(block.values), block.values.shape[1], float) for block in blocks]
    sample = Sample(
        blocks=blocks,
        columns=columns,
        row_count=row_count,
        unlabelled_count=int(np.sum(by.values < 0)) if by else 0,
        dataset_index=dataset_index,
        n=np.concatenate(sizes)[dataset_index],
        minimum=np.concatenate([block.values.min(1) for block in blocks])[dataset_index],
        maximum=np.concatenate([block.values.max(1) for block in blocks])[dataset_index],
        missing_count=selection.missing_count,
        zero_weight_count=selection.zero_weight_count,
    )
    return sample, batch


def read_complete_array(y: Any, check_sample: Callable[[Sample], None] | None = None) -> Array:
    """Return `y` with its observations on the last axis, once it has passed `check_sample`."""
    sample, batch = read_sample(y)
    if check_sample:
        with batch.add_error_context():
            check_sample(sample)
    return np.moveaxis(to_float_array(y, "y"), 0, -1)


def has_boolean_type(y: Any, axis: Any) -> Mask:
    """Return whether each data set in `y` was passed as True and False, rather than as numbers."""
    if is_non_pandas_table(y):  # in a single array, True would become 1.0
        return np.array([has_boolean_type(y[name], 0) for name in get_axis_labels(y)[1]])
    kind = np.asarray(y).dtype.kind
    if kind == "b" or (kind != "O" and isinstance(y, np.ndarray)):
        return np.array(kind == "b")
    is_boolean = np.frompyfunc(lambda entry: isinstance(entry, bool | np.bool_), 1, 1)
    return is_boolean(np.asarray(y, dtype=object)).astype(bool).any(0 if axis is ... else axis)


def _read_observations(y: Any, axis: Any) -> tuple[Array, BatchIndex, Any]:
    """Return `y` in shape (data sets, observations), its batch, and its labels along `axis`."""
    if axis is ...:
        if isinstance(y, list | tuple) and y and getattr(y[0], "ndim", hasattr(y[0], "dtype")):
            raise ValueError(
                f"`axis` is required when `y` is a list of arrays; got {len(y):,} arrays, which "
                "may be groups or rows. For groups, pass all the values in one array and their "
                "labels as by=; otherwise give axis."
            )
        axis = 0
    if not isinstance(axis, int | np.integer):
        raise TypeError(f"`axis` must be an integer; got {axis!r}. To pool columns, ravel `y`.")
    values = to_float_array(y, "y")
    if values.ndim == 0:
        raise ValueError(
            f"`y` must be an array of observations; got the single number {values:g}. For a "
            "published estimate, use from_summary."
        )
    _EMPTY_SAMPLE.raise_if(values.size == 0)
    values = np.moveaxis(values, axis, -1)
    labels = list(get_axis_labels(y))
    row_labels = labels.pop(axis) if labels else None
    shape = values.shape[:-1]
    batch = BatchIndex(shape, fit_labels_to_shape(tuple(labels), shape))
    return values.reshape(-1, values.shape[-1]), batch, row_labels


def _split_into_blocks(
    values: Array, keep_mask: Mask, by: DesignColumn | None
) -> list[SampleBlock]:
    """Return the `values` under `keep_mask` as blocks, with one for each group of `by` if given."""
    if by:
        group_codes = np.where(keep_mask[0], by.values, -1)
        groups = split_indices_by_code(group_codes, len(by.categories))
        (observations,) = values
        return [SampleBlock(observations[indices][None], indices) for indices in groups]
    if keep_mask.all():
        starts = range(0, len(values), CHUNK_SIZE)
        return [SampleBlock(values[start : start + CHUNK_SIZE], slice(None)) for start in starts]
    kept_indices = enumerate(map(np.flatnonzero, keep_mask))
    return [SampleBlock(values[None, row, indices], indices) for row, indices in kept_indices]


def _stack_equal_sizes(groups: list[SampleBlock]) -> tuple[list[SampleBlock], IndexArray]:
    """Return one block for all the `groups` of each size, and each group's data set among them.

    This replaces a loop over the groups by a loop over their distinct sizes.
    """
    sizes, size_codes = np.unique([group.values.size for group in groups], return_inverse=True)
    indices_by_size = split_indices_by_code(size_codes, sizes.size)
    blocks = [
        SampleBlock(np.concatenate([groups[index].values for index in indices]), None)
        for indices in indices_by_size
    ]
    return blocks, np.argsort(np.concatenate(indices_by_size))


def _select_complete_rows(
    values: Array, columns: dict[str, DesignColumn], nan_policy: str
) -> _RowSelection:
    """Select the `values` that have no missing entry in `columns` and a positive weight.

    Raises for an infinite entry, a negative weight, or a missing entry that `nan_policy` forbids.
    """

    def count_per_element(mask: Mask) -> IndexArray:
        mask = np.broadcast_to(mask, values.shape)
        if by := columns.get("by"):
            return np.bincount(by.values[mask[0]] + 1, minlength=len(by.categories) + 1)[1:]
        return np.count_nonzero(mask, axis=1)

    missing_mask = np.zeros(values.shape, dtype=bool)
    for name, (entries, categories) in {"y": DesignColumn(values), **columns}.items():
        if name == "adjust":
            entries = entries.sum(0)  # which is missing or infinite if any covariate is
        infinite_count = count_per_element(np.isinf(entries))
        message = f"`{name}` must have no infinite values"
        problem = Problem(ErrorCode.NOT_FINITE, name, message, "Correct or remove them.")
        problem.raise_if(infinite_count > 0, infinite_count)

        is_missing = np.isnan(entries) if categories is None else entries < 0
        if nan_policy == "raise" and is_missing.any():
            _raise_for_missing(name, int(is_missing.sum()), count_per_element(is_missing) > 0)
        missing_mask |= is_missing

    weights = columns.get("weights", DesignColumn(1)).values
    negative_count = count_per_element(weights < 0)
    message = "`weights` must have no negative values"
    problem = Problem(ErrorCode.NEGATIVE, "weights", message, "Sampling weights are zero or more.")
    problem.raise_if(negative_count > 0, negative_count)

    zero_weight_mask = (weights == 0) & ~missing_mask
    keep_mask = ~(missing_mask | zero_weight_mask)
    _ALL_OMITTED.raise_if(count_per_element(keep_mask) == 0)
    _ALL_OMITTED.raise_if(not keep_mask.any())  # there may be no groups at all
    return _RowSelection(
        keep_mask, count_per_element(missing_mask), count_per_element(zero_weight_mask)
    )


def _raise_for_missing(name: str, missing_count: int, affected_mask: Mask) -> None:
    """Raise for `missing_count` entries of the argument `name`, in the affected batch elements."""
    message = f"`{name}` must be complete; got {counted(missing_count, 'missing value')}"
    if affected_mask.sum() > 1:
        message += ", starting"
    problem = Problem(ErrorCode.MISSING, name, message, "Use nan_policy='omit' to leave them out.")
    # A row whose group label is missing belongs to no element.
    problem.raise_if(affected_mask if affected_mask.any() else True)
