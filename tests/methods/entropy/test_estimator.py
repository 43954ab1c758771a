import dask.array
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import coterie
from benchmarks.papers.printed import TABLE_3
from coterie import DataError, EntropyTrend, datasets
from coterie.data.batches import Stream
from coterie.methods.entropy import numbers
from tests.methods.entropy import reference


@pytest.fixture
def boxes():
    return datasets.make_boxes([[0, 0, 0], [0, 9, 0], [9, 9, 0], [20, 9, 0]], 2, 300)


def test_all_of_table_3(real_data):
    table = np.loadtxt(real_data / "shapes" / "sipu_aggregation.csv.gz", delimiter=",", skiprows=1)
    X, truth = table[:, :2], table[:, 2]
    model = EntropyTrend(n_clusters=35, tolerance=1).fit(X)
    for (clusters, entropy), printed in zip(model.trend_, TABLE_3, strict=True):
        labels = model.recut(clusters).labels_
        measures = (
            datasets.davies_bouldin_score(X, labels),
            datasets.rand_score(truth, labels),
            datasets.within_dispersion(X, labels),
        )
        assert (clusters, entropy, *measures) == pytest.approx(printed, rel=1e-5)
    assert EntropyTrend(tolerance=1).fit(X).n_clusters_ == 12  # the paper's own choice


@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, min_side=1, max_side=9).map(
            lambda s: (4 * s[0], s[1])
        ),
        elements=st.integers(0, 12).map(float),
        fill=st.nothing(),
    ),
    st.sampled_from([0, 1, 2, 3.5]),
    st.integers(2, 30),
)
def test_tied_tables_take_the_reference_steps(X, tolerance, n_clusters):
    model = EntropyTrend(n_clusters, tolerance).fit(X)
    trend, labels = [], [0] * len(X)
    for labels, entropy in reference.steps(X.tolist(), tolerance):
        trend.append((max(labels) + 1, pytest.approx(entropy, abs=1e-9)))
        if max(labels) + 1 >= min(n_clusters, len(X)):
            break
    assert model.trend_ == trend
    assert model.labels_.tolist() == model.predict(X).tolist() == labels


def test_a_descent_that_finds_no_new_cells_for_long_goes_on():
    X = np.column_stack([np.repeat([0.0, 1000], 2)] * 700 + [[0, 1, 0, 1]])
    model = EntropyTrend(n_clusters=3, tolerance=0).fit(X)
    assert [clusters for clusters, _ in model.trend_] == [2] * 700 + [4]


def test_a_thousand_clusters_in_one_column():
    X = np.random.default_rng(0).random((20_000, 1))
    model = EntropyTrend(n_clusters=1000, tolerance=0).fit(X)
    assert model.n_clusters_ == len(set(model.labels_)) == 1000


@pytest.mark.parametrize("tolerance", [None, 0.5])
def test_recut_equals_a_fit_and_leaves_the_model_alone(boxes, tolerance):
    X, _ = boxes
    model = EntropyTrend(tolerance=tolerance).fit(X)
    before = model.labels_.copy()
    for k in (1, 2, 4, 9, 60):
        cut, fitted = model.recut(k), EntropyTrend(k, tolerance).fit(X)
        assert cut.n_clusters_ >= k
        assert cut.trend_ == fitted.trend_
        assert cut.labels_.tolist() == fitted.labels_.tolist() == cut.predict(X).tolist()
    assert model.predict(X).tolist() == model.labels_.tolist() == before.tolist()
    with pytest.raises(ValueError, match="Fit again with n_clusters=5000"):
        model.recut(5000)


def test_only_an_unoccupied_cell_has_no_cluster(boxes):
    model = EntropyTrend().fit(boxes[0])
    assert model.predict([[-50, -50, 99], [99, 99, -99], [20, 0, 0]]).tolist() == [0, 3, -1]


