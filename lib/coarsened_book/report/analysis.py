"""`Analysis`, the templates' facade: a `Report` on a `Dataset`."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import coarsened as cb
from coarsened.text import chance, counted, listed
from coarsened_book.report import settings
from coarsened_book.report.dataset import (
    ColumnRoles,
    collect_column_names,
    has_shared_clusters,
    load_dataset,
)
from coarsened_book.report.phrases import SLOPE_PHRASES, quote_label
from coarsened_book.report.report import Report


class Analysis(Report):
    """A `Report` on the named columns of a file. A column given as None is not used.

    The file is read and validated once. The properties that describe it are read-only.

    Parameters
    ----------
    path : str or path
        A file that `coarsened.io.read_table` accepts.
    *outcomes : str
        The columns to analyse. Two with no `group` are paired.
    units : str or dict, optional
        The first outcome's units of measurement, or a dict of them by outcome, if the file has
        none.
    target : {"mean", "median", "geometric mean"}
        The estimand, in any letter case. A median supports `group`, but not pairs, weights,
        clusters, strata, imputations or covariate adjustment.
    group, weight, cluster, strata, imputation : str, optional
        The columns of group labels, sampling weights, cluster ids, strata and imputation numbers.
    compare : sequence, optional
        The two labels of `group` to compare; other groups are excluded. ``()`` selects both groups
        of a file that has only two.
    covariates, factors : str or sequence of str, optional
        The numeric and the categorical columns for covariate adjustment (ANCOVA).
    **reading
        Options of `coarsened.io.read_table`, and two more that an error may ask for:
        ``ignore_case``, whether labels such as "new" and "New" are equal, and ``shared_clusters``,
        whether a cluster id that occurs in several groups denotes one cluster.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *outcomes: str,
        units: str | Mapping[str, str] | None = None,
        target: str = "mean",
        group: str | None = None,
        compare: Sequence[object] | None = None,
        weight: str | None = None,
        cluster: str | None = None,
        strata: str | None = None,
        imputation: str | None = None,
        covariates: str | Sequence[str] | None = None,
        factors: str | Sequence[str] | None = None,
        **reading: Any,
    ) -> None:
        columns = ColumnRoles(
            outcomes=outcomes,
            group=group,
            weight=weight,
            cluster=cluster,
            strata=strata,
            imputation=imputation,
            covariates=tuple(collect_column_names(covariates)),
            factors=tuple(collect_column_names(factors)),
        )
        target = settings.validate_target(
            target, design_settings=columns.columns_by_setting, is_paired=columns.is_paired
        )
        self._dataset = load_dataset(
            path, columns, units=units, compare=compare, read_options=reading
        )
        super().__init__(self._dataset.units_by_outcome[outcomes[0]])
        self._target = target
        self._is_paired = columns.is_paired
        self._file_notes = self._dataset.notes
        if self.groups:
            # `by=` orders a batch by sorted label.
            self._batch_names = [self.name(label) for label in sorted(self.groups)]
        else:
            self._batch_names = [quote_label(outcome) for outcome in outcomes]

    @property
    def rows(self) -> pd.DataFrame:
        """The columns as a DataFrame, with percentages as 0 to 100.

        A row that lacks any outcome or covariate has all its outcomes missing, so that with
        ``nan_policy="omit"`` every result uses the same rows.
        """
        return self._dataset.rows

    @property
    def imputations(self) -> list[pd.DataFrame]:
        """A list with one DataFrame per imputation, or ``[rows]`` if there are none."""
        return list(self._dataset.imputations)

    @property
    def groups(self) -> list[str]:
        """The group labels, in the order of ``compare``, or else sorted."""
        return list(self._dataset.groups)

    @property
    def adjust(self) -> list[str]:
        """The names of the covariates and factors."""
        return self._dataset.columns.adjustment_columns

    @property
    def units_of(self) -> dict[str, str]:
        """The units of each outcome, by column name; ``""`` for one that has none."""
        return dict(self._dataset.units_by_outcome)

    @property
    def target(self) -> str:
        """The estimand in lower case, which is "mean", "median" or "geometric mean"."""
        return self._target

    @property
    def measure(self) -> str:
        """The estimand's name in sentences, "proportion" if binary and otherwise `target`."""
        return "proportion" if self._has_only_proportions() else self._target

    def paired(self, *labels: str) -> bool:
        """Return whether any cluster has rows in more than one of the groups in `labels`."""
        return has_shared_clusters(self.rows, self._dataset.columns, labels)

    @staticmethod
    def name(label: str) -> str:
        """Return the name, in sentences and in `results`, of the group with this `label`."""
        return f"group {quote_label(label)}"

    def pair(self, wanted: Sequence[object]) -> list[str]:
        """Return the two labels of `groups` that match `wanted`, where "1.0" matches 1."""
        return settings.resolve_label_pair(self.groups, wanted, "CONTRAST")

    def each_group(
        self, estimator: Callable[[settings.TextColumn], cb.Posterior], prior: Any = None
    ) -> dict[str, cb.Posterior]:
        """Add a result for each group, and return the posteriors by label.

        ``estimator(by)`` takes the column of group labels and returns a batch. If some groups
        admit no interval, they are recorded in `refused`, and it is called again with their labels
        missing. `prior` is passed to `add`.
        """
        group_column = self._dataset.columns.group
        if group_column is None:
            raise ValueError("`each_group` requires a `group` column; got None. Set GROUP.")
        by = self.rows[group_column]
        labels = self.groups
        while labels:
            self._batch_names = [self.name(label) for label in sorted(labels)]
            with self.noting("the groups", optional=True):
                batch = estimator(by.where(by.isin(labels)))
                posteriors = {label: batch[label] for label in labels}
                for label, posterior in posteriors.items():
                    self.add(self.name(label), posterior, prior=prior, label=label)
                return posteriors
            remaining_labels = [label for label in labels if self.name(label) not in self.refused]
            if remaining_labels == labels:  # the error was not about particular groups
                break
            labels = remaining_labels
        return {}

    def ranked(self) -> list[str]:
        """Return the names of the groups that have a result, by ascending point estimate."""
        names = [name for name in map(self.name, self.groups) if name in self.results]
        return sorted(names, key=lambda name: self.results[name].center)

    def spread(self) -> list[str]:
        """Return sentences on the groups with the lowest and highest point estimates."""
        names = self.ranked()
        if len(names) < 2:
            return [self.state(name, f"In {name} the {self.measure}") for name in names]
        lowest = f"{self.results[names[0]]} in {names[0]}"
        highest = f"{self.results[names[-1]]} in {names[-1]}"
        groups = f"{len(names):,} groups of {quote_label(self._dataset.columns.group)}"
        return [f"Over {groups}, the {self.measure} ranged from {lowest} to {highest}."]

    def effect(self, name: str, first: str, second: str) -> list[str]:
        """Return sentences on a contrast, and on the probability that `first` is the lower.

        ``name`` is "the difference", "the ratio" or "the odds ratio", and `first` and `second` are
        the names of the compared groups. The list is empty if there is no such result.
        """
        if name not in self.results:
            return []
        is_ratio = name in ("the ratio", "the odds ratio")
        operator = "over" if is_ratio else "minus"
        null_value = 1 if is_ratio else 0
        # Tied medians put a point mass on `null_value`, which is not a lower value.
        below_null = np.nextafter(null_value, -np.inf)
        probability = chance(self.results[name].posterior.cdf(below_null))
        return [
            self.state(name, f"{name.capitalize()}, {first} {operator} {second},"),
            f"The probability of a lower true {self.measure} in {first} was {probability}.",
        ]

    def rows_used(self, posterior: cb.Posterior, noun: str = "observation") -> str:
        """Return a sentence on the rows that `posterior` used and omitted, each called a `noun`."""
        omitted = posterior.omitted
        count_by_reason = {
            "a missing value": int(np.sum(omitted.missing)) + int(np.sum(omitted.unlabelled)),
            "a weight of zero": int(np.sum(omitted.weightless)),
        }
        used_count = int(np.sum(posterior.n))
        total_count = used_count + sum(count_by_reason.values())
        if used_count == total_count:
            return f"We analysed {counted(used_count, noun)}."
        omissions = listed(
            f"{count:,} with {reason}" for reason, count in count_by_reason.items() if count
        )
        return f"We analysed {used_count:,} of {total_count:,} {noun}s, excluding {omissions}."

    def design(self, noun: str = "observation") -> list[str]:
        """Return sentences on the primary sampling units, strata, weights and covariates.

        `noun` is what one row is called.
        """
        columns = self._dataset.columns
        sentences = [f"{self._describe_sampling_units(noun)} were treated as independent."]
        if columns.weight:
            sentences.append(f"We used {quote_label(columns.weight)} as sampling weights.")
        if self._target == "geometric mean":
            sentences.append("A geometric mean is the exponential of the mean of the logarithms.")
        if self.adjust:
            sentences.append(self._describe_adjustment())
        elif columns.has_survey_design:
            sentences.append("Variances were estimated by Taylor linearisation.")

        kinds = {result.posterior.method.kind for result in self.results.values()}
        if self._target == "median" and kinds & {"constant", "proportional"}:
            sentences.append("The median's standard error was estimated by the bootstrap.")
        if kinds & {"binomial", "score"} and (columns.has_survey_design or self.adjust):
            sentences.append("Proportions used effective sample sizes (Korn and Graubard 1998).")
        if "score" in kinds and (self._is_paired or self.paired(*self.groups)):
            sentences.append("We allowed for the correlation between the compared proportions.")
        return sentences

    def _describe_cause(self, cause: str) -> str:
        # Pairs are passed to the library as clusters, even if the file has none.
        if cause == "too_few_clusters" and not self._dataset.columns.cluster:
            cause = "too_few_values"
        return super()._describe_cause(cause)

    def _describe_adjustment(self) -> str:
        """Return the sentence on the covariates, and on the slopes that the `results` used."""
        subject = "Means of the logarithms" if self._target == "geometric mean" else "Means"
        names = listed(map(quote_label, self.adjust), most=len(self.adjust))
        slopes = {result.posterior.method.slopes for result in self.results.values()}
        details = [phrase for key, phrase in SLOPE_PHRASES.items() if key in slopes]
        details.append("robust (sandwich) standard errors")
        method = f"analysis of covariance (ANCOVA), with {listed(details)}"
        return f"{subject} were adjusted for {names} by {method}."

    def _describe_sampling_units(self, noun: str) -> str:
        """Return a capitalised phrase for the clusters, or the plural of `noun`, and any strata."""
        columns = self._dataset.columns
        rows = self.rows[collect_column_names(columns.outcomes[0], columns.cluster_key)].dropna()
        phrase = f"{noun.capitalize()}s"
        if columns.cluster:
            cluster_count = len(rows.value_counts(columns.cluster_key))
            phrase = f"The {counted(cluster_count, 'cluster')} of {quote_label(columns.cluster)}"
        if columns.strata:
            stratum_count = rows[columns.strata].nunique()
            phrase += f" within {stratum_count:,} strata of {quote_label(columns.strata)}"
        return phrase
