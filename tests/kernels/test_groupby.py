from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coterie.kernels import groupby as groups


@given(st.lists(st.integers(-1, 2), max_size=50))
def test_blocks_do_not_change_counts_or_look_ups(labels):
    array, table = np.array(labels, np.int32), np.array([10, 20, 30, -7])
    with patch.object(groups, "BLOCK_ROWS", 4):
        assert groups.count_by(array, 3).tolist() == [labels.count(n) for n in (0, 1, 2, -1)]
        weighted = groups.count_by(array, 3, np.arange(len(labels)))
        assert weighted[1] == sum(at for at, label in enumerate(labels) if label == 1)
        assert groups.looked_up(table, array).tolist() == [table[label] for label in labels]


@given(st.lists(st.integers(-1, 9), max_size=30))
def test_renumbering_closes_gaps_and_keeps_order(labels):
    used = sorted(set(labels) - {-1})
    expected = [used.index(label) if label >= 0 else -1 for label in labels]
    assert groups.renumbered(np.array(labels, np.int32)).tolist() == expected


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=1, max_size=30))
def test_sums_means_and_contingency_tables_are_those_of_a_loop(pairs):
    first, second = np.array(pairs).T
    table, values = groups.cross_counts(first, second), second[:, None].astype(np.float32)
    assert table.sum() == len(pairs)
    assert all(table[pair] == pairs.count(pair) for pair in pairs)
    members = [second[first == group] for group in range(first.max() + 1)]
    sums = groups.membership(first, len(members)) @ second
    assert sums.tolist() == [each.sum() for each in members]
    means = [each.mean() if len(each) else 0 for each in members]
    np.testing.assert_allclose(groups.mean_by(first, values)[:, 0], means, rtol=1e-5)


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(1, 9)), min_size=1, max_size=30),
    st.sampled_from([0.0, 0.5, 0.99, 1.0]),
)
def test_quantiles_are_numpys_higher_ones(pairs, share):
    labels, values = np.array(pairs).T
    expected = [
        np.quantile(values[labels == each], share, method="higher") if each in labels else 0
        for each in range(labels.max() + 1)
    ]
    assert groups.quantile_by(labels, values, share).tolist() == expected
