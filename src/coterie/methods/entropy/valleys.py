"""What the stopping rule knows of a cut: whether it is clear, with rows thinning out around it."""

from math import log
from typing import NamedTuple

import numpy as np

from coterie.kernels.jit import inner_kernel, lean_kernel

# Chance shows evidence E about once in exp(E) tries, and each value of a table is a try. So a
# clear cut needs the logarithm of their number, and this much more.
MARGIN = 2.0
FEWEST_MARKS = 8  # values further apart than this share of the range are groups, not rounding
PROBES = 64  # rows at which the rounding is measured


class _Bar(NamedTuple):
    """What each side of a clear cut must show."""

    evidence: float  # a log-likelihood ratio
    depth: float  # how many times denser it gets
    rounding: float  # of the values: so much of a gap does not count
    densest: float  # no stretch of the column has more rows to a unit of length


def merits(positions: np.ndarray, ranks: np.ndarray, n_columns: int) -> tuple[np.ndarray, int]:
    """How many rows each cut sets apart between the clear cuts, negated unless it is clear itself.

    Cut `i` has `ranks[i]` of the sorted positions below it. The number of clear cuts comes second.
    """
    # A shallow valley may be one cluster between two piles of others. With more columns, more
    # such valleys turn up, and fewer are needed.
    depth, evidence = 1.0 + n_columns, MARGIN + log(len(positions) * n_columns)
    found, scratch = np.empty_like(ranks), np.empty((3, len(ranks) + PROBES), np.int64)
    return found, _judge(positions, ranks, evidence, depth, scratch, found)


@inner_kernel
def _rounding(positions: np.ndarray, steps: np.ndarray) -> float:
    """The usual step to the next distinct value: whole years of age have no gaps between them."""
    n_steps = following = 0
    for probe in range(0, len(positions), len(positions) // PROBES + 1):
        if positions[probe] < positions[-1]:
            following = max(following, probe)
            while positions[following] == positions[probe]:
                following += 1
            steps[n_steps] = positions[following] - positions[probe]
            n_steps += 1
    median = 1
    for step in steps[:n_steps]:
        n_below = 0
        for at in range(n_steps):
            n_below += steps[at] < step
        median = max(median, step if n_below <= n_steps // 2 else 1)
    return float(median) if float(median) * FEWEST_MARKS < positions[-1] - positions[0] else 1.0


@inner_kernel
def _densest(positions: np.ndarray, rounding: float) -> float:
    """A bound on rows / (length + rounding), over all stretches."""
    # If a window as long as the rounding holds `most` rows, length / rounding + 1 windows cover it.
    most = 1
    for row in range(len(positions)):
        while row >= most and positions[row] - positions[row - most] <= rounding:
            most += 1
    return most / rounding * (1 + 1e-9)  # with room for the error of floats


@inner_kernel
def _evidence(near_rows: int, near_length: float, far_rows: int, far_length: float) -> float:
    """The log-likelihood ratio of two densities against one."""
    pooled = (near_rows + far_rows) / (near_length + far_length)
    far = far_rows * log(far_rows / (far_length * pooled))
    return far + near_rows * log(near_rows / (near_length * pooled)) if near_rows else far


@inner_kernel
def _rises(side: np.ndarray, across: int, bar: _Bar) -> bool:
    """Whether the density rises through `side`, which runs from a cut with `across` behind it.

    It compares the `near` rows next to the cut, perhaps none, with the `far` rows after them.
    """
    near = int(0.0)  # for a literal 0, numba would compile `_evidence` again
    half_gap = (abs(side[0] - across) - bar.rounding) / 2
    # Depth needs densest * near_length >= depth * near, and near_length is at most the whole side.
    most_near = bar.densest * max(half_gap + abs(side[-1] - side[0]), 0) / bar.depth
    while near < len(side) and near <= most_near:
        near_length = half_gap + abs(side[near] - side[0])
        # Where the near rows are the sparser, ln(1 + x) <= x bounds the evidence by the rows that
        # the far density would put in their place: far * near_length / far_length.
        needed = max(bar.depth * near, bar.evidence)
        far = len(side) - near - 1 if bar.densest * near_length >= needed else 0
        # No stretch is shorter than the rounding, so fewer rows than this are never deep enough.
        while far and far * near_length >= needed * bar.rounding:
            far_length = abs(side[near + far] - side[near]) + bar.rounding
            is_deep = far * near_length >= needed * far_length
            if is_deep and _evidence(near, near_length, far, far_length) > bar.evidence:
                return True
            far = far * 2 // 3
        near += near // 2 + 1
    return False


@inner_kernel
def _around(bounds: np.ndarray, rank: int) -> tuple[int, int]:
    """The nearest bounds below and above a rank. The first two are the column's ends."""
    start, stop = bounds[0], bounds[1]
    for bound in bounds[2:]:
        start = max(start, bound if bound < rank else 0)
        stop = min(stop, bound if bound > rank else stop)
    return start, stop


@inner_kernel
def _is_clear(positions: np.ndarray, bounds: np.ndarray, rank: int, bar: _Bar) -> bool:
    start, stop = _around(bounds, rank)
    below, above = positions[start:rank][::-1], positions[rank:stop:1]
    few, many = (below, above) if len(below) < len(above) else (above, below)
    return _rises(few, many[0], bar) and _rises(many, few[0], bar)  # the first fails more often


@lean_kernel
def _judge(
    positions: np.ndarray,
    ranks: np.ndarray,
    evidence: float,
    depth: float,
    scratch: np.ndarray,
    found: np.ndarray,
) -> int:
    """Judge the cuts from the widest gap down, each between the clear cuts before it."""
    bounds, gaps, order = scratch[0], scratch[1, : len(ranks)], scratch[2, : len(ranks)]
    rounding = _rounding(positions, scratch[0])
    bar = _Bar(evidence, depth, rounding, _densest(positions, rounding))
    bounds[0], bounds[1], n_bounds, any_clear = 0, len(positions), 2, False
    most_near = int(min(bar.densest * (positions[-1] - positions[0]) / depth, len(positions)))
    for cut, rank in enumerate(ranks):
        found[cut], gaps[cut] = -1, positions[rank] - positions[rank - 1]
        # The bounds of `_rises`: half the gap must give the evidence, or near rows the depth.
        widest = positions[min(rank + most_near, len(positions) - 1)] - positions[rank - 1]
        if bar.densest * gaps[cut] < 2 * evidence and bar.densest * widest < depth:
            continue
        # The first clear cut is judged between the ends. So if none is clear there, none is at all.
        any_clear = any_clear or _is_clear(positions, bounds[:2], rank, bar)
    if any_clear:
        _widest_first(gaps, order)
        for cut in order:
            if _is_clear(positions, bounds[:n_bounds], ranks[cut], bar):
                bounds[n_bounds], found[cut] = ranks[cut], 1
                n_bounds += 1
    for cut, rank in enumerate(ranks):
        start, stop = _around(bounds[:n_bounds], rank)
        found[cut] *= min(rank - start, stop - rank)
    return n_bounds - 2


@inner_kernel
def _widest_first(gaps: np.ndarray, order: np.ndarray) -> None:
    """A stable argsort by counting, which for so few is quicker to run and to compile."""
    for cut, gap in enumerate(gaps):
        place = 0
        for other in range(len(gaps)):
            place += gaps[other] > gap - (other < cut)
        order[place] = cut
