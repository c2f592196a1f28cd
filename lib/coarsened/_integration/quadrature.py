"""Adaptive Chebyshev quadrature of a batch of unnormalized densities.

Each density's axis is divided into panels. Arrays of node values have shape (nodes, panels) and
hold the panels of every batch element, so that one NumPy call serves the whole batch. See
"Quadrature" in chapters/numerics.md.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coarsened._array_utils import bisect_right
from coarsened._integration import chebyshev
from coarsened.typing import Array, FloatOrArray, IndexArray, Mask

# log_density(batch_indices, x): column j of x belongs to element batch_indices[j], or else to j.
type LogDensity = Callable[[IndexArray | None, Array], Array]

DEFAULT_TOLERANCE = 1e-8  # for one panel's error, relative to its density's total mass
EPSILON = float(np.finfo(float).eps)
_LOG_ZERO = -1e300  # finite, so that differences of log densities are never NaN
_MAX_SPLITS = 4000  # per batch element
_NEIGHBOR_OFFSETS = np.arange(3)[:, None]


class NormalApproximation(NamedTuple):
    """A rough `center` and `scale` of each density. They affect only the speed."""

    center: Array
    scale: Array


class PiecewiseDensity(NamedTuple):
    """Normalized densities as polynomials on panels, sorted by batch element and then by position.

    The methods take and return arrays of shape (m, k).
    """

    log_normalizer: Array  # per element: the log of the unnormalized integral
    relative_error: Array  # per element
    first_panel: IndexArray  # per element, followed by the total number of panels
    left: Array
    right: Array
    node_values: Array  # shape (nodes, panels)
    weight: Array  # per panel: converts an integral of `node_values` over [-1, 1] to probability
    cumulative_mass: Array  # of all earlier panels, including those of earlier elements

    def cdf(self, x: Array) -> Array:
        """Return the probability to the left of `x`."""
        first = self.first_panel[:-1]
        panel = bisect_right(self.left.take, first + 1, self.first_panel[1:], x) - 1
        left = self.left[panel]
        right = self.right[panel]
        t = 2 * (x.clip(left, right) - left) / (right - left) - 1
        area = chebyshev.integrate_up_to(self.node_values.take(panel.ravel(), axis=1), t.ravel())
        mass_before = self.cumulative_mass[panel] - self.cumulative_mass[first]
        return (mass_before + self.weight[panel] * area.reshape(t.shape)).clip(0, 1)

    def ppf(self, q: Array) -> Array:
        """Return the point that has probability `q` to its left."""
        first = self.first_panel[:-1]
        target_mass = self.cumulative_mass[first] + q
        panel = self.cumulative_mass.searchsorted(target_mass) - 1
        panel = np.minimum(np.maximum(panel, first), self.first_panel[1:] - 1).ravel()
        area = (target_mass.ravel() - self.cumulative_mass[panel]) / self.weight[panel]
        t = chebyshev.invert_integral(self.node_values.take(panel, axis=1), area)
        return ((self.left[panel] * (1 - t) + self.right[panel] * (1 + t)) / 2).reshape(q.shape)


class _Panels(NamedTuple):
    """Evaluated panels. `area` and `error` are on [-1, 1], for a density scaled to a peak of 1."""

    batch_index: IndexArray
    left: Array
    right: Array
    max_log_density: Array
    area: Array
    error: Array
    has_sharp_peak: Mask
    storage_index: IndexArray  # the column of the panel's node values, among all those evaluated

    def select_panels(self, selector: Mask | IndexArray) -> _Panels:
        """Return the panels that a mask or an array of indices selects."""
        return _Panels._make(field[selector] for field in self)

    def append_panels(self, other: _Panels) -> _Panels:
        """Return these panels followed by `other`."""
        return _Panels(*map(np.concatenate, zip(self, other, strict=True)))


class _Normalization(NamedTuple):
    """The current estimate of each density's integral."""

    weight: Array  # per panel: converts `area` to probability
    max_log_density: Array  # per element
    log_normalizer: Array  # per element


