import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits, make_circles, make_moons
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks import data
from coterie import DataError, TableClusterer
from tests.methods.tables.planted import blobs


def labels(rows, n_clusters=None):
    return TableClusterer(n_clusters).fit_predict(rows)


@pytest.mark.parametrize("n_rows", [100, 2000])
@pytest.mark.parametrize("width", [1, 2, 50])
@pytest.mark.parametrize("shape", ["normal", "uniform"])
def test_one_gaussian_or_box_is_one_cluster(shape, width, n_rows):
    assert not labels(getattr(np.random.default_rng(1), shape)(size=(n_rows, width))).any()


@pytest.mark.parametrize("width", [2, 20])
@pytest.mark.parametrize(
    ("n_rows", "count"), [(50, 3), (120, 20), (600, 2), (900, 10), (6000, 100)]
)
def test_separated_gaussians_are_found(n_rows, count, width):
    rows, truth = blobs(n_rows, width, count, gap=14 if n_rows < 500 else 10)
    assert ari(truth, labels(rows)) >= 0.98


@pytest.mark.parametrize("make", [make_moons, lambda *a, **k: make_circles(*a, factor=0.5, **k)])
def test_curved_clusters_are_found(make):
    draws = (make(800, noise=0.05, random_state=seed) for seed in range(6))
    assert [ari(truth, labels(rows)) for rows, truth in draws] == [1] * 6


def test_a_long_thin_curve_is_not_cut_where_chance_thins_it():
    verdicts = []
    for random in map(np.random.default_rng, range(12)):
        along = random.uniform(-3, 3, 3000)
        rows = np.column_stack([along, random.normal(np.sin(1.5 * along), 0.12)])
        verdicts.append(TableClusterer().fit(rows).structure_)
    assert "groups" not in verdicts


@pytest.mark.parametrize("seed", range(4))
def test_a_sparse_moon_stays_apart_from_a_dense_one(seed):
    rows, truth = make_moons((450, 120), noise=0.06, random_state=seed)
    assert ari(truth, labels(rows)) > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_islands_of_a_few_rows_are_no_part_of_the_ring_beside_them(seed):
    random, truth = np.random.default_rng(seed), np.repeat(range(5), [300, 300, 8, 10, 12])
    turns = np.exp(2j * np.pi * random.random(len(truth))) * np.array([5, 1, 0, 0, 0])[truth]
    turns += np.array([0, 0, 7.5 - 4j, 7.5, 7.5 + 4j])[truth]
    assert ari(truth, labels(random.normal(np.column_stack([turns.real, turns.imag]), 0.08))) == 1


@pytest.mark.parametrize("n_rows", [2000, 15_000])
@pytest.mark.parametrize("distance", [9, 12, 50])
def test_a_dozen_rows_that_one_quiet_column_sets_apart_are_a_cluster(n_rows, distance):
    truth = np.append(np.arange(n_rows) % 2, [2] * 12)
    centres = np.array([np.zeros(5), 12 * np.eye(5)[0], distance * np.eye(5)[1]])
    assert ari(truth, labels(np.random.default_rng(0).normal(centres[truth]))) == 1


@pytest.mark.parametrize("seed", [3001, 3004, 3011])
def test_a_small_far_group_and_the_large_one_keep_all_their_rows(seed):
    random = np.random.default_rng(seed)
    n_rows = random.integers(10_000, 60_000)
    truth = np.arange(n_rows) < n_rows * random.uniform(0.002, 0.02)
    rows = random.normal(size=(n_rows, random.integers(5, 30)))
    rows[:, 0] += 30 * truth
    assert ari(truth, labels(rows)) == 1


def test_groups_that_each_raise_a_column_of_their_own_are_no_noise():
    truth = np.arange(600) % 4
    for random in map(np.random.default_rng, range(12)):
        assert ari(truth, labels(random.normal(3.5 * np.eye(4, 7)[truth]))) > 0.85


def test_fifty_columns_of_noise_do_not_hide_five():
    rows, truth = blobs(3000, 5, 10)
    noise = np.random.default_rng(0).normal(size=(3000, 50))
    assert ari(truth, labels(np.hstack([rows, noise]))) >= 0.9


@pytest.mark.parametrize(("n_rows", "width"), [(600, 1000), (150, 10_000)])
def test_wide_tables(n_rows, width):
    rows, truth = blobs(n_rows, width, 5, gap=1.0)
    assert ari(truth, labels(rows.astype(np.float32))) == 1


def test_skewed_amounts_are_read_on_a_log_scale():
    rows, truth = blobs(1200, 4, 4)
    assert ari(truth, labels(np.exp(rows / 3))) >= 0.95


@pytest.mark.parametrize("n_clusters", [None, 4])
def test_wild_values_do_not_take_over(n_clusters):
    rows, truth = blobs(2000, 3, 4)
    random = np.random.default_rng(0)
    rows[np.arange(30), random.integers(3, size=30)] = 10 ** random.uniform(5, 12, 30)
    found = labels(rows, n_clusters)
    assert ari(truth[30:], found[30:]) == 1
    assert found.max() == 3


@pytest.mark.parametrize("width", [2, 5])
def test_the_planes_of_a_crowded_grid_are_not_clusters(width):
    rows, truth = blobs(30_000, width, 3, gap=7)
    assert ari(truth, labels(rows.round())) >= 0.98


def test_missing_cells_form_no_clusters_of_their_own():
    rows, truth = blobs(1500, 8, 4)
    rows[np.random.default_rng(0).random(rows.shape) < 0.15] = np.nan
    rows[0] = np.nan
    found = labels(rows)
    assert found[0] == -1
    assert ari(truth, found) >= 0.97


