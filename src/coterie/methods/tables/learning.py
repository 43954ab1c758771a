"""From a sample of a table to leaves, their tree and a cut."""

import numpy as np
from msgspec.structs import replace
from scipy.cluster.hierarchy import DisjointSet

from coterie.data.sample import Sample
from coterie.data.table import Table
from coterie.kernels.groupby import mean_by
from coterie.methods.engine.dendrogram import Dendrogram, Trend
from coterie.methods.tables.drawing import draw
from coterie.methods.tables.encoding import Encoding
from coterie.methods.tables.graph import FEW_AXES
from coterie.methods.tables.grouping import SCORE_NAME, Grouping
from coterie.methods.tables.leaves import TableLeaves
from coterie.methods.tables.metric import learn_projection, smoothed
from coterie.methods.tables.outskirts import bounds, far_clusters
from coterie.methods.tables.search import Index, fill_from
from coterie.methods.tables.splitting import split

WORKING_ROWS = 5_000  # the graph costs their square
ROWS_PER_CLUSTER = 20  # when more clusters are asked for than those rows can show
MOST_WORKING_ROWS = 20_000
LEAVES = 256
SHAPE_LEAVES = 512  # in few axes, so that the nearest leaf follows rings and spirals
ROWS_PER_LEAF = 3
DONORS = 512  # rows that lend their cells to the rows that lack some


def learn(
    sample: Sample[Table], left_out: dict[str, str], n_clusters: int | None
) -> tuple[TableLeaves, Dendrogram, int]:
    """As `HierarchyClusterer._learn`, from the columns that are not left out."""
    names, asked = [name for name in sample.rows.names if name not in left_out], n_clusters or 1
    if not names:
        return _one_leaf(sample, left_out)
    order, weights = draw(sample, names)
    count = max(WORKING_ROWS, min(ROWS_PER_CLUSTER * asked, MOST_WORKING_ROWS), 2 * asked)
    rows = sample.rows.take(order[:count])
    encoding = Encoding.learn(rows, names)
    given = encoding.encode(rows)
    kept = _unless_too_few(~np.isnan(given).all(axis=1), encoding.is_wild(given), asked)
    if kept.sum() < 2:
        return _one_leaf(sample, left_out | dict.fromkeys(names, "has too few values"))
    given = given[kept]
    features = _filled(given)
    projection = learn_projection(features, encoding)
    points = features @ projection
    copies = weights[:count][kept] if sample.is_whole else sample.copies[order[:count]][kept]
    spread = smoothed(features, copies)
    grouping = Grouping.of(spread, spread @ projection, copies, n_clusters)

    kept = _unless_too_few(np.ones(len(points), bool), grouping.is_stray, asked)
    n_leaves = max(
        min(SHAPE_LEAVES if points.shape[1] <= FEW_AXES else LEAVES, len(points) // ROWS_PER_LEAF),
        2 * max(asked, int(grouping.cluster_of.max()) + 1),
    )
    leaf_of, undoing = split(
        points[kept], grouping.patch_of[kept], grouping.tree.n_leaves, n_leaves
    )
    means, kind_of = mean_by(leaf_of, features[kept]), grouping.cluster_of[kept]
    winners, found, squares = _winners(means, np.unique(leaf_of), projection, given[kept])
    kinds = np.zeros(len(means), np.int32)
    kinds[leaf_of] = kind_of
    kinds = np.unique(kinds[winners], return_inverse=True)[1].astype(np.int32)
    reaches, limits = bounds(features[kept], found, squares, kinds, len(encoding.categories))
    counts = np.ones(len(winners))
    leaves = TableLeaves(
        encoding, projection, counts, means[winners], kinds, reaches, limits, left_out
    )
    merges = _among(winners, [*undoing, *grouping.tree.merges.tolist()])

    found = leaves.assign(sample.rows)[order]
    leaves = replace(leaves, counts=np.bincount(found + 1, weights, len(leaves) + 1)[1:].clip(1))
    room = None if n_clusters is None else n_clusters - leaves.n_kinds
    leaves = far_clusters(leaves, sample.rows, order[found < 0], weights[found < 0], room)
    merges += [[0, leaf] for leaf in range(len(leaves) - 1, len(winners) - 1, -1)]
    tree = Dendrogram(np.array(merges, np.int32).reshape(-1, 2), grouping.tree.trend)
    return leaves, tree, n_clusters or leaves.n_kinds


def _unless_too_few(usable: np.ndarray, odd: np.ndarray, n_clusters: int) -> np.ndarray:
    """The usable rows less the odd ones, unless those are needed or are not the exception."""
    ordinary = usable & ~odd
    return ordinary if ordinary.sum() >= max(2 * n_clusters, usable.sum() / 2) else usable


def _filled(given: np.ndarray) -> np.ndarray:
    """Missing features from the most alike full rows: a mean would put rows between clusters."""
    missing = np.isnan(given)
    if not missing.any():
        return given
    means = np.nansum(given, axis=0) / (~missing).sum(axis=0).clip(1).astype(np.float32)
    mostly_missing = missing.mean(axis=0) > 0.5  # too few rows could lend these
    features = np.where(missing & mostly_missing, means, given)
    donors = features[np.argsort(np.isnan(features).sum(axis=1), kind="stable")[:DONORS]]
    lacking = np.isnan(donors).sum(axis=1)
    donors = donors[lacking <= lacking[len(donors) // 4]]
    fill_from(np.where(np.isnan(donors), means, donors), features)
    return np.where(np.isnan(features), means, features)


def _winners(
    means: np.ndarray, leaves: np.ndarray, projection: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The leaves that some row is nearest to, and each row's place among them and its square."""
    while True:
        found, squares = Index.of(means[leaves], projection, 1).nearest(given.copy())
        if len(winning := np.unique(found)) == len(leaves):
            return leaves, found, squares
        leaves = leaves[winning]


def _among(leaves: np.ndarray, merges: list[list[int]]) -> list[list[int]]:
    """The merges that join some of these leaves, in terms of their places."""
    groups, pairs = DisjointSet(range(len(merges) + 1)), []
    stand_in = {leaf: place for place, leaf in enumerate(leaves.tolist())}  # by a group's root
    for pair in merges:
        roots = groups[pair[0]], groups[pair[1]]
        places = [stand_in.pop(root) for root in roots if root in stand_in]
        groups.merge(*pair)
        if places:
            stand_in[groups[pair[0]]] = places[0]
        if len(places) == 2:
            pairs.append(places)
    return pairs


def _one_leaf(
    sample: Sample[Table], left_out: dict[str, str]
) -> tuple[TableLeaves, Dendrogram, int]:
    """With no column to go by, all rows are alike."""
    encoding, zero = Encoding.learn(sample.rows, []), np.zeros(1, np.float32)
    counts, means = sample.weights.sum(keepdims=True), np.zeros((1, 0), np.float32)
    kinds = np.zeros(1, np.int32)
    leaves = TableLeaves(encoding, means[:0], counts, means, kinds, zero, zero, left_out)
    trend = Trend(SCORE_NAME, np.zeros(0, np.int64), np.zeros(0))
    return leaves, Dendrogram(np.zeros((0, 2), np.int32), trend), 1
