from collections import Counter
from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie.data import distinct, sample
from coterie.data.convert import to_rows
from coterie.data.sample import Examples, Sample
from coterie.data.schema import Schema

items = st.integers(-5, 12) | st.sampled_from(["x1", "é", ("a", 1), frozenset("xy")])
rows = st.lists(st.frozensets(items, max_size=3), min_size=1, max_size=30)


def of(rows):
    return Sample.of(Schema.learn(rows, kind="sets")[1])


def content(drawn):
    return list(zip(map(frozenset, drawn.rows), drawn.copies.tolist(), strict=True))


@given(rows, rows)
def test_a_whole_sample_counts_each_distinct_row_in_any_order_or_batches(first, second):
    whole = of(first + second)
    assert dict(content(whole)) == Counter(first + second)
    assert content(of(second[::-1] + first)) == content(of(first) + of(second)) == content(whole)


def test_batches_of_distinct_rows_add_to_the_sample_of_the_whole(monkeypatch):
    monkeypatch.setattr(sample, "LEARNING_ROWS", 500)
    values = np.random.default_rng(0).random((20_000, 2))
    whole = Sample.of(to_rows(values))
    added = reduce(add, (Sample.of(to_rows(part)) for part in np.split(values, 8)))
    assert np.array_equal(added.rows.matrix, whole.rows.matrix)
    assert added.threshold == whole.threshold
    assert whole.weights.sum() == pytest.approx(20_000, rel=0.15)


def test_a_common_row_is_always_drawn_with_its_true_weight(monkeypatch):
    monkeypatch.setattr(sample, "LEARNING_ROWS", 100)
    values = np.concatenate([np.arange(1.0, 5001), np.zeros(5000)])[:, None]
    drawn = Sample.of(to_rows(values))
    assert drawn.weights[drawn.rows.matrix[:, 0] == 0].tolist() == [5000]


def test_examples_of_uneven_batches_stay_even_and_keep_their_parts(monkeypatch):
    monkeypatch.setattr(sample, "EXPLAINING_ROWS", 200)
    batches = np.split(np.arange(10_000), [100, 1000, 9000])
    examples = reduce(add, (Examples.of(to_rows(b[:, None]), b) for b in batches))
    assert examples.rows.matrix[:, 0].tolist() == examples.groups.tolist()
    counts, _ = np.histogram(examples.groups, [0, 100, 1000, 9000, 10_000])
    assert counts == pytest.approx([2, 18, 160, 20], abs=1)


def test_the_draw_takes_the_lowest_keys_of_all_ranges(monkeypatch):
    monkeypatch.setattr(sample, "LEARNING_ROWS", 300)
    monkeypatch.setattr(distinct, "RANGE_BITS", 8)
    table = to_rows(np.random.default_rng(0).integers(20_000, size=(9000, 1)))
    hashes, copies = np.unique(table.hashes(), return_counts=True)
    assert np.array_equal(
        Sample.of(table).hashes, hashes[sample.keys(hashes, copies).argsort()[:300]]
    )
