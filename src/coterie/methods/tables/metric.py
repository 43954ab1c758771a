"""Learn how to measure distance: which features count, and along which axes."""

import numpy as np

from coterie.kernels.graph import Graph
from coterie.kernels.groupby import mean_by
from coterie.kernels.neighbours import nearest_neighbours
from coterie.kernels.pca import principal_axes

METRIC_ROWS = 1_500  # enough to estimate a covariance, at a seventh of the full graph's cost
ROUNDS = 2  # the second sees the communities that noise hid from the first
SHRINKAGE = 0.15  # toward a sphere, so that whitening stretches no axis without bound
LEAST_SHARE = 0.005  # of a feature's variance that counts as lying between communities
LEAST_SPREAD = 0.02  # likewise within them


def leading_axes(features: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """The projection onto the principal axes of the weighted features."""
    centred = features[:METRIC_ROWS] - features[:METRIC_ROWS].mean(axis=0)
    return weights[:, None] * principal_axes(centred * weights, count)


def with_random_axes(leading: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Random axes keep the distances that the leading ones miss (Johnson and Lindenstrauss).

    On more principal axes, all the rarer categories would fall on one point.
    """
    count = min(count, len(weights)) - leading.shape[1]
    axes = leading / weights.clip(1e-9)[:, None]
    others = np.random.default_rng(0).standard_normal((len(weights), count), np.float32)
    others -= axes @ (axes.T @ others)
    return np.hstack([leading, weights[:, None] * others * max(count, 1) ** -0.5])


def learn_projection(
    features: np.ndarray, weights: np.ndarray, start: np.ndarray, blur: np.ndarray, n_axes: int
) -> np.ndarray:
    """A float32 (features, axes) matrix under which small communities are round.

    A feature counts by the share of its variance that lies between communities, which silences
    noise. `blur` is the variance that a feature's grid hides.
    """
    features, projection = features[:METRIC_ROWS] - features[:METRIC_ROWS].mean(axis=0), start
    count, total = len(features), features.var(axis=0) + blur + np.float32(1e-12)
    degree = min(int(1.5 * np.clip(np.sqrt(count), 7, 20)), max(count // 3, 1))
    for _ in range(ROUNDS):
        graph = Graph.shared_neighbours(
            nearest_neighbours(features @ projection, degree)[0], degree
        )
        groups = graph.local_moves(np.arange(count), 1, np.arange(count))
        if not 0 < groups.max() < count / 2:
            break
        residuals = features - mean_by(groups, features)[groups]
        residuals *= (1 - (int(groups.max()) + 1) / count) ** -0.5
        within = (residuals.var(axis=0) + blur) / total
        gains = (1 - within).clip(LEAST_SHARE) ** 0.5 / within.clip(LEAST_SPREAD) ** 0.25
        projection = leading_axes(features, weights * gains, 2 * n_axes)
        spread = residuals @ projection
        covariance = spread.T @ spread / count + (projection.T * blur) @ projection
        variances, axes = np.linalg.eigh(covariance.astype(float))
        variances = variances.clip(1e-12)
        typical = np.average(variances, weights=variances)
        scales = np.sqrt((1 - SHRINKAGE) * variances / typical + SHRINKAGE)
        projection = projection @ (axes / scales).astype(np.float32)
        projection = projection @ principal_axes(features @ projection, n_axes)
    return projection / np.abs(projection).max()
