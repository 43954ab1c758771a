"""A close look at the border of two groups, where rows are dense enough to show a valley there.

Along a thin ring or strip, chance digs dips that no path leads around, and a curve seen along a
straight line has two modes. Neither shows in the rows that lie right at the border.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from coterie.kernels.groupby import mean_by, quantile_by, renumbered
from coterie.methods.engine.modes import valley_evidence
from coterie.methods.engine.peaks import DEPTH, Density

CORE = 0.75  # the quantile of a group's densities with which its border is compared
SHALLOW = 2.0  # standard errors: at a border that lies less deep, only the nearest rows count
THIN = 1.7  # times the spread of a round group: a strip five times as long as it is wide
EVIDENCE = 1.5  # of a valley close up; over 1, since the place is the thinnest of many
NEARBY_ROWS = 32, 64, 128  # of each side; more would take in the curve of a ring


def confirmed(groups: np.ndarray, points: np.ndarray, density: Density) -> np.ndarray:
    """The groups, once a thin one has joined each neighbour that only chance parts it from."""
    while pair := next(_false_borders(groups, points, density), None):
        groups = renumbered(np.where(groups == pair[1], pair[0], groups))
    return groups


def _false_borders(
    groups: np.ndarray, points: np.ndarray, density: Density
) -> Iterator[tuple[int, int]]:
    """The pairs of groups whose border is no gap, is not deep, and is no valley close up."""
    neighbours, distances, radii, dimension = density
    is_mutual = distances <= distances[:, -1][neighbours]
    starts, places = np.nonzero((groups[neighbours] != groups[:, None]) & is_mutual)
    if not len(starts):
        return
    edges, degree = np.column_stack([starts, neighbours[starts, places]]), neighbours.shape[1]
    widths = np.maximum(radii[edges].max(axis=1), distances[starts, places])
    edges = edges[np.argsort(widths, kind="stable")]  # so that a border's first edge is its pass
    pairs = np.sort(groups[edges], axis=1)
    _, firsts, border_of, n_edges = np.unique_all(pairs @ [len(groups), 1])
    heights = -np.log(radii) * dimension * np.sqrt(degree)  # log densities, in standard errors
    levels = np.bincount(border_of, heights[edges].mean(axis=1)) / n_edges
    depths = quantile_by(groups, heights, CORE)[pairs[firsts]].min(axis=1) - levels
    is_thin = are_thin(groups, points, density)[pairs[firsts]].any(axis=1)
    is_doubtful = is_thin & (depths < DEPTH) & (2 * n_edges > degree)
    for first, depth in sorted(zip(firsts[is_doubtful], depths[is_doubtful], strict=True)):
        one, two = pairs[first]
        sides, middle = (points[groups == one], points[groups == two]), points[edges[first]].mean(0)
        if not _dips(sides, middle, NEARBY_ROWS if depth > SHALLOW else NEARBY_ROWS[:1]):
            yield one, two


def are_thin(groups: np.ndarray, points: np.ndarray, density: Density) -> np.ndarray:
    """Whether each group spreads much farther than a round one of its size and spacing."""
    sizes = np.bincount(groups)
    squares = np.square(points - mean_by(groups, points)[groups]).sum(axis=1)
    dimension = max(density.dimension, min(points.shape[1], 2))  # a bare curve is thin too
    widening = (sizes / density.neighbours.shape[1]) ** (1 / dimension)
    spreads = np.sqrt(np.bincount(groups, squares) / sizes)
    return spreads > THIN * quantile_by(groups, density.radii) * widening


def _dips(sides: tuple[np.ndarray, np.ndarray], middle: np.ndarray, counts: Sequence[int]) -> bool:
    """Whether the rows of two sides that are nearest to a place show a valley between them."""
    one, two = (side[np.argsort(np.square(side - middle).sum(axis=1))] - middle for side in sides)
    for count in counts:
        line = one[:count].mean(axis=0) - two[:count].mean(axis=0)
        if valley_evidence(np.sort(np.vstack([one[:count], two[:count]]) @ line))[0] > EVIDENCE:
            return True
    return False
