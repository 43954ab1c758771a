"""From labelled features to a `Centres` look."""

from typing import Any

import numpy as np

from coterie.kernels.groupby import mean_by, quantile_by
from coterie.kernels.kmeans import nearest_centre
from coterie.kernels.pca import principal_axes, unit_rows
from coterie.methods.engine.found import Found
from coterie.methods.tables.centres import Centres

COMPACT = 0.99  # the share of rows nearest to their own cluster's mean, from which that is a hub
COMPACT_GROUPS = 0.995  # the same for groups, which a border drawn so would cut across
FACTORS = 16
EDGE = 0.99  # the share of a cluster's rows that lie inside its edge
MARGIN = 2.5  # deviations of a cluster, which its outlier radius adds to its edge
THIN_MARGIN = 4.0  # but at most this many edges: a ring has a large deviation and is still thin
LEAST_MARGIN = 1.5  # deviations, however thin
LONG_TAIL = 3.0  # times the margin, where no gap shows where the clusters end


def summarise(
    encoding: Any,
    features: np.ndarray,
    projection: np.ndarray,
    found: Found,
    micro_clusters: np.ndarray,
) -> tuple[Centres[Any], np.ndarray]:
    """The look, with no limit yet, and the distance of each kept row from its micro-cluster."""
    kept, is_member = micro_clusters >= 0, found.labels >= 0
    points, labels = features[is_member] @ projection, found.labels[is_member]
    features, owners = features[kept], micro_clusters[kept]
    means, sizes, hubs = mean_by(owners, features), np.bincount(owners), mean_by(labels, points)
    starts = np.searchsorted(
        np.sort(found.labels[kept][np.unique(owners, return_index=True)[1]]),
        np.arange(len(hubs) + 1),
    )
    needed = COMPACT_GROUPS if found.is_parted else COMPACT
    if (
        not found.is_compact
        and np.mean(nearest_centre(points[:4096], hubs) == labels[:4096]) < needed
    ):
        hubs, starts = means @ projection, np.arange(len(means) + 1)
    residuals = features - means[owners]
    slants = residuals[np.unique(owners, return_index=True)[1]]
    for _ in range(3):
        along = np.einsum("rf,rf->r", residuals, unit_rows(slants)[owners])[:, None]
        along /= np.sqrt(mean_by(owners, along * along))[owners] + np.float32(1e-9)
        slants = mean_by(owners, residuals * along)
    rest = residuals - along * slants[owners]
    spreads = np.sqrt(mean_by(owners, rest * rest))
    standard = rest[:1024] / (rest[:1024].std(axis=0) + np.float32(1e-9))
    axes = principal_axes(standard, FACTORS)
    loadings = (axes * (standard @ axes).std(axis=0)).T.clip(-1, 1)
    # A mean of m rows is closer to those rows than to new ones, by (m - 1) / (m + 1).
    squares = (
        np.einsum("rf,rf->r", residuals, residuals) * ((sizes + 1) / (sizes - 1).clip(1))[owners]
    )
    radii = np.zeros(len(means), np.float32)
    return Centres(
        starts, encoding, projection, hubs, means, radii, spreads, slants, loadings
    ), np.sqrt(squares)


def outlier_radii(
    features: np.ndarray,
    distances: np.ndarray,
    found: Found,
    micro_clusters: np.ndarray,
    n_coarse: float,
) -> np.ndarray:
    """For each micro-cluster: the edge of its cluster, and a margin."""
    kept = micro_clusters >= 0
    features, owners = features[kept], micro_clusters[kept]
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
