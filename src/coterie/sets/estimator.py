"""The default for sets."""

import numpy as np

from coterie.hierarchy import HierarchyClusterer
from coterie.sets.leaves import SetLeaves
from coterie.sets.summaries import UNIT, WeightedRows, overlaps, scorer
from coterie.tree import Tree, Trend


class SetClusterer(HierarchyClusterer):
    """Clusters of baskets, tags, tokens and categorical rows, with nothing to tune."""

    _takes_sets = True

    def _learn(self, sample, n_clusters):
        n_leaves = max(64, 3 * (n_clusters or 0))
        sample = sample.head(max(4096, 16 * n_leaves))
        baskets = sample.rows
        rows = WeightedRows.of(
            baskets.starts, baskets.indices, len(baskets.items), np.sqrt(sample.copies)
        )
        same = np.arange(len(baskets.items), dtype=np.int32)
        labels = np.where(np.arange(len(rows)) < n_leaves, np.arange(len(rows)), -1)
        for _ in range(6):
            labels = np.unique(np.append(labels, -1), return_inverse=True)[1][:-1] - 1
            *summary, _ = rows.tally(labels, labels.max() + 1)
            labels = scorer(*summary, rows.length).best(rows.starts, rows.indices, same)[0]
        labels = np.unique(np.append(labels, -1), return_inverse=True)[1][:-1] - 1
        count = max(labels.max() + 1, 1)
        leaves = SetLeaves(baskets.items, *rows.tally(labels, count)[:4], rows.length)
        merges, scores, alive = [], [], list(range(count))
        base = None
        while len(alive) > 1:
            starts, groups, masses, sizes, _ = rows.tally(labels, count)
            shared = np.zeros((count, count))
            overlaps(starts, groups, masses, shared)
            one = sizes[alive][:, None]
            entropy = one * np.log1p(one.T / one) + one.T * np.log1p(one / one.T)
            cost = rows.length * entropy - (shared + shared.T)[np.ix_(alive, alive)]
            np.fill_diagonal(cost, np.inf)
            a, b = np.unravel_index(cost.argmin(), cost.shape)
            scores.append((cost[a, b], entropy[a, b]))
            merges.append((alive[a], alive[b]))
            labels = np.where(labels == alive[b], alive[a], labels)
            del alive[b]
        gain, entropy = np.cumsum([(0.0, 0.0), *scores[::-1]], axis=0).T
        score = gain / (entropy + rows.weights.sum())
        trend = Trend("Gain per unit of entropy", np.arange(1, count + 1), score)
        tree = Tree(np.array(merges, np.int32).reshape(-1, 2), trend)
        return leaves, tree, n_clusters or int(score.argmax()) + 1
