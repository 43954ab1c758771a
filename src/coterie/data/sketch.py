"""Lossy counts of the items that are too rare to store: a count-min sketch."""

from typing import Self

import numpy as np

from coterie.data.hashing import splitmix
from coterie.data.state import State, require_array

N_COUNTERS, N_PROBES = 1 << 18, 5
HIGHEST = 5  # at which a counter stays
FULL = 0.35  # the share of counters in use from which items would too often share all of theirs


class Sketch(State):
    """A count is never too low, and with the conservative update it is seldom too high."""

    counters: np.ndarray  # uint8, or none while nothing is counted

    def __post_init__(self) -> None:
        require_array(
            self.counters, np.uint8, [len(self.counters) and N_COUNTERS], high=HIGHEST + 1
        )

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.uint8))

    def counts(self, hashes: np.ndarray) -> np.ndarray:
        if not len(self.counters):
            return np.zeros(len(hashes), np.uint8)
        return self.counters[_probes(hashes)].min(axis=0)

    def with_counts(self, hashes: np.ndarray, counts: np.ndarray) -> Sketch:
        """With these items' counts raised to so many."""
        if not 0 < len(hashes) < N_COUNTERS // N_PROBES:
            return self
        counters, probes = np.zeros(N_COUNTERS, np.uint8), _probes(hashes)
        for count in range(1, HIGHEST + 1):
            counters[probes[:, counts >= count]] = count
        return _unless_full(np.maximum(counters, self.counters) if len(self.counters) else counters)

    def __add__(self, other: Sketch) -> Sketch:
        if not (len(self.counters) and len(other.counters)):
            return self if len(self.counters) else other
        return _unless_full(np.minimum(self.counters + other.counters, HIGHEST))


def _probes(hashes: np.ndarray) -> np.ndarray:
    salted = hashes + np.arange(N_PROBES, dtype=np.uint64)[:, None]
    return (splitmix(salted) % np.uint64(N_COUNTERS)).astype(np.intp)


def _unless_full(counters: np.ndarray) -> Sketch:
    """A full sketch starts afresh, since forgetting a count is safe and inventing one is not."""
    return Sketch(counters) if np.count_nonzero(counters) < FULL * N_COUNTERS else Sketch.empty()
