import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from coterie.kernels.graph import Graph

SEEDS = pytest.mark.parametrize("seed", range(4))


def candidates_of(seed, count=60, gap=0):
    points = np.random.default_rng(seed).normal(size=(count, 8))
    points[:, 0] += gap * (np.arange(count) % 4)
    return np.argsort(cdist(points, points), axis=1)[:, 1:13].astype(np.int32)


def dense(graph):
    shape = [len(graph.degrees)] * 2
    return sparse.csr_array((graph.weights, graph.ends, graph.starts), shape).toarray()


def modularity(weights, labels, resolution):
    chance = np.outer(weights.sum(axis=0), weights.sum(axis=0)) / weights.sum()
    return (weights - resolution * chance)[labels[:, None] == labels].sum() / weights.sum()


@SEEDS
@pytest.mark.parametrize("share_dropped", [0, 0.2, 0.8])
def test_edges_are_weighted_by_the_jaccard_index_of_neighbourhoods(seed, share_dropped):
    candidates = candidates_of(seed)
    is_dropped = np.random.default_rng(seed).random(60) < share_dropped
    chosen = [sorted(row, key=is_dropped.__getitem__)[:5] for row in candidates.tolist()]
    expected = np.zeros((60, 60))
    for node, others in enumerate(chosen):
        for other in others:
            ours, theirs = {node, *others}, {other, *chosen[other]}
            expected[node, other] = expected[other, node] = len(ours & theirs) / len(ours | theirs)
    graph = Graph.shared_neighbours(candidates, 5, is_dropped)
    np.testing.assert_allclose(dense(graph), expected, rtol=1e-5)
    np.testing.assert_allclose(graph.degrees, expected.sum(axis=1), rtol=1e-5)


@SEEDS
def test_contracting_adds_up_the_edges_between_communities(seed):
    graph = Graph.shared_neighbours(candidates_of(seed), 6)
    labels = np.random.default_rng(seed).permutation(60).astype(np.int32) % 9
    expected = np.eye(9)[labels].T @ dense(graph) @ np.eye(9)[labels]
    small = graph.contracted(labels)
    np.testing.assert_allclose(small.degrees, expected.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(dense(small), expected * (1 - np.eye(9)), rtol=1e-5)


@SEEDS
@pytest.mark.parametrize("resolution", [0.3, 1, 3])
def test_moves_raise_modularity_and_no_merge_improves_on_louvain(seed, resolution):
    graph, random = Graph.shared_neighbours(candidates_of(seed), 6), np.random.default_rng(seed)
    weights, start = dense(graph), random.integers(6, size=60)
    moved = graph.local_moves(start, resolution, random.permutation(60))
    assert modularity(weights, moved, resolution) > modularity(weights, start, resolution)
    labels = graph.louvain(resolution, random.random(60))
    for one in range(labels.max() + 1):
        for two in range(one):
            merged = modularity(weights, np.where(labels == one, two, labels), resolution)
            assert merged <= modularity(weights, labels, resolution) + 1e-6


@SEEDS
def test_louvain_finds_far_groups(seed):
    graph = Graph.shared_neighbours(candidates_of(seed, gap=50), 12)
    labels = graph.louvain(1, np.random.default_rng(seed).random(60))
    assert len(set(labels)) == 4
    np.testing.assert_array_equal(labels, np.tile(labels[:4], 15))
