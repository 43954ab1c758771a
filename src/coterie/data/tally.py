"""What a pass over rows leaves behind."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.sample import Examples
from coterie.kernels.groupby import count_by


@dataclass(frozen=True)
class Tally:
    """Tallies of batches add."""

    counts: np.ndarray  # rows by micro-cluster, and last those in none, so that -1 indexes them
    examples: Examples | None

    @classmethod
    def of(cls, rows: Rows, assignments: np.ndarray, n_micro_clusters: int) -> Self:
        return cls(
            count_by(assignments, n_micro_clusters, rows.weights),
            Examples.of(rows, assignments) if len(rows) else None,
        )

    def __add__(self, other: Tally) -> Tally:
        """The later tally may know more micro-clusters."""
        small, large = sorted([self.counts, other.counts], key=len)
        counts = large.astype(np.result_type(small, large))
        counts[: len(small) - 1] += small[:-1]
        counts[-1] += small[-1]
        if self.examples is None or other.examples is None:
            return Tally(counts, self.examples or other.examples)
        return Tally(counts, self.examples + other.examples)

    def moved(self, places: np.ndarray, n_micro_clusters: int) -> Tally:
        """The same rows, once each micro-cluster has gone to its new place."""
        counts = count_by(np.append(places, -1), n_micro_clusters, self.counts)
        if self.examples is None:
            return Tally(counts, None)
        assignments = np.append(places, np.int32(-1))[self.examples.groups]
        return Tally(counts, replace(self.examples, groups=assignments))
