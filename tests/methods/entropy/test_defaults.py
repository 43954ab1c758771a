"""The default tolerance and the stopping rule."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from coterie import EntropyTrend, datasets


def separated_boxes(n_boxes, n_columns, seed):
    """Boxes of uneven sizes at random places of a lattice."""
    random = np.random.default_rng(seed)
    side = int(np.ceil(n_boxes ** (1 / n_columns))) + 1
    places = np.unique(random.integers(side, size=(20 * n_boxes, n_columns)), axis=0)
    cores = 40.0 * random.permutation(places)[:n_boxes]
    radii, counts = random.uniform(3, 10, cores.shape), random.integers(50, 200, n_boxes)
    return datasets.make_boxes(cores, radii, counts, seed=seed)


@pytest.mark.parametrize("n_columns", [1, 2, 3, 10, 20])
@pytest.mark.parametrize("n_boxes", [2, 3, 10, 32])
def test_separated_boxes_are_found_untold(n_boxes, n_columns):
    for seed in range(5):
        X, truth = separated_boxes(n_boxes, n_columns, seed)
        assert adjusted_rand_score(truth, EntropyTrend().fit_predict(X)) == 1


def test_told_the_number_of_boxes_it_finds_them_too():
    X, truth = separated_boxes(10, 4, seed=0)
    assert adjusted_rand_score(truth, EntropyTrend(10).fit_predict(X)) == 1


@pytest.mark.parametrize("shape", [(30, 2), (500, 20), (20_000, 3), (100, 300)])
@pytest.mark.parametrize("kind", ["uniform", "normal", "lognormal"])
def test_one_lump_is_one_cluster(kind, shape):
    for seed in range(3):
        model = EntropyTrend().fit(getattr(np.random.default_rng(seed), kind)(size=shape))
        assert (model.n_clusters_, model.trend_) == (1, [])


@pytest.mark.parametrize("rounded", [False, True])
def test_units_do_not_matter(rounded):
    X, _ = datasets.make_clouds(*datasets.random_cores(8, 3, 2000))
    X = X.round(-1) if rounded else X
    for n_clusters in (None, 50):
        plain = EntropyTrend(n_clusters).fit(X)
        scaled = EntropyTrend(n_clusters).fit(X * [1e-7, 2.54, 1e200] + [0, -273.15, 0])
        assert np.array_equal(plain.labels_, scaled.labels_)
        assert np.allclose(plain.trend_, scaled.trend_)


@pytest.mark.parametrize("n_clusters", [None, 5])
def test_a_few_wild_values_change_nothing(n_clusters):
    X, truth = separated_boxes(5, 1, seed=0)
    X[:4, 0] = [1e300, 1e9, -1e12, 99_999]
    model = EntropyTrend(n_clusters).fit(X)
    assert model.n_clusters_ == 5
    assert adjusted_rand_score(truth[4:], model.labels_[4:]) == 1


def test_rounding_leaves_no_gaps_but_a_few_distinct_values_are_groups():
    random = np.random.default_rng(0)
    ages, three = random.integers(20, 60, (5000, 1)), random.integers(3, size=(5000, 1))
    assert EntropyTrend().fit(ages).n_clusters_ == 1
    assert EntropyTrend().fit(ages + 100 * three).n_clusters_ == 3
    assert EntropyTrend().fit_predict(three).tolist() == three.ravel().tolist()


def test_constant_columns_are_never_cut():
    X, truth = separated_boxes(3, 2, seed=0)
    padded = np.column_stack([np.zeros(len(X)), X, np.full(len(X), 7e300)])
    assert adjusted_rand_score(truth, EntropyTrend().fit_predict(padded)) == 1
    assert EntropyTrend(n_clusters=3).fit(padded[:, [0, 3]]).n_clusters_ == 1


def test_a_rare_value_in_an_otherwise_constant_column_is_a_group():
    X = np.repeat([[0.0], [1.0]], [980, 20], axis=0)
    assert np.bincount(EntropyTrend().fit_predict(X)).tolist() == [980, 20]


def test_clouds_that_touch_are_cut_at_their_valley():
    X, truth = datasets.make_clouds([[0], [5]], 1, 3000)
    model = EntropyTrend().fit(X)
    assert model.n_clusters_ == 2
    assert adjusted_rand_score(truth, model.labels_) > 0.9


def test_with_a_tolerance_it_stops_at_one_of_the_papers_steps():
    X, truth = datasets.make_boxes([[0, 0], [0, 50], [50, 50]], 2, 100)
    model = EntropyTrend(tolerance=5).fit(X)
    assert adjusted_rand_score(truth, model.labels_) == 1
    assert model.trend_ == EntropyTrend(3, tolerance=5).fit(X).trend_
