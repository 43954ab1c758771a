"""From features to patches, their merges and a cut."""

from typing import NamedTuple

import numpy as np

from coterie.tables.graph import Graph
from coterie.tables.leaves import sum_by
from coterie.tree import Trend

MOST_AXES = 32


class Grouping(NamedTuple):
    projection: np.ndarray
    patch_of: np.ndarray
    merges: np.ndarray  # pairs of patches; the second group goes into the first
    n_clusters: int
    trend: Trend


def group(
    features: np.ndarray, weights: np.ndarray, n_numbers: int, n_clusters: int | None
) -> Grouping:
    centred = features - features.mean(axis=0)
    projection = np.linalg.svd(centred, full_matrices=False)[2][:MOST_AXES].T.copy()
    points = centred @ projection
    graph = Graph.of(points)
    patch_of = graph.patches()
    count = patch_of.max() + 1
    pairs = patch_of[:, None] * count + patch_of[graph.neighbours]
    strengths = graph.overlap * (graph.mutual + 1e-3)
    links = np.bincount(pairs.ravel(), strengths.ravel(), count * count).reshape(count, count)
    links = links + links.T
    volumes, sizes = links.sum(axis=1), np.bincount(patch_of) / len(points)
    sums = sum_by(patch_of, points, count) / len(points)
    alive, merges, heights, entropies = np.ones(count, bool), [], [], []
    for _ in range(count - 1):
        strength = links * volumes.sum() / np.outer(volumes, volumes).clip(1e-9)
        strength[~alive] = strength[:, ~alive] = -1
        np.fill_diagonal(strength, -1)
        kept, gone = divmod(int(strength.argmax()), count)
        heights.append(strength[kept, gone])
        entropies.append(-(sizes[alive] * np.log(sizes[alive])).sum())
        merges.append((kept, gone))
        for totals in links, links.T, volumes, sizes, sums:
            totals[kept] += totals[gone]
            totals[gone] = 0
        alive[gone] = False
    logs = np.log(np.array(heights[:1] + heights) + 0.003)
    scores = -np.diff(logs) * np.sqrt(entropies)
    levels = np.arange(count, 1, -1)
    best = int(levels[scores.argmax()]) if count > 1 else 1
    trend = Trend("fall in link strength", levels[::-1].copy(), scores[::-1].astype(float))
    return Grouping(projection, patch_of, np.array(merges, int).reshape(-1, 2), best, trend)
