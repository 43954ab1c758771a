"""A close look at the border of two groups, where rows are dense enough to show a valley there.

Along a thin ring or strip, chance digs dips that no path leads around, and a curve seen along a
straight line has two modes. Neither shows in the rows that lie right at the border.
"""

import numpy as np

from coterie.kernels.groupby import mean_by, quantile_by, renumbered
from coterie.methods.engine.modes import valley_evidence
from coterie.methods.engine.peaks import DEPTH, Density

CORE = 0.75  # the quantile of a group's densities with which its border is compared
SHALLOW = 2.0  # standard errors: a border that lies less deep is no valley
THIN = 1.7  # times the spread of a round group: a strip five times as long as it is wide
EVIDENCE = 1.5  # of a valley close up; over 1, since the place is the thinnest of many
NEARBY_ROWS = 32, 64, 128  # of each side; more would take in the curve of a ring


def confirmed(groups: np.ndarray, points: np.ndarray, density: Density) -> np.ndarray:
    """The groups, once each two are one whose border is neither deep nor a valley close up."""
    neighbours, distances, radii, dimension = density
    degree = neighbours.shape[1]
    heights = -np.log(radii) * dimension * np.sqrt(degree)  # log densities, in standard errors
    is_mutual = distances <= distances[:, -1][neighbours]
    starts, places = np.nonzero((groups[neighbours] != groups[:, None]) & is_mutual)
    ends = neighbours[starts, places]
    widths = np.maximum(np.maximum(radii[starts], radii[ends]), distances[starts, places])
    order = np.argsort(widths, kind="stable")  # so that a border's first edge is its pass
    edges, verdicts = np.column_stack([starts, ends])[order], {}
    while len(edges := edges[groups[edges[:, 0]] != groups[edges[:, 1]]]):
        pairs, sizes = np.sort(groups[edges], axis=1), np.bincount(groups)
        _, firsts, border_of = np.unique(pairs @ [len(sizes), 1], True, True)
        levels = mean_by(border_of, heights[edges].astype(np.float32)).mean(axis=1)
        depths = quantile_by(groups, heights, CORE)[pairs[firsts]].min(axis=1) - levels
        is_doubtful = (depths < DEPTH) & _are_thin(groups, points, density)[pairs[firsts]].any(1)
        for first, depth in sorted(zip(firsts[is_doubtful], depths[is_doubtful], strict=True)):
            one, two = pairs[first]
            if (key := (*edges[first], sizes[one], sizes[two])) not in verdicts:
                # A small group has no core apart from its border.
                may_part = depth > SHALLOW or min(sizes[one], sizes[two]) < 2 * degree
                sides = points[groups == one], points[groups == two]
                verdicts[key] = may_part and _dips(sides, points[edges[first]].mean(0))
            if not verdicts[key]:
                groups = renumbered(np.where(groups == two, one, groups))
                break
        else:
            break
    return groups


def _are_thin(groups: np.ndarray, points: np.ndarray, density: Density) -> np.ndarray:
    """Whether each group spreads much farther than a round one of its size and spacing."""
    sizes = np.bincount(groups)
    squares = np.square(points - mean_by(groups, points)[groups]).sum(axis=1)
    dimension = max(density.dimension, min(points.shape[1], 2))  # a bare curve is thin too
    widening = (sizes / density.neighbours.shape[1]) ** (1 / dimension)
    spreads = np.sqrt(np.bincount(groups, squares) / sizes)
    return spreads > THIN * quantile_by(groups, density.radii) * widening


def _dips(sides: tuple[np.ndarray, np.ndarray], middle: np.ndarray) -> bool:
    """Whether the rows of two sides that are nearest to a place show a valley between them."""
    one, two = (side[np.argsort(np.square(side - middle).sum(axis=1))] - middle for side in sides)
    for count in NEARBY_ROWS:
        line = one[:count].mean(axis=0) - two[:count].mean(axis=0)
        if valley_evidence(np.sort(np.vstack([one[:count], two[:count]]) @ line))[0] > EVIDENCE:
            return True
    return False
