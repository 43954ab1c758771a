import numpy as np
from hypothesis import given
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from coterie.methods.sets.kinds import RareKinds
from tests.methods.sets.rows import item_lists


@given(item_lists)
def test_a_kind_is_a_chain_of_rows_that_share_enough(rows):
    held = np.array([np.isin(range(12), row) for row in rows], np.float32)
    shared, lengths = held @ held.T, held.sum(axis=1)
    are_mates = (shared >= 3) & (shared >= 0.4 * np.sqrt(np.outer(lengths, lengths)))
    chains = connected_components(are_mates)[1]
    expected = np.where(np.bincount(chains)[chains] >= 3, chains, -1)
    found = RareKinds(sparse.csr_array(2 * held), lengths).labels(3)
    assert ((found < 0) == (expected < 0)).all()
    assert adjusted_rand_score(expected, found) == 1


def test_common_items_make_no_mates():
    kinds = RareKinds(sparse.csr_array(np.ones((200, 5), np.float32)), np.full(200, 5))
    assert kinds.typical_size is None
    assert kinds.labels(5).max() == -1
