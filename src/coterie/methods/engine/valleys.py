"""Whether a valley parts two touching clusters, seen along the line between their means."""

from itertools import combinations

import numpy as np

from coterie.kernels.agglomeration import components
from coterie.kernels.groupby import mean_by
from coterie.methods.engine.modes import valley_evidence

TOUCHING = 0.01  # of the smaller cluster's edges: with fewer between them, two are not neighbours
TUBE = 0.9  # the share of the two clusters' points that the tube around the line holds


def valleys(
    points: np.ndarray, labels: np.ndarray, edges: np.ndarray, is_odd: np.ndarray
) -> np.ndarray:
    """The evidence of a valley for each two clusters. It is infinite for those that do not touch.

    All points in the tube count, whatever their cluster. The two clusters alone would show a
    valley in any cloud, since their neighbours take the middle.
    """
    means, evidence = mean_by(labels, points).astype(float), np.full(edges.shape, np.inf)
    points = points.astype(float)  # differences of squares follow
    squares, inside = np.einsum("pa,pa->p", points, points), edges.diagonal()
    products = means @ points.T
    touching = np.tril(edges > TOUCHING * np.minimum.outer(inside, inside), -1)
    for one, two in np.argwhere(touching):
        line = means[two] - means[one]
        along = (products[two] - products[one] - means[one] @ line) / np.sqrt(line @ line + 1e-30)
        across = squares - 2 * products[one] - along * along
        own = (labels == one) | (labels == two)
        widths, span = np.sort(across[own]), along[own]
        held = along[(across <= widths[int(TUBE * len(widths))]) & ~is_odd]
        held = np.sort(held[(span.min() <= held) & (held <= span.max())])
        evidence[one, two] = evidence[two, one] = valley_evidence(held)[0]
    return evidence


def joined(labels: np.ndarray, evidence: np.ndarray, needed: float) -> np.ndarray:
    """The clusters, once those with less evidence between them are one."""
    return components(np.argwhere(evidence < needed), len(evidence))[labels]


def absorbed(labels: np.ndarray, evidence: np.ndarray, needed: float) -> np.ndarray:
    """As `joined`, but each cluster joins only one larger one, so that a sliver is no bridge."""
    ranks = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    to_larger = np.where(ranks > ranks[:, None], evidence, np.inf)
    is_weakest = np.arange(len(ranks)) == to_larger.argmin(axis=1)[:, None]
    return joined(labels, np.where(is_weakest, to_larger, np.inf), needed)


def least_gap(points: np.ndarray, labels: np.ndarray) -> float:
    """The least distance between two means, in deviations of their clusters along that line."""
    means, least = mean_by(labels, points), np.inf
    for one, two in combinations(range(len(means)), 2):
        own, line = (labels == one) | (labels == two), means[two] - means[one]
        spread = np.std((points[own] - means[labels[own]]) @ line)
        least = min(least, float(line @ line / (spread + 1e-12)))
    return least
