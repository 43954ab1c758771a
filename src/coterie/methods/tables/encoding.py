"""From the cells of a row to its features: numbers on one scale, and a flag for each category."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from coterie.data.state import State, require, require_array
from coterie.data.table import Column, Positions, Table
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError
from coterie.kernels.jit import kernel

BULK = 0.05  # a column's bulk leaves out this share of the rows at each end
FENCE = 0.35  # the scale is linear this many bulks beyond the bulk: 2.8 deviations of a Gaussian
MOST_CATEGORIES = 32  # of one column; a rarer category is too small to shape a cluster
FLAG = 0.5**0.5  # so that two categories lie one deviation apart
WILD = 6.0  # on the bent scale: some 25 deviations of a Gaussian
SKEWED = 5.0  # an amount's values lie this many times sparser in its top third than in its lowest
FEWEST_SKEWED = 100  # values from which a skew can be told from chance
STEEPEST = 300.0  # the largest exponent whose square still fits a float64
LARGEST_FEATURE = 1e6  # keeps squared distances far inside float32


class Encoding(State):
    """A number is linear between its fences and logarithmic beyond, in deviations of its column.

    So a long tail or a wild value keeps its order and loses its pull. Missing cells become NaN.
    """

    numbers: tuple[str, ...]  # the number and date columns
    centres: np.ndarray  # float64 for each of them, in its own unit
    scales: np.ndarray  # likewise
    fences: np.ndarray  # float64 (3, numbers), in deviations: low, high, and the tails' bend
    categories: dict[str, Vocabulary]

    def __post_init__(self) -> None:
        count = len(self.numbers)
        require(len(set(self.names)) == len(self.names), "each column once")
        require_array(self.centres, np.float64, [count])
        require_array(self.scales, np.float64, [count])
        require_array(self.fences, np.float64, [3, count])
        require((self.scales > 0).all() and (self.fences[2] > 0).all(), "positive scales")

    @classmethod
    def learn(cls, rows: Table, names: Sequence[str]) -> Self:
        kind_of = dict(zip(rows.names, rows.kinds, strict=True))
        numbers = tuple(name for name in names if kind_of[name] != "category")
        categories = {n: _commonest(rows.columns[n]) for n in names if kind_of[n] == "category"}
        values = rows.numbers(numbers)
        if (infinite := np.isinf(values).any(axis=0)).any():
            raise _infinite(numbers[infinite.argmax()])
        return cls(numbers, *_scaling(values), categories)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.numbers, *self.categories)

    @cached_property
    def flags(self) -> dict[str, slice]:
        """Where each category column's features stand."""
        flags, start = {}, len(self.numbers)
        for name, categories in self.categories.items():
            flags[name] = slice(start, start := start + len(categories))
        return flags

    @cached_property
    def width(self) -> int:
        return len(self.numbers) + sum(map(len, self.categories.values()))

    def encode(self, rows: Table, positions: Positions = slice(None)) -> np.ndarray:
        """The float32 features of some rows."""
        features = self._from_numbers(rows.numbers(self.numbers, positions))
        for name, flags in self.flags.items():
            column = rows.columns[name].take(positions)
            codes = column.codes_in(self.categories[name])
            known = np.flatnonzero(codes >= 0)
            features[known, flags.start + codes[known]] = FLAG
            features[column.values < 0, flags] = np.nan
        return features

    def _from_numbers(self, values: np.ndarray) -> np.ndarray:
        features = np.zeros((len(values), self.width), np.float32)
        infinite = _scale(values, self.centres, self.scales, self.fences, features)
        if infinite >= 0:
            raise _infinite(self.numbers[infinite])
        return features

    def is_wild(self, features: np.ndarray) -> np.ndarray:
        """Whether each row has a number far out in a tail."""
        numbers = features[:, : len(self.numbers)]
        low, high = self.fences[:2].astype(np.float32)
        return (numbers < np.minimum(low, -WILD)).any(1) | (numbers > np.maximum(high, WILD)).any(1)

    def straightened(self, features: np.ndarray) -> np.ndarray:
        """The features as they would be with no bend in the tails."""
        straight, (low, high, bend) = features.astype(float), self.fences
        numbers = straight[:, : len(self.numbers)]
        beyond = (numbers - np.clip(numbers, low, high)) / bend
        numbers += bend * (np.sign(beyond) * np.expm1(np.abs(beyond).clip(max=STEEPEST)) - beyond)
        return straight

    def translate(self, features: np.ndarray, source: "Encoding") -> np.ndarray:
        """Another encoding's features as these. A column that it lacks is missing."""
        with np.errstate(over="ignore"):
            values = source.straightened(features)[:, : len(source.numbers)] * source.scales
            values = np.nan_to_num(values + source.centres)
        values = np.column_stack([values, np.full(len(values), np.nan)])
        translated = self._from_numbers(values.take(self._places_in(source), axis=1))
        for name, flags in self.flags.items():
            if name not in source.categories:
                translated[:, flags] = np.nan
                continue
            places = self.categories[name].find(source.categories[name])
            theirs = features[:, source.flags[name]]
            translated[:, flags.start + places[places >= 0]] = theirs[:, places >= 0]
        return translated

    def covering(self, other: "Encoding") -> tuple[Self, np.ndarray]:
        """These scales with room for another's bulk and categories, and where each feature went."""
        places = self._places_in(other)
        shared, theirs = places >= 0, places[places >= 0]
        ends = other.fences[:2, theirs] * other.scales[theirs] + other.centres[theirs]
        low, high = (ends - self.centres[shared]) / self.scales[shared]
        fences = self.fences.copy()
        fences[0, shared] = np.clip(low, -LARGEST_FEATURE, fences[0, shared])
        fences[1, shared] = np.clip(high, fences[1, shared], LARGEST_FEATURE)
        categories = {
            name: known.union(other.categories.get(name, known))[0]
            for name, known in self.categories.items()
        }
        wider = type(self)(self.numbers, self.centres, self.scales, fences, categories)
        flags = [wider.flags[n].start + np.arange(len(c)) for n, c in self.categories.items()]
        return wider, np.concatenate([np.arange(len(self.numbers)), *flags])

    def _places_in(self, other: "Encoding") -> np.ndarray:
        place_of = {name: place for place, name in enumerate(other.numbers)}
        return np.array([place_of.get(name, -1) for name in self.numbers], np.intp)


