"""The nearest hub of each row, and then the nearest of that hub's micro-clusters."""

from typing import NamedTuple

import numpy as np

from coterie.kernels.closest import closest, outside
from coterie.kernels.groupby import looked_up, mean_by
from coterie.methods.tables.encoding import is_beyond

LACKING = -2  # in place of a micro-cluster, for a row with a missing feature
CROWDED = 0.03  # of the farthest hub's length: float32 products cannot part hubs that lie closer
GLANCED = 8  # features from which a hub is guessed, or twice as many
CLEAR = 5  # deviations between hubs in those features, from which few guesses fail
MOST_COMPARED = 512  # hubs, each with all the others
SAFE = 0.999  # of a bound, so that rounding cannot cross it
NO_OFFSETS = np.empty(0, np.float32)


class Targets(NamedTuple):
    """Centres, or the slopes and offsets of `|c|^2 / 2 - p.c`, which is least for the nearest."""

    centres: np.ndarray
    offsets: np.ndarray = NO_OFFSETS

    @classmethod
    def linear(cls, slopes: np.ndarray, offsets: np.ndarray) -> Targets:
        return cls(np.ascontiguousarray(slopes, np.float32), offsets.astype(np.float32))


class Guess(NamedTuple):
    """Where groups lie far apart, a few features suggest a hub, and one distance proves it."""

    first: int  # of those features
    targets: Targets
    cores: np.ndarray  # by hub: within this distance of its mean, no other hub is nearer

    @classmethod
    def of(cls, hubs: Targets, means: np.ndarray, variances: np.ndarray) -> Guess | None:
        """None unless it would save time. `variances` are those of each feature about a hub."""
        count, width = means.shape
        if not (width > 2 * GLANCED and 4 < count <= MOST_COMPARED):
            return None
        scores = means @ hubs.centres.T + hubs.offsets
        margins = scores - scores.diagonal()[:, None]
        margins /= np.sqrt(_squares(hubs.centres.astype(float)))
        np.fill_diagonal(margins, np.inf)
        cores = SAFE * margins.min(axis=1).clip(0)
        if np.median(cores) ** 2 < 2 * variances.sum():
            return None
        for size in GLANCED, 2 * GLANCED:
            first = int(np.convolve(means.var(axis=0), np.ones(size), "valid").argmax())
            some, noise = means[:, first : first + size], variances[first : first + size].mean()
            if np.mean(_squares(some).min(axis=1) > CLEAR**2 * noise) > 0.9:
                return cls(first, Targets.linear(-some, np.square(some).sum(axis=1) / 2), cores)
        return None


class Index:
    """A row well inside a hub costs one comparison with each hub, and one distance."""

    def __init__(
        self, projection: np.ndarray, hubs: np.ndarray, starts: np.ndarray,
        means: np.ndarray, radii: np.ndarray, spreads: np.ndarray, tame: np.ndarray,
        tame_share: float,
    ) -> None:  # fmt: skip
        self.tame_share = tame_share
        hub_of = np.repeat(np.arange(len(hubs)), np.diff(starts))
        self.starts, self.means, self.tame = starts.astype(np.int32), means.copy(), tame
        self.hub_means, self.limits = mean_by(hub_of, means), _limits(radii, radii)
        steps = means - self.hub_means[hub_of]
        # By the triangle inequality, a row so near a hub is near each of its micro-clusters.
        slack = radii - np.linalg.norm(steps, axis=1)
        reaches = SAFE * np.minimum.reduceat(slack, starts[:-1]).clip(0)
        self.largest = float(np.abs(tame[0]).min(initial=np.inf))
        mild = (self.largest - np.abs(self.hub_means).max(axis=1)).clip(0, reaches)
        self.reaches = _limits(mild, reaches)
        self.projection, self.hubs, self.micro_clusters = _targets(projection, hubs, hub_of, means)
        self.guess = None
        if self.projection is None:
            variances = np.mean(spreads * spreads + steps * steps, axis=0)
            self.guess = Guess.of(self.hubs, self.hub_means, variances)
        if self.guess:
            self.cores = np.minimum(self.reaches, _limits(self.guess.cores, self.guess.cores))

    def nearest(self, features: np.ndarray, keep_far: bool, to_hubs: bool = False) -> np.ndarray:
        """Each row's micro-cluster, -1 if it is far, or `LACKING`.

        With `to_hubs`, a row that is not far may get any micro-cluster of its hub.
        """
        points = features if self.projection is None else features @ self.projection
        doubtful = every = np.arange(len(points))
        found = np.empty(len(points), np.int32)
        if guess := self.guess:
            closest(features, every, *guess.targets, found, first_axis=guess.first)
            doubtful = outside(features, every, self.hub_means, found, self.cores, self.largest)
        if len(doubtful):
            closest(points, doubtful, *self.hubs, found)
            doubtful = outside(
                features, doubtful, self.hub_means, found, self.reaches, self.largest
            )
        if to_hubs:
            hubs, found = found[doubtful], looked_up(self.starts, found)
            found[doubtful] = hubs
        if len(rows := doubtful if to_hubs else every):
            closest(points, rows, *self.micro_clusters, found, self.starts)
        if len(doubtful):
            far = outside(features, doubtful, self.means, found, self.limits)
            is_lacking = np.isnan(features[far]).any(axis=1)
            if not keep_far:
                found[self._wild(features, doubtful, found)] = found[far] = -1
            found[far[is_lacking]] = LACKING
        return found

    def _wild(self, features: np.ndarray, rows: np.ndarray, found: np.ndarray) -> np.ndarray:
        """Those with a wild number that are unlike their mean, however many cells are near."""
        numbers = slice(self.tame.shape[2])
        rows = rows[is_beyond(features[rows, numbers], self.tame[0])]
        own, (low, high) = features[rows, numbers], self.tame[0]
        offsets = own - self.means[found[rows], numbers]
        offsets[(low <= own) & (own <= high)] *= self.tame_share
        return rows[is_beyond(offsets, self.tame[1])]


def _targets(
    projection: np.ndarray, hubs: np.ndarray, hub_of: np.ndarray, means: np.ndarray
) -> tuple[np.ndarray | None, Targets, Targets]:
    """The projection is folded into slopes if that is cheaper, and else returned."""
    (width, n_axes), centres = projection.shape, means @ projection
    exact, n_compared = hubs.astype(float), len(hubs) + len(means) / len(hubs)
    lengths = np.square(exact).sum(axis=1)
    is_cheaper = width * n_compared <= 1.3 * n_axes * (width + n_compared)
    if not is_cheaper or _squares(exact).min() < CROWDED**2 * lengths.max():
        return projection, Targets(hubs.copy()), Targets(centres)
    steps = centres - exact[hub_of]  # from the hub, so that no digits are lost
    fine = Targets.linear(-steps @ projection.T, (steps * (centres - steps / 2)).sum(axis=1))
    return None, Targets.linear(-exact @ projection.T, lengths / 2), fine


def _limits(*distances: np.ndarray) -> np.ndarray:
    return np.square(np.clip(distances, 0, 1e18), dtype=np.float32)


def _squares(centres: np.ndarray) -> np.ndarray:
    """The squared distances of the first centres from all, and infinity from themselves."""
    lengths, some = np.square(centres).sum(axis=1), slice(MOST_COMPARED)
    squares = (lengths[some, None] + lengths - 2 * centres[some] @ centres.T).clip(1e-30)
    np.fill_diagonal(squares, np.inf)
    return squares
