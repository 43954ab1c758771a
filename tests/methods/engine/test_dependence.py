import numpy as np
import pytest

from coterie.methods.engine.dependence import (
    dependent_pairs,
    have_related_pair,
    is_independent,
    share_a_factor,
)


def ticks(seed, count, width):
    random = np.random.default_rng(seed)
    return (random.random((count, width)) < random.uniform(0.02, 0.7, width)).astype(np.float32)


@pytest.mark.parametrize(("count", "width"), [(30, 5), (60, 200), (500, 20), (3000, 100)])
def test_independent_items_seldom_pass_for_dependent(count, width):
    assert np.mean([is_independent(ticks(seed, count, width)) for seed in range(40)]) >= 0.9


@pytest.mark.parametrize(("count", "n_values"), [(60, 2), (60, 5), (100, 8), (1000, 5)])
def test_the_categories_of_one_column_are_no_dependence(count, n_values):
    answers = np.random.default_rng(0).integers(n_values, size=(40, count, 6))
    tables = np.eye(n_values, dtype=np.float32)[answers].reshape(40, count, -1)
    assert np.mean([is_independent(table) for table in tables]) >= 0.9


@pytest.mark.parametrize(("count", "n_bins", "width"), [(60, 2, 3), (600, 4, 20), (2000, 8, 2)])
@pytest.mark.parametrize("missing", [0, 0.3])
def test_whole_tables_of_independent_columns_seldom_differ(count, n_bins, width, missing):
    random = np.random.default_rng(0)
    bins = np.eye(n_bins, dtype=np.float32)[random.integers(n_bins, size=(100, count, width))]
    bins[random.random(bins.shape[:3]) < missing] = 0
    assert np.mean([have_related_pair(each.transpose(0, 2, 1)) for each in bins]) <= 0.02


def test_an_empty_corner_relates_two_columns():
    codes = np.random.default_rng(0).integers(4, size=(700, 5))
    codes = codes[codes[:, 1] + codes[:, 3] < 6]
    assert have_related_pair(np.eye(4, dtype=np.float32)[codes].transpose(0, 2, 1))


@pytest.mark.parametrize("seed", range(5))
def test_the_one_dependent_pair_is_named(seed):
    items = ticks(seed, 600, 12)
    items[:, 3] = np.arange(600) % 2
    items[:300, 7] = items[:300, 3]
    assert np.argwhere(dependent_pairs(items)).tolist() == [[3, 7], [7, 3]]
    assert not is_independent(items)


def test_a_weak_dependence_through_many_items_is_found():
    random = np.random.default_rng(0)
    rates = 0.5 + 0.09 * np.outer(random.choice([-1, 1], 500), random.choice([-1, 1], 200))
    assert not is_independent((random.random(rates.shape) < rates).astype(np.float32))


@pytest.mark.parametrize("seed", range(5))
def test_a_factor_is_told_from_noise_in_few_wide_rows(seed):
    random = np.random.default_rng(seed)
    values = random.lognormal(size=(60, 1000)).astype(np.float32)
    values[random.random(values.shape) < 0.05] = np.nan
    assert not share_a_factor(values)
    values[:30, :300] *= 3
    assert share_a_factor(values)
