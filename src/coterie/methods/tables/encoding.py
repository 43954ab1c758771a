"""From the cells of a row to its features: numbers on one scale, and a flag for each category."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import compress
from typing import Self

import numpy as np
from msgspec.structs import replace

from coterie.data.state import State, require, require_array
from coterie.data.table import Column, MatrixTable, Positions, Table
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError
from coterie.kernels.bending import Bending

BULK = 0.05  # a column's bulk leaves out this share of the rows at each end
FENCE = 0.35  # the scale is linear this many bulks beyond the bulk: 2.8 deviations of a Gaussian
FLAG = 0.5**0.5  # so that two categories lie one deviation apart
MOST_STEPS = 32  # between the values of a column that is kept on its grid in an update
# On the bent scale, a wild number lies this far from the centre (10 deviations of a Gaussian), and
# this far from its micro-cluster's mean.
WILD = 5.0, 3.0
BEYOND_NOISE = 6.0  # from that mean, for a wild row's other numbers, which pass 3 by chance
# Where the tails of a table end as a Gaussian's do, hardly a row lies between these two, and any
# beyond (6 deviations) is wild.
TAIL_END, HARDLY = (3.5, 4.2), 0.002
SKEWED = 5.0  # an amount's values lie this many times sparser in its top third than in its lowest
FEWEST_SKEWED = 100  # values from which a skew can be told from chance
DRIFT = 1.5  # the factor by which a deviation must change for an update to scale its column anew
STEEPEST = 60.0  # the largest exponent that fits a float32 with room to spare


class Encoding(State):
    """A number is linear between its fences and logarithmic beyond, in deviations of its column.

    So a long tail or a wild value keeps its order and loses its pull. Missing cells become NaN.
    """

    numbers: tuple[str, ...]  # the number and date columns
    centres: np.ndarray  # float64 for each of them, in its own unit
    scales: np.ndarray  # likewise
    fences: np.ndarray  # float64 (3, numbers), in deviations: low, high, and the tails' bend
    categories: dict[str, Vocabulary]
    ranks: dict[str, Vocabulary] = {}  # noqa: RUF012 (ordered categories, which are numbers)
    ticks: dict[str, Vocabulary] = {}  # noqa: RUF012 (tick boxes, which are 1 or 0, and the mark)
    grids: dict[str, np.ndarray] = {}  # noqa: RUF012 (the values of numbers that have few)
    wild: tuple[float, float] = WILD
    whole: tuple[str, ...] = ()  # the numbers that have no fractions, as their stand-ins must not

    def __post_init__(self) -> None:
        count = len(self.numbers)
        require(len(set(self.names)) == len(self.names), "each column once")
        require_array(self.centres, np.float64, [count])
        require_array(self.scales, np.float64, [count])
        require_array(self.fences, np.float64, [3, count])
        require((self.scales > 0).all() and (self.fences[2] > 0).all(), "positive scales")
        require(self.ranks.keys() | self.ticks.keys() <= set(self.numbers), "scales for ranks")
        for grid in self.grids.values():
            require_array(grid, np.float64, [None])
            require(len(grid), "a value in each grid")

    @classmethod
    def learn(
        cls, rows: Table, names: Sequence[str], fewest: int, earlier: Self | None = None
    ) -> Self:
        """A category that fewer than `fewest` rows hold is not kept, and so is like no other."""
        ranks, ticks, categories = {}, {}, {}
        is_plain = isinstance(rows, MatrixTable) and not np.isnan(rows.matrix.min(initial=0))
        for column in () if is_plain else (rows.columns[name] for name in names):
            if is_tick_box(column):
                ticks[column.name] = _common(column.as_kind("category"), fewest)
            elif column.is_ordered:
                ranks[column.name] = _common(column, fewest)
            elif column.kind == "category":
                categories[column.name] = _common(column, fewest)
        numbers = tuple(name for name in names if name not in categories)
        values = _values(rows, numbers, ranks, ticks)
        _require_finite(values, numbers)
        ordered = values.T.copy()
        ordered.sort(axis=1)  # missing cells go last
        grids = {}
        for place in np.flatnonzero((ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) < MOST_STEPS):
            grid, counts = np.unique_counts(ordered[place][ordered[place] == ordered[place]])
            if counts[counts >= fewest].sum() > (1 - BULK) * counts.sum():
                grids[numbers[place]] = grid[counts >= fewest]
        whole = tuple(compress(numbers, ~(ordered > np.floor(ordered)).any(axis=1)))
        scaling = _scaling(values, ordered)
        if earlier is not None:
            earlier._lend_scales(scaling, values, [n if n not in ranks else None for n in numbers])
        wild = _wild_bounds(Bending.of(*scaling)(values)[0])
        return cls(numbers, *scaling, categories, ranks, ticks, grids, wild, whole)

    def _lend_scales(
        self, scaling: tuple[np.ndarray, ...], values: np.ndarray, names: Sequence[str | None]
    ) -> None:
        """In place, for the columns that they still suit.

        Stand-ins have thin tails, so scales that were learned from them would shrink each time.
        """
        place_of = {name: at for at, name in enumerate(self.numbers) if name not in self.ranks}
        theirs = np.array([at for at, name in enumerate(names) if name in place_of], int)
        ours = [place_of[name] for name in names if name in place_of]
        own = self.centres[ours], self.scales[ours], self.fences[:, ours]
        features = Bending.of(*own)(values.take(theirs, axis=1))[0]
        is_missing = np.isnan(features)
        features[is_missing] = 0
        variances = features.var(axis=0) / (1 - is_missing.mean(axis=0)).clip(1e-9)
        suits = (variances > DRIFT**-2) & (variances < DRIFT**2)
        suits &= np.mean(np.abs(features) > self.wild[0], axis=0) < BULK
        for target, source in zip(scaling, own, strict=True):
            target[..., theirs[suits]] = source[..., suits]

    def in_order(self, numbers: tuple[str, ...]) -> tuple[Self, list[int]]:
        """The same number columns in another order, and the place that each had."""
        place_of = {name: at for at, name in enumerate(self.numbers)}
        order = [place_of[name] for name in numbers]
        scaling = {"centres": self.centres[order], "scales": self.scales[order]}
        return replace(self, numbers=numbers, fences=self.fences[:, order], **scaling), order

    def carried_over(self, earlier: Self, projection: np.ndarray) -> np.ndarray | None:
        """A projection of the earlier features for these, unless what it rests on has changed."""
        if (set(self.numbers), set(self.flags)) != (set(earlier.numbers), set(earlier.flags)):
            return None
        place_of = {name: at for at, name in enumerate(earlier.numbers)}
        sources = np.full(self.width, -1)
        sources[: len(self.numbers)] = places = [place_of[name] for name in self.numbers]
        sources[: len(self.numbers)][self.scales != earlier.scales[places]] = -1
        for name, flags in self.flags.items():
            codes = earlier.categories[name].find(self.categories[name])
            sources[flags] = np.where(codes < 0, -1, earlier.flags[name].start + codes)
        carried = projection[sources] * (sources >= 0)[:, None]
        is_whole = np.square(carried).sum() > (1 - BULK) * np.square(projection).sum()
        return carried if is_whole and carried.shape[1] <= self.width else None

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

    @cached_property
    def _bendings(self) -> tuple[Bending, Bending]:
        exact = Bending.of(self.centres, self.scales, self.fences)
        return exact, exact.in_float32()

    def encode(self, rows: Table) -> np.ndarray:
        """The float32 features of the rows. They are worked out in float64, whatever their type."""
        return self._encoded(rows, self._flag_places(rows), False, slice(None))

    def of_blocks(self, rows: Table) -> Callable[[slice], np.ndarray]:
        """From a block of the rows to its features, quickly."""
        return partial(self._encoded, rows, self._flag_places(rows), True)

    def _flag_places(self, rows: Table) -> list[np.ndarray]:
        """The feature of each category of each column, and last of a missing cell, or else -1."""
        found = (self.categories[name].find(rows.columns[name].categories) for name in self.flags)
        return [
            np.append(np.where(codes < 0, -1, codes + flags.start), -1)
            for codes, flags in zip(found, self.flags.values(), strict=True)
        ]

    def _encoded(
        self, rows: Table, places: list[np.ndarray], keep_float32: bool, block: slice
    ) -> np.ndarray:
        values = _values(rows, self.numbers, self.ranks, self.ticks, block, keep_float32)
        numbers, is_extreme = self._bendings[values.dtype == np.float32](values)
        if is_extreme:
            _require_finite(values, self.numbers)
        if not self.categories:
            return numbers
        codes = np.array([rows.columns[name].values[block] for name in self.flags])
        cells = np.array([own.take(each) for own, each in zip(places, codes, strict=True)]).T
        cells = np.where(cells < 0, -1, cells + np.arange(len(values))[:, None] * self.width)
        spare = np.zeros(len(values) * self.width + 1, np.float32)  # its last cell takes the -1s
        spare[cells] = FLAG
        features = spare[:-1].reshape(len(values), self.width)
        features[:, : len(self.numbers)] = numbers
        is_missing, flags = codes < 0, list(self.flags.values())
        for column in np.flatnonzero(is_missing.any(axis=1)):
            features[is_missing[column], flags[column]] = np.nan
        return features

    @cached_property
    def tame(self) -> np.ndarray:
        """The low and high bounds of numbers that are not wild: of a row, and beside its mean."""
        limits, (low, high) = np.array(self.wild)[:, None], self.fences[:2]
        return np.stack([np.minimum(low, -limits), np.maximum(high, limits)], 1).astype(np.float32)

    @property
    def tame_share(self) -> float:
        """What the offset of a wild row's other numbers from its mean counts for."""
        return self.wild[1] / BEYOND_NOISE

    def is_wild(self, features: np.ndarray) -> np.ndarray:
        """Whether each row has a number far out in a tail."""
        return is_beyond(features, self.tame[0])

    def unbent(self, numbers: np.ndarray) -> np.ndarray:
        """The features of the number columns as they would be with straight tails."""
        low, high, bend = self.fences.astype(numbers.dtype)
        inside = np.clip(numbers, low, high)
        beyond = (np.abs(numbers - inside) / bend).clip(max=STEEPEST)
        return inside + np.copysign(bend * np.expm1(beyond), numbers - inside)

    def bent(self, straight: np.ndarray) -> np.ndarray:
        low, high, bend = self.fences.astype(straight.dtype)
        inside = np.clip(straight, low, high)
        beyond = np.abs(straight - inside) / bend
        return inside + np.copysign(bend * np.log1p(beyond), straight - inside)

    def decode(self, means: np.ndarray, offsets: np.ndarray, random: np.random.Generator) -> Table:
        """Rows that have these features, on average."""
        values = self.unbent((means + offsets)[:, : len(self.numbers)].astype(float))
        values = values * self.scales + self.centres
        columns = [self._column(*each, random) for each in zip(self.numbers, values.T, strict=True)]
        for name, flags in self.flags.items():
            codes = (
                np.cumsum(means[:, flags] / FLAG, axis=1) < random.random((len(means), 1))
            ).sum(1)
            codes = np.where(codes < len(self.categories[name]), codes, -1).astype(np.int32)
            columns.append(Column(name, "category", codes, self.categories[name]))
        return Table(columns)

    def _column(self, name: str, values: np.ndarray, random: np.random.Generator) -> Column:
        if name in self.ticks:
            codes = np.where(values > 0.5, min(len(self.ticks[name]) - 1, 0), -1).astype(np.int32)
            return Column(name, "category", codes, self.ticks[name])
        if name in self.ranks:
            codes = values.round().clip(0).clip(max=len(self.ranks[name]) - 1).astype(np.int32)
            return Column(name, "category", codes, self.ranks[name], is_ordered=True)
        if name in self.grids:
            grid = self.grids[name]
            values = grid[np.searchsorted((grid[1:] + grid[:-1]) / 2, values)]
        return Column(name, "number", values.round() if name in self._whole else values)

    @cached_property
    def _whole(self) -> frozenset[str]:
        return frozenset(self.whole)