@pytest.mark.parametrize("options", [{}, {"pca": True}, {"n_clusters": 300, "tolerance": 0.1}])
@pytest.mark.parametrize("source", ["blocks", "stream", "dask"])
def test_batches_give_the_same_bits(boxes, options, source, monkeypatch):
    X = boxes[0][np.argsort(boxes[1], kind="stable")]
    whole = EntropyTrend(**options).fit(X)
    if source == "blocks":
        monkeypatch.setattr(numbers, "block_rows", lambda rows: 70)
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 3)
    data = {
        "blocks": X,
        "stream": Stream(lambda: np.split(X, [1, 500, 500, 777])),
        "dask": dask.array.from_array(X, chunks=(333, 2)),
    }[source]
    batched = EntropyTrend(**options).fit(data)
    assert batched.trend_ == whole.trend_
    assert np.array_equal(np.asarray(batched.labels_), whole.labels_)
    assert np.array_equal(
        batched._model.micro_clusters.corners, whole._model.micro_clusters.corners
    )


@pytest.mark.parametrize("pca", [False, True])
def test_a_loaded_model_has_its_trend_and_can_be_cut_anew(boxes, tmp_path, pca):
    X, _ = boxes
    model = EntropyTrend(pca=pca).fit(X)
    model.save(tmp_path / "model")
    loaded = coterie.load(tmp_path / "model")
    assert loaded.trend_ == model.trend_
    assert np.array_equal(loaded.recut(7).predict(X), model.recut(7).labels_)


def test_pca_finds_rotated_boxes():
    X, truth = datasets.make_boxes([[0, -3], [0, 0], [0, 3]], [20, 1], 1000)
    X = X @ np.array([[1, 1], [-1, 1]])
    assert adjusted_rand_score(truth, EntropyTrend().fit_predict(X)) < 0.1
    assert adjusted_rand_score(truth, EntropyTrend(pca=True).fit_predict(X)) == 1


def test_components_are_scikit_learns_less_those_without_variance():
    random = np.random.default_rng(0)
    X = random.normal(size=(20_000, 3)) @ random.normal(size=(3, 5)) + 1000
    turned = EntropyTrend(pca=True).fit(X)._model.micro_clusters.components.project(X)
    assert turned == pytest.approx(PCA(3, svd_solver="full").fit_transform(X), abs=1e-5)


def test_flags_and_dates_are_numbers():
    frame = pd.DataFrame({"paid": [True, False] * 40, "name": "x"})
    frame["day"] = pd.to_datetime(["2020-01-01"] * 40 + ["2024-01-01"] * 40)
    assert EntropyTrend(ignore=["name"]).fit_predict(frame)[38:42].tolist() == [2, 0, 3, 1]


@pytest.mark.parametrize("pca", [False, True])
@pytest.mark.parametrize(("cell", "said"), [(np.nan, "missing"), (-np.inf, "inf"), ("x", "text")])
def test_a_bad_cell_is_an_error_that_names_its_column(cell, said, pca):
    good = pd.DataFrame({"age": [1.0, 2, 3], "spend": [4.0, 5, 6]})
    bad = good.assign(spend=[4.0, cell, 6])
    with pytest.raises(DataError, match=f"'spend'.*{said}"):
        EntropyTrend(pca=pca).fit(bad)
    with pytest.raises(DataError, match=f"'spend'.*{said}"):
        EntropyTrend(pca=pca).fit(good).predict(bad)


@pytest.mark.parametrize("pca", [False, True])
def test_an_empty_stream_is_refused(pca):
    with pytest.raises(DataError, match="no rows"):
        EntropyTrend(pca=pca).fit(Stream(lambda: [np.empty((0, 2))]))


@pytest.mark.parametrize(
    "bad", [{"tolerance": -1}, {"tolerance": np.nan}, {"tolerance": "1"}, {"pca": 2}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        EntropyTrend(**bad).fit([[1.0]])


def test_stated_limits_are_refused():
    with pytest.raises(DataError, match="at most 10,000"):
        EntropyTrend(10_001).fit(np.arange(20_000.0)[:, None])
    with pytest.raises(DataError, match="at most 2,000 columns"):
        EntropyTrend(pca=True).fit(np.ones((2, 2001)))
