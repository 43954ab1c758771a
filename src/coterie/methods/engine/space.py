"""What the engine needs to know of a kind of data."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from coterie.kernels.neighbours import nearest_neighbours
from coterie.methods.engine.found import Found
from coterie.methods.engine.looks import Look
from coterie.methods.engine.peaks import Density
from coterie.methods.engine.subsampling import Draw

MOST_NEIGHBOURS = 31
FEWEST_ROWS = 5  # fewer odd rows are no cluster, and no model holds a summary of fewer
FEWEST_IN_TINY = 4  # in under 20 rows, the floor is one row in this many


def fewest_rows(n_rows: float, n_clusters: int = 1) -> int:
    """The smallest group of rows that a model may describe."""
    return int(np.clip(n_rows // max(FEWEST_IN_TINY, 2 * n_clusters), 1, FEWEST_ROWS))


class Space(ABC):
    """The working rows as points, with the tests and the assignment rule that suit their kind."""

    has_valleys = True  # whether distances are smooth enough to show a density
    most_micro_clusters = 512

    def __init__(self, draw: Draw, fewest: int) -> None:
        self.rows, self.keys, self.is_individual, self.is_exhaustive, self.positions = draw
        self.count, self.fewest, self.fewest_in_cluster = len(self.keys), fewest, fewest
        self.is_odd = np.zeros(self.count, bool)  # rows that a cluster without gaps must not hold

    @property
    @abstractmethod
    def points(self) -> np.ndarray:
        """A float32 point for each row, such that rows of one cluster are neighbours."""

    @abstractmethod
    def compact_points(self, n_clusters: int) -> np.ndarray:
        """The leading principal components, in which to look for this many segments."""

    @abstractmethod
    def is_plain(self, rows: np.ndarray | slice) -> bool:
        """Whether these rows pass the null: independent columns, each with one mode."""

    @abstractmethod
    def look(self, found: Found, micro_clusters: np.ndarray) -> Look:
        """The rule that assigns rows as these labels do. A row of -1 is a stray."""

    def assigned_points(self, found: Found) -> np.ndarray:
        """The points as the look will see them."""
        return self.points

    def plain_unions(self, pieces: np.ndarray) -> np.ndarray | None:
        """For a space without valleys: the largest unions of pieces that are plain."""
        return None

    @property
    def is_smooth(self) -> bool:
        """Whether no spike or flag could pass for a peak."""
        return False

    @property
    def needed_agreement(self) -> float:
        """Among resamples of the graph, for their consensus to stand."""
        return 0.7

    @cached_property
    def is_featureless(self) -> bool:
        return self.is_plain(slice(None))

    @cached_property
    def nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that are nodes of the graph, and each row's node."""
        return np.arange(self.count), np.arange(self.count)

    @cached_property
    def density(self) -> Density:
        points = self.points[self.nodes[0]]
        degree = int(np.clip(1.5 * np.sqrt(len(points)), 4, MOST_NEIGHBOURS))
        return Density.of(*nearest_neighbours(points, min(degree, len(points) - 1)))

    def templates(self, n_clusters: int | None) -> np.ndarray | None:
        """Each row's template, if the rows are all but copies of some."""
        return None

    def strays(self, labels: np.ndarray) -> np.ndarray:
        """Which rows lie outside their group."""
        return self.density.strays(labels)

    def refined(self, labels: np.ndarray) -> np.ndarray:
        """The clusters once rows have moved by what the points do not show."""
        return labels
