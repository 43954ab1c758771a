"""A table's features as the engine needs them: complete, off their grid, and tested."""

from typing import NamedTuple

import numpy as np

from coterie.kernels.jit import lean_kernel
from coterie.methods.engine.modes import valley_evidence
from coterie.methods.engine.subsampling import uniform
from coterie.methods.tables.encoding import FLAG, Encoding

DONORS = 512  # rows that lend their cells to the rows that lack some
ASKED_DONORS = 24  # if all these lack a cell too, their kind of row does, and it gets the mean
NEAR_DONORS = 4  # one of which lends, since the very nearest would make copies
FULLY_BLURRED = 32  # categories; with more, each has few of the working rows
COARSE = 0.5  # deviations between a column's values, from which they are like categories
TESTED_CELLS, FEWEST_TESTED = 1 << 15, 256  # for the test of each column


class Margins(NamedTuple):
    """What each number column shows by itself."""

    steps: np.ndarray  # the gap between adjacent values where they repeat, before tails are bent
    typical_steps: np.ndarray  # and after
    ties: np.ndarray  # the share of its commonest value
    has_modes: np.ndarray
    spreads: np.ndarray  # the deviation within its modes

    @classmethod
    def of(cls, numbers: np.ndarray, noise: np.ndarray, encoding: Encoding) -> Margins:
        rows = slice(max(TESTED_CELLS // max(numbers.shape[1], 1), FEWEST_TESTED))
        numbers, noise = numbers[rows], noise[rows]
        ordered = np.sort(numbers.T, axis=1)
        typical, spikes, ties = _grids(ordered)
        steps = np.zeros_like(typical)
        if typical.any():
            steps = _grids(np.ascontiguousarray(encoding.unbent(ordered.T).T, np.float32))[0]
        # Neither a spike, as at zero, nor the holes of a grid are a second mode.
        numbers = np.where(numbers == spikes, np.nan, numbers)
        modes = have_modes(_off_grid(numbers, steps, noise, encoding).T)
        if len(on_grid := np.flatnonzero(modes[0] & (steps > 0))):
            straight = encoding.unbent(numbers)
            steps[on_grid] = [_heaping(straight[:, place], steps[place]) for place in on_grid]
            modes = have_modes(_off_grid(numbers, steps, noise, encoding).T)
        return cls(steps, typical, ties, *modes)


def _heaping(values: np.ndarray, step: float) -> float:
    """The gap between round values that people prefer, as ages ending in 0 or 5. Else `step`."""
    grid, counts = np.unique_counts(values[values == values])
    sides = np.maximum(counts[:-2], counts[2:])
    heaps = 1 + np.flatnonzero((counts[1:-1] > 2 * sides) & (counts[1:-1] > 10))
    gaps = np.diff(grid[heaps])
    is_filled = np.diff(heaps) * step > 0.9 * gaps  # between tight groups the grid is empty
    return float(np.median(gaps)) if len(gaps) >= 3 and is_filled.mean() > 0.7 else step


def have_modes(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each line of values has a valley, and if so the deviation on its two sides."""
    lines = np.sort(lines, axis=1)
    needed = 1 + np.log(max(lines.size / 100, 1)) / 25  # more values, more chances
    has_modes, spreads = np.zeros(len(lines), bool), np.ones(len(lines), np.float32)
    for place, count in enumerate(np.count_nonzero(lines == lines, axis=1)):
        values = lines[place, :count]
        evidence, valley = valley_evidence(values)
        if evidence > needed:
            sides = np.split(values, [np.searchsorted(values, valley)])
            has_modes[place] = True
            spreads[place] = np.sqrt(sum(len(s) * s.var() for s in sides if len(s)) / count)
    return has_modes, spreads


def _grids(ordered: np.ndarray) -> np.ndarray:
    measures = np.empty((3, len(ordered)), np.float32)
    _measure_grids(np.ascontiguousarray(ordered), *measures)
    return measures


def _off_grid(
    numbers: np.ndarray, steps: np.ndarray, noise: np.ndarray, encoding: Encoding
) -> np.ndarray:
    return encoding.bent(encoding.unbent(numbers) + steps * noise) if steps.any() else numbers


def cell_noise(keys: np.ndarray, width: int) -> np.ndarray:
    """Uniform noise about 0 that depends on each row's key alone: rows of a fixed table, turned."""
    table = np.random.default_rng(0).random((251, width), np.float32)
    turns = np.random.default_rng(1).random((241, width), np.float32)
    noise = table[keys % np.uint64(251)] + turns[keys % np.uint64(241)]
    noise += uniform(keys).astype(np.float32)[:, None]
    return noise - np.floor(noise) - np.float32(0.5)


def dequantised(
    features: np.ndarray, steps: np.ndarray, noise: np.ndarray, encoding: Encoding
) -> np.ndarray:
    """Each cell moved up to halfway to an adjacent value, or to another row's category.

    A grid's holes are then no gaps, while columns that agree still leave a valley.
    """
    smooth, count = features.copy(), len(encoding.numbers)
    smooth[:, :count] = _off_grid(features[:, :count], steps, noise[:, :count], encoding)
    for place, flags in enumerate(encoding.flags.values()):
        own = features[:, flags]
        toward = (np.roll(own, place + 1, axis=0) - own) * blur_of(own.shape[1])
        smooth[:, flags] += toward * np.abs(noise[:, count + place, None])
    return smooth


def blur_of(n_categories: int) -> float:
    """How much noise a column's categories can bear, and still each show a peak."""
    return min(FULLY_BLURRED / max(n_categories, 1), 1) ** 0.75


def completed(features: np.ndarray, keys: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Missing cells lent by similar rows: a mean would put rows between the clusters."""
    missing = np.isnan(features)
    lacking = np.flatnonzero(missing.any(axis=1))
    if not len(lacking):
        return features
    known, present = np.where(missing, np.float32(0), features), (~missing).astype(np.float32)
    filled = np.where(missing, known.sum(axis=0) / present.sum(axis=0).clip(1), features)
    donors = np.arange(min(len(features), DONORS))
    ours, theirs, has, have = known[lacking], known[donors], present[lacking], present[donors]
    squares = (ours * ours) @ have.T + has @ (theirs * theirs).T - 2 * ours @ theirs.T
    # Few shared cells say little, so the mean square starts from that of two random rows.
    order = np.argsort((squares + 2) / (has @ have.T + 1), axis=1)[:, :ASKED_DONORS].copy()
    skipped = (keys[lacking] % np.uint64(min(NEAR_DONORS, len(donors) // 8 + 1))).astype(int)
    _lend(features, lacking, order, skipped, filled)
    return filled


def indicators(numbers: np.ndarray, flags: np.ndarray, most: int = 8) -> np.ndarray:
    """A 0/1 column for each quantile bin of each number, and for each category."""
    count = len(numbers)
    n_bins = int(np.clip(min(np.sqrt(count / 8), 48 / max(numbers.shape[1], 1) + 2), 2, most))
    ordered = np.sort(numbers, axis=0)
    present = np.count_nonzero(ordered == ordered, axis=0)
    ranks = np.arange(1, n_bins)[:, None] * present // n_bins
    edges = np.take_along_axis(ordered, ranks.clip(max=count - 1), axis=0)
    # An edge on the lowest value goes above it, and any other below, so a flag has two bins.
    edges = np.where(edges == ordered[0], np.nextafter(edges, np.inf), edges)
    bins = sum((numbers >= edge).astype(np.int8) for edge in edges) - np.isnan(numbers)
    columns = [*(bins == each for each in range(n_bins)), flags > FLAG / 2]
    return np.hstack(columns, dtype=np.float32)


@lean_kernel
def _measure_grids(
    ordered: np.ndarray, steps: np.ndarray, spikes: np.ndarray, ties: np.ndarray
) -> None:
    """A gap counts as often as its rarer side repeats. A spike is a value far above that grid."""
    for column in range(len(ordered)):
        values = ordered[column]
        total = weight = 0.0
        start = previous = longest = second = 0
        spike = np.float32(np.nan)
        while start < len(values) and values[start] == values[start]:
            stop = start + 1
            while stop < len(values) and values[stop] == values[start]:
                stop += 1
            if previous:
                total += min(previous, stop - start) * np.log(values[start] - values[start - 1])
                weight += min(previous, stop - start)
            second = max(second, min(longest, stop - start))
            if stop - start > longest:
                longest, spike = stop - start, values[start]
            previous, start = stop - start, stop
        steps[column] = np.exp(total / weight) if weight and second > 1 else 0
        ties[column] = longest / max(start, 1) if longest > 1 else 0
        spikes[column] = spike if longest > 5 * max(second, 1) else np.nan


@lean_kernel
def _lend(
    features: np.ndarray, lacking: np.ndarray, order: np.ndarray,
    skipped: np.ndarray, filled: np.ndarray,
) -> None:  # fmt: skip
    for place in range(len(lacking)):
        row = lacking[place]
        for feature in range(features.shape[1]):
            if np.isnan(features[row, feature]):
                for rank in range(skipped[place], order.shape[1]):
                    value = features[order[place, rank], feature]
                    if not np.isnan(value):
                        filled[row, feature] = value
                        break
