import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist

from coterie.kernels.agglomeration import average_linkage, cut


@pytest.mark.parametrize("count", [2, 3, 10, 40])
def test_it_is_average_linkage_of_the_repeated_points(count):
    random = np.random.default_rng(count)
    points, sizes = random.normal(size=(count, 3)), random.integers(1, 5, count)
    merges, heights = average_linkage(cdist(points, points), sizes)
    expected = hierarchy.average(np.repeat(points, sizes, axis=0))
    np.testing.assert_allclose(heights, expected[1 - count :, 2], rtol=1e-5)
    for n_groups in range(1, count + 1):
        theirs = hierarchy.fcluster(expected, n_groups, "maxclust")[np.cumsum(sizes) - 1]
        ours = cut(merges, n_groups)
        np.testing.assert_array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


@pytest.mark.parametrize("values", [[0], [-1, 0], [1, 2, 3], [1, np.inf]], ids=str)
@pytest.mark.parametrize("count", [1, 30])
def test_ties_and_empty_groups_still_give_every_level(values, count):
    random = np.random.default_rng(0)
    distances = np.triu(random.choice(values, (count, count)), 1)
    merges, _ = average_linkage(distances + distances.T, random.integers(3, size=count))
    for n_groups in range(1, count + 3):
        assert set(cut(merges, n_groups)) == set(range(min(n_groups, count)))


@pytest.mark.parametrize("seed", range(20))
def test_a_cut_joins_whatever_members_the_merges_name(seed):
    random, groups = np.random.default_rng(seed), np.arange(40)
    tree = [(member, random.integers(member)) for member in range(1, 40)]
    merges = random.permutation(40)[random.permutation(tree)].astype(np.int32)
    for made, (one, two) in enumerate(merges, 1):
        groups[groups == groups[one]] = groups[two]
        ours = cut(merges, 40 - made)
        np.testing.assert_array_equal(ours[:, None] == ours, groups[:, None] == groups)


def test_distances_that_differ_by_direction_still_give_a_tree():
    in_a_circle = 1 - 1e-6 * np.roll(np.eye(5), 1, axis=1)
    assert not cut(average_linkage(in_a_circle, np.ones(5))[0], 1).any()
