"""A template's data: the columns that its settings name, read and validated once."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from coarsened.io import FileWarning
from coarsened.text import counted, listed
from coarsened_book.report import settings
from coarsened_book.report.phrases import quote_label


def collect_column_names(*values: str | Sequence[str] | None) -> list[str]:
    """Return the distinct names in `values`, in order. Each is None, a name or several names."""
    names: list[str] = []
    for value in filter(None, values):
        names.extend([value] if isinstance(value, str) else value)
    return list(dict.fromkeys(names))


@dataclass(frozen=True, kw_only=True)
class ColumnRoles:
    """The names of a file's columns, by role, as in the parameters of `Analysis`."""

    outcomes: tuple[str, ...]
    group: str | None
    weight: str | None
    cluster: str | None
    strata: str | None
    imputation: str | None
    covariates: tuple[str, ...]
    factors: tuple[str, ...]

    @property
    def numeric_columns(self) -> list[str]:
        """The columns to read as numbers."""
        return collect_column_names(self.outcomes, self.weight, self.covariates)

    @property
    def label_columns(self) -> list[str]:
        """The columns to read as text."""
        return collect_column_names(
            self.group, self.cluster, self.strata, self.imputation, self.factors
        )

    @property
    def adjustment_columns(self) -> list[str]:
        """The covariates and factors."""
        return collect_column_names(self.covariates, self.factors)

    @property
    def cluster_key(self) -> list[str]:
        """The columns that identify a cluster, whose id is unique only within its stratum."""
        return collect_column_names(self.cluster, self.strata)

    @property
    def has_survey_design(self) -> bool:
        """Whether there are weights, clusters or strata."""
        return bool(self.weight or self.cluster or self.strata)

    @property
    def is_paired(self) -> bool:
        """Whether each row is a pair: there are two outcomes, and no group."""
        return len(self.outcomes) == 2 and not self.group

    @property
    def columns_by_setting(self) -> dict[str, list[str]]:
        """The columns that each optional setting names, for those settings that are not empty."""
        values = {
            "WEIGHT": self.weight,
            "CLUSTER": self.cluster,
            "STRATA": self.strata,
            "IMPUTATION": self.imputation,
            "COVARIATES": self.covariates,
            "FACTORS": self.factors,
        }
        return {setting: collect_column_names(value) for setting, value in values.items() if value}


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    """The validated contents of a template's file, as `load_dataset` returns them.

    Attributes
    ----------
    columns : ColumnRoles
        The role of each column of `rows`.
    rows : pandas.DataFrame
        The rows of the selected groups. In a row that lacks any outcome, covariate or factor, all
        the outcomes are missing.
    imputations : tuple of pandas.DataFrame
        The rows of each imputation, or `rows` alone.
    groups : tuple of str
        The selected group labels, in the order requested, or else sorted.
    units_by_outcome : mapping of str to str
        The units of each outcome, or "" if it has none.
    notes : tuple of str
        Sentences on how the file was read, for the report.
    """

    columns: ColumnRoles
    rows: pd.DataFrame
    imputations: tuple[pd.DataFrame, ...]
    groups: tuple[str, ...]
    units_by_outcome: Mapping[str, str]
    notes: tuple[str, ...]


