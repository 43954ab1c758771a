from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from coterie import DataError
from coterie.data.convert import to_rows
from coterie.data.schema import Schema

COUNTS = np.array([[2, 0, 1], [0, 0, 0], [0, 7, 0]])
lists = st.lists(st.lists(st.integers(0, 5), max_size=6), min_size=1, max_size=8)


def counted(rows):
    counts = np.ones(rows.n_cells) if rows.counts is None else rows.counts
    spans = zip(rows, pairwise(rows.starts), strict=True)
    return [dict(zip(row, counts[start:stop], strict=True)) for row, (start, stop) in spans]


@pytest.mark.parametrize(
    "data",
    [
        COUNTS,
        sparse.csr_array(COUNTS),
        sparse.coo_array(([1, 1, 1, 7], ([0, 0, 0, 2], [0, 0, 2, 1]))),
        [{0: 2, 2: 1}, {1: 0}, Counter([1] * 7)],
        [[0, 2, 0], [], [1] * 7],
    ],
)
def test_every_form_of_counts_keeps_them(data):
    rows = Schema.learn(data, kind="sets")[1]
    assert counted(rows) == [{0: 2, 2: 1}, {}, {1: 7}]
    assert rows.counts.dtype == np.float32


@pytest.mark.parametrize("data", [COUNTS > 0, sparse.csr_array(COUNTS > 0), [[1, 2]], [{1: 1}]])
def test_rows_of_ones_have_no_counts(data):
    assert Schema.learn(data, kind="sets")[1].counts is None


@given(lists, lists)
def test_counts_follow_their_rows_and_are_part_of_the_hash(first, second):
    joined = to_rows(first).followed_by(to_rows(second))
    backwards = joined.take(np.arange(len(joined))[::-1]).compact()
    assert counted(backwards) == [Counter(row) for row in (first + second)[::-1]]
    assert joined.hashes().tolist() == [to_rows([row]).hashes()[0] for row in first + second]
    assert len(set(joined.hashes())) == len({tuple(sorted(row)) for row in first + second})


@pytest.mark.parametrize("kind", ["sets", "table", "vectors"])
def test_weights_follow_their_rows_and_form_no_clusters(kind):
    frame = pd.DataFrame({"a": [1, 0, 1], "b": [0, 1, 1], "w": [2, 0.5, 0]})
    schema, rows = Schema.learn(frame, kind=kind, sample_weight="w")
    assert (schema.names, schema.weight) == (("a", "b"), "w")
    plain = schema.read(frame[:1].drop(columns="w"), "Model")
    assert plain.weights is None
    assert rows.take(np.array([1, 0])).followed_by(plain).weights.tolist() == [0.5, 2, 1]
    assert schema.read(rows, "Model").weights.tolist() == [2, 0.5, 0]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2], "Row 1 .* weight that is -2"),
        ([np.nan, 1], "Row 0 .* weight that is missing"),
        ([1], "There are 2 rows"),
        ("name", "must be numbers"),
        ("size", "no column 'size'"),
    ],
)
def test_a_bad_weight_is_refused_with_the_cause(weights, message):
    with pytest.raises(DataError, match=message):
        Schema.learn(pd.DataFrame({"x": [1, 2], "name": ["a", "b"]}), sample_weight=weights)
