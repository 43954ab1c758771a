import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie.methods.engine.dendrogram import Dendrogram, Trend
from coterie.model.numbering import adopted, inherited

TREND = Trend("score", np.array([1]), np.array([0.0]))


@st.composite
def trees(draw):
    count = draw(st.integers(1, 9))
    merges = [[leaf, draw(st.integers(0, leaf - 1))] for leaf in range(1, count)]
    return Dendrogram(np.array(draw(st.permutations(merges)), np.int32).reshape(-1, 2), TREND)


def together(groups):
    return np.equal.outer(groups, groups)


@given(trees())
def test_each_level_has_its_count_and_lies_within_the_level_above(tree):
    for count in range(1, tree.n_leaves + 1):
        assert set(tree.cut(count)) == set(range(count))
        assert (together(tree.cut(count)) <= together(tree.cut(max(count - 1, 1)))).all()


@given(trees(), trees(), st.data())
def test_a_graft_has_the_given_groups_as_a_level(tree, other, data):
    count = tree.n_leaves + other.n_leaves
    groups = np.array(data.draw(st.lists(st.integers(0, 3), min_size=count, max_size=count)))
    grafted = tree.graft(other, np.arange(tree.n_leaves, count), groups)
    assert (together(grafted.cut(len(set(groups)))) == together(groups)).all()


def test_merges_with_a_cycle_are_refused():
    with pytest.raises(ValueError, match="form a tree"):
        Dendrogram(np.array([[0, 1], [1, 0]], np.int32), TREND)


def test_the_larger_half_of_a_split_inherits_the_number():
    before, after = np.array([0, 1, 1, -1]), np.array([2, 0, 1, 3])
    assert inherited(before, after, np.array([5, 1, 4, 9]), 4, 2).tolist() == [2, 1, 0, 3]


def test_new_leaves_follow_most_of_their_group():
    clusters, places = np.array([0, 1, -1, -1]), np.array([1, 2, 0, 3])
    groups, sizes = np.array([0, 0, 1, 1]), np.array([9, 1, 1, 9])
    assert adopted(clusters, places, groups, sizes, 2).tolist() == [0, 1, 1, 2]