def integrate_densities(
    log_density: LogDensity,
    breakpoints: Array,
    approximation: NormalApproximation,
    truncated_width: Array,
    tolerance: float,
    evaluate_all_panels: bool,
) -> PiecewiseDensity:
    """Integrate exp(`log_density`) between each batch element's outermost `breakpoints`.

    Parameters
    ----------
    breakpoints : shape (points, k)
        The initial panels' endpoints, sorted in each column, with one near every mode.
    truncated_width : shape (2, k)
        The density at each outermost breakpoint, times this width, counts as error.
    tolerance : float
        A panel is split while its error, relative to the total mass, exceeds this.
    evaluate_all_panels : bool
        If False, a panel is evaluated only once its endpoints show that its mass may matter.
    """
    batch_size = breakpoints.shape[1]
    log_negligible = np.log(tolerance / 100)
    breakpoint_log_density = np.fmax(log_density(None, breakpoints), _LOG_ZERO)
    log_mass_bound = _bound_panel_mass(breakpoints, breakpoint_log_density)
    needs_evaluation = log_mass_bound > -np.inf
    if not evaluate_all_panels:
        log_margin = np.log(approximation.scale) + log_negligible
        needs_evaluation &= _find_main_panels(breakpoint_log_density, log_mass_bound, log_margin)

    batch_indices, endpoints = _activate_panels(breakpoints, log_mass_bound, needs_evaluation)
    panels, node_values = _evaluate_panels(log_density, batch_indices, endpoints, 0)
    stored_values = [node_values]
    while True:
        # The totals change as peaks are found, so every iteration tests every panel again.
        normalization = _normalize_panels(panels, batch_size)
        needs_evaluation = log_mass_bound > normalization.log_normalizer + log_negligible
        max_panels = len(breakpoints) + _MAX_SPLITS
        needs_split = _find_panels_to_split(panels, normalization.weight, tolerance, max_panels)
        if not (needs_split.any() or needs_evaluation.any()):
            break

        new_indices, new_endpoints = _activate_panels(breakpoints, log_mass_bound, needs_evaluation)
        parents = panels.select_panels(needs_split)
        middle = _compute_split_points(parents, approximation)
        batch_indices = np.concatenate([new_indices, parents.batch_index, parents.batch_index])
        endpoints = np.hstack([new_endpoints, [parents.left, middle], [middle, parents.right]])
        offset = sum(values.shape[1] for values in stored_values)
        new_panels, node_values = _evaluate_panels(log_density, batch_indices, endpoints, offset)
        stored_values.append(node_values)
        panels = panels.select_panels(~needs_split).append_panels(new_panels)

    end_log_density = breakpoint_log_density[[0, -1]] - normalization.log_normalizer
    truncation_error = (np.exp(end_log_density) * truncated_width).sum(0)
    return _assemble_density(panels, stored_values, normalization, truncation_error)


def _bound_panel_mass(breakpoints: Array, log_density: Array) -> Array:
    """Return a bound on each panel's log mass, if `log_density` is monotone between breakpoints."""
    widths = breakpoints[1:] - breakpoints[:-1]
    return np.maximum(log_density[:-1], log_density[1:]) + np.log(widths)


def _find_main_panels(log_density: Array, log_mass_bound: Array, log_margin: FloatOrArray) -> Mask:
    """Return a mask of the panels to evaluate first, given `log_density` at the breakpoints.

    They adjoin a local maximum, or have a `log_mass_bound` within `log_margin` of the global one.
    """
    threshold = np.minimum(log_density.max(0) + log_margin, log_mass_bound.max(0))
    is_main = log_mass_bound >= threshold
    is_peak = (log_density[1:-1] > log_density[:-2]) & (log_density[1:-1] >= log_density[2:])
    is_main[1:] |= is_peak
    is_main[:-1] |= is_peak
    return is_main


def _activate_panels(
    breakpoints: Array, log_mass_bound: Array, needs_evaluation: Mask
) -> tuple[IndexArray, Array]:
    """Return the batch index and endpoints of each panel selected by `needs_evaluation`.

    Sets their `log_mass_bound` to -inf in place, so that no panel is activated twice.
    """
    batch_indices, panel_indices = needs_evaluation.T.nonzero()
    log_mass_bound[panel_indices, batch_indices] = -np.inf
    left = breakpoints[panel_indices, batch_indices]
    right = breakpoints[panel_indices + 1, batch_indices]
    return batch_indices, np.array([left, right])


def _evaluate_panels(
    log_density: LogDensity, batch_indices: IndexArray, endpoints: Array, storage_offset: int
) -> tuple[_Panels, Array]:
    """Return the panels with these `endpoints`, and their node values scaled to a peak of 1.

    The panels' storage indices start at `storage_offset`.
    """
    log_values = log_density(batch_indices, chebyshev.compute_nodes(endpoints))
    np.fmax(log_values, _LOG_ZERO, out=log_values)
    max_log_density = log_values.max(0)
    has_sharp_peak = _detect_sharp_peaks(log_values)
    log_values -= max_log_density
    np.maximum(log_values, -200, out=log_values)  # exp is slow when it underflows
    node_values = np.exp(log_values, out=log_values)
    area, error = chebyshev.compute_area_and_error(node_values)
    panels = _Panels(
        batch_index=batch_indices,
        left=endpoints[0],
        right=endpoints[1],
        max_log_density=max_log_density,
        area=area,
        error=error,
        has_sharp_peak=has_sharp_peak,
        storage_index=storage_offset + np.arange(batch_indices.size),
    )
    return panels, node_values