def is_beyond(features: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Whether each row has a number outside its low and high bounds."""
    numbers, (low, high) = features[:, : bounds.shape[1]], bounds
    beyond = np.zeros(len(features), bool)  # `any` along short rows is slow
    beyond[np.flatnonzero((numbers < low) | (numbers > high)) // max(len(low), 1)] = True
    return beyond


def _values(
    rows: Table,
    numbers: Sequence[str],
    ranks: dict[str, Vocabulary],
    ticks: dict[str, Vocabulary],
    positions: Positions = slice(None),
    keep_float32: bool = False,
) -> np.ndarray:
    """The columns that are scaled as numbers."""
    values = rows.numbers(numbers, positions, keep_float32)
    if not (ranks or ticks):
        return values
    values = values.copy()
    for place, name in enumerate(numbers):
        if name in ranks:
            codes = rows.columns[name].take(positions).codes_in(ranks[name])
            values[:, place] = np.where(codes < 0, np.nan, codes)
        elif name in ticks:
            values[:, place] = ~rows.columns[name].take(positions).missing
    return values


def _common(column: Column, fewest: int) -> Vocabulary:
    counts = np.bincount(column.values[column.values >= 0], minlength=len(column.categories))
    if column.is_ordered:
        return column.categories.take(np.flatnonzero(counts >= fewest))
    order = np.argsort(column.categories.hashes)
    return column.categories.take(order[counts[order] >= fewest])


def is_tick_box(column: Column) -> bool:
    """Whether a column holds one value or a blank, which then means no."""
    present = column.values[~column.missing]
    return 0 < len(present) < len(column.values) and present.min() == present.max()


def _scaling(values: np.ndarray, ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's centre, scale and fences."""
    counts = np.count_nonzero(ordered == ordered, axis=1).clip(1)
    ranks = np.round(np.linspace(BULK, 1 - BULK, 19) * (counts[:, None] - 1)).astype(int)
    marks = np.nan_to_num(np.take_along_axis(ordered, ranks, axis=1))
    centres, low, high = marks[:, 7:12].mean(axis=1), marks[:, 0].copy(), marks[:, -1].copy()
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


def _wild_bounds(features: np.ndarray) -> tuple[float, float]:
    peaks = np.fmax.reduce(np.abs(features), axis=1, initial=0)
    has_ended = np.sum((peaks > TAIL_END[0]) & (peaks < TAIL_END[1])) <= HARDLY * len(peaks) + 2
    return (TAIL_END[1], WILD[1]) if has_ended else WILD


def _deviations(
    values: np.ndarray, centres: np.ndarray, bulk: np.ndarray, fences: np.ndarray
) -> np.ndarray:
    """Of the bent values, each held within ten bulks of its fence so that none dominates."""
    bent = Bending.of(centres, bulk, fences)(values)[0]
    slack = fences[2] * np.log1p(10 / fences[2])
    np.clip(bent, np.float32(fences[0] - slack), np.float32(fences[1] + slack), out=bent)
    missing = np.isnan(bent)
    counts = (len(bent) - missing.sum(axis=0)).clip(1)
    bent[missing] = 0
    mean_squares = np.einsum("rc,rc->c", bent, bent, dtype=float) / counts
    variances = mean_squares - np.square(bent.sum(axis=0, dtype=float) / counts)
    return np.sqrt(np.where(variances > 0, variances, 1))


def _require_finite(values: np.ndarray, names: Sequence[str]) -> None:
    if (is_infinite := np.isinf(values)).any():
        name = names[int(is_infinite.any(axis=0).argmax())]
        raise DataError(
            f"Column {name!r} holds an infinite value (inf). "
            "Replace it with a number or leave the cell empty, or ignore the column."
        )
