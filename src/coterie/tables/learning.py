"""From a sample of a table to leaves, their tree and a cut."""

import numpy as np

from coterie.data.sample import Sample
from coterie.data.table import Table
from coterie.tables.drawing import draw
from coterie.tables.encoding import Encoding
from coterie.tables.grouping import group
from coterie.tables.leaves import TableLeaves, sum_by
from coterie.tables.search import Index
from coterie.tables.splitting import split
from coterie.tree import Tree, Trend

WORKING_ROWS = 5_000
LEAVES = 512


def learn(
    sample: Sample[Table], left_out: dict[str, str], n_clusters: int | None
) -> tuple[TableLeaves, Tree, int]:
    names = [name for name in sample.rows.names if name not in left_out]
    if not names:
        return _one_leaf(sample, left_out)
    order, weights = draw(sample, names)
    count = max(WORKING_ROWS, 2 * (n_clusters or 0))
    rows, weights = sample.rows.take(order[:count]), weights[:count]
    encoding = Encoding.learn(rows, names)
    given = encoding.encode(rows)
    usable = ~np.isnan(given).all(axis=1)
    given, weights = given[usable], weights[usable]
    features = np.nan_to_num(given)
    grouping = group(features, weights, len(encoding.numbers), n_clusters)
    n_leaves = max(min(LEAVES, len(features) // 2), 2 * (n_clusters or 0))
    leaf_of, undoing = split(features @ grouping.projection, grouping.patch_of, n_leaves)
    sizes = np.bincount(leaf_of)
    means = (sum_by(leaf_of, features, len(sizes)) / sizes[:, None]).astype(np.float32)
    kept = np.arange(len(means))
    while True:
        index = Index.of(means[kept], grouping.projection, grouping.n_clusters)
        found, squares = index.nearest(given.copy())
        counts = np.bincount(found, weights, len(kept))
        if counts.all():
            break
        kept = kept[counts > 0]
    merges = _among(kept, [*undoing, *grouping.merges.tolist()])
    n_apart = int((merges[len(merges) - grouping.n_clusters + 1 :, 0] >= 0).sum())
    tree = Tree(merges[merges[:, 0] >= 0], grouping.trend)
    reaches = np.full(len(kept), np.sqrt(squares.max()) * 1.001, np.float32)
    leaves = TableLeaves(
        encoding,
        grouping.projection,
        counts,
        means[kept],
        reaches,
        5 * reaches,
        n_apart + 1,
        left_out,
    )
    return leaves, tree, n_clusters or n_apart + 1


def _one_leaf(sample: Sample[Table], left_out: dict[str, str]) -> tuple[TableLeaves, Tree, int]:
    """With no column to go by, all rows are alike."""
    encoding, zero = Encoding.learn(sample.rows, []), np.zeros(1, np.float32)
    counts, means = sample.weights.sum(keepdims=True), np.zeros((1, 0), np.float32)
    leaves = TableLeaves(encoding, means[:0], counts, means, zero, zero, 1, left_out)
    trend = Trend("", np.zeros(0, np.int64), np.zeros(0))
    return leaves, Tree(np.zeros((0, 2), np.int32), trend), 1


def _among(kept: np.ndarray, merges: list[list[int]]) -> np.ndarray:
    """The merges in terms of the kept leaves. One with no kept leaf on a side becomes -1."""
    stand_in = np.full(len(merges) + 1, -1)
    stand_in[kept] = np.arange(len(kept))
    pairs = np.full((len(merges), 2), -1, np.int32)
    for step, (first, second) in enumerate(merges):
        if stand_in[first] < 0:
            stand_in[first] = stand_in[second]
        elif stand_in[second] >= 0:
            pairs[step] = stand_in[first], stand_in[second]
    return pairs
