"""The printed form of a posterior. `element` is a `Model` with one batch element."""

from typing import Any

import numpy as np

from coarsened import text
from coarsened._estimation.estimate import Estimate
from coarsened._exceptions import DataError
from coarsened._inference.model import Model
from coarsened._likelihoods.base import Rule
from coarsened._validation.batch_index import BatchIndex
from coarsened._validation.sample import Design

_MAX_PRINTED_ELEMENTS = 10


@np.errstate(all="ignore")
def format_posterior(model: Model, batch: BatchIndex) -> str:
    """Return a line for each of the first elements of `model`. A common rule is printed once."""
    printed_count = min(batch.size, _MAX_PRINTED_ELEMENTS)
    elements = [model.select_elements([index]) for index in range(printed_count)]
    lines = [_format_result(element) for element in elements]
    rules = [_format_rule_and_prior(element) for element in elements]
    footer = []
    if batch.size > printed_count:
        footer.append(f"... and {batch.size - printed_count:,} more")
    if unlabelled_count := model.estimate.counts.unlabelled_count:
        footer.append(f"{unlabelled_count:,} without a label omitted")
    if len(set(rules)) == 1 and batch.size == printed_count:
        footer.append(rules[0])
    else:
        lines = ["; ".join(filter(None, pair)) for pair in zip(lines, rules, strict=True)]
    if not batch.shape:
        return "; ".join(filter(None, lines + footer))
    lines = [f"{batch.format_label(index)}: {line}" for index, line in enumerate(lines)]
    return "\n".join(filter(None, lines + footer))


def format_rule(rule: Rule, model: Model) -> str:
    """Return the name of `rule`, followed by the note of `model` if it has one."""
    return ", ".join(filter(None, [rule.name, model.note]))


def format_estimand(estimate: Estimate) -> str:
    """Return the name of θ for `estimate`, such as "Mean"."""
    return "Proportion" if np.all(estimate.is_proportion) else estimate.estimand.value


def _format_result(element: Model) -> str:
    """Return the estimate, 95% interval, counts and ν of `element`, or why it has no interval.

    Under a prior, the posterior median is included.
    """
    estimate = element.estimate
    name = format_estimand(estimate)
    value = estimate.value.item()
    try:
        low, high = element.get_interval().ravel()
    except DataError as error:
        return f"{name} {value:.6g}, with no 95% interval. {str(error).rstrip('.')}"
    # A prior moves the posterior median away from the estimate.
    median = element.ppf(np.array([[0.5]])).item() if element.prior else None
    parts = [f"{name} {text.result(value, low, high, median=median)}", *_format_counts(estimate)]
    if np.isfinite(estimate.df):
        parts.append(f"ν = {np.sum(estimate.df):,.1f}")
    return "; ".join(parts)


def _format_counts(estimate: Estimate) -> list[str]:
    """Return phrases on the rows and clusters that a one-element `estimate` used and omitted."""

    def format_per_group(values: Any) -> str:
        return text.listed(f"{value:,.12g}" for value in values.ravel())

    counts = estimate.counts
    is_clustered = Design.CLUSTERED in estimate.design
    phrases = []
    if counts.group_sizes is not None:
        size_phrase = f"n = {format_per_group(counts.group_sizes)}"
        if is_clustered:
            size_phrase += f" in {format_per_group(counts.group_psu_counts)} clusters"
        other_designs = [design for design in estimate.design if design is not Design.CLUSTERED]
        phrases.append(", ".join([size_phrase, *other_designs]))
    shared_count = np.sum(counts.shared_psu_count)
    if shared_count and is_clustered:
        phrases.append(f"{text.counted(shared_count, 'cluster')} shared")
    elif shared_count:
        phrases.append(f"paired on {text.counted(shared_count, 'row')}")
    if counts.missing_count:
        phrases.append(f"{np.sum(counts.missing_count):,} missing omitted")
    if counts.zero_weight_count:
        phrases.append(f"{np.sum(counts.zero_weight_count):,} of weight zero omitted")
    return phrases


def _format_rule_and_prior(element: Model) -> str:
    """Return the likelihood, prior and sign constraint of `element`; "" if it has no interval."""
    ((_, likelihood, prior),) = element.chunks
    rule = likelihood.get_rule()
    if not rule.name:
        return ""
    prior_label = prior.label if prior else rule.default_prior
    parts = [format_rule(rule, element), f"prior {prior_label}" if prior_label else "no prior"]
    if likelihood.low >= 0 and likelihood.high > 1:
        parts.append("θ ≥ 0")
    if likelihood.high <= 0:
        parts.append("θ ≤ 0")
    return "; ".join(parts)
