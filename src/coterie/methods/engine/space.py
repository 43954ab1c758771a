"""What the engine needs to know of a kind of data."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from coterie.methods.engine.found import Found
from coterie.methods.engine.looks import Look
from coterie.methods.engine.peaks import Density
from coterie.methods.engine.subsampling import Draw, rounded

CONVINCING_ROWS = 800
FEWEST_ROWS = 5  # fewer odd rows are no cluster, and no model holds a summary of fewer


def fewest_rows(n_rows: int, n_clusters: int = 1) -> int:
    """The smallest group that a model may describe: less in under 20 rows, or if asked for."""
    return int(np.clip(n_rows // max(4, n_clusters + n_clusters // 2), 1, FEWEST_ROWS))


class Space(ABC):
    """The working rows as points, with the tests and the assignment rule that suit their kind."""

    has_valleys = True  # whether distances are smooth enough to show a density
    has_topics = False  # with no valleys: whether clusters mean something where they overlap
    has_flags = False  # whether most columns have few values
    has_short_rows = False  # of so few items that all who share one are neighbours
    may_hide_shapes = False  # whether columns that pass the null may still show a valley
    # Each run of resolutions gives a consensus. At modularity's usual 1, most classes are halved.
    resolutions: tuple[tuple[float, ...], ...] = ((0.15, 0.3, 0.6),)
    needed_agreement = 0.5  # among resamples of the graph, for their consensus to stand
    detail = 0.0  # with no valleys: the power of the entropy by which finer clusters gain
    doubt = 0.0  # and the power of its resamples' agreement, by which a consensus loses
    most_micro_clusters = 512
    earlier: np.ndarray | None = None  # in an update of compact segments, each row's so far
    is_far: np.ndarray | None = None  # in a second look, the rows that the first left over

    def __init__(self, draw: Draw, fewest: int) -> None:
        (
            self.rows,
            self.keys,
            self.is_exhaustive,
            self.positions,
            self.origins,
        ) = draw
        # Stand-ins add noise of their own to that of the rows which they stand for.
        self.noise_factor = 1 + float(np.mean(self.origins >= 0))
        self.count, self.fewest, self.fewest_in_cluster = len(self.keys), fewest, fewest
        self.is_odd = np.zeros(self.count, bool)  # rows that no segment should be spent on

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
    def look(self, found: Found, micro_clusters: np.ndarray, points: np.ndarray) -> Look:
        """The rule that assigns rows as these labels do, from their `assigned_points`."""

    @property
    def is_ample(self) -> bool:
        """Whether a group in which these rows show nothing needs only a few micro-clusters."""
        return self.count >= CONVINCING_ROWS

    @property
    def hidden_clump_size(self) -> float | None:
        """The rows in each of very many small groups, if there are such that the points miss."""
        return None

    @cached_property
    def is_featureless(self) -> bool:
        return self.is_plain(slice(None))

    @cached_property
    def nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that are nodes of the graph, and each row's node."""
        return np.arange(self.count), np.arange(self.count)

    @cached_property
    def weighed_rows(self) -> np.ndarray:
        """The rows that segments are fitted to, each about as often as its weight asks.

        A gap is a gap whatever the rows on its two sides weigh, so nothing else reads the weights.
        """
        weights = np.ones(self.count) if self.rows.weights is None else self.rows.weights
        weights = weights * (~self.is_odd if self.is_odd.mean() < 0.5 else 1)
        repeats = rounded(weights / weights[weights > 0].mean(), self.keys + np.uint64(1))
        return np.repeat(np.arange(self.count), repeats)

    def assigned_points(self, found: Found) -> np.ndarray:
        """The points as the look will see them."""
        return self.points

    def strays(self, labels: np.ndarray, density: Density) -> np.ndarray:
        """Which rows lie outside their group."""
        return density.strays(labels)

    def projected(self, features: np.ndarray, projection: np.ndarray) -> np.ndarray:
        """Copies get the very same point, where BLAS would round each by its place."""
        points, firsts = features @ projection, np.zeros(self.positions.max() + 1, int)
        firsts[self.positions] = np.arange(self.count)
        copies = np.flatnonzero(firsts[self.positions] != np.arange(self.count))
        originals = firsts[self.positions[copies]]
        is_equal = (features[copies] == features[originals]).all(axis=1)
        points[copies[is_equal]] = points[originals[is_equal]]
        return points

    def continue_segments(self, look: Look) -> None:
        """Prefer the compact segments of this look to others that are about as good."""
        self.earlier = np.append(look.hub_of, -1)[look.assign(self.rows, True, to_hubs=True)]

    def at_a_glance(self) -> np.ndarray | None:
        """Each row's group, if a cheap look leaves no doubt of that."""
        return None

    def templates(self, n_clusters: int | None) -> np.ndarray | None:
        """Each row's template, if the rows are all but copies of some."""
        return None

    def plain_unions(self, pieces: np.ndarray) -> np.ndarray:
        """With no valleys: each row's group, the largest union of pieces that is plain."""
        return pieces

    def with_rare_kinds(self, groups: np.ndarray) -> np.ndarray:
        """With valleys: the groups, and apart from them the small ones that the points miss."""
        return groups

    def is_one_cloud(self, rows: np.ndarray) -> bool:
        """A milder test, for a group that lies apart: plain along its own principal axes."""
        return self.is_plain(rows)

    def is_decisive(self, labels: np.ndarray) -> bool:
        """With no valleys: whether rows are far more like their own group than any other."""
        return False

    def refined(self, labels: np.ndarray, rounds: int | None = None) -> np.ndarray:
        """The clusters once rows have moved by what the points do not show."""
        return labels
