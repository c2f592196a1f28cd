"""An adapter that gives SciPy's frozen and new-style distributions one interface."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
lazy import pandas as pd
lazy from scipy import stats

from coarsened._array_utils import BatchRecord
from coarsened._exceptions import ErrorCode, Problem
from coarsened._integration.breakpoints import find_breakpoints
from coarsened._validation.batch_index import BatchIndex
from coarsened._validation.numeric import to_tail_probability, validate_finite, validate_positive
from coarsened._validation.variance_options import is_distribution, is_estimated
from coarsened.typing import Array, BoolOrMask, Distribution, FloatOrArray

DISJOINT_SUPPORT = Problem(
    ErrorCode.RULED_OUT,
    "prior",
    "`prior` must allow some θ that the data allow; the data rule out its whole support",
    "Check the prior's units, and compare with prior=None.",
)
_LIMITS_OUT_OF_ORDER = Problem(
    ErrorCode.OUT_OF_ORDER, "low", "`low` must be below `high`", "Give them in increasing order."
)
_IMPOSSIBLE_PRIOR = Problem(
    ErrorCode.IMPOSSIBLE_PRIOR,
    "prior",
    "The probability that `prior` gives to values at or below 0, which θ cannot take, must be "
    "under 0.25",
    "The prior is on θ itself, not on its log. For Normal(m, s) on the log, give "
    "scipy.stats.lognorm(s, scale=exp(m)); or use prior_from_interval(low, high, log=True).",
)
_SMOOTH_UNIMODAL_FAMILIES = "norm", "lognorm", "gamma", "invgamma", "t"  # for any parameters
_NEW_STYLE_BASE_CLASSES = {"ContinuousDistribution", "Mixture"}
_SQRT_TWO_PI = np.sqrt(2 * np.pi)
_SURVIVAL_PROBABILITIES = np.array([0.999, 0.975, 0.75, 0.5, 0.25, 0.025, 0.001])


def prior_from_interval(
    low: ArrayLike, high: ArrayLike, *, confidence_level: float = 0.95, log: bool = False
) -> Distribution:
    """The Normal or Lognormal prior whose equal-tailed interval runs from `low` to `high`.

    Parameters
    ----------
    low, high : float or array_like
        The limits, in the units of θ. Series are paired by label, and the prior keeps the labels.
    confidence_level : float
        The prior probability between them.
    log : bool
        Return a Lognormal, which suits a ratio or a cost known only to within a factor.

    Returns
    -------
    A frozen SciPy distribution.

    See Also
    --------
    mean : Takes the result as its prior. :doc:`prior` shows the effect of misspecifying it.

    Examples
    --------
    >>> sceptical = cb.prior_from_interval(0.5, 2, log=True)
    >>> print(f"{sceptical.median():.2f}, {sceptical.cdf(2):.3f}")
    1.00, 0.975
    """
    z = -special.ndtri(to_tail_probability(confidence_level))
    validate = validate_positive if log else validate_finite
    batch, (low, high) = BatchIndex().broadcast_arguments(low=low, high=high)
    with batch.add_error_context():
        lower = validate(batch.broadcast_and_flatten(low), "low")
        upper = validate(batch.broadcast_and_flatten(high), "high")
        _LIMITS_OUT_OF_ORDER.raise_if(lower >= upper, lower)

    def restore_labels(parameter: Array) -> Any:
        values = parameter.reshape(batch.shape)
        if not batch.labels:
            return values[()]
        container = pd.DataFrame if values.ndim > 1 else pd.Series
        return container(values, *batch.labels)

    if log:
        log_sd = np.log(upper / lower) / (2 * z)
        return stats.lognorm(restore_labels(log_sd), scale=restore_labels(np.sqrt(lower * upper)))
    sd = (upper - lower) / (2 * z)
    return stats.norm(restore_labels((lower + upper) / 2), restore_labels(sd))


@dataclass(frozen=True, eq=False)
class Prior(BatchRecord):
    """A SciPy `family` with its `parameters`, its support [`low`, `high`] and some quantiles."""

    family: Any
    parameters: dict[str, FloatOrArray]
    low: FloatOrArray
    high: FloatOrArray
    lower_tail_quantile: FloatOrArray  # at 0.001
    lower_limit: FloatOrArray  # at 0.025
    lower_quartile: FloatOrArray
    median: FloatOrArray
    upper_quartile: FloatOrArray
    upper_limit: FloatOrArray  # at 0.975
    upper_tail_quantile: FloatOrArray  # at 0.999

    batched_fields = (
        "parameters",
        "low",
        "high",
        "lower_tail_quantile",
        "lower_limit",
        "lower_quartile",
        "median",
        "upper_quartile",
        "upper_limit",
        "upper_tail_quantile",
    )

    @classmethod
    def from_family(
        cls, family: Any, name: str, truncate_at_zero: bool, /, **parameters: FloatOrArray
    ) -> Self:
        """Validate the distribution passed as the argument `name`, and compute its quantiles.

        If `truncate_at_zero`, the support and quantiles are conditional on a positive value.
        """
        low, high = family.support(**parameters)
        mass = 1.0
        if truncate_at_zero:
            low = np.maximum(low, 0)
            mass = family.sf(0.0, **parameters)
            if not np.all(mass > 0):
                hint = " Use power=0 if θ can be negative." if name == "prior" else ""
                label = _format_distribution(family, parameters)
                raise ValueError(f"`{name}` must have some mass above 0; got {label}.{hint}")
        probabilities: Array = _SURVIVAL_PROBABILITIES
        if not _are_scalars(parameters):
            probabilities = probabilities[:, None]
        quantiles = family.isf(probabilities * mass, **parameters)
        is_finite = np.isfinite(parameters.get("loc", 0) + parameters.get("scale", 1))
        if not np.all(is_finite & (low < high) & ~np.isnan(quantiles)):
            label = _format_distribution(family, parameters)
            raise ValueError(f"`{name}` must have valid parameters; got {label}.")
        return cls(family, parameters, low, high, *quantiles)

    def truncate_at_zero(self, name: str = "prior") -> Prior:
        """Return this prior for a positive parameter. An error calls the argument `name`."""
        return _build_prior(self.family, name, self.parameters, truncate_at_zero=True)

    @property
    def is_shared(self) -> bool:
        """Whether one distribution applies to every batch element."""
        return _are_scalars(self.parameters)

    @property
    def loc(self) -> FloatOrArray:
        """SciPy's location parameter."""
        return self.parameters.get("loc", 0.0)

    @property
    def scale(self) -> FloatOrArray:
        """SciPy's scale parameter."""
        return self.parameters.get("scale", 1.0)

    @property
    def shapes(self) -> list[Any]:
        """SciPy's shape parameters, in order."""
        return [value for key, value in self.parameters.items() if key not in ("loc", "scale")]

    @property
    def label(self) -> str:
        """The family and parameters as text, such as ``norm(loc=10, scale=1)``."""
        return _format_distribution(self.family, self.parameters)

    @property
    def spans_zero(self) -> BoolOrMask:
        """Whether at least a quarter of the probability lies on each side of zero."""
        return (self.lower_quartile <= 0) & (self.upper_quartile >= 0)

    def has_family(self, *names: str) -> bool:
        """Return whether the family is one of those called `names` in `scipy.stats`."""
        return any(type(self.family) is type(getattr(stats, name)) for name in names)

    def logpdf(self, x: FloatOrArray) -> Array:
        if self.has_family("norm"):  # the commonest prior: SciPy's checks add a third to a call
            z = (x - self.loc) / self.scale
            return np.asarray(z * z * -0.5 - np.log(_SQRT_TWO_PI * self.scale))
        return self.family.logpdf(x, **self.parameters)

    def compute_logpdf_limit(self, x: Array) -> Array:
        """Return the limit of `logpdf` at `x` from the median's side; `logpdf` if it diverges.

        They differ at a jump: SciPy gives a histogram a density of zero at its upper end.
        """
        near = self.logpdf(x + 1e-9 * (self.median - x))
        nearer = self.logpdf(x + 1e-12 * (self.median - x))
        return np.where(abs(near - nearer) < 1e-3, nearer, self.logpdf(x))

    def cdf(self, x: FloatOrArray) -> Array:
        return self.family.cdf(x, **self.parameters)

    def sf(self, x: FloatOrArray) -> Array:
        return self.family.sf(x, **self.parameters)

    def ppf(self, q: Array) -> Array:
        return self.family.ppf(q, **self.parameters)

    def isf(self, q: Array) -> Array:
        return self.family.isf(q, **self.parameters)

    def find_breakpoints(self) -> Array | None:
        """Return points between which the density is smooth; None if it is smooth and unimodal."""
        if self.has_family(*_SMOOTH_UNIMODAL_FAMILIES):
            return None
        if any(map(np.ndim, self.shapes)):
            standardized = find_breakpoints(self.family, list(np.broadcast_arrays(*self.shapes)))
        else:
            standardized = _find_breakpoints_cached(self.family, *self.shapes)
        return None if standardized is None else self.loc + self.scale * standardized


