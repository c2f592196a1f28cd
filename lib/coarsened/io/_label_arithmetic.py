"""Tests of whether rows that are labelled as summaries do summarize the records beside them.

Throughout, `labelled` and `records` hold the numeric columns of those rows, indexed by row number.
"""

from itertools import product

import numpy as np
import pandas as pd

from coarsened.io._cells import NumberColumn, RowNumbers
from coarsened.io._summary_labels import Statistic
from coarsened.io._totals import MAX_DEPTH, MIN_MEMBER_COUNT, SUMMARY_RTOL
from coarsened.typing import IndexArray

_AGGREGATIONS = {Statistic.TOTAL: ["sum"], Statistic.AVERAGE: ["mean", "median"]}
# The offset from a summary's row number toward its members: they are above it, or below it.
_DIRECTIONS = (-1, 1)


def match_summaries(
    labelled: pd.DataFrame, records: pd.DataFrame, statistic: Statistic
) -> pd.DataFrame:
    """Return whether each `labelled` row is the `statistic` of the `records` that it covers.

    The result has ``is_match``, and the ``member_count`` of nonzero values that a match covers.
    It is for the column and the direction with the most matches.
    """
    candidates = [
        _match_in_direction(labelled[name], records[name].dropna(), statistic, direction)
        for name, direction in product(labelled.columns, _DIRECTIONS)
    ]
    return max(candidates, key=lambda match: (match["is_match"].sum(), match["member_count"].sum()))


def _match_in_direction(
    labelled: NumberColumn, records: NumberColumn, statistic: Statistic, direction: int
) -> pd.DataFrame:
    """Return the result of `match_summaries` for one column, with members in `direction`.

    A row covers the records up to the next labelled row. Matched rows are then removed, so that
    the next level covers several blocks. A row may also cover all the records.
    """
    member_counts = pd.Series(np.nan, labelled.index)
    for _ in range(MAX_DEPTH):
        unmatched = labelled[member_counts.isna()]
        owners = _find_owners(unmatched.index, records.index, direction)
        blocks = records.groupby(owners)
        block_sizes = (records != 0).astype(float).groupby(owners).sum()
        for aggregation in _AGGREGATIONS[statistic]:
            is_match = _is_close(unmatched, blocks.agg(aggregation).reindex(unmatched.index))
            matched_rows = unmatched.index[is_match]
            member_counts.loc[matched_rows] = block_sizes.loc[matched_rows]
        if member_counts.count() in (len(labelled), len(labelled) - len(unmatched)):
            break
    for aggregation in _AGGREGATIONS[statistic]:
        is_match = _is_close(labelled, records.agg(aggregation))
        member_counts.loc[is_match & member_counts.isna()] = float((records != 0).sum())
    return pd.DataFrame(
        {"is_match": member_counts.notna(), "member_count": member_counts.fillna(0)}
    )


def _find_owners(summary_rows: RowNumbers, record_rows: RowNumbers, direction: int) -> IndexArray:
    """Return the nearest of `summary_rows` that has each of `record_rows` in `direction`, or 0."""
    padded_rows = np.concatenate([[0], summary_rows, [0]])
    summaries_above = summary_rows.searchsorted(record_rows)
    return padded_rows[summaries_above if direction > 0 else summaries_above + 1]


def _is_close(values: NumberColumn, expected: NumberColumn | float) -> pd.Series[bool]:
    """Return whether each of `values` equals `expected`, up to rounding."""
    return (values - expected).abs() <= SUMMARY_RTOL * values.abs()


def has_summary_arithmetic(
    labelled: pd.DataFrame, records: pd.DataFrame, statistic: Statistic
) -> bool:
    """Return whether the `labelled` rows, as a group, seem to summarize `records` by `statistic`.

    Among many totals a few match by chance, so a majority must. Averages of small counts often
    match by chance, so all must, and they must not merely repeat the values of records.
    """
    matches = match_summaries(labelled, records, statistic)
    member_counts = matches["member_count"]
    if statistic == Statistic.AVERAGE:
        is_new_value = labelled.notna() & ~labelled.isin(records.to_dict("list"))
        return bool(len(labelled) > 1 and (member_counts > 1).all() and is_new_value.any(axis=None))
    if len(labelled) == 1:
        return bool(member_counts.item() >= MIN_MEMBER_COUNT)
    if (member_counts > 0).all() or (member_counts > 1).mean() > 1 / 2:
        return True
    return any(
        _is_margin(labelled[name].dropna(), records[name].dropna()) for name in labelled.columns
    )


def _is_margin(labelled: NumberColumn, records: NumberColumn) -> bool:
    """Return whether `labelled` is the margin of a cross-tabulation, such as by sex, of `records`.

    For counts, both have the same sum. For rates, each row lies within the range of its block.
    """
    if len(labelled) < 2 or len(records) < 2 * len(labelled):
        return False
    if abs(labelled.sum() - records.sum()) < SUMMARY_RTOL * abs(records.sum()):
        return True
    for direction in _DIRECTIONS:
        blocks = records.groupby(_find_owners(labelled.index, records.index, direction))
        ranges = blocks.agg(["min", "max", "size"]).reindex(labelled.index)
        is_within_range = labelled.between(ranges["min"], ranges["max"])
        is_regular = ranges["size"].nunique() == 1 and (ranges["min"] < ranges["max"]).any()
        if is_regular and is_within_range.all() and len(labelled) >= MIN_MEMBER_COUNT:
            return True
    return False
