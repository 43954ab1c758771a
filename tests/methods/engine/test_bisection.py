import numpy as np
import pytest

from coterie.kernels.agglomeration import cut
from coterie.methods.engine.bisection import bisect


@pytest.mark.parametrize(("count", "fewest"), [(2, 5), (10, 5), (200, 5), (500, 1)])
@pytest.mark.parametrize("n_axes", [1, 6])
def test_groups_refine_the_clusters_and_the_merges_undo_them(count, fewest, n_axes):
    random = np.random.default_rng(count)
    points = random.standard_t(2, (300, n_axes)).astype(np.float32)
    clusters = random.integers(3, size=300, dtype=np.int32)
    groups, merges = bisect(points, clusters, count, fewest)
    assert groups.max() + 1 == 3 + len(merges) <= max(count, 3)
    assert np.bincount(groups).min() >= fewest
    assert groups.max() + 1 >= count or np.bincount(groups).max() < 2 * fewest
    tree = np.array([*merges, [0, 1], [0, 2]], np.int32)
    np.testing.assert_array_equal(cut(tree, 3)[groups], clusters)


def test_the_widest_gaps_are_split_first():
    blob = np.arange(200) % 4
    centres = np.array([[0, 0], [0, 20], [100, 0], [100, 20]])
    points = np.random.default_rng(0).normal(centres[blob]).astype(np.float32)
    for count, expected in (2, blob // 2), (4, blob):
        groups, _ = bisect(points, np.zeros(200, np.int32), count, 5)
        np.testing.assert_array_equal(groups[:, None] == groups, expected[:, None] == expected)


def test_copies_of_one_point_stay_together():
    groups, merges = bisect(np.ones((50, 3), np.float32), np.zeros(50, np.int32), 10, 1)
    assert not groups.any()
    assert not merges