def read_prior(
    distribution: Distribution | None, batch: BatchIndex, name: str = "prior"
) -> tuple[Prior | None, BatchIndex]:
    """Return `distribution` as a `Prior`, and `batch` broadcast with its parameters.

    An error calls the argument `name`.
    """
    if distribution is None:
        return None, batch
    family = getattr(distribution, "dist", None)
    if not isinstance(family, stats.rv_continuous):
        return _build_prior(_adapt_unfrozen(distribution, name), name, {}), batch

    keys = [*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]
    arguments = dict(zip(keys, distribution.args, strict=False)) | distribution.kwds
    parameters = {key: arguments[key] for key in keys if key in arguments}
    if type(original := getattr(stats, family.name, None)) is type(family):
        family = original  # freezing copies the family, which would defeat the caches
    if not _are_scalars(parameters):
        named = {f"{name}'s {key}": value for key, value in parameters.items()}
        batch, arrays = batch.broadcast_arguments(**named)
        values = [batch.broadcast_and_flatten(x) if x.ndim else float(x) for x in arrays]
        parameters = dict(zip(parameters, values, strict=True))
    return _build_prior(family, name, parameters), batch


def broadcast_with_prior(
    batch: BatchIndex, distribution: Distribution | None, **arguments: Any
) -> tuple[BatchIndex, Prior | None, list[Any]]:
    """Broadcast `batch` with the numeric `arguments` and with the prior `distribution`.

    Returns the resulting batch, the prior, and the arguments in order: numeric ones in shape (k,),
    and any None, string or distribution unchanged.
    """
    numeric = {
        name: value
        for name, value in arguments.items()
        if not (is_estimated(value) or is_distribution(value))
    }
    batch, arrays = batch.broadcast_arguments(**numeric)
    prior, batch = read_prior(distribution, batch)
    arguments |= zip(numeric, map(batch.broadcast_and_flatten, arrays), strict=True)
    return batch, prior, list(arguments.values())


