"""From labelled features to a `Centres` look."""

from typing import Any

import numpy as np

from coterie.kernels.groupby import least_by, mean_by, quantile_by
from coterie.kernels.jit import summing_kernel
from coterie.kernels.kmeans import nearest_centre
from coterie.kernels.pca import principal_axes
from coterie.methods.engine.found import MINOR, Found
from coterie.methods.tables.centres import Centres

COMPACT = 0.99  # the share of rows nearest to their own cluster's mean, from which that is a hub
COMPACT_GROUPS = 0.995  # the same for groups, which a border drawn so would cut across
REACH = 1.6  # times as far as its sampled rows: a large group's tail, which would swamp a small one
FACTORS, FACTORED_CELLS = 16, 1 << 20
POWER_STEPS = 3
EDGE = 0.99  # the share of a cluster's rows that lie inside its edge
MARGIN = 2.5  # deviations of a cluster, which its outlier radius adds to its edge
THIN_MARGIN = 4.0  # but at most this many edges: a ring has a large deviation and is still thin
LEAST_MARGIN = 1.5  # deviations, however thin
SPREAD_COLUMNS = 512  # among which a cluster's largest deviation is sought
LONG_TAIL = 3.0  # times the margin, where no gap shows where the clusters end


def summarise(
    encoding: Any,
    features: np.ndarray,
    projection: np.ndarray,
    points: np.ndarray,
    found: Found,
    micro_clusters: np.ndarray,
) -> tuple[Centres[Any], np.ndarray]:
    """The look, with no limit yet, and the distance of each kept row from its micro-cluster."""
    kept = micro_clusters >= 0
    points, labels, owners = points[kept], found.labels[kept], micro_clusters[kept]
    features = features if kept.all() else features[kept]
    means, sizes, hubs = mean_by(owners, features), np.bincount(owners), mean_by(labels, points)
    starts = np.append(least_by(labels, owners), len(means)).astype(np.int64)
    if not (found.is_compact or _are_compact(points, labels, hubs, found.is_parted)):
        hubs, starts = means @ projection, np.arange(len(means) + 1)
    slants, spreads = np.zeros_like(means), np.zeros_like(means)
    squares, along = np.empty((2, len(owners)), np.float32)
    order, ends = np.argsort(owners, kind="stable"), np.cumsum(sizes)
    _measure_shapes(features, order, ends, means, slants, spreads, squares, along)
    np.sqrt(spreads, out=spreads)
    some = slice(int(np.clip(FACTORED_CELLS // features.shape[1], 4 * FACTORS, 1024)))
    rest = features[some] - means[owners[some]] - along[some, None] * slants[owners[some]]
    rest /= np.sqrt(np.einsum("rf,rf->f", rest, rest) / len(rest)) + np.float32(1e-9)
    axes = principal_axes(rest, FACTORS)
    loadings = (axes * (rest @ axes).std(axis=0)).T.clip(-1, 1)
    # A mean of m rows is closer to those rows than to new ones, by (m - 1) / (m + 1).
    squares *= ((sizes + 1) / (sizes - 1).clip(1))[owners]
    radii = np.zeros(len(means), np.float32)
    return Centres(
        starts, encoding, projection, hubs, means, radii, spreads, slants, loadings
    ), np.sqrt(squares)


def _are_compact(points: np.ndarray, labels: np.ndarray, hubs: np.ndarray, is_parted: bool) -> bool:
    """Whether rows are nearest to their own cluster's mean. A small group must take in none."""
    points, labels = points[:4096], labels[:4096]
    reached = nearest_centre(points, hubs)
    is_right = reached == labels
    if is_parted:
        sizes = np.bincount(labels)
        if (is_large := MINOR * sizes > sizes.min()).any():
            reaches = np.where(is_large, REACH, 1).astype(np.float32)[labels, None]
            reached = nearest_centre(hubs[labels] + reaches * (points - hubs[labels]), hubs)
        if (np.bincount(reached, reached == labels) < COMPACT * np.bincount(reached)).any():
            return False
    return bool(is_right.mean() >= (COMPACT_GROUPS if is_parted else COMPACT))


def outlier_radii(
    features: np.ndarray,
    distances: np.ndarray,
    found: Found,
    micro_clusters: np.ndarray,
    n_coarse: float,
) -> np.ndarray:
    """For each micro-cluster: the edge of its cluster, and a margin."""
    kept = micro_clusters >= 0
    features, owners = (
        features[kept, :: features.shape[1] // SPREAD_COLUMNS + 1],
        micro_clusters[kept],
    )
    clusters = found.labels[kept] * found.is_parted
    counts, edges = np.bincount(clusters), quantile_by(clusters, distances, EDGE)
    variances = mean_by(clusters, np.square(features - mean_by(clusters, features)[clusters]))
    deviations = np.sqrt(variances.max(axis=1))
    margins = np.clip(THIN_MARGIN * edges, LEAST_MARGIN * deviations, MARGIN * deviations)
    # A few rows say little about how far their cluster reaches.
    typical = np.median(margins[clusters]) or 0.5 / len(counts)
    margins = np.maximum(margins, typical * np.minimum(20 / counts, 1))
    radii = edges + margins * (1 if found.is_parted else LONG_TAIL)
    by_micro_cluster = np.zeros(owners.max() + 1, np.float32)
    by_micro_cluster[owners] = np.sqrt(radii * radii + n_coarse)[clusters]
    return by_micro_cluster


@summing_kernel
def _measure_shapes(
    features: np.ndarray, order: np.ndarray, ends: np.ndarray, means: np.ndarray,
    slants: np.ndarray, spreads: np.ndarray, squares: np.ndarray, along: np.ndarray,
) -> None:  # fmt: skip
    """Each micro-cluster's main axis, by power iteration, and the deviations that it leaves.

    Also each row's squared distance from its mean, and its place along that axis in deviations.
    """
    width, start = np.uint64(features.shape[1]), 0
    for own in range(len(ends)):
        rows, mean, slant, spread = order[start : ends[own]], means[own], slants[own], spreads[own]
        share, start = np.float32(1 / len(rows)), ends[own]
        for at in range(width):
            slant[at] = features[rows[0], at] - mean[at]
        for _ in range(POWER_STEPS):
            variance = 0.0
            for row in rows:
                product = np.float32(0)
                for at in range(width):
                    product += (features[row, at] - mean[at]) * slant[at]
                along[row] = product
                variance += np.float64(product) * product * share
            slant[:] = 0
            for row in rows:
                along[row] /= np.sqrt(variance) + 1e-30
                pull = along[row] * share
                for at in range(width):
                    slant[at] += (features[row, at] - mean[at]) * pull
        for row in rows:
            square, place = np.float32(0), along[row]
            for at in range(width):
                offset = features[row, at] - mean[at]
                square += offset * offset
                offset -= place * slant[at]
                spread[at] += offset * offset * share
            squares[row] = square
