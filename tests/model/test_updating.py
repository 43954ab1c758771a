import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie
from tests.models import write
from tests.samples import DEFAULTS, pick

pytestmark = pytest.mark.parametrize(("method", "make"), DEFAULTS)


@pytest.fixture(params=["in memory", "loaded"])
def age(request, tmp_path):
    """Puts a fitted model in each state from which it can take in rows."""

    def reload(model):
        model.save(tmp_path / "model")
        return coterie.load(tmp_path / "model")

    return reload if request.param == "loaded" else lambda model: model


def test_clusters_are_numbered_from_the_largest(method, make):
    model = method().fit(make()[0])
    for each in model, model.recut(3), model.recut(7):
        sizes = np.bincount(each.labels_[each.labels_ >= 0])
        assert len(sizes) == each.n_clusters_
        assert sorted(sizes, reverse=True) == sizes.tolist()


def test_recut_is_nested_agrees_with_predict_and_leaves_the_model_alone(method, make):
    rows, _ = make()
    model = method().fit(rows)
    before, coarse = model.labels_.copy(), model.recut(2)
    assert (coarse.n_clusters_, model.n_clusters_) == (2, 4)
    assert len(set(zip(before, coarse.labels_, strict=True))) == 4
    assert coarse.predict(rows).tolist() == coarse.labels_.tolist()
    assert model.labels_.tolist() == before.tolist()
    with pytest.raises(ValueError, match="Fit again with n_clusters=100000"):
        model.recut(100_000)


def test_a_new_kind_of_row_gets_a_new_number_and_the_others_keep_theirs(method, make, age):
    rows, truth = make(1500, 5)
    early = np.flatnonzero((truth < 4) & (np.arange(len(truth)) < 600))
    late = np.setdiff1d(np.arange(len(truth)), early)
    model = method().fit(pick(rows, early))
    before = model.labels_
    model = age(model).partial_fit(pick(rows, late))
    assert model.predict(pick(rows, early)).tolist() == before.tolist()
    assert set(model.labels_[truth[late] == 4]) == {4}
    assert model.labels_.tolist() == model.predict(pick(rows, late)).tolist()
    assert adjusted_rand_score(truth, model.predict(rows)) == 1
    assert model._model.sizes.sum() == len(truth)
    assert model.recut(2).n_clusters_ == 2


def test_more_of_the_same_rows_add_no_cluster(method, make, age):
    rows, truth = make(3000)
    first, *rest = np.array_split(np.arange(len(truth)), 6)
    model = method().fit(pick(rows, first))
    for batch in [*rest, [0], []]:
        model = age(model).partial_fit(pick(rows, batch))
    assert model.n_clusters_ == 4
    assert adjusted_rand_score(truth, model.predict(rows)) == 1


def test_the_number_asked_for_holds_through_a_stream(method, make, age):
    rows, truth = make(1500, 5)
    model = age(method(4).fit(pick(rows, np.flatnonzero(truth < 4))))
    assert model.partial_fit(pick(rows, np.flatnonzero(truth == 4))).n_clusters_ == 4


def test_merging_joins_shared_clusters_and_keeps_the_others(method, make, age):
    rows, truth = make(2400, 6)
    is_first = (truth < 2) | ((truth < 4) & (np.arange(len(truth)) % 2 == 0))
    first, second = (pick(rows, np.flatnonzero(mask)) for mask in (is_first, ~is_first))
    model, other = age(method().fit(first)), age(method().fit(second))
    before, others_before = model.predict(first), other.predict(second)
    assert model.merge(other) is model
    assert adjusted_rand_score(truth, model.predict(rows)) == 1
    assert model.predict(first).tolist() == before.tolist()
    assert other.predict(second).tolist() == others_before.tolist()
    assert sorted(model._model.sizes) == sorted(np.bincount(truth))


def test_saving_between_batches_changes_no_label(method, make, tmp_path):
    rows, truth = make(900, 6)
    kept, saved = method(), method()
    for batch in np.array_split(np.argsort(truth, kind="stable"), 5):
        kept.partial_fit(pick(rows, batch))
        saved.partial_fit(pick(rows, batch)).save(tmp_path / "model")
        saved = coterie.load(tmp_path / "model")
    assert saved.predict(rows).tolist() == kept.predict(rows).tolist()
    assert adjusted_rand_score(truth, saved.predict(rows)) > 0.99


def test_a_model_of_format_1_is_updated_and_keeps_its_numbers(method, make):
    rows = write.inputs()["baskets" if method is coterie.SetClusterer else "customers"]
    model = coterie.load(write.FOLDER / "1" / f"{method.__name__}.model")
    before = model.predict(rows)
    assert np.mean(model.partial_fit(rows).labels_ == before) > 0.9
    assert (model.structure_, model._model.tally.counts.sum()) == ("groups", 400)
