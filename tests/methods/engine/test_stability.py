from types import SimpleNamespace

import numpy as np
import pytest

from coterie.kernels.agglomeration import average_linkage, cut
from coterie.methods.engine.stability import node_stability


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
