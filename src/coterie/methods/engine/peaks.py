"""Groups around peaks of density, with a valley between them: ToMATo (Chazal and others, 2013).

The density comes from the distances to neighbours and the intrinsic dimension, so the test finds
rings and spirals in any number of columns.
"""

from typing import NamedTuple

import numpy as np

from coterie.kernels.groupby import quantile_by, renumbered
from coterie.kernels.jit import inner_kernel, lean_kernel

DEPTH = 6.0  # standard errors of a log density: chance digs no deeper among thousands of points
ON_CURVES = 2.5
BACKGROUND = 0.03  # the share of strays from which they are a background, with chance peaks
JUMP_ODDS = 36
CLUMPED = 0.4  # the share of points before a jump, which chance keeps under 0.2
ISLAND_ODDS = 1_000  # against a jump in the distances of any one of the points
OFFSHORE = 3.0  # an island's gap, over the spacing of the points across it
STRAY, SPARSER = 3.0, 20.0  # a stray has this radius and this density, beside its group's median


class Density(NamedTuple):
    neighbours: np.ndarray
    distances: np.ndarray
    radii: np.ndarray  # each point's mean distance to its neighbours
    dimension: float

    @classmethod
    def of(cls, neighbours: np.ndarray, distances: np.ndarray) -> Density:
        is_heaped = distances[:, -1] == 0
        distances = distances + np.float32(1e-6 * distances.mean() + 1e-15)
        if is_heaped.any() and not is_heaped.all():  # beside copies, all else would seem empty
            distances[is_heaped] = np.median(distances[~is_heaped], axis=0) / 2
        return cls(neighbours, distances, distances.mean(axis=1), intrinsic_dimension(distances))

    def peaks(self, fewest: int, noise_factor: float = 1.0) -> np.ndarray:
        """Each point's group, from 0. A peak of under `fewest` points joins its neighbour."""
        count, degree = self.neighbours.shape
        heights = -np.log(self.radii)
        tops = (heights + heights[self.neighbours].sum(axis=1)) / (degree + 1)
        # A long edge is a low pass, even between two dense points.
        passes = np.minimum(heights[:, None], heights[self.neighbours])
        passes = np.minimum(passes, -np.log(self.distances)).ravel()
        # Along a curve there is no way around a chance dip, so those go deeper.
        errors = DEPTH + ON_CURVES * max(2 - self.dimension, 0)
        depth, parents = errors / self.dimension * np.sqrt(noise_factor / degree), np.arange(count)
        _flood(
            np.argsort(-passes), passes, self.neighbours.ravel(), degree, depth, fewest,
            np.maximum(tops, heights - np.float32(depth / 2)), np.ones(count, np.int64), parents,
        )  # fmt: skip
        return renumbered(parents)

    def nearest(self, degree: int) -> Density:
        return Density.of(self.neighbours[:, :degree], self.distances[:, :degree])

    def clump_size(self, n_axes: int) -> float | None:
        """The mean size of clumps too small for the neighbourhoods, if most points lie in such.

        In a smooth density, neighbour j + 1 is r times as far as j with a chance of r^(-jd).
        """
        ratios = np.log(self.distances[:, 1:] / self.distances[:, :-1])
        surprise = ratios * np.arange(1, ratios.shape[1] + 1) * min(n_axes, 2)
        is_jump = (ratios > np.log(2)) & (surprise > np.log(JUMP_ODDS))
        if (in_clump := is_jump.any(axis=1)).mean() < CLUMPED:
            return None
        return float(np.mean(np.where(in_clump, (ratios * is_jump).argmax(axis=1) + 2, 1)))

    def islands(self, fewest: int) -> np.ndarray:
        """Each point's island, or -1: a few points far from all others, too few to show a peak."""
        count, degree = self.neighbours.shape
        ratios = np.log(self.distances[:, 1:] / self.distances[:, :-1])
        surprise = ratios * np.arange(1, degree) * self.dimension
        surprise[(ratios < np.log(2)) | (np.arange(2, degree + 1) < max(fewest, 3))] = 0
        island_of = np.full(count, -1)
        for point in np.flatnonzero(surprise.max(axis=1, initial=0) > np.log(count * ISLAND_ODDS)):
            if island_of[point] >= 0:
                continue
            size = int(surprise[point].argmax()) + 1
            members = np.append(point, self.neighbours[point, :size])
            is_closed = np.isin(self.neighbours[members, :size], members).all()
            # Near copies inside a cloud are closed too, but lie no farther out than its rows do.
            shore = self.distances[self.neighbours[point, size], fewest - 1]
            if is_closed and self.distances[members, size].min() > OFFSHORE * shore:
                island_of[members] = point
        return renumbered(island_of)

    def strays(self, groups: np.ndarray) -> np.ndarray:
        """Which points lie far sparser than their group does."""
        medians = quantile_by(groups, self.radii)
        ratio = max(STRAY, SPARSER ** (1 / self.dimension))
        is_stray = self.radii > ratio * medians[groups]
        if is_stray.mean() > BACKGROUND:
            is_sparse = medians > max(
                ratio * np.median(self.radii), np.median(self.radii[is_stray]) / 2
            )
            is_stray |= is_sparse[groups]
        return is_stray


def intrinsic_dimension(distances: np.ndarray) -> float:
    """The j-th neighbour lies at about j^(1/d), as in Levina and Bickel (2004)."""
    degree = distances.shape[1]
    if degree < 3:
        return 1.0
    inner = degree // 3
    growth = np.median(np.log(distances[:, -1] / distances[:, inner]))
    return max(float(np.log((degree - 0.5) / (inner + 0.5)) / max(growth, 1e-2)), 1.0)


@inner_kernel
def _root(parents: np.ndarray, point: int) -> int:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point


@lean_kernel
def _flood(
    order: np.ndarray, passes: np.ndarray, ends: np.ndarray, degree: int, depth: float,
    fewest: int, tops: np.ndarray, sizes: np.ndarray, parents: np.ndarray,
) -> None:  # fmt: skip
    """Join groups over the highest pass first, unless both stand well above it."""
    for edge in order:
        one, two = _root(parents, edge // degree), _root(parents, ends[edge] + 0)
        stand_out = min(tops[one], tops[two]) - passes[edge] > depth
        if one != two and not (stand_out and min(sizes[one], sizes[two]) >= fewest):
            parents[two], tops[one] = one, max(tops[one], tops[two])
            sizes[one] += sizes[two]
    for point in range(len(parents)):
        parents[point] = _root(parents, point)
