"""What the stopping rule knows of a cut: whether it is clear, with rows thinning out around it."""

from math import log
from typing import NamedTuple

import numpy as np

from coterie.kernels.jit import inner_kernel, lean_kernel

# Chance shows evidence E about once in exp(E) tries, and each value of a table is a try. So a
# clear cut needs the logarithm of their number, and this much more.
MARGIN = 2.0
FEWEST_MARKS = 8  # values further apart than this part of the range are groups, not rounding
PROBES = 64  # rows at which the rounding is measured


class _Bar(NamedTuple):
    """What each side of a clear cut must show."""

    evidence: float  # a log-likelihood ratio
    depth: float  # how many times denser it gets
    rounding: float  # of the values: so much of a gap does not count


def merits(positions: np.ndarray, ranks: np.ndarray, n_columns: int) -> np.ndarray:
    """How many rows each cut sets apart between the clear cuts, negated unless it is clear itself.

    Cut `i` has `ranks[i]` of the sorted positions below it.
    """
    bar = _Bar(
        evidence=MARGIN + log(len(positions) * n_columns),
        # A shallow valley may be one cluster between two piles of others. With more columns, more
        # such valleys turn up, and fewer are needed.
        depth=1.0 + n_columns,
        rounding=_rounding(positions),
    )
    widest_first = np.argsort(positions[ranks - 1] - positions[ranks], kind="stable")
    bounds = np.zeros(len(ranks) + 2, np.int64)
    n_bounds = _bound(positions, ranks[widest_first], bar, bounds)
    bounds = np.sort(bounds[:n_bounds])
    at, above = bounds.searchsorted(ranks), bounds.searchsorted(ranks, "right")
    set_apart = np.minimum(ranks - bounds[at - 1], bounds[above] - ranks)
    return np.where(above > at, set_apart, -set_apart)


def _rounding(positions: np.ndarray) -> float:
    """The usual step to the next distinct value: whole years of age have no gaps between them."""
    probes = positions[:: len(positions) // PROBES + 1]
    probes = probes[probes < positions[-1]]
    steps = np.sort(positions[positions.searchsorted(probes, "right")] - probes)
    usual = float(steps[len(steps) // 2]) if len(steps) else 1.0
    return usual if usual * FEWEST_MARKS < positions[-1] - positions[0] else 1.0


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
    while near < len(side):
        near_length = (abs(side[0] - across) - bar.rounding) / 2 + abs(side[near] - side[0])
        far = len(side) - near - 1
        # No stretch is shorter than the rounding, so fewer rows than this are never deep enough.
        while far and near_length > 0 and far * near_length >= bar.depth * near * bar.rounding:
            far_length = abs(side[near + far] - side[near]) + bar.rounding
            is_deep = far * near_length >= bar.depth * near * far_length
            if is_deep and _evidence(near, near_length, far, far_length) > bar.evidence:
                return True
            far = far * 2 // 3
        near += near // 2 + 1
    return False


@lean_kernel
def _bound(
    positions: np.ndarray,
    ranks: np.ndarray,
    bar: _Bar,
    bounds: np.ndarray,
) -> int:
    """List both ends and the clear cuts, each judged between those before it, and count them."""
    bounds[0], bounds[1], n_bounds = 0, len(positions), 2
    for rank in ranks:
        start, stop = bounds[0], bounds[1]
        for i in range(2, n_bounds):
            start = max(start, bounds[i] if bounds[i] < rank else 0)
            stop = min(stop, bounds[i] if bounds[i] > rank else stop)
        below, above = positions[start:rank][::-1], positions[rank:stop:1]
        if _rises(below, above[0], bar) and _rises(above, below[0], bar):
            bounds[n_bounds] = rank
            n_bounds += 1
    return n_bounds
