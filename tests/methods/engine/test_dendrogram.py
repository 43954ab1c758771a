import numpy as np
import pytest

from coterie.kernels.agglomeration import average_linkage, cut
from coterie.methods.engine.dendrogram import Dendrogram, children, cluster_gaps
from coterie.methods.interface import Trend


class Values:
    """A look at whole numbers, with one micro-cluster for each that it knows."""

    def __init__(self, known):
        self.known = list(known)

    def __len__(self):
        return len(self.known)

    def assign(self, rows, keep_far, to_hubs=False):
        far = 0 if keep_far else -1
        return np.array([self.known.index(n) if n in self.known else far for n in rows])


def dendrogram(known, n_found):
    random, count = np.random.default_rng(len(known)), len(known)
    line = random.random(count)
    return Dendrogram(
        looks=(Values(known),),
        pairs=average_linkage(abs(line[:, None] - line), np.ones(count))[0],
        n_found=n_found,
        verdict="groups",
        node_stability=random.random(2 * count - 1, np.float32),
        temperature=1.0,
        score=Trend("Stability", np.arange(1, count + 1), np.linspace(1, 0, count)),
    )


def stability_at(tree, level):
    """By micro-cluster."""
    return tree.stability(np.append(tree.cut(level), -1))[tree.cut(level)]


@pytest.mark.parametrize("count", [2, 9, 120])
def test_each_merge_is_a_node_and_gives_its_cluster_its_stability(count):
    tree, members = dendrogram(range(count), 1), [{each} for each in range(count)]
    for made, (one, two) in enumerate(children(tree.pairs), 1):
        members.append(members[one] | members[two])
        groups, first = cut(tree.pairs, count - made), tree.pairs[made - 1, 0]
        assert members[-1] == set(np.flatnonzero(groups == groups[first]))
        own = tree.node_stability[len(members) - 1]
        assert stability_at(tree, count - made)[first] == pytest.approx(own)


def test_only_a_cut_through_a_group_is_a_continuum():
    tree = dendrogram(range(9), 3)
    verdicts = [tree.structure(np.append(tree.cut(level), -1)) for level in (2, 3, 4)]
    assert verdicts == ["groups", "groups", "continuum"]


@pytest.mark.parametrize(("ours", "theirs"), [(1, 1), (3, 2), (9, 5)])
def test_a_later_look_adds_its_clusters_and_changes_none(ours, theirs):
    first, second = dendrogram(range(9), ours), dendrogram(range(7, 12), theirs)
    both = first.followed_by(second)
    assert both.cut(both.n_found).tolist() == [*first.cut(ours), *second.cut(theirs) + ours]
    expected = [*stability_at(first, ours), *stability_at(second, theirs)]
    assert stability_at(both, both.n_found) == pytest.approx(expected)
    assert both.n_found in dict(both.levels)
    assert both.assign(np.array([8, 11, 50])).tolist() == [8, 13, -1]
    assert both.assign(np.array([8, 11, 50]), keep_far=True).tolist() == [8, 13, 0]


@pytest.mark.parametrize("cluster_of_hub", [[2, 0, 1], [3, 0, 3, 1, 0]])
def test_odds_are_those_of_the_best_hub_of_each_cluster(cluster_of_hub):
    hubs = np.array(cluster_of_hub)
    affinities = np.random.default_rng(0).standard_normal((20, len(hubs)), np.float32)
    best = np.array([affinities[:, hubs == n].max(axis=1, initial=-np.inf) for n in range(4)])
    np.testing.assert_allclose(
        cluster_gaps(affinities, hubs, 4), best.max(axis=0) - best, rtol=1e-5
    )
