"""The rules that decide which rows are summaries. chapters/files.md has them as a table.

Throughout, `values` holds the numeric columns of a table, indexed by row number, and `labels` is
a result of `classify_labels`.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from coarsened.io._cells import RowNumbers
from coarsened.io._label_arithmetic import has_summary_arithmetic, match_summaries
from coarsened.io._layout import find_missing_labels
from coarsened.io._summary_labels import (
    FOOTER_LABEL_PATTERN,
    LabelForm,
    Statistic,
    classify_labels,
)
from coarsened.io._table import Table
from coarsened.io._totals import MAX_DEPTH, SUMMARY_RTOL, find_totals
from coarsened.typing import Mask

# A label that at least this fraction of the rows share is a category, such as "total" or "partial".
MIN_CATEGORY_FRACTION = 1 / 3
# Records that sum to between this and MAX_DEPTH times their total probably include subtotals.
_MIN_DOUBLE_COUNTING_RATIO = 1.5
# Rows that lack labels resemble subtotals if their mean is over this multiple of the others'.
_MIN_SUBTOTAL_RATIO = 2
# A cell of a second header: a column number such as (1), a year, or nothing.
_SECOND_HEADER_PATTERN = re.compile(r"\(\d+\)|19\d\d|20\d\d|")


class SummaryRows(NamedTuple):
    """The rows that are certainly summaries, and those that may be either summaries or data.

    `explanation` follows the ambiguous rows in an error.
    """

    certain: RowNumbers
    ambiguous: RowNumbers
    explanation: str


def find_summary_rows(table: Table, values: pd.DataFrame) -> SummaryRows:
    """Return the summary rows of `table`, whose numeric columns have `values`."""
    labels = classify_labels(table.keyword_cells, table.label_columns)
    is_exact = labels["form"] == LabelForm.EXACT
    exact_labels = _drop_categories(labels[is_exact], values)
    footer = _find_footer(table, exact_labels)
    labelled_rows = _merge_rows([exact_labels.index, footer])
    lacks_label = pd.Series(find_missing_labels(table).any(axis=1), table.rows)

    body = values.drop(labelled_rows).dropna(how="all")
    mentioned_rows = _find_mentioned_summaries(labels[~is_exact], body)
    records = body.drop(mentioned_rows)
    verified_rows = _find_verified_summaries(exact_labels, values, records)
    closing_rows = _find_closing_summaries(table, exact_labels, footer, lacks_label)
    certain_rows = verified_rows.union(closing_rows)
    certain_rows = certain_rows.union(_find_statistics(exact_labels, footer, certain_rows))

    body_lacks_label = lacks_label.loc[body.index].to_numpy()
    unlabelled_rows = [
        _find_arithmetic_totals(body),
        _find_unlabelled_totals(body, body_lacks_label),
        _find_unlabelled_means(body, body_lacks_label | (not table.label_columns)),
        _find_second_header(table, body),
    ]
    candidate_rows = _merge_rows([labelled_rows, mentioned_rows, *unlabelled_rows])
    uncovered_rows = _find_uncovered_rows(exact_labels, values, candidate_rows)
    ambiguous_rows = candidate_rows.union(uncovered_rows).difference(certain_rows)
    if len(ambiguous_rows):
        return SummaryRows(certain_rows, ambiguous_rows, ", which may be a summary or data.")

    total_rows = exact_labels.index[exact_labels["statistic"] == Statistic.TOTAL]
    unverified_totals = values.loc[total_rows.difference(verified_rows)]
    ambiguous_rows = _find_double_counted_totals(unverified_totals, records)
    explanation = ", which is far below the sum of the other rows. Skip any subtotals among them."
    return SummaryRows(certain_rows.difference(ambiguous_rows), ambiguous_rows, explanation)


def _merge_rows(row_groups: Iterable[Iterable[int]]) -> RowNumbers:
    """Return the distinct rows in any of `row_groups`, in ascending order."""
    return pd.Index(sorted(set().union(*row_groups)), dtype=np.int64)


def _is_frequent(labelled_count: int, row_count: int) -> bool:
    """Return whether a label on `labelled_count` of `row_count` rows may be a category."""
    return labelled_count > 1 and labelled_count / row_count >= MIN_CATEGORY_FRACTION


def _drop_categories(labels: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Return the first of `labels` in each row, without frequent ones that have no arithmetic."""
    groups = [labels.iloc[:0]]
    for _, group in labels.groupby(["column", "text"]):
        is_category = _is_frequent(len(group), len(values)) and not has_summary_arithmetic(
            values.loc[group.index], values.drop(group.index), group["statistic"].iloc[0]
        )
        if not is_category:
            groups.append(group)
    summary_labels = pd.concat(groups).sort_index(kind="stable")
    return summary_labels[~summary_labels.index.duplicated()]


