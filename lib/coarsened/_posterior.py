"""The class that every estimator returns, and the function that builds it."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from coarsened._diagnostics import check_finite_mean, check_model
from coarsened._forest_plot import plot_batch
from coarsened._formatting import format_posterior, format_rule
from coarsened._inference.model import Model
from coarsened._plotting import plot_posterior
from coarsened._priors import Prior
from coarsened._validation.batch_index import BatchIndex
from coarsened._validation.labels import align_to_labels, get_axis_labels
from coarsened._validation.numeric import to_float_array, to_tail_probability
from coarsened.typing import Array, ScalarOrArray, Shape
lazy from coarsened._pickling import serialize_object


class Interval(NamedTuple):
    """The limits of an interval, as a named tuple ``(low, high)``.

    Attributes
    ----------
    low : float or array
        The lower limit: a float for one posterior, an array for a batch.
    high : float or array
        The upper limit, likewise.
    """

    low: ScalarOrArray
    high: ScalarOrArray


class Omitted(NamedTuple):
    """How many rows were left out, and why."""

    missing: ScalarOrArray
    """With a missing value, weight, label or covariate."""
    weightless: ScalarOrArray
    """With a weight of zero."""
    unlabelled: int
    """With no group, so that they belong to no element of the batch."""


class Posterior:
    """The posterior distribution of θ, or a batch of them.

    The estimators build it. Its methods follow SciPy's: arguments broadcast against the batch, and
    scalars give scalars. A Series is paired with the batch by label. ``posterior[label]`` is one
    element of a batch, or ``posterior[position]`` if it has no labels.

    Use `to_frame` to store or share a result. A pickle is for sending it to another process with
    the same version of the library, and may need the same protection as the data:

    - That of a median, or of a contrast of medians, contains the data.
    - That of a mean of a table, or with `cluster`, `strata` or `adjust`, contains an influence
      value for each row or cluster. So do the pickles of its elements and their differences.

    Attributes
    ----------
    shape : tuple of int
        The shape of the batch; ``()`` for one posterior.
    """

    __iter__ = None  # or Python would iterate by trying the labels 0, 1, 2...

    def __init__(self, model: Model, batch: BatchIndex) -> None:
        self._model = model
        self._batch = batch
        self.shape = batch.shape

    @property
    def estimate(self) -> ScalarOrArray:
        """The estimate from the data alone, such as the sample mean."""
        return self._reshape_to_batch(self._model.estimate.value)

    @property
    def se(self) -> ScalarOrArray:
        """The standard error at θ = estimate; None if there is none, as for order statistics."""
        se = self._model.estimate.se
        return None if np.isnan(se).all() else self._reshape_to_batch(se)

    @property
    def df(self) -> ScalarOrArray:
        """The degrees of freedom ν of the standard error; infinite if it is treated as known."""
        return self._reshape_to_batch(self._model.estimate.df)

    @property
    def n(self) -> ScalarOrArray:
        """The number of observations used, in both groups of a contrast; None if unknown."""
        group_sizes = self._model.estimate.counts.group_sizes
        if group_sizes is None:
            return None
        n = group_sizes.sum(0)
        return self._reshape_to_batch(n if np.any(n % 1) else n.astype(np.int64))

    @property
    def omitted(self) -> Omitted:
        """Counts of omitted rows, as `missing`, `weightless` (zero weight) and `unlabelled`."""
        counts = self._model.estimate.counts
        return Omitted(
            missing=self._reshape_to_batch(counts.missing_count),
            weightless=self._reshape_to_batch(counts.zero_weight_count),
            unlabelled=counts.unlabelled_count,
        )

    @property
    def method(self) -> ScalarOrArray:
        """The method that was used, as a `Rule`; `rule` describes it in words."""
        rules, rule_indices = self._model.get_rules()
        return self._reshape_to_batch(np.array(rules)[rule_indices])

    @property
    def rule(self) -> ScalarOrArray:
        """The method that was used, in words."""
        rules, rule_indices = self._model.get_rules()
        names = np.array([format_rule(rule, self._model) for rule in rules], dtype=object)
        return self._reshape_to_batch(names[rule_indices])

    def interval(self, confidence_level: float = 0.95) -> Interval:
        """The equal-tailed credible interval."""
        with self._batch.add_error_context():
            limits = self._model.get_interval(to_tail_probability(confidence_level))
        return Interval(*map(self._reshape_to_batch, limits))

    def hpd(self, confidence_level: float = 0.95) -> Interval:
        """The shortest credible interval.

        For a unimodal posterior this is the highest posterior density (HPD) region. For a
        multimodal one it is still a single interval, and may include values of low density.
        """
        with self._batch.add_error_context():
            limits = self._model.compute_hpd_interval(to_tail_probability(confidence_level))
        return Interval(*map(self._reshape_to_batch, limits))

    def pdf(self, x: ArrayLike) -> ScalarOrArray:
        """The posterior density at x."""
        return self._evaluate_elementwise(self._model.pdf, self._read_argument(x, "x"))

    def cdf(self, x: ArrayLike) -> ScalarOrArray:
        """The posterior probability that θ ≤ x."""
        return self._evaluate_elementwise(self._model.cdf, self._read_argument(x, "x"))

    def sf(self, x: ArrayLike) -> ScalarOrArray:
        """The posterior probability that θ > x.

        If the data all have one sign, the point mass at zero represents θ of the opposite sign. So
        it is counted in ``cdf(0)`` for positive data, and in ``sf(0)`` for negative data.
        """
        return 1 - self.cdf(x)

    def ppf(self, q: ArrayLike) -> ScalarOrArray:
        """The posterior quantile at probability q."""
        probabilities = self._read_argument(q, "q")
        tails = np.minimum(probabilities, 1 - probabilities)
        if (tails < 0).any():
            raise ValueError(
                "`q` must lie from 0 to 1, such as 0.975 for the upper limit of a 95% interval; "
                f"got {probabilities[tails < 0][0]:g}."
            )
        min_tail = float(tails.min(where=tails > 0, initial=0.5))
        return self._evaluate_elementwise(partial(self._model.ppf, tail=min_tail), probabilities)

    def median(self) -> ScalarOrArray:
        """The posterior median."""
        return self.ppf(0.5)

    def rvs(self, size: int | Shape | None = None, rng: Any = None) -> ScalarOrArray:
        """Random draws, in an array of shape `size` followed by the shape of the batch.

        The elements of a batch are drawn independently, even if their estimates are correlated. To
        compare paired or adjusted groups, draw from their `difference` or `ratio`.

        Unless the standard error is constant, the posterior under the noninformative prior has no
        finite mean. A `PriorWarning` is issued if the tail is heavy enough to affect the average of
        the draws. Summarise them by quantiles or, for a decision model, give a proper prior.

        Examples
        --------
        As in SciPy, one seed gives the same random numbers twice. For independent draws from two
        posteriors, share a generator:

        >>> import numpy as np
        >>> rng = np.random.default_rng(1)
        >>> a, b = cb.from_estimate(10, se=3), cb.from_estimate(6, se=4)
        >>> print(f"{np.mean(a.rvs(10_000, rng) > b.rvs(10_000, rng)):.1f}")
        0.8
        """
        leading_shape = () if size is None else tuple(np.atleast_1d(size))
        uniform = np.random.default_rng(rng).random(leading_shape + self.shape)
        draws = self._evaluate_elementwise(self._model.transform_uniform, uniform)
        check_finite_mean(self._model, self._batch)
        return draws

    def to_frame(self, confidence_level: float = 0.95) -> pd.DataFrame:
        """A row for each element, under its label: n, estimate, se, df, median, low and high."""
        tail = to_tail_probability(confidence_level)
        with self._batch.add_error_context():
            low, median, high = self._model.compute_limits(tail, 0.5)
        columns = {"n": self.n, "estimate": self.estimate, "se": self.se, "df": self.df}
        columns |= {"median": median, "low": low, "high": high}
        data = {name: np.nan if x is None else np.ravel(x) for name, x in columns.items()}
        return pd.DataFrame(data, index=self._batch.to_pandas())

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the result on `ax`, or in a new figure, and return the axes.

        One posterior is drawn with its prior, likelihood and 95% interval. A batch is drawn as a
        forest plot of 95% intervals. Each has a point at its estimate, or under a prior at its
        posterior median.

        Examples
        --------
        A sensitivity analysis over three priors:

        >>> priors = cb.prior_from_interval([0.8, 0.5, 0.2], [1.25, 2, 5], log=True)
        >>> ax = cb.from_interval(0.62, 0.41, 0.94, log=True, prior=priors).plot()
        """
        with self._batch.add_error_context():
            if self.shape:
                return plot_batch(self._model, self._batch, ax)
            return plot_posterior(self._model, ax)

    def __getitem__(self, key: Any) -> Posterior:
        if not self.shape:
            raise TypeError(
                f"Indexing by {key!r} requires a batch; got one posterior, not a batch."
            )
        batch, batch_indices = self._batch.select_by_label(key)
        if not batch_indices.size:
            raise ValueError(f"The key must select at least one element; got {key!r}.")
        return Posterior(self._model.select_elements(batch_indices), batch)

    def __repr__(self) -> str:
        return format_posterior(self._model, self._batch)

    def __getstate__(self) -> bytes:
        """Return the state as a cloudpickle, since a likelihood may be a local function."""
        return serialize_object(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))

    def _reshape_to_batch(self, values: Any) -> ScalarOrArray:
        """Return `values`, a scalar or of shape (k,), in the shape of the batch."""
        return _unwrap_scalar(np.full(self._batch.size, values).reshape(self.shape))

    def _read_argument(self, values: ArrayLike, name: str) -> Array:
        """Return `values`, the argument called `name`, as floats aligned with the batch."""
        array = to_float_array(values, name)
        array, _ = align_to_labels(array, get_axis_labels(values), self._batch.labels, name)
        if missing_count := np.isnan(array).sum():
            raise ValueError(f"`{name}` must have no missing values; got {missing_count:,}.")
        return array

    def _evaluate_elementwise(
        self, function: Callable[[Array], Array], values: Array
    ) -> ScalarOrArray:
        """Return a `Model` method, `function`, at `values` broadcast against the batch."""
        with self._batch.add_error_context():
            return _unwrap_scalar(self._batch.apply_flattened(function, values))


def _unwrap_scalar(values: Array) -> ScalarOrArray:
    """Return `values` as a Python scalar if it has no dimensions, and otherwise unchanged."""
    return values if values.ndim else values.item()


def build_posterior(model: Model, prior: Prior | None, batch: BatchIndex) -> Posterior:
    """Attach `prior` to `model`, and run the diagnostics. Integration waits until it is needed."""
    model = replace(model, prior=prior)
    check_model(model, batch)
    return Posterior(model, batch)