def _detect_sharp_peaks(log_values: Array) -> Mask:
    """Return whether each column of `log_values` has a peak too narrow for the nodes to resolve."""
    is_rising = log_values[1:] > log_values[:-1]
    is_peak = is_rising[:-1] & ~is_rising[1:]
    node, panel = np.unravel_index(np.flatnonzero(is_peak), is_peak.shape)
    before, peak, after = log_values[node + _NEIGHBOR_OFFSETS, panel]
    # A drop on one side only is a step, whose height the nodes do give.
    is_sharp = (peak - np.minimum(before, after) > 4) & (peak - np.maximum(before, after) > 1e-6)
    return np.bincount(panel, is_sharp, log_values.shape[1]) > 0


def _normalize_panels(panels: _Panels, batch_size: int) -> _Normalization:
    """Return each batch element's integral over `panels`, and the weights that normalize it."""
    max_log_density = np.full(batch_size, _LOG_ZERO)
    np.maximum.at(max_log_density, panels.batch_index, panels.max_log_density)
    relative_peak = np.exp(panels.max_log_density - max_log_density[panels.batch_index])
    weight = relative_peak * (panels.right - panels.left) / 2
    total = np.bincount(panels.batch_index, weight * panels.area, batch_size)
    weight /= total[panels.batch_index]
    return _Normalization(weight, max_log_density, max_log_density + np.log(total))


def _find_panels_to_split(
    panels: _Panels, weight: Array, tolerance: float, max_panels: int
) -> Mask:
    """Return a mask of the `panels` that miss `tolerance` and that splitting can improve.

    Splitting cannot once rounding dominates, and stops at `max_panels` per batch element.
    """
    needs_split = (weight * panels.error > tolerance) | panels.has_sharp_peak
    if needs_split.any():
        rounding_error = 8 * EPSILON * abs(panels.max_log_density) * panels.area
        min_width = 8 * EPSILON * np.maximum(abs(panels.left), abs(panels.right))
        needs_split &= panels.error > rounding_error
        needs_split &= panels.right - panels.left > min_width
        needs_split &= np.bincount(panels.batch_index)[panels.batch_index] < max_panels
    return needs_split


def _compute_split_points(panels: _Panels, approximation: NormalApproximation) -> Array:
    """Return where to split each of `panels`, so as to suit a power-law tail.

    That is the arithmetic midpoint near the center of `approximation`, and the geometric far away.
    """
    center = approximation.center[panels.batch_index]
    scale = approximation.scale[panels.batch_index]
    left_distance = np.hypot(panels.left - center, scale)
    right_distance = np.hypot(panels.right - center, scale)
    left_odds = np.sqrt(right_distance) / np.sqrt(left_distance)
    return panels.left / (1 + 1 / left_odds) + panels.right / (1 + left_odds)


def _assemble_density(
    panels: _Panels,
    stored_values: list[Array],
    normalization: _Normalization,
    truncation_error: Array,
) -> PiecewiseDensity:
    """Sort the final `panels` and their `stored_values`, and total each element's error."""
    batch_size = normalization.log_normalizer.size
    weight = normalization.weight
    squared_error = np.bincount(panels.batch_index, (weight * panels.error) ** 2, batch_size)
    rounding_error = EPSILON * abs(normalization.max_log_density)

    node_values = stored_values[0]
    if len(stored_values) > 1:  # otherwise the panels are in order already
        order = np.lexsort((panels.left, panels.batch_index))
        panels = panels.select_panels(order)
        weight = weight[order]
        node_values = np.hstack(stored_values).take(panels.storage_index, axis=1)
    return PiecewiseDensity(
        log_normalizer=normalization.log_normalizer,
        relative_error=np.sqrt(squared_error) + rounding_error + truncation_error,
        first_panel=panels.batch_index.searchsorted(np.arange(batch_size + 1)),
        left=panels.left,
        right=panels.right,
        node_values=node_values,
        weight=weight,
        cumulative_mass=np.concatenate([[0], (weight * panels.area).cumsum()]),
    )