def _find_footer(table: Table, labels: pd.DataFrame) -> RowNumbers:
    """Return the last rows of `table` that each have one of `labels` or a footer's label.

    A footer's label, such as N, must occur only once.
    """
    footer = []
    for row in table.rows[::-1]:
        if row not in labels.index and not _has_footer_label(table, row):
            break
        footer.append(row)
    return _merge_rows([footer])


def _has_footer_label(table: Table, row: int) -> bool:
    """Return whether `row` has a label such as SD or N that no other row of `table` has."""
    for column in table.label_columns:
        cells = table.cells[column]
        if FOOTER_LABEL_PATTERN.fullmatch(cells[row]) and (cells == cells[row]).sum() == 1:
            return True
    return False


def _find_mentioned_summaries(labels: pd.DataFrame, body: pd.DataFrame) -> RowNumbers:
    """Return the rows of `body` whose inexact `labels`, such as "North total", may be summaries.

    The labels of one column and statistic are judged together. They may be summaries if they have
    the arithmetic, or if they are infrequent and one of them starts or ends the table.
    """
    labels = labels[labels.index.isin(body.index)]
    row_groups = []
    for _, group in labels.groupby(["column", "statistic"]):
        rows = group.index
        affix_rows = rows[group["form"] == LabelForm.AFFIX]
        is_at_end = affix_rows.isin(body.index[_is_at_end(body)]).any()
        if has_summary_arithmetic(body.loc[rows], body.drop(rows), group["statistic"].iloc[0]):
            row_groups.append(rows)
        elif is_at_end and not _is_frequent(len(rows), len(body)):
            row_groups.append(affix_rows)
    return _merge_rows(row_groups)


def _find_verified_summaries(
    labels: pd.DataFrame, values: pd.DataFrame, records: pd.DataFrame
) -> RowNumbers:
    """Return the rows of `labels` whose values are that summary of the `records` that they cover.

    A single row may match by chance. So every row with the same text must match, and one of them
    must cover several records.
    """
    row_groups = []
    for _, group in labels.groupby("statistic"):
        matches = match_summaries(values.loc[group.index], records, group["statistic"].iloc[0])
        for _, text_matches in matches.groupby(group["text"]):
            if text_matches["is_match"].all() and text_matches["member_count"].max() > 1:
                row_groups.append(text_matches.index)
    return _merge_rows(row_groups)


def _find_closing_summaries(
    table: Table, labels: pd.DataFrame, footer: RowNumbers, lacks_label: pd.Series[bool]
) -> RowNumbers:
    """Return the rows of `footer` whose entry in `labels` occurs only once.

    The exception is a row with all its labels in a column of categories: it may be a rare category.
    """
    unique_labels = labels.drop_duplicates("text", keep=False)
    rows = []
    for row in footer.intersection(unique_labels.index):
        other_cells = table.cells[unique_labels["column"][row]].drop(footer)
        is_categorical = 2 * other_cells.nunique() <= len(other_cells)
        if lacks_label[row] or not is_categorical:
            rows.append(row)
    return _merge_rows([rows])


