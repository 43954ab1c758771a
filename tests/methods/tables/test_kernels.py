"""Each fast path against a slow, obvious one."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from coterie.methods.tables.graph import Graph, nearest
from coterie.methods.tables.merging import VALLEY, _agglomerate
from coterie.methods.tables.search import Index
from coterie.methods.tables.splitting import split

generators = st.integers(0, 2**32).map(np.random.default_rng)


@given(generators, st.integers(1, 200), st.integers(1, 20))
def test_the_search_finds_the_nearest_leaf_at_any_place_in_a_block(random, n_leaves, width):
    means, rows = (random.standard_normal((n, width), np.float32) for n in (n_leaves, 40))
    projection = random.standard_normal((width, random.integers(1, width + 1)), np.float32)
    index = Index.of(means, projection, 1)
    leaves, squares = index.nearest(rows)
    distances = cdist(rows @ projection, means @ projection)
    assert np.allclose(distances[np.arange(40), leaves], distances.min(axis=1), atol=1e-4)
    assert np.allclose(squares, np.square(rows - means[leaves]).sum(axis=1), rtol=1e-4)
    for row in 0, 17, 39:
        assert index.nearest(rows[row : row + 1]) == (leaves[row], squares[row])


@given(generators, st.integers(2, 300), st.integers(1, 8), st.integers(1, 30))
def test_neighbours_are_the_nearest_other_points(random, count, width, degree):
    points = random.integers(5, size=(count, width)).astype(np.float32)  # many ties
    neighbours, distances = nearest(points, degree := min(degree, count - 1))
    expected = cdist(points, points) + np.diag(np.full(count, np.inf))
    assert np.allclose(distances, np.sort(expected)[:, :degree], atol=0.01)
    assert np.allclose(np.take_along_axis(expected, neighbours, 1), distances, atol=0.01)


@given(generators, st.integers(2, 60))
def test_overlap_is_the_jaccard_index_of_neighbourhoods(random, count):
    graph = Graph.of(random.standard_normal((count, 2), np.float32))
    around = [{point, *others} for point, others in enumerate(graph.neighbours.tolist())]
    for (point, place), other in np.ndenumerate(graph.neighbours):
        jaccard = len(around[point] & around[other]) / len(around[point] | around[other])
        assert np.isclose(graph.overlap[point, place], jaccard)
        assert graph.mutual[point, place] == (point in around[other])


@given(generators, st.integers(2, 12))
def test_each_merge_joins_the_strongest_pair(random, count):
    layers, groups = random.random((3, count, count)), random.random((3, count)) + 0.1
    layers = layers + layers.transpose(0, 2, 1)
    log = np.empty((count - 1, 6))
    _agglomerate(layers.copy(), groups.copy(), np.empty(count), np.zeros(count, np.int64), log)

    def strength(first, second):
        bond, border, _ = layers[:, first][:, :, second].sum(axis=(1, 2))
        small, large = sorted(groups[0, side].sum() for side in (first, second))
        depth = border / bond - max(groups[1, side].min() for side in (first, second))
        return bond / (small * large**0.5) * np.exp(-VALLEY * max(depth, 0))

    members = {patch: [patch] for patch in range(count)}
    for kept, gone, logged in log[:, :3]:
        best = max(strength(a, b) for a in members.values() for b in members.values() if a != b)
        assert np.allclose([logged, strength(members[kept], members[gone])], best)
        members[kept] = members[kept] + members.pop(gone)


@given(generators, st.integers(3, 40))
def test_splits_stay_inside_patches_and_their_merges_undo_them(random, count):
    patch_of = np.arange(40) % 3
    group_of, merges = split(random.standard_normal((40, 3), np.float32), patch_of, 3, count)
    assert len(set(group_of)) == count
    for kept, gone in merges:
        group_of[group_of == gone] = kept
    assert (group_of == patch_of).all()
