import os
import signal
from fractions import Fraction

import dask.array
import dask.bag
import dask.dataframe
import distributed
import numpy as np
import pytest

from coterie import CABOSFV, EntropyTrend, SparseFeatureVector, TableClusterer, cluster
from tests.samples import METHODS, noisy_sets, pick, table


def spread(rows, count=5):
    if isinstance(rows, list):
        return dask.bag.from_sequence(rows, npartitions=count)
    return dask.dataframe.from_pandas(rows.reset_index(drop=True), npartitions=count)


@pytest.fixture
def in_threads():
    with dask.config.set(scheduler="threads"):
        yield


@pytest.mark.parametrize(("method", "make"), METHODS)
def test_shards_sorted_by_class_give_the_local_labels(in_threads, method, make):
    rows, truth = make(2000)
    rows = pick(rows, np.argsort(truth, kind="stable"))
    model, local = method().fit(spread(rows)), method().fit(rows)
    predicted = model.predict(spread(rows))
    assert dask.is_dask_collection(predicted)
    assert (
        predicted.compute().tolist() == model.labels_.compute().tolist() == local.labels_.tolist()
    )


@pytest.mark.parametrize(
    "method", [TableClusterer, EntropyTrend, lambda: EntropyTrend(9, pca=True)]
)
def test_an_array_chunked_both_ways_gives_the_local_labels(in_threads, method):
    values = table()[0].to_numpy()
    labels = method().fit(dask.array.from_array(values, chunks=(170, 2))).labels_
    assert labels.shape == (len(values),)
    assert labels.compute().tolist() == method().fit(values).labels_.tolist()


def test_empty_partitions_are_passed_over(in_threads):
    frame, _ = table()
    frame["kept"] = np.arange(len(frame)) >= 300
    shards = spread(frame)
    labels = cluster(shards[shards.kept][[*"abc"]]).labels_.compute()
    assert labels.tolist() == cluster(frame[frame.kept][[*"abc"]]).labels_.tolist()


def test_sharded_cabosfv_keeps_every_cluster_within_its_threshold(in_threads):
    rows, _ = noisy_sets(1500)
    model = CABOSFV(0.4).fit(spread(rows))
    labels = model.labels_.compute()
    assert model.n_clusters_ > 4
    for number, vector in enumerate(model.vectors_):
        first, *rest = map(SparseFeatureVector.of, pick(rows, np.flatnonzero(labels == number)))
        assert sum(rest, first) == vector
        assert vector.dissimilarity <= Fraction("0.4")


def test_killing_a_worker_during_a_fit_leaves_the_result_unchanged(tmp_path):
    frame, _ = table(4000)
    values, fuse = frame.to_numpy(), tmp_path / "fuse"

    def die_once(block, block_id=None):
        if block_id[0] == 5 and fuse.exists():
            fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    shards = dask.array.from_array(values, chunks=(500, 3)).map_blocks(die_once, meta=values[:0])
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as workers, distributed.Client(workers):
        for method in TableClusterer, EntropyTrend:
            fuse.touch()
            model = method().fit(shards)
            assert not fuse.exists()
            assert model.labels_.compute().tolist() == method().fit(values).labels_.tolist()