def _find_statistics(
    labels: pd.DataFrame, footer: RowNumbers, certain_rows: RowNumbers
) -> RowNumbers:
    """Return the rows of `footer`, such as SD and N, below an average among `certain_rows`."""
    average_rows = labels.index[labels["statistic"] == Statistic.AVERAGE]
    closing_averages = footer[footer.isin(average_rows) & footer.isin(certain_rows)]
    return footer[footer > closing_averages.min()]


def _find_uncovered_rows(
    labels: pd.DataFrame, values: pd.DataFrame, candidate_rows: RowNumbers
) -> RowNumbers:
    """Return the rows that the summaries with `labels` show not to be further records.

    Those are a second breakdown between two equal totals, and the rows below the last summary,
    unless the first row is in `candidate_rows`, so that summaries may be above their members.
    """
    if labels.empty:
        return _merge_rows([])
    rows = values.index
    total_rows = labels.index[labels["statistic"] == Statistic.TOTAL]
    totals = values.iloc[:, 0].where(rows.isin(total_rows))
    is_between_equal_totals = (totals.ffill() == totals.bfill()).to_numpy()
    is_below_summaries = (rows > labels.index[-1]) & (rows[0] not in candidate_rows)
    return rows[is_between_equal_totals | is_below_summaries]


def _find_arithmetic_totals(body: pd.DataFrame) -> RowNumbers:
    """Return the rows that are totals of others in any column of `body`."""
    return _merge_rows(body.index[find_totals(body[name].to_numpy())] for name in body.columns)


def _find_unlabelled_totals(body: pd.DataFrame, lacks_label: Mask) -> RowNumbers:
    """Return rows of `body` where `lacks_label`, if they include the largest value of a column.

    They are those at the ends of `body`, or all of them if their size is that of subtotals.
    """
    if not lacks_label.any():
        return _merge_rows([])
    magnitudes = body.abs()
    mean_ratios = magnitudes[lacks_label].mean() / magnitudes[~lacks_label].mean()
    resemble_subtotals = (mean_ratios > _MIN_SUBTOTAL_RATIO).any()
    is_candidate = lacks_label & (_is_at_end(body) | resemble_subtotals)
    has_largest_value = (magnitudes[is_candidate].max() > magnitudes[~is_candidate].max()).any()
    return body.index[is_candidate & has_largest_value]


def _find_unlabelled_means(body: pd.DataFrame, lacks_label: Mask) -> RowNumbers:
    """Return the first and last rows of `body` where `lacks_label`, if they are a column's mean."""
    candidates = body[lacks_label & _is_at_end(body)]
    if candidates.empty:
        return candidates.index
    is_mean = (candidates - body.mean()).abs() < SUMMARY_RTOL * body.std()
    return candidates.index[is_mean.any(axis="columns")]


def _is_at_end(body: pd.DataFrame) -> Mask:
    """Return whether each row of `body` is its first or its last."""
    return np.isin(np.arange(len(body)), [0, len(body) - 1])


def _find_second_header(table: Table, body: pd.DataFrame) -> RowNumbers:
    """Return the first row of `body` if all its cells in `table` are years or column numbers."""
    first_rows = table.read_full_rows(body.index[:1])
    rows = [
        row
        for row, cells in first_rows.items()
        if len(cells) > 1 and all(map(_SECOND_HEADER_PATTERN.fullmatch, cells))
    ]
    return _merge_rows([rows])


def _find_double_counted_totals(totals: pd.DataFrame, records: pd.DataFrame) -> RowNumbers:
    """Return the rows of `totals` that exceed every record but are far below the records' sum."""
    if totals.empty:
        return totals.index
    is_largest = totals > records.max()
    ratios = records.sum() / totals
    is_double_counted = (ratios >= _MIN_DOUBLE_COUNTING_RATIO) & (ratios <= MAX_DEPTH)
    return totals.index[(is_largest & is_double_counted).any(axis="columns")]
