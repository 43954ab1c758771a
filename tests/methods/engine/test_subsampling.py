import numpy as np
import pytest
from scipy import stats

from coterie.data.convert import to_rows
from coterie.data.sample import Sample
from coterie.errors import DataError
from coterie.methods.engine.subsampling import draw, uniform


def drawn(values, most, weights=None, shows_copies=False):
    rows = to_rows(np.asarray(values, float)[:, None]).replace(weights=weights)
    sample = Sample.of(rows)
    result = draw(sample, sample.hashes, most, shows_copies)
    by_hash = dict(zip(rows.hashes().tolist(), values, strict=True))
    return np.array([by_hash[each] for each in result.rows.hashes().tolist()]), result


def test_consecutive_keys_give_uniform_numbers():
    values = uniform(np.arange(5000, dtype=np.uint64))
    assert stats.kstest(values, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.05


def test_few_distinct_rows_are_each_drawn_once():
    values, result = drawn(range(300), 1000)
    assert sorted(values) == list(range(300))
    assert result.is_exhaustive


def test_the_order_of_rows_changes_nothing_and_one_row_less_hardly_anything():
    values, result = drawn(range(5000), 500)
    assert not result.is_exhaustive
    np.testing.assert_array_equal(values, drawn(range(5000)[::-1], 500)[0])
    assert len(set(values) ^ set(drawn(range(4999), 500)[0])) <= 3


def test_rows_are_drawn_by_their_copies_and_so_is_every_head():
    values, _ = drawn(np.repeat(np.arange(6000), np.repeat([4, 1], 3000)), 2000, None, True)
    assert len(values) == pytest.approx(2000, rel=0.05)
    assert np.mean(values < 3000) == pytest.approx(0.8, abs=0.04)
    assert np.mean(values[:400] < 3000) == pytest.approx(0.8, abs=0.07)


def test_copies_that_are_not_to_be_shown_turn_into_weight():
    values, result = drawn(np.repeat(np.arange(600), np.repeat([4, 1], 300)), 2000)
    assert sorted(values) == list(range(600))
    np.testing.assert_allclose(result.rows.weights, np.where(values < 300, 4, 1))


def test_a_heavy_row_is_drawn_once_and_a_weightless_one_never():
    values, result = drawn(range(300), 1000, np.array([100.0, 0, *[1] * 298]))
    assert result.rows.weights[values == 0].tolist() == [100]
    assert 1 not in values
    with pytest.raises(DataError, match="zero"):
        drawn(range(3), 10, np.zeros(3))
