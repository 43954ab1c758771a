from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from coterie import CABOSFV, SparseFeatureVector
from coterie.datasets import CUSTOMERS
from tests.methods.cabosfv import reference


def test_the_fifteen_customers_follow_the_rule_and_not_the_printed_table():
    initial = CABOSFV(0.5, min_cluster_size=1).fit(CUSTOMERS)
    assert initial.labels_.tolist() == [0, 0, 1, 2, 0, 3, 2, 4, 4, 2, 5, 0, 6, 7, 4]
    model = CABOSFV().fit(CUSTOMERS)
    assert model.labels_.tolist() == [0, 0, -1, 1, 0, -1, 1, 2, 2, 1, -1, 0, -1, -1, 2]
    assert model.vectors_[1].shared_items == {1, 3, 4, 6, 7, 8, 10, 22, 26}
    assert [v.dissimilarity for v in model.vectors_[1:]] == [Fraction(13, 27), Fraction(8, 21)]


def test_a_matrix_of_counts_gives_the_labels_of_its_lists():
    counts = np.zeros((len(CUSTOMERS), 49), int)
    for row, items in zip(counts, CUSTOMERS, strict=True):
        row[list(items)] = list(items)
    expected = CABOSFV().fit_predict(CUSTOMERS).tolist()
    for matrix in counts, sparse.coo_array(counts):
        assert CABOSFV().fit_predict(matrix).tolist() == expected


def test_the_threshold_is_a_decimal_and_equality_passes():
    rows = [
        range(8),
        range(5),
    ]  # 3 varying over 2 rows of 5 shared: 3/10, which is over 0.3 in binary
    assert CABOSFV(0.3).fit_predict(rows).tolist() == [0, 0]
    assert CABOSFV(0.29999999999999993).fit_predict(rows).tolist() == [-1, -1]


def test_an_empty_row_is_an_outlier_whatever_the_least_size():
    assert CABOSFV(min_cluster_size=1).fit_predict([[], ["a"], []]).tolist() == [-1, 0, -1]


@pytest.mark.parametrize("bad", [-0.1, np.nan, np.inf, "0.5", None, True])
def test_a_bad_threshold_is_refused(bad):
    with pytest.raises(ValueError, match="threshold must be"):
        CABOSFV(bad).fit(CUSTOMERS)


@given(st.lists(st.sets(st.integers(0, 5)), min_size=3, max_size=3))
def test_vectors_add_to_the_vector_of_the_union(rows):
    a, b, c = map(SparseFeatureVector.of, rows)
    assert (a + b) + c == (c + a) + b == a + (b + c)
    expected = reference.dissimilarity(rows)
    assert (a + b + c).dissimilarity == (np.inf if expected is None else expected)
