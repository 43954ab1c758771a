"""The result of a search."""

from typing import NamedTuple

import numpy as np

from coterie.methods.interface import Structure

MINOR = 0.1  # of the mean size: a smaller group is no peer of the others


class Found(NamedTuple):
    labels: np.ndarray  # by row, from 0, and -1 for a stray
    structure: Structure
    resamples: list[list[np.ndarray]]  # for each resample, the partitions that it gave
    is_compact: bool = False  # the labels are those of the nearest mean in the compact points
    is_parted: bool = False  # gaps or valleys gave the labels, and not a vote
    is_settled: bool = False  # nothing is left to find inside any cluster

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1
