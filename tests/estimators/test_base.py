import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from joblib import Parallel, delayed
from sklearn.metrics import adjusted_rand_score

from coterie import CABOSFV, DataError, SetClusterer, TableClusterer
from coterie.data.batches import Stream
from tests.samples import METHODS, pick, sets, table

each_method = pytest.mark.parametrize(("method", "make"), METHODS)


def labels(method, make):
    return method().fit(make(3000)[0]).labels_.tolist()


@each_method
def test_thread_count_and_concurrent_fits_do_not_change_the_labels(method, make, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    expected = labels(method, make)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(labels, [method] * 3, [make] * 3)) == [expected] * 3


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_and_joblib_give_the_same_labels():
    expected = [labels(*pair) for pair in METHODS]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.starmap_async(labels, METHODS).get(timeout=300) == expected
    assert Parallel(2)(delayed(labels)(*pair) for pair in METHODS) == expected


@each_method
def test_a_stream_sorted_by_class_gives_the_fit_in_memory(method, make):
    rows, truth = make(2000)
    order = np.argsort(truth, kind="stable")
    stream = Stream(lambda: (pick(rows, part) for part in np.array_split(order, 7)))
    streamed, whole = method().fit(stream), method().fit(pick(rows, order))
    assert np.array(streamed.labels_).tolist() == whole.labels_.tolist()
    assert np.array(streamed.predict(stream)).tolist() == whole.labels_.tolist()
    assert adjusted_rand_score(truth[order], whole.labels_) == 1
    assert streamed.describe()["size"].to_list() == whole.describe()["size"].to_list()


@each_method
def test_a_failed_fit_leaves_the_model_as_it_was(method, make):
    rows, _ = make()
    model = method().fit(rows)
    with pytest.raises(DataError, match="no rows"):
        model.fit(pick(rows, []))
    assert model.predict(rows).tolist() == model.labels_.tolist()
    assert model.predict(pick(rows, [])).tolist() == []


def test_only_like_models_merge():
    rows, _ = table()
    with pytest.raises(ValueError, match="cannot take in a CABOSFV"):
        SetClusterer().fit(sets()[0]).merge(CABOSFV().fit(sets()[0]))
    with pytest.raises(DataError, match="differ in column 'c'"):
        TableClusterer().fit(rows).merge(TableClusterer().fit(rows[["a", "b"]]))
