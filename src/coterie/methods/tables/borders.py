"""Straighten the borders between clusters, which in many axes the patches draw raggedly."""

import numpy as np
from scipy.spatial.distance import cdist

from coterie.kernels.groupby import mean_by
from coterie.methods.tables.graph import Graph

ROUNDS = 5
RIDGE = 0.01  # of the mean variance, which keeps the covariance invertible
TOLERANCE = 0.01  # of modularity: a greater loss shows that the clusters are not convex


def straightened(
    points: np.ndarray, graph: Graph, patch_of: np.ndarray, cluster_of_patch: np.ndarray
) -> np.ndarray:
    """Each point's patch, once linear discriminants have moved points between the clusters."""
    before = cluster_of_patch[patch_of]
    after = _discriminated(points, before)
    if _modularity(graph, after) < _modularity(graph, before) - TOLERANCE:
        return patch_of
    moved = np.flatnonzero(after != before)
    distances = cdist(points[moved], mean_by(patch_of, points))
    distances[after[moved, None] != cluster_of_patch] = np.inf
    patch_of = patch_of.copy()
    patch_of[moved] = distances.argmin(axis=1)
    return patch_of


def _discriminated(points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Fit Gaussians with one covariance, and give each point to the likeliest, a few times."""
    n_clusters, identity = clusters.max() + 1, np.eye(points.shape[1], dtype=np.float32)
    for _ in range(ROUNDS):
        means = mean_by(clusters, points)
        residuals = points - means[clusters]
        covariance = residuals.T @ residuals / len(points)
        covariance += identity * (RIDGE * covariance.diagonal().mean() + 1e-12)
        slopes = np.linalg.solve(covariance, means.T)
        offsets = np.log(np.bincount(clusters), dtype=np.float32) - (means.T * slopes).sum(0) / 2
        likeliest = (points @ slopes + offsets).argmax(axis=1)
        if (likeliest == clusters).all() or len(np.unique(likeliest)) < n_clusters:
            break
        clusters = likeliest
    return clusters


def _modularity(graph: Graph, clusters: np.ndarray) -> float:
    weights = graph.weights
    volumes = np.bincount(clusters, weights.sum(axis=1))
    inside = weights[clusters[:, None] == clusters[graph.neighbours]].sum()
    return float(inside / volumes.sum() - np.square(volumes / volumes.sum()).sum())
