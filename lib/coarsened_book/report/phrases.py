"""The text of a report for each of the library's codes. No error message is parsed."""

from typing import Any, NamedTuple

import numpy as np

from coarsened import Posterior, __version__
from coarsened.text import listed, rounding

# Keyed by `DataError.cause`. The library's messages name arguments that no template has a setting
# for. Any other cause means invalid input, and its error propagates. `target` is the estimand.
NO_INTERVAL_REASONS = {
    "empty": "no row is complete",
    "too_few_values": "there are too few values",
    "too_few_clusters": "there are too few clusters",
    "too_many_covariates": "there are too many covariates and factors",
    "confounded": "a covariate or factor differs between the groups but not within them",
    "constant": "the data show no variation",
    "may_be_zero": "a {target} may be zero or negative",
    "not_binary": "the outcome is not binary",
}
NO_INTERVAL_TEMPLATE = "There is no interval for {names}, because {phrase}."

# Keyed by `PriorWarning.cause`.
WARNING_PHRASES = {
    "conflict": "the prior and the data conflict",
    "excluded_sign": "the prior excludes one sign of the effect, though the data do not",
    "vague_prior": "a credible limit is determined by the prior, not the data",
    "unbounded": "the data are so weak that the prior determines one credible limit",
    "no_mean": "the posterior has no mean",
}
WARNING_TEMPLATE = "For {names}, {phrase}."

SOFTWARE_SENTENCE = (
    f"Equal-tailed intervals were computed with the Python package coarsened {__version__}."
)
_PAPER_CITATION = "Koprowicz, Emerson and Hoff (2005)"
_COARSENED_T_SENTENCE = (
    "{subject} used the coarsened t method, which extends "
    + _PAPER_CITATION
    + " and models only the estimate's sampling distribution."
)
_COARSENED_NORMAL_SENTENCE = (
    "{subject} used the coarsened Normal likelihood of "
    + _PAPER_CITATION
    + ", which models only the estimate's sampling distribution."
)
_MOVER_SENTENCE = (
    "{subject} combined the groups' limits by the method of variance estimates recovery "
    "(MOVER; Zou and Donner 2008)."
)
_SKEWNESS_SENTENCE = "Standard errors varied with the parameter, to allow for skewness."
_LOG_SCALE_SENTENCE = "We used the log scale for {names}."
_SPLIT_NORMAL_CLAUSE = "For {names} we used a {rule.name}, fitted to "
_ORDER_STATISTICS_CLAUSE = "Medians used interpolated order statistics ({rule.reference})"
_FLAT_PRIOR = "flat on the variance-stabilising scale"


class MethodDescription(NamedTuple):
    """The text that a report's Methods paragraph has for one method."""

    # Their fields are `rule`, a `Rule`; `names`, the results that the sentence applies to; and
    # `subject`, which is "We" if those are all the results, and otherwise "For <names>, we".
    sentences: list[str]
    default_prior: str = ""  # empty if the method has none


# The sentences that follow the name of a coarsened likelihood, keyed by `Rule.kind`.
_STANDARD_ERROR_SENTENCES = {
    "constant": [],
    "proportional": [_SKEWNESS_SENTENCE],
    "rising": [_SKEWNESS_SENTENCE],
    "falling": [_SKEWNESS_SENTENCE],
    "log": [_LOG_SCALE_SENTENCE],
}
_SPLIT_NORMAL_FROM_T = MethodDescription(
    [_COARSENED_T_SENTENCE, _SPLIT_NORMAL_CLAUSE + "the coarsened t interval."]
)
_SPLIT_NORMAL_FROM_MOVER = MethodDescription(
    [_MOVER_SENTENCE, _SPLIT_NORMAL_CLAUSE + "the MOVER interval."]
)
# These two are keyed by `Rule.kind`. The second takes precedence for a result with a given prior.
_DESCRIPTION_BY_KIND = {
    "split_normal": MethodDescription(
        [_SPLIT_NORMAL_CLAUSE + "the interval from the data alone."], _FLAT_PRIOR
    ),
    "mover": MethodDescription([_MOVER_SENTENCE]),
    "binomial": MethodDescription(
        ["Each proportion had a Binomial likelihood ({rule.reference})."],
        "Jeffreys' for a proportion",
    ),
    "score": MethodDescription(
        ["Proportions were compared by the score method ({rule.reference})."],
        "flat in the score statistic",
    ),
    "ranks": MethodDescription([_ORDER_STATISTICS_CLAUSE + "."]),
    "custom": MethodDescription([]),
}
_DESCRIPTION_WITH_PRIOR_BY_KIND = {
    "binomial": MethodDescription(["Each proportion had a Binomial likelihood."]),
    "score": MethodDescription(["Proportions were compared by the Binomial profile likelihood."]),
    "ranks": MethodDescription([_ORDER_STATISTICS_CLAUSE + ", reweighted by the prior."]),
}

