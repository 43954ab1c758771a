"""What the user asks of a default, beyond a number of clusters."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie
from tests.methods.tables.planted import blobs


def continuum(n_rows=1500):
    random = np.random.default_rng(0)
    return random.normal(size=(n_rows, 1)) + random.normal(0, 0.7, (n_rows, 6))


@pytest.mark.parametrize(
    ("asked", "expected"), [(range(2, 9), 4), (range(6, 9), 6), (range(1, 3), 2)]
)
def test_a_range_keeps_the_number_that_is_found_or_the_nearest(asked, expected):
    assert coterie.cluster(blobs(800, 5, 4)[0], asked).n_clusters_ == expected


@pytest.mark.parametrize("least", [50, 0.06])
def test_a_small_cluster_joins_another(least):
    rows, truth = blobs(1200, 4, 4)
    rows = rows[(truth < 3) | (np.arange(1200) < 120)]
    assert coterie.cluster(rows).n_clusters_ == 4
    assert np.bincount(coterie.cluster(rows, min_cluster_size=least).labels_).size == 3
    assert np.bincount(coterie.cluster(rows, 4, min_cluster_size=least).labels_).min() >= 50


def test_an_impossible_size_and_an_unknown_column_are_named():
    rows = blobs(300, 3, 3)[0]
    with pytest.raises(ValueError, match="asks for 3 x 200 rows"):
        coterie.cluster(rows, 3, min_cluster_size=200)
    with pytest.raises(coterie.DataError, match="column_weights names 'spend'"):
        coterie.cluster(rows, column_weights={"spend": 2})


def test_a_heavy_column_draws_the_borders():
    rows = continuum()
    labels = coterie.cluster(rows, 3, column_weights={2: 20}).labels_
    assert np.count_nonzero(np.diff(labels[np.argsort(rows[:, 2])])) < 0.1 * len(rows)


def test_far_rows_can_be_assigned():
    rows = np.vstack([blobs(600, 3, 3)[0], [[900, -900, 0]]])
    assert coterie.cluster(rows).labels_[-1] == -1
    assert coterie.cluster(rows, outliers="assign").labels_.min() == 0


def test_weights_make_no_groups_and_hide_none():
    random, (rows, truth) = np.random.default_rng(0), blobs(600, 5, 4)
    weights = random.lognormal(size=600)
    assert adjusted_rand_score(truth, coterie.cluster(rows, sample_weight=weights).labels_) == 1
    assert coterie.cluster(random.normal(size=(600, 4)), sample_weight=weights).structure_ == "none"


def test_weights_move_the_borders_of_segments():
    rows = continuum()
    is_high = rows.mean(axis=1) > 0
    even = coterie.cluster(rows, 4).labels_
    weighed = coterie.cluster(rows, 4, sample_weight=np.where(is_high, 30, 1)).labels_
    assert np.bincount(weighed[~is_high]).max() > 1.2 * np.bincount(even[~is_high]).max()
