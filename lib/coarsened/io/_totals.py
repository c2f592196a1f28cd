"""Detection of totals in one column by arithmetic alone, whatever their labels.

A block is a total and the adjacent rows that it covers. If those hold d - 1 further levels of
subtotals, they sum to d times the total, and d is the block's depth. A block of one record is
trivial: it only repeats a value, as data often do.
"""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from coarsened.typing import Array, IndexArray, Mask

SUMMARY_RTOL = 0.002  # allows for rounding
MIN_MEMBER_COUNT = 3  # a sum of fewer values is likely to match by chance
MAX_DEPTH = 3

# A block is precise if so close a match has at most this probability by chance.
_MAX_CHANCE_PROBABILITY = 0.01
# Where no block is precise, nontrivial blocks must cover this fraction of the rows.
_MIN_IMPRECISE_COVERAGE = 3 / 4
# Where only part of a column divides into blocks, this many must be precise.
_MIN_PRECISE_BLOCK_COUNT = 3
# A scan stops when the rows outside nontrivial blocks outnumber those inside by this many.
_MAX_UNCOVERED_EXCESS = 50
# Negative values can end a block this many rows after its sum first reaches the target.
_LOOKAHEAD_ROW_COUNT = 10
_RESOLUTION_SAMPLE_SIZE = 100
_RESOLUTION_DIGITS = 6
_NO_INDICES = np.array([], dtype=np.intp)


class _Block(NamedTuple):
    """The total at the index `start`, and the rows below it up to the index `stop`, exclusive."""

    start: int
    stop: int
    is_precise: bool

    @property
    def member_count(self) -> int:
        """The number of rows below the total."""
        return self.stop - self.start - 1


class _BlockFinder:
    """A search for blocks in the nonzero `values`, whose totals are above their members."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self._resolution = _estimate_resolution(values)
        self._cumulative_sums = values.cumsum()
        self._running_maxima = np.maximum.accumulate(self._cumulative_sums)

    def find_block(self, start: int, depth: int) -> _Block | None:
        """Return the block of `depth` whose total is at the index `start`, or None."""
        total = self.values[start]
        target = self._cumulative_sums[start] + depth * total
        crossing = int(self._running_maxima.searchsorted(target))
        first_candidate = max(crossing - 1, start + 1)
        candidate_sums = self._cumulative_sums[first_candidate : crossing + _LOOKAHEAD_ROW_COUNT]
        if len(candidate_sums) == 0:
            return None
        errors = np.abs(candidate_sums - target)
        best = int(errors.argmin())
        if errors[best] > SUMMARY_RTOL * depth * abs(total):
            return None
        stop = first_candidate + best + 1
        members = self.values[start + 1 : stop]
        has_larger_subtotal = depth > 1 and members.max() > total
        # Values that mostly cancel, such as changes, reach any target by chance.
        mostly_cancel = np.abs(members).sum() > 2 * depth * abs(total)
        if has_larger_subtotal or mostly_cancel:
            return None
        # A running sum lands in an interval with a probability of about its width over the step.
        mean_step = depth * abs(total) / len(members)
        chance_probability = (self._resolution + 2 * errors[best]) / mean_step
        return _Block(start, stop, is_precise=chance_probability <= _MAX_CHANCE_PROBABILITY)

    def has_distinct_members(self, block: _Block) -> bool:
        """Return whether the members of `block` differ, unlike those of a doubled dose."""
        members = self.values[block.start + 1 : block.stop]
        return bool((members != members[0]).any())


def find_totals(values: Array) -> Mask:
    """Return whether arithmetic shows each of a column's `values` to be a total of others."""
    is_total = np.zeros(len(values), dtype=bool)
    remaining = np.flatnonzero(np.abs(values) > 0)
    for _ in range(MAX_DEPTH):
        level = _find_one_level(values[remaining])
        if len(level) == 0:
            break
        is_total[remaining[level]] = True
        remaining = np.delete(remaining, level)
    return is_total


def _find_one_level(values: Array) -> IndexArray:
    """Return the indices of the totals at one level of the nonzero `values`, which may be none."""
    if len(values) == 0:
        return _NO_INDICES
    if values.sum() < 0:
        values = -values
    indices = np.arange(len(values))
    # The first of each pair is for totals above their members, and the second for totals below.
    orders = indices, indices[::-1]
    finders = _BlockFinder(values), _BlockFinder(values[::-1])

    for depth in range(1, MAX_DEPTH + 1):
        for order, finder in zip(orders, finders, strict=True):
            totals = order[[block.start for block in _partition_into_blocks(finder, depth)]]
            if len(totals) and (depth == 1 or _has_subtotals(values, totals)):
                return totals
    if len(sums := _find_largest_sums(values)):
        return sums
    if len(grand_totals := _find_grand_totals(values)):
        return grand_totals
    for order, finder in zip(orders, finders, strict=True):
        if blocks := _find_precise_blocks(finder):
            return order[[block.start for block in blocks]]
    return _NO_INDICES