# Keyed by `Rule.slopes`, which is empty for a result that was pooled over imputations.
SLOPE_PHRASES = {
    "separate": "separate slopes in each group (Lin 2013)",
    "common": "slopes common to all groups",
}

# Keyed by the name of a frozen SciPy distribution, or the class name of a new-style one.
_DISTRIBUTION_NAMES = {
    "norm": "Normal",
    "lognorm": "Lognormal",
    "gamma": "Gamma",
    "beta": "Beta",
    "uniform": "uniform",
    "Normal": "Normal",
    "Mixture": "a mixture",
}


def get_method_description(posterior: Posterior, *, has_prior: bool) -> MethodDescription:
    """Return the Methods text for a single `posterior`; `has_prior` is whether it was given one."""
    kind = posterior.method.kind
    if kind in _STANDARD_ERROR_SENTENCES:
        is_student_t = np.isfinite(posterior.df)
        sentence = _COARSENED_T_SENTENCE if is_student_t else _COARSENED_NORMAL_SENTENCE
        return MethodDescription([sentence, *_STANDARD_ERROR_SENTENCES[kind]], _FLAT_PRIOR)
    if kind == "split_normal" and not posterior._model.estimate.has_own_limits:
        return _SPLIT_NORMAL_FROM_T
    if kind == "split_normal" and posterior.se is None:  # a contrast of order statistics
        return _SPLIT_NORMAL_FROM_MOVER
    if has_prior and kind in _DESCRIPTION_WITH_PRIOR_BY_KIND:
        return _DESCRIPTION_WITH_PRIOR_BY_KIND[kind]
    return _DESCRIPTION_BY_KIND[kind]


def describe_prior(prior: Any, units: str = "") -> str:
    """Return the family, median and 95% interval of ``prior``, a SciPy distribution, in ``units``.

    An example is ``Lognormal (median $1,000, 95% between $500 and $2,000)``. A ``prior`` that is
    already a string is returned unchanged.
    """
    if isinstance(prior, str):
        return prior
    quantile_function = prior.icdf if hasattr(prior, "icdf") else prior.ppf
    low, median, high = quantile_function([0.025, 0.5, 0.975])
    format_value = rounding(median, low, high, units=units)
    scipy_name = prior.dist.name if hasattr(prior, "dist") else type(prior).__name__
    family = _DISTRIBUTION_NAMES.get(scipy_name, "a distribution")
    interval = f"95% between {format_value(low)} and {format_value(high)}"
    return f"{family} (median {format_value(median)}, {interval})"


def build_sentences(template: str, phrase_by_name: dict[str, str]) -> list[str]:
    """Return one sentence for each distinct phrase in `phrase_by_name`.

    `template` has the fields ``{phrase}`` and ``{names}``, the list of names with that phrase.
    """
    names_by_phrase: dict[str, list[str]] = {}
    for name, phrase in phrase_by_name.items():
        names_by_phrase.setdefault(phrase, []).append(name)
    return [
        template.format(names=listed(names), phrase=phrase)
        for phrase, names in names_by_phrase.items()
    ]


def quote_label(label: object) -> str:
    """Return `label` in typographic double quotation marks."""
    return f"“{label}”"
