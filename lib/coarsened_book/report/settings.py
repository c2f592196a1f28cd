"""Validation of a template's settings against its file.

Errors name the variables of the settings cell, such as UNITS, and give the line to type there.
`read_options` is always the template's READING.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coarsened.io import FileError, read_table
from coarsened.text import counted, listed
from coarsened_book.report.phrases import quote_label

# autodoc evaluates annotations, and pd.Series takes no subscript at run time. An alias is lazy.
type TextColumn = pd.Series[str]
type ValueColumn = pd.Series[Any]
type ReadOptions = Mapping[str, Any]

# The keys of READING that are not parameters of `read_table`.
_TEMPLATE_OPTIONS = {"ignore_case", "shared_clusters"}

_RECODE_HINT = """
If those are codes for no and yes, put them in these lines, at the end of the settings cell:
    import pandas as pd
    table = pd.read_csv(FILE, sep=",", dtype=str, na_filter=False)  # with your file's separator
    # For a workbook: table = pd.read_excel(FILE, engine="calamine", na_filter=False)
    table[{name!r}] = table[{name!r}].replace({{"code for no": "no", "code for yes": "yes"}})
    FILE = "recoded.tsv"
    table.to_csv(FILE, sep="\\t", index=False)"""
_TEXT_COVARIATE_MESSAGE = (
    "{name!r} has text in row {row}. If it holds categories, move it from COVARIATES to FACTORS. "
    'If that text is a code for a missing value, add "missing": "the code" to READING.'
)


class ColumnWithUnits(NamedTuple):
    """An outcome column and the units of its values, which are "" if it has none."""

    values: ValueColumn
    units: str


def build_ambiguity_error(
    message: str, read_options: ReadOptions, alternatives: Sequence[ReadOptions]
) -> ValueError:
    """Return an error that follows `message` with a READING line for each of `alternatives`.

    Each line also keeps the current `read_options`.
    """
    merged_options = [{**read_options, **alternative} for alternative in alternatives]
    lines = " or\n".join(f"    READING = {options!r}" for options in merged_options)
    return ValueError(f"{message}\nIn the settings cell, type\n{lines}")


def validate_target(target: str, *, design_settings: Collection[str], is_paired: bool) -> str:
    """Return `target` in lower case, after checking that it is an estimand for this design.

    A median supports neither paired columns (`is_paired`) nor any of `design_settings`, the names
    of the optional settings in use, such as "CLUSTER".
    """
    normalized = str(target).lower()
    if normalized not in ("mean", "median", "geometric mean"):
        raise ValueError(f'TARGET must be "mean", "median" or "geometric mean"; got {target!r}.')
    if normalized != "median":
        return normalized
    requirement = 'TARGET must be "mean" or "geometric mean"'
    if is_paired:
        raise ValueError(
            f"{requirement} for paired columns; got {target!r}. For the median change, put each "
            "pair's difference in a column, and use the One group template."
        )
    if design_settings:
        raise ValueError(
            f"{requirement} with {listed(design_settings)}; got {target!r}. A median needs "
            "independent, unweighted rows and no adjustment. If that fits your study, type\n"
            + "\n".join(f"    {setting} = None" for setting in design_settings)
        )
    return normalized


def read_columns(
    path: str | os.PathLike[str],
    *,
    numbers: Sequence[str],
    labels: Sequence[str],
    columns_by_setting: Mapping[str, Sequence[str]],
    read_options: ReadOptions,
) -> pd.DataFrame:
    """Return `read_table` of the columns `numbers` and `labels` of the file at `path`.

    A `FileError` that a setting can resolve becomes a ValueError that names the setting.
    `columns_by_setting` gives the columns that each optional setting, such as "CLUSTER", names.
    """
    options = {key: value for key, value in read_options.items() if key not in _TEMPLATE_OPTIONS}
    try:
        return read_table(path, numbers=numbers, labels=labels, **options)
    except FileError as error:
        if error.cause == "no_column":
            for setting, columns in columns_by_setting.items():
                if error.column in columns:
                    raise _build_absent_column_error(error, setting, columns) from None
        is_text = error.cause == "not_a_number"
        if is_text and not error.settings and _has_amounts(path, error, options):
            raise  # its message names the cells, such as "<5", and only the file can correct them
        if is_text and error.column in columns_by_setting.get("COVARIATES", ()):
            message = _TEXT_COVARIATE_MESSAGE.format(name=error.column, row=error.rows[0])
            raise ValueError(message) from None
        if error.settings:
            raise build_ambiguity_error(str(error), read_options, error.settings) from None
        if is_text:
            raise ValueError(str(error) + _RECODE_HINT.format(name=error.column)) from None
        raise


def _build_absent_column_error(
    error: FileError, setting: str, columns: Sequence[str]
) -> ValueError:
    """Return `error`, about an absent column, with the value of `setting` that omits it.

    `columns` are those that `setting` names now.
    """
    remaining_columns = [column for column in columns if column != error.column]
    return ValueError(
        f"{setting} names {quote_label(error.column)}, which is not in the file. {error}\n"
        f"Correct the name or, to do without it, type\n    {setting} = {remaining_columns or None}"
    )


def _has_amounts(path: str | os.PathLike[str], error: FileError, options: ReadOptions) -> bool:
    """Return whether the column of `error`, outside its rows of text, has values besides 0 and 1.

    If so, that text is not a set of categories. `options` are those of `read_table` for `path`.
    """
    skipped_rows = [*np.atleast_1d(options.get("skip", [])).tolist(), *error.rows]
    try:
        rows = read_table(path, numbers=str(error.column), **{**options, "skip": skipped_rows})
    except FileError as second_error:
        return second_error.cause != "no_data"
    return not rows[error.column].dropna().isin([0, 1]).all()


def validate_units(
    units: str | Mapping[str, str] | None, outcomes: Sequence[str]
) -> dict[str, str]:
    """Return `units` as a dict whose keys are among `outcomes`. A string is for the first."""
    if not isinstance(units, Mapping):
        return {outcomes[0]: units or ""}
    if unknown_columns := [column for column in units if column not in outcomes]:
        raise ValueError(
            f"UNITS names {listed(map(quote_label, unknown_columns))}, but you are analysing "
            f"{listed(map(quote_label, outcomes))}. Correct the name, or type\n    UNITS = None"
        )
    return dict(units)


def resolve_units(
    values: ValueColumn, declared_units: str, metadata: Mapping[str, Any]
) -> ColumnWithUnits:
    """Return an outcome's `values` on the scale that the file displays, with their units.

    `declared_units` come from UNITS, and must agree with any units in the file. `metadata` is the
    column's entry in the ``attrs["columns"]`` of `read_table`.
    """
    units = metadata["unit"] or declared_units
    if declared_units and declared_units.casefold() != units.casefold():
        raise ValueError(
            f"The file gives {quote_label(values.name)} in {units}, but UNITS says "
            f"{declared_units}. In the settings cell, type\n    UNITS = None"
        )
    if metadata["divided_by_100"]:
        return ColumnWithUnits(100 * values, units)
    if metadata["yes_no"]:
        # A boolean column is a binary outcome even if all its values are equal.
        return ColumnWithUnits(values.astype("boolean"), "")
    if units == "%" and set(values.dropna().unique()) == {0, 1}:
        return ColumnWithUnits(values, "")  # a proportion, which is reported from 0 to 1
    if units == "%" and values.abs().max() <= 1:
        raise ValueError(
            f"No value of {quote_label(values.name)} exceeds 1, and a workbook stores 50% as 0.5. "
            'In the settings cell, type\n    UNITS = "" if 0.5 is a half, or\n'
            '    UNITS = "per cent" if it is half of 1%'
        )
    return ColumnWithUnits(values, units)


def resolve_paired_units(units_by_outcome: Mapping[str, str]) -> str:
    """Return the units that any of the paired columns has, or ""; raise if two of them differ."""
    distinct_units = set(units_by_outcome.values()) - {""}
    if len(distinct_units) > 1:
        raise ValueError(
            f"Paired columns must have the same units; got {listed(sorted(distinct_units))}."
        )
    return next(iter(distinct_units), "")


def normalize_label_case(labels: TextColumn, read_options: ReadOptions) -> TextColumn:
    """Return `labels`, with those that differ only in case merged if ``ignore_case`` is true.

    The most frequent spelling is kept. If such labels exist and `read_options` has no
    ``ignore_case``, raise a ValueError that asks for it.
    """
    spellings = pd.Series(labels.value_counts().index, dtype=str)  # by descending frequency
    canonical_spellings = spellings.groupby(spellings.str.casefold()).transform("first")
    ignore_case = read_options.get("ignore_case")
    if canonical_spellings.equals(spellings) or ignore_case is False:
        return labels
    if ignore_case:
        return labels.map(dict(zip(spellings, canonical_spellings, strict=True)))
    variants = spellings[canonical_spellings.duplicated(keep=False)]
    message = (
        f"{quote_label(labels.name)} has the labels {listed(map(quote_label, variants))}. "
        "Is letter case to be ignored?"
    )
    alternatives = [{"ignore_case": True}, {"ignore_case": False}]
    raise build_ambiguity_error(message, read_options, alternatives)


def resolve_label_pair(
    labels: Sequence[str], requested: Sequence[object], setting_name: str
) -> list[str]:
    """Return the two of the file's sorted `labels` that match `requested`, in that order.

    The request 1 matches the label "1.0". An empty request selects the labels in reverse order,
    which compares 1 with 0, and "treated" with "control". An error names `setting_name`.
    """
    label_by_alias = {label.removesuffix(".0"): label for label in labels}
    label_by_alias |= {label: label for label in labels}
    matches = [label_by_alias.get(str(alias), "") for alias in requested or labels[::-1]]
    if len(matches) != 2 or "" in matches or matches[0] == matches[1]:
        raise ValueError(
            f"{setting_name} must name two groups, as in {setting_name} = ('new', 'usual'), or be "
            f"None if there are only two; got {requested or None!r}. The file has "
            f"{counted(len(labels), 'group')}: {listed(map(repr, labels), most=12)}."
        )
    return matches


def split_imputations(rows: pd.DataFrame, column: str) -> list[pd.DataFrame]:
    """Return one DataFrame for each imputation in `rows`, as numbered by `column`.

    Set 0 is dropped if it has missing values: mice, SPSS and Stata store the original data there.
    """
    rows_by_number = dict(list(rows.groupby(column, dropna=False)))
    row_counts = {len(imputation) for imputation in rows_by_number.values()}
    if "0" in rows_by_number and rows_by_number["0"].isna().any(axis=None):
        del rows_by_number["0"]
    if len(rows_by_number) < 2 or len(row_counts) > 1:
        raise ValueError(
            f"{quote_label(column)} must number two or more imputations, each with every patient; "
            f"got {len(rows_by_number):,}, with {listed(sorted(row_counts))} rows. If the file is "
            "not stacked, type in the settings cell\n    IMPUTATION = None"
        )
    return list(rows_by_number.values())