def mixed(n_rows=600):
    rows, truth = blobs(n_rows, 3, 3)
    random = np.random.default_rng(0)
    frame = pd.DataFrame(rows[:, :2], columns=["spend", "visits"])
    frame["since"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rows[:, 2].round(1), "D")
    frame["sex"], frame["member"] = random.choice(["f", "m"], n_rows), random.random(n_rows) < 0.3
    return frame, truth


def test_categories_that_nothing_bears_out_split_no_cluster():
    frame, truth = mixed()
    assert ari(truth, labels(frame)) == 1


def test_categories_that_agree_form_clusters_beside_noise():
    random, truth = np.random.default_rng(0), np.arange(600) % 3
    frame = pd.DataFrame({name: np.array(list("xyz"))[truth] for name in "abc"})
    assert ari(truth, labels(frame.assign(noise=random.normal(size=600)))) == 1


def test_unhelpful_columns_are_left_out_unless_named():
    frame = mixed()[0].assign(row=np.arange(600), shop="one")
    model = TableClusterer().fit(frame)
    assert model.columns_used_ == ["spend", "visits", "since", "sex", "member"]
    assert list(model.columns_left_out_) == ["row", "shop"]
    assert (model.predict(frame[model.columns_used_[::-1]]) == model.labels_).all()
    assert TableClusterer(columns=["spend", "row"]).fit(frame).columns_used_ == ["spend", "row"]


@pytest.mark.parametrize("n_rows", [700, 7000])
def test_units_the_order_of_rows_and_columns_and_identifiers_keep_an_arbitrary_partition(n_rows):
    random = np.random.default_rng(0)
    rows = random.gamma(3, size=(n_rows, 4)).round(1)
    expected, order = labels(rows, 6), random.permutation(n_rows)
    changed = np.column_stack([rows * [1000, 0.0254, 1.8, 1] + [0, 0, 32, 0], order])
    assert ari(expected[order], labels(changed[order][:, ::-1], 6)) > 0.99


def test_only_rows_far_from_every_cluster_get_none():
    rows, _ = blobs(4000, 40, 3)
    model = TableClusterer().fit(rows[:1000])
    assert model.predict(rows).min() == 0
    assert (model.predict(rows[:40] + 1e4 * np.eye(40)) == -1).all()


@pytest.mark.parametrize("n_clusters", [None, 4])
def test_a_small_far_cluster_among_many_rows_is_found(n_clusters):
    rows, truth = blobs(100_000, 4, 3)
    rows[:30], truth[:30] = np.random.default_rng(0).normal(80, 1, (30, 4)), 3
    found = labels(rows, n_clusters)
    assert (found[:30] == 3).all()
    assert ari(truth, found) > 0.999


def test_a_few_rows_with_many_copies_are_clusters():
    rows = np.repeat([[0.5, 1], [2.5, 9], [7, 3.5]], [50, 30, 20], axis=0)
    assert labels(rows).tolist() == [0] * 50 + [1] * 30 + [2] * 20


@settings(max_examples=100)
@given(st.integers(10, 200), st.integers(1, 6), st.integers(0, 2**32), st.data())
def test_there_are_as_many_clusters_as_were_asked_for(n_rows, width, seed, draws):
    rows = np.random.default_rng(seed).standard_t(3, (n_rows, width))
    count = draws.draw(st.integers(1, n_rows // 5))
    model = TableClusterer(count).fit(rows)
    assert model.n_clusters_ == count
    assert (model.predict(rows) == model.labels_).all()


@settings(max_examples=100)
@given(st.integers(1, 80), st.integers(1, 5), st.integers(0, 2**32))
def test_any_cells_give_clusters_or_a_reason_and_no_warning(n_rows, width, seed):
    random = np.random.default_rng(seed)
    cells = [np.nan, 0, 1, 2.5, -1e-200, 1e150, -1e30, *random.normal(size=seed % 30)]
    rows = random.choice(cells, (n_rows, width))
    if len(pd.DataFrame(rows).drop_duplicates()) == 1:
        with pytest.raises(DataError, match="No column can form clusters"):
            TableClusterer().fit(rows)
        return
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        model = TableClusterer().fit(rows)
    assert set(model.labels_) - {-1} == set(range(model.n_clusters_))
    assert model.n_clusters_ >= 1


@pytest.mark.parametrize("gap", [3e3, 1e5])
def test_a_very_far_group_does_not_hide_the_gap_between_two_near_ones(gap):
    rows = np.random.default_rng(0).normal(size=(900, 6))
    rows[:300] += gap
    rows[300:600, :3] += 10
    assert ari(np.arange(900) // 300, labels(rows)) == 1


def test_an_infinite_value_is_refused_by_its_column():
    frame, _ = mixed()
    model = TableClusterer().fit(frame)
    frame.loc[7, "visits"] = -np.inf
    for call in TableClusterer().fit, model.predict:
        with pytest.raises(DataError, match="'visits' holds an infinite"):
            call(frame)


def test_handwritten_digits():
    rows, truth = load_digits(return_X_y=True)
    assert ami(truth, labels(rows)) > 0.8


@pytest.mark.parametrize(("family", "name"), [("shapes", "sipu_jain"), ("tables", "wine")])
def test_real_sets(real_data, family, name):
    rows, truth = data.labelled(family, name)
    assert ami(truth, labels(rows)) > 0.8
