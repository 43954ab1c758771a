"""The result of a search."""

from dataclasses import dataclass

import numpy as np

from coterie.methods.interface import Structure

Resamples = list[list[np.ndarray]]  # for each resample, the partitions that it gave


@dataclass(frozen=True)
class Found:
    labels: np.ndarray  # by row, from 0, and -1 for a stray
    structure: Structure
    resamples: Resamples
    is_compact: bool = False  # the labels are those of the nearest mean in the compact points
    is_parted: bool = False  # gaps or valleys gave the labels, and not a vote
    is_settled: bool = False  # nothing is left to find inside any cluster

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1
