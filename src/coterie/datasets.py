"""The two papers' example, generators and measures. Every generator shuffles its rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import davies_bouldin_score, rand_score

__all__ = [
    "CUSTOMERS",
    "Cores",
    "davies_bouldin_score",
    "make_boxes",
    "make_clouds",
    "make_planted_sets",
    "rand_score",
    "random_cores",
    "within_dispersion",
]

BLOCK_VALUES = 1 << 20  # scratch arrays stay near 8 MB however many rows there are

# The ranges of section 3.3.3 of the entropy-trend paper, ends included.
CORE_RANGE, COLUMN_RANGE, ROW_RANGE = (2, 32), (1, 20), (50, 5000)
FARTHEST_CORE = 500

# The products that each of 15 customers ordered: Table 1 of Wu and Gao's CABOSFV paper.
CUSTOMERS = (
    (1, 3, 4, 5, 6, 7, 8, 10, 11, 12, 22, 23, 25, 26, 34, 35, 36, 37, 43),
    (1, 3, 4, 5, 6, 7, 8, 10, 11, 12, 20, 21, 22, 26, 28, 35, 39),
    (1, 3, 6, 7, 22, 24),
    (1, 3, 4, 6, 7, 8, 10, 22, 24, 26, 29, 35, 42),
    (1, 3, 4, 5, 6, 8, 10, 11, 15, 22, 23, 26, 28),
    (1, 8, 22, 23),
    (1, 3, 4, 6, 7, 8, 10, 11, 22, 26),
    (1, 3, 4, 5, 6, 8, 10, 17, 18, 22, 23, 28),
    (1, 3, 4, 5, 8, 22, 26, 28, 29),
    (1, 3, 4, 6, 7, 8, 10, 11, 12, 14, 16, 17, 22, 23, 24, 26, 28, 29, 30, 35, 47),
    (1, 3, 4, 5, 6, 8, 10, 16, 18, 20, 23, 28, 29, 34, 48),
    (1, 3, 4, 5, 6, 7, 8, 10, 11, 13, 22, 28, 41, 45),
    (1, 3, 4, 5, 6, 7, 8, 10, 11, 16, 19, 22, 26, 28, 29, 30, 35, 36, 37, 43, 44, 45),
    (1, 2, 3, 4, 5, 8, 22, 23, 24, 26, 27, 28, 39),
    (1, 3, 4, 5, 6, 8, 10, 11, 22, 26, 28),
)


class Cores(NamedTuple):
    """The arguments of `make_boxes` and `make_clouds`."""

    cores: np.ndarray  # (n_cores, n_columns)
    radii: np.ndarray  # (n_cores, n_columns)
    counts: np.ndarray  # (n_cores,)


def random_cores(
    n_cores: int | None = None,
    n_columns: int | None = None,
    n_rows: int | None = None,
    *,
    seed: int = 0,
) -> Cores:
    """Cores, radii and counts as section 3.3.3 of the entropy-trend paper draws them.

    Coordinates lie in [-500, 500] and radii in [0, 1000 / n_cores], so boxes may overlap.

    Parameters
    ----------
    n_cores, n_columns, n_rows : int, optional
        Those that are not given are drawn too: 2 to 32 cores, 1 to 20 columns, 50 to 5,000 rows.
    seed : int

    Returns
    -------
    The cores, radii and counts that `make_boxes` takes.

    Examples
    --------
    >>> X, labels = make_boxes(*random_cores(4, 3, 200))
    >>> X.shape, len(set(labels))
    ((200, 3), 4)
    """
    random = np.random.default_rng(seed)
    lows, highs = zip(CORE_RANGE, COLUMN_RANGE, ROW_RANGE, strict=True)
    drawn = random.integers(lows, highs, endpoint=True)
    n_cores, n_columns, n_rows = (
        int(chance) if given is None else given
        for given, chance in zip((n_cores, n_columns, n_rows), drawn, strict=True)
    )
    if not 1 <= n_cores <= n_rows:
        raise ValueError(f"n_cores must be from 1 to n_rows ({n_rows}), got {n_cores}.")
    cores = random.uniform(-FARTHEST_CORE, FARTHEST_CORE, (n_cores, n_columns))
    radii = random.uniform(0, 2 * FARTHEST_CORE / n_cores, cores.shape)
    shares = random.random(n_cores)
    return Cores(cores, radii, 1 + random.multinomial(n_rows - n_cores, shares / shares.sum()))


def make_boxes(
    cores: ArrayLike, radii: ArrayLike, counts: ArrayLike, *, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Rows spread evenly within `radii` of each core, and the core of each row.

    Parameters
    ----------
    cores : array of shape (n_cores, n_columns)
    radii, counts : number or array
        They are broadcast to the shape of `cores` and to (n_cores,).
    seed : int

    Returns
    -------
    X : ndarray of shape (n_rows, n_columns)
    labels : ndarray of shape (n_rows,)

    Examples
    --------
    >>> X, labels = make_boxes([[0, 0], [10, 10]], radii=1, counts=[30, 20])
    >>> X.shape, bool(abs(X[labels == 1] - 10).max() <= 1)
    ((50, 2), True)
    """
    return _around(cores, radii, counts, seed, normal=False)


