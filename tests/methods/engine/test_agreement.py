import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from coterie.kernels.groupby import cross_counts
from coterie.methods.engine.agreement import adjusted_rand, best_jaccard, entropy, share_kept


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=40))
def test_each_measure_is_as_defined(pairs):
    first, second = np.array(pairs).T
    table = cross_counts(first, second)
    assert entropy(np.bincount(first)) == pytest.approx(stats.entropy(np.bincount(first)))
    if adjusted_rand_score(first, second) < 1:  # which it also is, by convention, for 0 / 0
        assert adjusted_rand(table) == pytest.approx(adjusted_rand_score(first, second), abs=1e-9)
    ours, theirs = (
        [set(np.flatnonzero(p == n)) for n in range(p.max() + 1)] for p in (first, second)
    )
    jaccards = [max(len(one & two) / len(one | two) for two in theirs if two) for one in ours]
    assert best_jaccard(table) == pytest.approx(jaccards)
    kept = sum(max(len(one & two) for two in theirs) for one in ours)
    assert share_kept(first, second) == pytest.approx(kept / len(pairs))


def test_a_partition_agrees_with_itself():
    assert adjusted_rand(np.diag([3, 1, 8])) == pytest.approx(1)
