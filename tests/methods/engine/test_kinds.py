from functools import partial

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from coterie import VectorClusterer
from coterie.kernels.pca import unit_rows
from coterie.methods.engine.kinds import RareKinds
from coterie.methods.sets import mates as of_sets
from coterie.methods.vectors import mates as of_vectors
from tests.methods.sets.rows import item_lists


def kinds_of(counts, fewest):
    rare, lengths = of_sets.rare_items(sparse.csr_array(counts)), np.count_nonzero(counts, axis=1)
    return RareKinds(partial(of_sets.mates, rare, lengths), len(counts), fewest)


@given(item_lists)
def test_a_kind_is_a_chain_of_rows_that_share_enough(rows):
    held = np.array([np.isin(range(12), row) for row in rows], np.float32)
    rare = held[:, held.sum(axis=0) <= len(rows) / 4]
    shared, lengths = rare @ rare.T, held.sum(axis=1, dtype=int)
    are_mates = (shared >= 3) & (shared >= 0.4 * np.sqrt(np.outer(lengths, lengths)))
    chains = connected_components(are_mates)[1]
    expected = np.where(np.bincount(chains)[chains] >= 3, chains, -1)
    found = kinds_of(2 * held, 3).among(slice(None))
    assert ((found < 0) == (expected < 0)).all()
    assert adjusted_rand_score(expected, found) == 1


def test_common_items_make_no_mates():
    kinds = kinds_of(np.ones((200, 5), np.float32), 5)
    assert kinds.typical_size is None
    assert kinds.among(slice(None)).max() == -1


def vectors_of(kinds, width, random):
    centres = random.standard_normal((kinds.max() + 1, width), np.float32)
    return centres[kinds] + random.standard_normal((len(kinds), width), np.float32)


def test_the_mates_of_a_vector_are_its_kind_unless_that_is_large():
    kinds = np.repeat(range(6), [100, 1, 2, 7, 20, 100])
    units = unit_rows(vectors_of(kinds, 768, np.random.default_rng(0)))
    are_mates = (kinds[:, None] == kinds) & (kinds % 5 > 0) & ~np.eye(len(kinds), dtype=bool)
    assert (
        of_vectors.mates(units, np.arange(len(kinds))).tolist() == np.argwhere(are_mates).tolist()
    )


def test_more_kinds_of_vector_than_axes_are_found():
    truth = np.arange(9000) % 600
    model = VectorClusterer().fit(vectors_of(truth, 384, np.random.default_rng(0)))
    assert (model.n_clusters_, model.structure_) == (600, "groups")
    assert adjusted_rand_score(truth, model.labels_) > 0.99


@pytest.mark.parametrize("n_clusters", [None, 75])
def test_kinds_of_vector_of_falling_popularity_are_found(n_clusters):
    random, odds = np.random.default_rng(0), 1 / np.arange(1, 76)
    truth = random.choice(75, 8000, p=odds / odds.sum())
    model = VectorClusterer(n_clusters).fit(vectors_of(truth, 384, random))
    assert model.n_clusters_ == 75
    assert adjusted_rand_score(truth, model.labels_) > 0.99