def check_prior_on_ratio(prior: Prior | None) -> None:
    """Raise if a quarter of `prior` is at or below zero, as when it is meant for a log ratio."""
    if prior and np.any(prior.lower_quartile <= 0):
        _IMPOSSIBLE_PRIOR.raise_if(prior.lower_quartile <= 0, prior.cdf(0.0))


_build_prior_cached = lru_cache(maxsize=64)(Prior.from_family)


@np.errstate(all="ignore")
def _build_prior(
    family: Any, name: str, parameters: dict[str, Any], truncate_at_zero: bool = False
) -> Prior:
    """Return `Prior.from_family` of these arguments, from a cache if `parameters` are scalars."""
    build = _build_prior_cached if _are_scalars(parameters) else Prior.from_family
    return build(family, name, truncate_at_zero, **parameters)


def _are_scalars(parameters: dict[str, Any]) -> bool:
    """Return whether every value in `parameters` is a Python number."""
    return all(isinstance(value, float | int) for value in parameters.values())


def _format_distribution(family: Any, parameters: dict[str, FloatOrArray]) -> str:
    """Return `family` and `parameters` as text, with ``[...]`` for an array."""
    if isinstance(family, _NewStyleAdapter):
        return family.label
    name = type(family).__name__ if family.name == "Distribution" else family.name
    arguments = (
        f"{key}=[...]" if np.size(value) > 1 else f"{key}={np.asarray(value).item():.6g}"
        for key, value in parameters.items()
    )
    return f"{name}({', '.join(arguments)})"


@lru_cache(maxsize=64)
def _find_breakpoints_cached(family: Any, *shapes: float) -> Array | None:
    """Return `find_breakpoints` for scalar `shapes`, with points for each mixture component.

    The components are known, so they are included however small their weights.
    """
    candidates = [find_breakpoints(family, [np.array([shape]) for shape in shapes])]
    for component in getattr(family, "components", []):
        candidates.append(component.icdf(np.array([[1e-9], [0.5], [1 - 1e-9]])))
    breakpoints = [points for points in candidates if points is not None]
    return np.concatenate(breakpoints) if breakpoints else None


def _adapt_unfrozen(distribution: Distribution, name: str) -> Any:
    """Return a histogram or new-style `distribution` as a family with no parameters."""
    base_classes = {base.__name__ for base in type(distribution).__mro__}
    if isinstance(distribution, stats.rv_continuous):
        if not distribution.shapes and not hasattr(stats, distribution.name):
            return distribution
    elif _NEW_STYLE_BASE_CLASSES & base_classes:
        if shape := np.shape(distribution.support()[0]):
            raise TypeError(
                f"`{name}` must be a frozen distribution to have array parameters; got a new-style "
                f"one of shape {shape}. Use one such as scipy.stats.norm(means, sds)."
            )
        return _NewStyleAdapter(distribution, " ".join(str(distribution).split()))
    raise TypeError(
        f"`{name}` must be a continuous SciPy distribution with its parameters given, such as "
        f"scipy.stats.norm(10, 1); got a {type(distribution).__name__}."
    )


@dataclass(frozen=True)
class _NewStyleAdapter:
    """A SciPy random variable, such as a `Mixture`, with the method names of `rv_continuous`."""

    variable: Distribution
    label: str

    def __getattr__(self, name: str) -> Any:
        if name not in ("support", "pdf", "logpdf", "cdf", "sf", "ppf", "isf", "components"):
            raise AttributeError(name)
        return getattr(self.variable, {"sf": "ccdf", "ppf": "icdf", "isf": "iccdf"}.get(name, name))
