"""From a column's sorted values to the integer positions on which its dendrogram is exact."""

from fractions import Fraction
from math import ceil, frexp, log
from typing import NamedTuple

import numpy as np

from coterie.kernels.jit import kernel

POSITION_BITS = 60  # leaves room in an int64 for a gap plus a time
SPREAD_STEPS = 1 << 30  # coarse enough that the rounding in a change of units moves no position
TOLERANCES_IN_SPREAD = 1 << 10  # tells 32 scattered boxes apart, and keeps the dendrogram small
TAIL_SHARE = 0.05  # left out of the spread at each end
OUTLIER_SHARE, MOST_OUTLIERS = 0.01, 10  # more rows than this at one end may be a cluster
SAFE_EXPONENT = 900  # 2 ** this, times a gap and a count, is still a float


class Ruled(NamedTuple):
    positions: np.ndarray  # int64, sorted
    tolerance: int
    n_outliers: int  # rows at each end that were pulled in to the next one
    unit: float  # in the entropy, one step has length unit / exp(shift)
    shift: float = 0.0


def in_data_units(values: np.ndarray, tolerance: float) -> Ruled:
    """Scale by a power of two, which keeps every bit within 60 of the largest value's first."""
    exponent = POSITION_BITS - _exponent(values[0], values[-1])
    scales = 2.0 ** (exponent // 2), 2.0 ** (exponent - exponent // 2)  # one alone may overflow
    positions = np.empty(len(values), np.int64)
    _position(values, scales[0], 0.0, scales[1], positions)
    steps = ceil(Fraction(tolerance) * Fraction(2) ** exponent)
    safe = min(max(exponent, -SAFE_EXPONENT), SAFE_EXPONENT)
    steps = min(max(steps, 1), 4 << POSITION_BITS)
    return Ruled(positions, steps, 0, 2.0**-safe, (exponent - safe) * log(2))


def in_own_units(values: np.ndarray) -> Ruled:
    """Take a fixed share of the column's spread as both its tolerance and its unit of length."""
    n_outliers = min(int(OUTLIER_SHARE * len(values)), MOST_OUTLIERS)
    for n_outside in (int(TAIL_SHARE * len(values)), n_outliers, 0):
        low, high = values.item(n_outside), values.item(-1 - n_outside)
        if low < high:
            break
    else:
        return in_data_units(values, 0.0)  # a constant
    n_outliers = min(n_outliers, n_outside)
    scale = 2.0 ** (-_exponent(low, high) // 2)
    positions = np.empty(len(values), np.int64)
    _position(values, scale, low * scale, SPREAD_STEPS / (high * scale - low * scale), positions)
    positions[:n_outliers] = positions[n_outliers]
    positions[len(values) - n_outliers :] = positions[-1 - n_outliers]
    tolerance = SPREAD_STEPS // TOLERANCES_IN_SPREAD
    return Ruled(positions, tolerance, n_outliers, 1 / tolerance)


def _exponent(low: float, high: float) -> int:
    return frexp(max(-low, high))[1]


@kernel
def _position(
    values: np.ndarray, scale: float, origin: float, stretch: float, positions: np.ndarray
) -> None:
    end = 2.0**POSITION_BITS
    for row in range(len(values)):
        positions[row] = np.rint(min(max((values[row] * scale - origin) * stretch, -end), end))
