"""Learn how to measure distance: which features count, and along which axes."""

import numpy as np

from coterie.kernels.groupby import mean_by
from coterie.methods.tables.encoding import FLAG, Encoding
from coterie.methods.tables.graph import Graph

METRIC_ROWS = 1_500  # enough to estimate a covariance, at a tenth of the full graph's cost
ROUNDS = 2  # the second sees the patches that noise hid from the first
MOST_AXES = 32  # more add noise to neighbours, and time to every row
SPARE_AXES = 64  # principal axes from which those are chosen
SHRINKAGE = 0.15  # toward a sphere, so that whitening stretches no axis without bound
LEAST_SHARE = 0.005  # of a feature's variance that counts as lying between patches
LEAST_SPREAD = 0.02  # likewise within patches
COARSE_STEP = 0.5  # deviations between a column's values, from which they are like categories
LEAST_SUPPORT = 0.1  # keeps rows apart that differ in an unsupported column alone
CROWDED = 1.5  # copies of each distinct row
NARROW = 256  # features; among more, no single column can dictate the clusters


def learn_projection(features: np.ndarray, encoding: Encoding) -> np.ndarray:
    """A float32 (features, axes) matrix under which patches are round and noise is small."""
    features = features[:METRIC_ROWS] - features[:METRIC_ROWS].mean(axis=0)
    steps = _steps(features)
    prior = _support(features, steps, encoding) / np.sqrt(1 + steps**2)
    # A gap between adjacent values is no gap in the data: count it as spread within a patch.
    blur = (steps / 2) ** 2
    total = features.var(axis=0) + blur + np.float32(1e-12)
    projection = prior[:, None] * principal_axes(features * prior, MOST_AXES)
    for _ in range(ROUNDS):
        graph = Graph.of(features @ projection)
        patch_of = graph.patches(graph.overlap)  # amid noise, few links are mutual
        n_patches = int(patch_of.max()) + 1
        if not 1 < n_patches < len(features):
            break
        residuals = features - mean_by(patch_of, features)[patch_of]
        residuals *= (1 - n_patches / len(features)) ** -0.5
        within = (residuals.var(axis=0) + blur) / total
        weights = prior * (1 - within).clip(LEAST_SHARE) ** 0.5 / within.clip(LEAST_SPREAD) ** 0.25
        projection = weights[:, None] * principal_axes(features * weights, SPARE_AXES)
        projection = _whitened(projection, features, residuals, blur)
    return (projection / np.abs(projection).max()).astype(np.float32)


def smoothed(features: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Where rows crowd onto a grid of rounded values, spread each over its cell.

    Else the graph would find the grid's planes. Flags and other wide steps stay as they are.
    """
    if copies.mean() < CROWDED:
        return features
    steps = _steps(features)
    offsets = np.random.default_rng(0).random(features.shape, np.float32) - 0.5
    return features + offsets * np.where(steps < FLAG - 1e-3, steps, 0)


def principal_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """Orthonormal columns that span about the `count` directions of most variance."""
    width = centred.shape[1]
    if width <= count:
        return np.eye(width, dtype=np.float32)
    if width <= 2 * SPARE_AXES:
        return np.linalg.eigh(centred.T @ centred)[1][:, -count:]
    # Subspace iteration costs rows x width, where the covariance costs that times width again.
    axes = np.random.default_rng(0).standard_normal((width, count + 8), np.float32)
    for _ in range(2):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    inside = centred @ axes
    return axes @ np.linalg.eigh(inside.T @ inside)[1][:, -count:]


def _whitened(
    projection: np.ndarray, features: np.ndarray, residuals: np.ndarray, blur: np.ndarray
) -> np.ndarray:
    spread = residuals @ projection
    within = spread.T @ spread / len(spread) + (projection.T * blur) @ projection
    variances, axes = np.linalg.eigh(within.astype(float))
    if variances.max() <= 0:
        return projection[:, -MOST_AXES:]
    typical = np.average(variances, weights=variances.clip(0))
    scales = np.sqrt((1 - SHRINKAGE) * variances.clip(0) / typical + SHRINKAGE)
    projection = projection @ (axes / scales).astype(np.float32)
    return projection @ principal_axes(features @ projection, MOST_AXES)


def _steps(features: np.ndarray) -> np.ndarray:
    """Each feature's typical gap between adjacent values. Gaps between common values count most."""
    ordered = np.sort(features.T, axis=1)
    is_first = np.ones(ordered.shape, bool)
    is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    steps = (ordered[:, -1] - ordered[:, 0]) / len(features)
    for feature in np.flatnonzero(2 * is_first.sum(axis=1) <= len(features)):
        firsts = np.flatnonzero(is_first[feature])
        if len(firsts) > 1:
            counts = np.diff(firsts, append=len(features))
            gaps = np.diff(ordered[feature, firsts])
            steps[feature] = np.average(gaps, weights=np.minimum(counts[1:], counts[:-1]))
    return steps


def _support(features: np.ndarray, steps: np.ndarray, encoding: Encoding) -> np.ndarray:
    """A weight for each feature, low for a coarse column that no other column bears out.

    Such a column splits any table cleanly, so the split is no evidence of clusters.
    """
    is_coarse = steps > COARSE_STEP
    if len(steps) > NARROW or not is_coarse.any():
        return np.ones(len(steps), np.float32)
    column_of = np.arange(len(steps))
    for flags in encoding.flags.values():
        column_of[flags] = flags.start
    lengths = np.linalg.norm(features, axis=0)
    directions = features / np.where(lengths > 0, lengths, 1)
    correlations = np.abs(directions.T @ directions) * (column_of[:, None] != column_of)
    by_chance = 2 / np.sqrt(len(features))
    strongest = np.zeros(len(steps), np.float32)
    np.maximum.at(strongest, column_of, correlations.max(axis=1) - by_chance)
    support = strongest[column_of] / max(float(np.median(strongest[column_of])), by_chance)
    return np.where(is_coarse, support.clip(LEAST_SUPPORT, 1), 1).astype(np.float32)
