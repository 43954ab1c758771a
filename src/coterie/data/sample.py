"""Bounded samples of rows. Samples of batches add up to a sample of the whole."""

from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Self

import numpy as np

from coterie.data.baskets import Baskets
from coterie.data.distinct import distinct_by_range, low_or_repeated
from coterie.data.table import Positions, Table
from coterie.kernels.threads import thread_map

LEARNING_ROWS = 1 << 16  # gives each of 1,000 clusters, or one of 0.1% of the rows, 65 rows
EXPLAINING_ROWS = 20_000  # measures a rate to about one point in a cluster of a tenth of the rows
MOST_CELLS = 1 << 23  # 64 MB of numbers: wide rows come in smaller samples
FEWEST_ROWS = 2_000  # however wide the rows are


def _row_limit(rows: Baskets | Table, most: int) -> int:
    return min(most, max(FEWEST_ROWS, MOST_CELLS * len(rows) // max(rows.n_cells, 1)))


def _join(first: Any, second: Any, positions: np.ndarray) -> Any:
    return _trimmed(first.followed_by(second).take(positions))


def _trimmed(rows: Any) -> Any:
    return rows.compact() if isinstance(rows, Baskets) else rows


@dataclass(frozen=True)
class Sample[R: (Baskets, Table)]:
    """Distinct rows to learn from, drawn by content so that row order cannot matter.

    A row's key is an exponential draw from its hash, over its copies. Rows stand in order of key,
    so every head of a sample is a fair, smaller sample. `threshold` is the lowest key left out.
    """

    rows: R
    hashes: np.ndarray
    copies: np.ndarray  # int64: how often each row occurs in the data
    threshold: float = np.inf
    origins: np.ndarray | None = None  # the micro-cluster that each row stands in for, or -1

    @classmethod
    def of(cls, rows: R) -> Sample[R]:
        rows, hashes = rows.replace(passthrough=None), rows.hashes()
        chosen, copies, threshold = _draw_rows(hashes, _row_limit(rows, LEARNING_ROWS))
        drawn = _with_mean_weights(rows.take(chosen), hashes, rows.weights, chosen, copies)
        return cls(_trimmed(drawn), hashes[chosen], copies, threshold)

    def __len__(self) -> int:
        return len(self.copies)

    def __add__(self, other: Sample[R]) -> Sample[R]:
        hashes = np.concatenate([self.hashes, other.hashes])
        limit = _row_limit(max(self.rows, other.rows, key=len), LEARNING_ROWS)
        both, counts = self.rows.followed_by(other.rows), np.append(self.copies, other.copies)
        chosen, copies, threshold = _draw(hashes, counts, limit)
        masses = None if both.weights is None else both.weights * counts
        rows = _trimmed(_with_mean_weights(both.take(chosen), hashes, masses, chosen, copies))
        threshold = min(threshold, self.threshold, other.threshold)
        return Sample(rows, hashes[chosen], copies, threshold)

    @property
    def is_whole(self) -> bool:
        """Whether it holds every distinct row of the data."""
        return self.threshold == np.inf

    @property
    def frequencies(self) -> np.ndarray:
        """How many rows of the data each row stands for: its copies, over its chance to be here."""
        return self.copies / -np.expm1(-self.copies * self.threshold)

    @property
    def weights(self) -> np.ndarray:
        """The same, times the user's weight."""
        return self.frequencies * (1 if self.rows.weights is None else self.rows.weights)

    def head(self, count: int) -> Self:
        if count >= len(self):
            return self
        threshold = float(keys(self.hashes[count], self.copies[count]))
        return replace(self.take(slice(count)), threshold=threshold)

    def take(self, positions: Positions) -> Self:
        """Some rows, as a sample of the rows like them."""
        rows = _trimmed(self.rows.take(positions))
        return replace(
            self,
            rows=rows,
            hashes=self.hashes[positions],
            copies=self.copies[positions],
            origins=None if self.origins is None else self.origins[positions],
        )


def _with_mean_weights(
    drawn: Any,
    hashes: np.ndarray,
    masses: np.ndarray | None,
    chosen: np.ndarray,
    copies: np.ndarray,
) -> Any:
    """A drawn row takes the mean weight of its copies."""
    if masses is None or not len(chosen):
        return drawn
    order = np.argsort(hashes[chosen])
    places = order[np.searchsorted(hashes[chosen][order], hashes).clip(max=len(order) - 1)]
    totals = np.bincount(places, masses * (hashes[chosen][places] == hashes), len(order))
    return drawn.replace(weights=totals / copies)


def keys(hashes: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """An exponential draw from each hash, over the row's copies."""
    return -np.log1p(((hashes >> np.uint64(12)) + 0.5) * -(2.0**-52)) / copies


def _draw_rows(hashes: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray, float]:
    """As `_draw`. Only a row that repeats or has a low hash can win, and most are neither."""
    if len(hashes) > 2 * limit:
        bound = int(1.1 * limit / len(hashes) * 2**64)
        some = low_or_repeated(hashes, bound)
        chosen, copies, threshold = _draw(hashes[some], None, limit)
        if threshold <= keys(np.array([bound], np.uint64), np.ones(1))[0]:
            return some[chosen], copies, threshold
    return _draw(hashes, None, limit)


def _draw(
    hashes: np.ndarray, copies: np.ndarray | None, limit: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """Positions of the `limit` distinct rows of lowest key, their copies, and the next key."""
    ranges = distinct_by_range(hashes, copies)
    n_lower = accumulate((len(firsts) for firsts, _ in ranges), initial=0)

    def contenders(job: tuple[tuple[np.ndarray, np.ndarray], int]) -> tuple[np.ndarray, ...]:
        (firsts, totals), n_lower = job
        if n_lower > limit:  # a lone row cannot be drawn if so many hashes are lower
            firsts, totals = firsts[repeats := np.flatnonzero(totals > 1)], totals[repeats]
        drawn = keys(hashes[firsts], totals)
        order = np.argsort(drawn)
        return firsts[order], totals[order], drawn[order]

    found = thread_map(contenders, zip(ranges, n_lower, strict=False))
    firsts, totals, drawn = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(drawn, kind="stable")  # which merges the sorted runs
    threshold = float(drawn[order[limit]]) if len(order) > limit else np.inf
    return firsts[order[:limit]], totals[order[:limit]], threshold


@dataclass(frozen=True)
class Examples:
    """Rows drawn evenly, repeats and all, to explain with. `groups` says where each went."""

    rows: Baskets | Table
    groups: np.ndarray
    n_seen: int

    @classmethod
    def of(cls, rows: Baskets | Table, groups: np.ndarray) -> Self:
        chosen = _evenly(len(rows), _row_limit(rows, EXPLAINING_ROWS))
        return cls(rows.take(chosen), groups[chosen], len(rows))

    def __add__(self, other: Examples) -> Examples:
        n_seen = self.n_seen + other.n_seen
        limit = _row_limit(max(self.rows, other.rows, key=len), EXPLAINING_ROWS)
        rate = min(limit / n_seen, *(len(side.groups) / side.n_seen for side in (self, other)))
        first = _evenly(len(self.groups), round(rate * self.n_seen))
        second = _evenly(len(other.groups), round(rate * other.n_seen))
        chosen = np.concatenate([first, second + len(self.groups)])
        groups = np.concatenate([self.groups, other.groups])[chosen]
        return Examples(_join(self.rows, other.rows, chosen), groups, n_seen)


def _evenly(length: int, count: int) -> np.ndarray:
    """One seeded draw from each of `count` equal stretches, which is fair to sorted rows too."""
    if count >= length:
        return np.arange(length)
    edges = np.arange(count + 1) * length // max(count, 1)
    return edges[:-1] + (np.random.default_rng(length).random(count) * np.diff(edges)).astype(int)
