from types import SimpleNamespace

import numpy as np
import pytest

from coterie.kernels.agglomeration import average_linkage, cut
from coterie.methods.engine.stability import node_stability, temperature


@pytest.mark.parametrize("count", [1, 2, 12])
def test_a_node_is_as_stable_as_its_best_match_in_each_resample(count):
    random = np.random.default_rng(count)
    line = random.random(count)
    pairs, _ = average_linkage(abs(line[:, None] - line), np.ones(count))
    micro_clusters = random.permutation(150) % (count + 1) - 1
    resamples = [[random.integers(k, size=150) for k in (2, 5)] for _ in range(3)]
    resamples[0].append(np.append(cut(pairs, 3), 0)[micro_clusters])
    found = SimpleNamespace(resamples=resamples, n_clusters=min(count, 3))

    def expected(members):
        ours, is_kept = np.isin(micro_clusters, members), micro_clusters >= 0
        matches = [[(p == n) & is_kept for p in each for n in set(p)] for each in resamples]
        return np.mean([max((ours & m).sum() / (ours | m).sum() for m in each) for each in matches])

    nodes = [[each] for each in range(count)]
    for made, (one, _) in enumerate(pairs, 1):
        groups = cut(pairs, count - made)
        nodes.append(np.flatnonzero(groups == groups[one]))
    stability, trend = node_stability(pairs, micro_clusters, found)
    assert stability == pytest.approx([expected(node) for node in nodes], abs=1e-6)
    assert found.n_clusters in trend.clusters
    for level, score in zip(trend.clusters, trend.scores, strict=True):
        groups = cut(pairs, level)
        each = np.array([expected(np.flatnonzero(groups == n)) for n in range(level)])
        assert score == pytest.approx(each[groups[micro_clusters[micro_clusters >= 0]]].mean())


class Hubs:
    """A look whose rows are points on a line, with a hub and a cluster at 0, 1 and 2."""

    n_hubs, starts = 3, np.arange(4)

    def __len__(self):
        return 3

    def affinities(self, rows):
        return -np.square(rows[:, None] - np.arange(3), dtype=np.float32)


@pytest.mark.parametrize("staying", [0.6, 0.8, 0.95])
def test_rows_doubt_two_thirds_as_much_as_the_resamples_move_them(staying):
    random = np.random.default_rng(0)
    rows = random.uniform(-0.5, 2.5, 3000)
    labels = rows.round().astype(np.int32)
    moved = np.where(random.random(3000) < staying, labels, (labels + 1) % 3)
    found = SimpleNamespace(labels=labels, n_clusters=3, resamples=[[moved]])
    fitted = temperature(SimpleNamespace(rows=rows), Hubs(), labels, found)
    gaps = Hubs().affinities(rows).max(axis=1, keepdims=True) - Hubs().affinities(rows)
    confidence = 1 / (fitted / (fitted + gaps)).sum(axis=1)
    assert 1 - confidence.mean() == pytest.approx(2 / 3 * (1 - staying), abs=0.02)