def load_dataset(
    path: str | os.PathLike[str],
    columns: ColumnRoles,
    *,
    units: str | Mapping[str, str] | None,
    compare: Sequence[object] | None,
    read_options: settings.ReadOptions,
) -> Dataset:
    """Read and validate the `columns` of the file at `path`, and return them as a `Dataset`.

    `units`, `compare` and `read_options` are the `units`, `compare` and ``**reading`` of
    `Analysis`. A ValueError names the setting to change.
    """
    declared_units = settings.validate_units(units, columns.outcomes)
    # The notes contain the text of any FileWarning.
    with warnings.catch_warnings(action="ignore", category=FileWarning):
        rows = settings.read_columns(
            path,
            numbers=columns.numeric_columns,
            labels=columns.label_columns,
            columns_by_setting=columns.columns_by_setting,
            read_options=read_options,
        )
    column_metadata = rows.attrs["columns"]
    notes = list(rows.attrs["report"])
    rows.attrs = {}  # pandas would deep-copy them in every operation

    units_by_outcome = {}
    for outcome in columns.outcomes:
        resolved = settings.resolve_units(
            rows[outcome], declared_units.get(outcome, ""), column_metadata[outcome]
        )
        rows[outcome] = resolved.values
        units_by_outcome[outcome] = resolved.units
    if not columns.group:
        shared_units = settings.resolve_paired_units(units_by_outcome)
        units_by_outcome = dict.fromkeys(columns.outcomes, shared_units)
    if any(column_metadata[outcome]["divided_by_100"] for outcome in columns.outcomes):
        notes.append("The results are converted back to percentages.")

    for column in columns.label_columns:
        rows[column] = settings.normalize_label_case(rows[column], read_options)
    groups = sorted(rows[columns.group].dropna().unique()) if columns.group else []
    if columns.group and compare is not None:
        groups = settings.resolve_label_pair(groups, compare, "COMPARE")
        labels = rows[columns.group]
        is_excluded = labels.notna() & ~labels.isin(groups)
        if is_excluded.any():
            notes.append(_describe_excluded_rows(labels[is_excluded]))
        rows = rows[~is_excluded]

    rows = _mask_incomplete_rows(rows, columns)
    if has_shared_clusters(rows, columns, groups):
        rows = _resolve_shared_clusters(rows, columns, read_options)

    imputations = [rows]
    if columns.imputation:
        imputations = settings.split_imputations(rows, columns.imputation)
        if len(imputations) < rows[columns.imputation].nunique():
            notes.append("We excluded imputation 0, the original incomplete data.")

    return Dataset(
        columns=columns,
        rows=rows,
        imputations=tuple(imputations),
        groups=tuple(groups),
        units_by_outcome=units_by_outcome,
        notes=tuple(notes),
    )


def has_shared_clusters(rows: pd.DataFrame, columns: ColumnRoles, groups: Sequence[str]) -> bool:
    """Return whether any cluster of `rows` is in more than one of `groups`.

    Rows with a missing value or a weight of zero do not count.
    """
    if not (columns.group and columns.cluster):
        return False
    rows = rows[rows[columns.group].isin(groups)].dropna()
    if columns.weight:
        rows = rows[rows[columns.weight] > 0]
    groups_per_cluster = rows.groupby(columns.cluster_key)[columns.group].nunique()
    return bool(groups_per_cluster.max() > 1)


def _describe_excluded_rows(labels: settings.TextColumn) -> str:
    """Return the note on the rows outside the compared groups, given their group `labels`."""
    distinct_labels = listed(map(quote_label, sorted(labels.unique())))
    return f"We excluded {counted(len(labels), 'row')} labelled {distinct_labels}."


def _mask_incomplete_rows(rows: pd.DataFrame, columns: ColumnRoles) -> pd.DataFrame:
    """Return a copy of `rows` with every outcome missing where any outcome or covariate is."""
    is_complete = rows[[*columns.outcomes, *columns.adjustment_columns]].notna().all(axis=1)
    masked_rows = rows.copy()
    for outcome in columns.outcomes:
        masked_rows[outcome] = rows[outcome].where(is_complete)
    return masked_rows


def _resolve_shared_clusters(
    rows: pd.DataFrame, columns: ColumnRoles, read_options: settings.ReadOptions
) -> pd.DataFrame:
    """Return `rows`, whose cluster ids recur across groups, with unambiguous ids.

    If ``shared_clusters`` in `read_options` is true, the ids are unchanged. If it is false, the
    group label is appended to each id. If it is absent, raise a ValueError that asks for it.
    """
    if "shared_clusters" not in read_options:
        message = (
            f"Some ids of {quote_label(columns.cluster)} occur in more than one group. Are they "
            "the same clusters (True), or does the numbering restart in each group (False)? "
            "In a trial, a few hospitals with patients in both arms belong in FACTORS instead."
        )
        alternatives = [{"shared_clusters": True}, {"shared_clusters": False}]
        raise settings.build_ambiguity_error(message, read_options, alternatives)
    if read_options["shared_clusters"]:
        return rows
    relabeled_rows = rows.copy()
    relabeled_rows[columns.cluster] += "\n" + rows[columns.group]
    return relabeled_rows
