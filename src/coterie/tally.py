"""What a pass over rows leaves behind."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.sample import Examples
from coterie.groups import count_by


@dataclass(frozen=True)
class Tally:
    """Tallies of batches add."""

    counts: np.ndarray  # rows in each part, and last those in none, so that -1 indexes them
    examples: Examples | None

    @classmethod
    def of(cls, rows: Rows, parts: np.ndarray, n_parts: int) -> Self:
        return cls(count_by(parts, n_parts), Examples.of(rows, parts) if len(rows) else None)

    def __add__(self, other: "Tally") -> "Tally":
        """The later tally may know more parts."""
        small, large = sorted([self.counts, other.counts], key=len)
        counts = large.copy()
        counts[: len(small) - 1] += small[:-1]
        counts[-1] += small[-1]
        if self.examples is None or other.examples is None:
            return Tally(counts, self.examples or other.examples)
        return Tally(counts, self.examples + other.examples)

    def moved(self, places: np.ndarray, n_parts: int) -> "Tally":
        """The same rows, once each part has gone to its place among `n_parts`."""
        counts = count_by(np.append(places, -1), n_parts, self.counts)
        if self.examples is None:
            return Tally(counts, None)
        parts = np.append(places, np.int32(-1))[self.examples.parts]
        return Tally(counts, replace(self.examples, parts=parts))
