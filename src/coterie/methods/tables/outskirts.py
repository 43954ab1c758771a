"""How far clusters reach, and the small ones that lie beyond all others."""

import numpy as np
from scipy.spatial.distance import cdist

from coterie.data.table import Table
from coterie.kernels.groupby import mean_by
from coterie.methods.tables.leaves import TableLeaves

EDGE = 0.99  # the share of a cluster's rows that lie inside its edge
MARGIN = 2.5  # deviations of a cluster that its reach adds to its edge
THIN_MARGIN = 4.0  # but at most this many edges: a ring has a large deviation and is still thin
LONE_MARGIN = 0.5  # shared among clusters that have no spread at all
FAR_MARGINS = 3.0  # beyond the edge, from which a row is in no cluster
NEVER_FAR = 1.5  # deviations beyond the edge, however thin the margin
FAR = 2.0  # widths of a lone leaf, from which a row is not in it
FAR_ROWS = 1_000  # that are searched for clusters
FEWEST_FAR = 5  # rows that make a far cluster, and not a coincidence
FEWEST_ASKED = 3  # the same when more clusters were asked for than the other rows form
MOST_FAR_CLUSTERS = 32
TIGHT = 0.25  # a far cluster's width, at most, over its distance from the others


def bounds(
    features: np.ndarray,
    leaf_of: np.ndarray,
    squares: np.ndarray,
    kinds: np.ndarray,
    n_categorical: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each leaf's reach and limit, from the rows' squared distances to their leaves."""
    kind_of, sizes = kinds[leaf_of], np.bincount(leaf_of)[leaf_of]
    # A mean of m rows is closer to those rows than to new ones, by (m - 1) / (m + 1).
    distances = np.sqrt(squares * (sizes + 1) / (sizes - 1).clip(1))
    order = np.lexsort([distances, kind_of])
    counts = np.bincount(kind_of)
    edges = distances[order[np.cumsum(counts) - counts + np.ceil(EDGE * (counts - 1)).astype(int)]]
    variances = mean_by(kind_of, np.square(features - mean_by(kind_of, features)[kind_of]))
    deviations = np.sqrt(variances.max(axis=1))
    margins = np.minimum(MARGIN * deviations, THIN_MARGIN * edges)
    # A few rows say little about how far their cluster reaches.
    typical = np.median(margins[kind_of]) or LONE_MARGIN / len(counts)
    margins = np.maximum(margins, typical * np.minimum(2 * FEWEST_FAR / counts, 1))
    reaches = (edges + margins)[kinds]
    limits = (edges + np.maximum(FAR_MARGINS * margins, NEVER_FAR * deviations))[kinds]
    limits = np.sqrt(np.square(limits) + n_categorical)  # another category alone is never far
    closest = np.full(len(kinds), np.inf)
    np.minimum.at(closest, leaf_of, np.sqrt(squares))
    return reaches.astype(np.float32), np.maximum(limits, FAR * closest).astype(np.float32)


def far_clusters(
    leaves: TableLeaves, rows: Table, far: np.ndarray, weights: np.ndarray, most: int | None
) -> TableLeaves:
    """Add a leaf for each tight knot among the rows at `far`, which no leaf takes."""
    fewest, most = (FEWEST_FAR, MOST_FAR_CLUSTERS) if most is None else (FEWEST_ASKED, most)
    if len(far) < fewest or most < 1:
        return leaves
    features = leaves.encoding.encode(rows, far[:FAR_ROWS])
    gaps = np.sqrt(leaves.index.nearest(features)[1])
    usable = ~np.isnan(gaps)
    features, gaps, weights = features[usable], gaps[usable], weights[:FAR_ROWS][usable]
    widths = np.maximum(TIGHT * gaps, np.median(leaves.reaches))
    straight = leaves.encoding.straightened(features)  # wild values are close only once bent
    is_close = cdist(straight, straight) <= widths[:, None]
    knots: list[tuple[float, np.ndarray, float]] = []
    while len(knots) < most and (sizes := is_close.sum(axis=1)).max(initial=0) >= fewest:
        centre = sizes.argmax()
        members, mean = is_close[centre].copy(), features[is_close[centre]].mean(axis=0)
        knots.append((weights[members].sum(), mean, widths[centre]))
        taken = members | (np.linalg.norm(features - mean, axis=1) <= FAR * widths[centre])
        is_close[taken] = is_close[:, taken] = False
    if not knots:
        return leaves
    counts, means, reaches = map(np.array, zip(*knots, strict=True))
    return leaves.followed_by(counts, means, np.arange(len(knots)), reaches, FAR * reaches)