def make_clouds(
    cores: ArrayLike, radii: ArrayLike, counts: ArrayLike, *, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """As `make_boxes`, but normal: cores are means, and radii are standard deviations.

    Parameters
    ----------
    cores : array of shape (n_cores, n_columns)
    radii, counts : number or array
        They are broadcast to the shape of `cores` and to (n_cores,).
    seed : int

    Returns
    -------
    X : ndarray of shape (n_rows, n_columns)
    labels : ndarray of shape (n_rows,)

    Examples
    --------
    >>> X, labels = make_clouds([[0], [50]], radii=[[1], [3]], counts=1000)
    >>> round(X[labels == 1].std())
    3
    """
    return _around(cores, radii, counts, seed, normal=True)


def _around(
    cores: ArrayLike, radii: ArrayLike, counts: ArrayLike, seed: int, *, normal: bool
) -> tuple[np.ndarray, np.ndarray]:
    centres = np.asarray(cores, float)
    if centres.ndim != 2 or not centres.size:
        raise ValueError(f"cores must have shape (n_cores, n_columns), got {centres.shape}.")
    scales = np.broadcast_to(np.asarray(radii, float), centres.shape)
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(np.arange(len(centres)), np.asarray(counts)))
    shape = len(labels), centres.shape[1]
    rows = random.standard_normal(shape) if normal else random.uniform(-1, 1, shape)
    for block in _blocks(*shape):
        rows[block] = centres[labels[block]] + rows[block] * scales[labels[block]]
    return rows, labels


def make_planted_sets(
    n_rows: int,
    n_items: int,
    n_clusters: int,
    *,
    items_per_cluster: int = 20,
    drop: float = 0.0,
    noise_items: int = 0,
    shares: ArrayLike | None = None,
    seed: int = 0,
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """A 0/1 matrix of shape (n_rows, n_items), and the cluster of each row.

    Parameters
    ----------
    n_rows, n_items, n_clusters : int
    items_per_cluster : int
        Each cluster draws its own, so two clusters may have some in common.
    drop : float
        The chance that a row lacks one of its cluster's items.
    noise_items : int
        How many more a row draws from all the items.
    shares : array of shape (n_clusters,), optional
        The clusters' relative sizes, which are equal by default.
    seed : int

    Returns
    -------
    X : sparse matrix of shape (n_rows, n_items)
    labels : ndarray of shape (n_rows,)

    Examples
    --------
    >>> X, labels = make_planted_sets(100, 50, 4, items_per_cluster=5)
    >>> X.shape, X.nnz, np.bincount(labels).tolist()
    ((100, 50), 500, [25, 25, 25, 25])
    """
    weights = np.ones(n_clusters) if shares is None else np.asarray(shares, float)
    if weights.shape != (n_clusters,) or not n_clusters or not (weights > 0).all():
        raise ValueError(f"Expected a positive share for each of {n_clusters} clusters.")
    if not 1 <= items_per_cluster <= n_items:
        raise ValueError(f"items_per_cluster must be from 1 to {n_items}, got {items_per_cluster}.")
    if not 0 <= drop <= 1:
        raise ValueError(f"drop is a chance from 0 to 1, got {drop}.")
    random = np.random.default_rng(seed)
    planted = np.array(
        [random.choice(n_items, items_per_cluster, replace=False) for _ in weights], np.int32
    )
    ends = np.rint(n_rows * np.cumsum(weights) / weights.sum()).astype(int)
    labels = random.permutation(np.repeat(np.arange(n_clusters), np.diff(ends, prepend=0)))

    width = items_per_cluster + noise_items
    indices, starts = np.empty(n_rows * width, np.int32), np.zeros(n_rows + 1, np.int64)
    for block in _blocks(n_rows, width):
        own = planted[labels[block]]
        if drop:
            own[random.random(own.shape, np.float32) < drop] = -1
        noise = random.integers(n_items, size=(len(own), noise_items), dtype=np.int32)
        items = np.sort(np.hstack([own, noise]))
        kept = np.diff(items, prepend=np.int32(-1)) > 0  # neither dropped nor a repeat
        first = starts[block.start]
        starts[1:][block] = first + np.cumsum(kept.sum(axis=1))
        indices[first : starts[block.stop]] = items[kept]
    # float32 is the smallest type that scikit-learn's estimators take without a copy.
    entries = np.ones(starts[-1], np.float32), indices[: starts[-1]], starts
    return sparse.csr_matrix(entries, (n_rows, n_items)), labels


def within_dispersion(X: ArrayLike, labels: ArrayLike) -> float:
    """The Wk of the entropy-trend paper's Table 3.

    It sums, over clusters, the distances between all pairs of a cluster's rows over twice its
    size. Time grows with the square of the largest cluster, and memory does not.

    Parameters
    ----------
    X : array of shape (n_rows, n_columns)
    labels : array of shape (n_rows,)

    Returns
    -------
    float

    Examples
    --------
    >>> within_dispersion([[0, 0], [3, 4], [9, 9]], [0, 0, 1])
    1.25
    """
    rows, groups = np.asarray(X, float), np.asarray(labels)
    if rows.ndim != 2 or groups.shape != rows.shape[:1]:
        raise ValueError(f"Expected a label for each row, got shapes {rows.shape}, {groups.shape}.")
    sizes = np.unique(groups, return_counts=True)[1]
    total = 0.0
    for members in np.split(rows[np.argsort(groups)], np.cumsum(sizes)[:-1]):
        for block in _blocks(len(members), len(members)):
            total += np.triu(cdist(members[block], members[block.start :])).sum() / len(members)
    return float(total / 2)


def _blocks(n_rows: int, width: int) -> list[slice]:
    step = max(1, BLOCK_VALUES // max(width, 1))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]