def _commonest(column: Column) -> Vocabulary:
    counts = np.bincount(column.values[column.values >= 0], minlength=len(column.categories))
    order = np.lexsort([column.categories.hashes, -counts])[:MOST_CATEGORIES]
    return column.categories.take(order[counts[order] > 0])


def _scaling(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's centre, scale and fences."""
    ordered = values.T.copy()
    ordered.sort(axis=1)  # missing cells go last
    counts = np.count_nonzero(ordered == ordered, axis=1).clip(1)
    ranks = np.round(np.linspace(BULK, 1 - BULK, 19) * (counts[:, None] - 1)).astype(int)
    marks = np.nan_to_num(np.take_along_axis(ordered, ranks, axis=1))
    centres, low, high = marks[:, 9].copy(), marks[:, 0].copy(), marks[:, -1].copy()
    for column in np.flatnonzero(low == high):  # mostly one value: the bulk of the others
        others = ordered[column][np.abs(ordered[column] - centres[column]) > 0]
        if len(others):
            ends = np.quantile(others, [BULK, 1 - BULK], method="nearest")
            low[column], high[column] = min(ends[0], low[column]), max(ends[1], high[column])
    bulk = np.where(high > low, high - low, 1.0)
    fences = np.array([low - centres, high - centres, 0 * bulk]) / bulk
    fences += [[-FENCE], [FENCE], [FENCE]]
    gaps = np.diff(marks, axis=1)
    lowest, middle, top = np.median(gaps.reshape(len(gaps), 3, 6), axis=2).T
    is_skewed = (top > SKEWED * lowest) & (top > np.sqrt(SKEWED) * middle) & (middle >= lowest)
    for column in np.flatnonzero(is_skewed & (counts >= FEWEST_SKEWED)):
        above = ordered[column][ordered[column] > low[column]]
        if len(np.unique(above)) >= FEWEST_SKEWED / 2:  # logarithmic all the way up
            centres[column] = low[column]
            fences[:, column] = 0, 0, (above[len(above) // 4] - low[column]) / bulk[column]
    deviations = _deviations(values, centres, bulk, fences)
    return centres, bulk * deviations, fences / deviations


def _deviations(
    values: np.ndarray, centres: np.ndarray, bulk: np.ndarray, fences: np.ndarray
) -> np.ndarray:
    """Of the bent values, each held within ten bulks of its fence so that none dominates."""
    bent = np.empty(values.shape, np.float32)
    _scale(values, centres, bulk, fences, bent)
    slack = fences[2] * np.log1p(10 / fences[2])
    np.clip(bent, np.float32(fences[0] - slack), np.float32(fences[1] + slack), out=bent)
    missing = np.isnan(bent)
    counts = (len(bent) - missing.sum(axis=0)).clip(1)
    bent[missing] = 0
    mean_squares = np.einsum("rc,rc->c", bent, bent, dtype=float) / counts
    variances = mean_squares - np.square(bent.sum(axis=0, dtype=float) / counts)
    return np.sqrt(np.where(variances > 0, variances, 1))


def _infinite(name: str) -> DataError:
    return DataError(
        f"Column {name!r} holds an infinite value (inf). "
        "Replace it with a number or leave the cell empty, or ignore the column."
    )


@kernel
def _scale(
    values: np.ndarray,
    centres: np.ndarray,
    scales: np.ndarray,
    fences: np.ndarray,
    features: np.ndarray,
) -> np.int64:
    """Fill the first columns of `features`. Returns a column with an infinite value, or -1."""
    width = np.uint64(len(centres))
    for row in range(np.uint64(len(values))):
        n_beyond = 0
        for column in range(width):  # no branch, so it vectorises
            value = (values[row, column] - centres[column]) / scales[column]
            features[row, column] = value
            n_beyond += (value < fences[0, column]) | (value > fences[1, column])
        if not n_beyond:
            continue
        for column in range(width):
            value = (values[row, column] - centres[column]) / scales[column]
            low, high, bend = fences[0, column], fences[1, column], fences[2, column]
            if value < low or value > high:
                if np.isinf(values[row, column]):
                    return np.int64(column)
                fence, side = (low, -1.0) if value < low else (high, 1.0)
                beyond = bend * np.log1p(abs(value - fence) / bend)
                features[row, column] = fence + side * min(beyond, LARGEST_FEATURE)
    return np.int64(-1)
