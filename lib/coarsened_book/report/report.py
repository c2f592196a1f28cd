"""`Report`, which collects a template's results, errors and warnings, and displays them.

Every sentence here is plain text. `Report.write` escapes it for display.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import coarsened as cb
from coarsened._forest_plot import plot_intervals
from coarsened.text import listed
from coarsened_book.display.tables import table
from coarsened_book.display.text import escape_markdown, say, typeset
from coarsened_book.report import phrases
from coarsened_book.report.result import TABLE_COLUMNS, PointEstimate, Result, is_from_proportions


class Report:
    """Named results with their warnings and errors, displayed as paragraphs, a table or a figure.

    Parameters
    ----------
    units : str, optional
        The default units of the results, such as ``"£"``, ``"%"`` or ``"days"``.

    Attributes
    ----------
    units : str
        The default units, or ``""``.
    results : dict of str to Result
        The results that have an interval, by name, in the order in which they were added.
    refused : dict of str to str
        The reason that each other result has no interval, by name. An entry that you add is
        reported as "There is no interval for *name*, because *reason*."

    Examples
    --------
    >>> import coarsened as cb
    >>> import coarsened_book as book
    >>> report = book.Report("days")
    >>> report.add("the mean stay", cb.mean([2, 3, 3, 4, 4, 4, 5, 6, 8, 9]))
    >>> report.state("the mean stay")
    'The mean stay was 4.80 days (95% credible interval ...).'
    >>> report.results["the mean stay"].posterior.n
    10
    """

    def __init__(self, units: str | None = None) -> None:
        self.units = units or ""
        self.results: dict[str, Result] = {}
        self.refused: dict[str, str] = {}
        self._point_estimates: dict[str, PointEstimate] = {}  # for some names in `refused`
        self._added_names: list[str] = []
        self._warning_by_name: dict[str, str] = {}
        # The name of each batch element, by batch index, for an error or warning about a batch.
        self._batch_names: list[str] = []
        self._file_notes: tuple[str, ...] = ()
        self._is_paired = False
        self._target = "mean"

    @property
    def difference_units(self) -> str:
        """The units of a difference, "percentage points" if `units` is "%" and else `units`."""
        return "percentage points" if self.units == "%" else self.units

    @contextmanager
    def noting(self, name: str, *, optional: bool = False) -> Iterator[None]:
        """Return a context manager that records each `PriorWarning` in its block under `name`.

        If the data admit no interval, it raises a `DataError` that gives `name` and the reason. If
        `optional` is true, it instead exits the block and records the reason in `refused`. Other
        errors and warnings propagate.
        """
        with warnings.catch_warnings(record=True, action="always") as records:
            try:
                yield
            except cb.DataError as error:
                if error.cause not in phrases.NO_INTERVAL_REASONS:
                    raise
                reason = self._describe_cause(error.cause)
                reason_by_name = dict.fromkeys(self._get_affected_names(error, name), reason)
                if not optional:
                    template = phrases.NO_INTERVAL_TEMPLATE
                    sentences = phrases.build_sentences(template, reason_by_name)
                    raise cb.DataError(" ".join(sentences)) from None
                self.refused |= reason_by_name
        for record in records:
            warning = record.message
            if isinstance(warning, cb.PriorWarning):
                phrase = phrases.WARNING_PHRASES[str(warning.cause)]
                affected_names = self._get_affected_names(warning, name)
                self._warning_by_name |= dict.fromkeys(affected_names, phrase)
            else:
                warnings.warn(warning, stacklevel=3)

    def add(
        self,
        name: str,
        posterior: cb.Posterior,
        *,
        prior: Any = None,
        units: str | None = None,
        label: str = "",
    ) -> None:
        """Record a posterior in `results`, or in `refused` if it has no interval.

        Parameters
        ----------
        name : str
            Its key, and its name in sentences, such as ``"the mean"``.
        posterior : Posterior
            A single posterior, not a batch.
        prior : distribution or str, optional
            The prior that it was given, or a description of it.
        units : str, optional
            Its units, if they are not the report's. Proportions and their contrasts have none.
        label : str, optional
            Its name in tables and figures. The default is `name`, capitalised and without "the".
        """
        has_own_units = units is not None
        units = self.units if units is None else units
        if is_from_proportions(posterior):
            units = ""
        # A dimensionless contrast, such as a ratio, has its own scale.
        scale = name if has_own_units and not units else units
        label = label or _build_default_label(name)
        self._added_names.append(name)
        with self.noting(name, optional=True):
            posterior.interval()  # some errors are deferred until the limits are computed
            self.results[name] = Result(
                posterior=posterior, prior=prior, units=units, label=label, scale=scale
            )
        if name not in self.results:
            self._point_estimates[name] = PointEstimate(posterior, units, label)

    def state(self, name: str, subject: str = "") -> str:
        """Return a sentence that gives the result `name`, or ``""`` if there is no such result.

        The sentence starts with `subject`, which defaults to `name`. If the result was added but
        has no interval, the sentence gives its estimate alone.
        """
        result = self.results.get(name) or self._point_estimates.get(name)
        if result is None:
            return ""
        return f"{subject or _capitalize_first_letter(name)} was {result}."

    def write(self, results: Iterable[str], methods: Iterable[str] = ()) -> None:
        """Display the Results, Methods and File paragraphs.

        The sentences in ``results`` are followed by the recorded errors and warnings. Those in
        ``methods`` are followed by the methods, the priors and the software version.
        """
        sentences_by_title = {
            "Results": [
                *results,
                *phrases.build_sentences(phrases.NO_INTERVAL_TEMPLATE, self.refused),
                *phrases.build_sentences(phrases.WARNING_TEMPLATE, self._warning_by_name),
            ],
            "Methods": [*methods, *self._describe_methods()],
            "File": list(self._file_notes),
        }
        paragraphs = []
        for title, sentences in sentences_by_title.items():
            if body := escape_markdown(" ".join(sentences)):
                paragraphs.append(f"> **{title}.** {body}")
        say("\n>\n".join(paragraphs))

    def table(self, caption: str, names: Iterable[str] | None = None) -> None:
        """Display a table of the results in `names`, by default all, under `caption`.

        Each entry of `refused` also has a row, with its sample size and estimate if it was added.
        """
        selected_names = names or [*self._added_names, *self.results]
        row_names = list(dict.fromkeys([*selected_names, *self.refused]))
        decimals_by_scale: dict[str, int] = {}
        for result in self._select_results(row_names):
            max_decimals = decimals_by_scale.get(result.scale, 0)
            decimals_by_scale[result.scale] = max(max_decimals, result.count_decimals())

        rows = []
        labels = []
        for name in row_names:
            if name in self.results:
                result = self.results[name]
                decimals = decimals_by_scale[result.scale]
                rows.append(result.build_table_row(decimals, is_paired=self._is_paired))
                labels.append(result.label)
            elif name in self._point_estimates:
                estimate = self._point_estimates[name]
                rows.append(estimate.build_table_row(is_paired=self._is_paired))
                labels.append(estimate.label)
            elif name in self.refused:
                rows.append({})
                labels.append(_build_default_label(name))
        frame = pd.DataFrame(rows, index=labels, columns=TABLE_COLUMNS)
        is_shown = frame.notna().any() | frame.columns.isin(["Estimate", "95% interval"])
        table(frame.loc[:, is_shown], caption=caption)

    def plot(self, names: Iterable[str], label: str, reference: tuple[str, float]) -> Axes:
        """Draw the 95% intervals of the results in `names`, and return the axes.

        `label` is the axis label. `reference` is the legend label and value of a dashed line.
        """
        results = self._select_results(names)
        return plot_intervals(
            labels=[result.label for result in results],
            centers=[result.center for result in results],
            intervals=[result.posterior.interval() for result in results],
            axis_label=label,
            reference=reference,
        )

    def with_units(self, label: str) -> str:
        """Return `label` followed by any `units`, as in ``Cost (£)``. Proportions have none."""
        if not self.units or self._has_only_proportions():
            return label
        return f"{label} ({self.units})"

    def _has_only_proportions(self) -> bool:
        """Return whether there are results, and each is a proportion or a contrast of two."""
        posteriors = [result.posterior for result in self.results.values()]
        return bool(posteriors) and all(map(is_from_proportions, posteriors))

    def _describe_cause(self, cause: str) -> str:
        """Return the reason that there is no interval, for the `cause` of a `DataError`."""
        return phrases.NO_INTERVAL_REASONS[cause].format(target=self._target)

    def _get_affected_names(
        self, exception: cb.DataError | cb.PriorWarning, default_name: str
    ) -> list[str]:
        """Return the names of the batch elements that `exception` applies to.

        Return ``[default_name]`` if it is not about a batch, or the elements have no names.
        """
        if not (exception.columns.ndim and self._batch_names):
            return [default_name]
        return [self._batch_names[index] for index in np.flatnonzero(exception.columns)]

    def _select_results(self, names: Iterable[str]) -> list[Result]:
        """Return the results for `names`, in that order, skipping names that have none."""
        return [self.results[name] for name in names if name in self.results]

    def _describe_methods(self) -> list[str]:
        """Return the distinct sentences on the results' likelihoods, priors and software."""
        if not self.results:
            return []
        names_by_sentence: dict[str, list[str]] = {}
        for name, result in self.results.items():
            rule = result.posterior.method
            for template in result.method_description.sentences:
                sentence = template.format(rule=rule, names="{names}", subject="{subject}")
                names_by_sentence.setdefault(sentence, []).append(name)
        sentences = []
        for sentence, names in names_by_sentence.items():
            subject = "We" if len(names) == len(self.results) else f"For {listed(names)}, we"
            sentences.append(sentence.format(names=listed(names), subject=subject))
        sentences += self._describe_priors()
        sentences.append(phrases.SOFTWARE_SENTENCE)
        return sentences

    def _describe_priors(self) -> list[str]:
        """Return sentences on the priors that the results were given, then on the defaults."""
        prior_by_name = {}
        default_priors = set()
        for name, result in self.results.items():
            if result.prior is not None:
                prior_by_name[name] = typeset(phrases.describe_prior(result.prior, result.units))
            elif default_prior := result.method_description.default_prior:
                default_priors.add(default_prior)

        all_have_priors = len(prior_by_name) == len(self.results)
        if all_have_priors and len(set(prior_by_name.values())) == 1:
            template = "The prior was {phrase}."
        else:
            template = "For {names}, the prior was {phrase}."
        sentences = phrases.build_sentences(template, prior_by_name)
        if default_priors:
            subject = "Other priors" if prior_by_name else "Priors"
            sentences.append(f"{subject} were noninformative ({listed(sorted(default_priors))}).")
        return sentences


def _build_default_label(name: str) -> str:
    """Return the table label for a result's `name`: "Mean stay" for "the mean stay"."""
    return _capitalize_first_letter(name.removeprefix("the "))


def _capitalize_first_letter(text: str) -> str:
    """Return `text` with its first letter in upper case, and the rest unchanged."""
    return text[:1].upper() + text[1:]