def _has_subtotals(values: Array, totals: IndexArray) -> bool:
    """Return whether `values` have a further level of totals, besides the indices `totals`."""
    return len(_find_one_level(np.delete(values, totals))) > 0


def _find_largest_sums(values: Array) -> IndexArray:
    """Return the indices at which the largest of `values` is the sum of the rest or those above."""
    magnitudes = np.abs(values)
    indices = np.flatnonzero(magnitudes == magnitudes.max())
    largest = values[indices]
    tolerance = SUMMARY_RTOL * magnitudes.max()
    sums_of_others = values.sum() - largest
    sums_above = values.cumsum()[indices] - largest
    is_sum = (np.abs(sums_of_others - largest) < tolerance) & (len(values) > MIN_MEMBER_COUNT)
    is_sum |= (np.abs(sums_above - largest) < tolerance) & (indices >= MIN_MEMBER_COUNT)
    return indices[is_sum]


def _find_grand_totals(values: Array) -> IndexArray:
    """Return the index of the largest of `values`, if the rest are its block of depth 2 or more.

    It must be first or last. Small counts match by chance, so they must also show their subtotals.
    """
    largest = values.max()
    sum_of_others = values.sum() - largest
    is_coarse = _estimate_resolution(values) > _MAX_CHANCE_PROBABILITY * values.mean()
    ends = np.array([0, len(values) - 1])
    indices = ends[values[ends] == largest][:1]
    for depth in range(2, MAX_DEPTH + 1):
        has_enough_members = len(values) > MIN_MEMBER_COUNT * depth
        is_match = abs(sum_of_others / depth - largest) < SUMMARY_RTOL * largest
        if len(indices) and has_enough_members and is_match:
            is_confirmed = not is_coarse or _has_subtotals(values, indices)
            return indices if is_confirmed else _NO_INDICES
    return _NO_INDICES


def _partition_into_blocks(finder: _BlockFinder, depth: int) -> list[_Block]:
    """Return blocks of `depth` that cover all the values of `finder`, or else none.

    Small counts can divide into blocks by chance. So one nontrivial block must be precise, or
    nontrivial blocks must cover most rows and not all be the same, as in 3, 2, 1, 3, 2, 1.
    """
    blocks = []
    nontrivial_blocks = []
    covered_count = 0
    start = 0
    while start < len(finder.values):
        block = finder.find_block(start, depth)
        if block is None or _is_sparsely_covered(start, covered_count):
            return []
        blocks.append(block)
        if block.member_count > depth:
            nontrivial_blocks.append(block)
            covered_count += block.stop - block.start
        start = block.stop

    has_precise_block = any(
        block.is_precise and finder.has_distinct_members(block) for block in nontrivial_blocks
    )
    distinct_blocks = {
        tuple(finder.values[block.start : block.stop]) for block in nontrivial_blocks
    }
    covers_most = covered_count >= _MIN_IMPRECISE_COVERAGE * len(finder.values)
    is_convincing = has_precise_block or (covers_most and len(distinct_blocks) > 1)
    return blocks if is_convincing else []


def _find_precise_blocks(finder: _BlockFinder) -> list[_Block]:
    """Return the precise blocks of depth 1 in `finder`, if enough of them cover half its rows.

    This finds subtotals where some records have none, or where some are not exact.
    """
    blocks = []
    nontrivial_totals = set()
    covered_count = 0
    start = 0
    while start < len(finder.values) and not _is_sparsely_covered(start, covered_count):
        block = finder.find_block(start, depth=1)
        if block is None or not block.is_precise:
            start += 1
            continue
        blocks.append(block)
        if finder.has_distinct_members(block):
            nontrivial_totals.add(finder.values[start])
            covered_count += block.stop - block.start
        start = block.stop

    has_enough_blocks = len(nontrivial_totals) >= _MIN_PRECISE_BLOCK_COUNT
    covers_half = 2 * covered_count >= len(finder.values)
    return blocks if has_enough_blocks and covers_half else []


def _is_sparsely_covered(scanned_count: int, covered_count: int) -> bool:
    """Return whether a scan may stop: far fewer than half its rows are in nontrivial blocks."""
    return scanned_count > 2 * covered_count + _MAX_UNCOVERED_EXCESS


def _estimate_resolution(values: Array) -> float:
    """Return the greatest common divisor of the first `values`, such as 0.01 for dollar amounts."""
    scale = 10**_RESOLUTION_DIGITS
    sample = values[:_RESOLUTION_SAMPLE_SIZE].tolist()
    return math.gcd(*(round(Decimal(value) * scale) for value in sample)) / scale
