"""What a second thread or a second Dask worker gains, and a file that is read in batches."""

import tempfile
from functools import partial
from pathlib import Path

import numba
import numpy as np
from threadpoolctl import threadpool_limits

import coterie
from benchmarks import files, loads
from benchmarks.harness import best_of, duration, environment, header, in_process, row, scaled
from coterie.data.distributed import DaskBatches
from coterie.files.options import ReadOptions
from coterie.files.source import open_source

N_PAIRS = 5


def _in_turn() -> None:
    """On one thread and then on two, several times, since a machine's speed drifts."""

    def seconds(rows, threads):
        numba.config.NUMBA_NUM_THREADS = threads
        with threadpool_limits(threads):
            return best_of(partial(coterie.cluster, rows), most=1)[0]

    for title, make, count in [
        ("rows of 50 columns", partial(loads.plain_groups, n_columns=50), scaled(10**6)),
        ("sets", loads.noisy_sets, scaled(10**6)),
        ("vectors of 384", partial(loads.embeddings, width=384), scaled(200_000)),
    ]:
        rows = make(count, n_clusters=20)[0]
        pairs = [[seconds(rows, 1), seconds(rows, 2)] for _ in range(N_PAIRS)]
        one, two = np.median(pairs, axis=0)
        row(f"{count:,} {title}", duration(one), duration(two), f"{one / two:.2f}x")


def two_threads(threads):
    header("A fit of 20 groups", "One thread", "Two threads", "Speed-up")
    in_process(_in_turn, 2)


def dask(threads):
    """Each worker is a process of one thread, which reads its share of the files."""
    from distributed import Client, LocalCluster

    count, times = scaled(4 * 10**6), []
    with tempfile.TemporaryDirectory() as folder:
        files.write_table(path := Path(folder, "table"), count)
        pieces = open_source([path], ReadOptions(id="id")).pieces()
        settings = {"host": "127.0.0.1", "dashboard_address": None, "env": environment(1)}
        for n_workers in 1, 2:
            workers = LocalCluster(n_workers=n_workers, threads_per_worker=1, **settings)
            with workers, Client(workers):
                coterie.cluster(DaskBatches.of_jobs(pieces[:2]))  # imports and compiles
                times.append(best_of(partial(coterie.cluster, DaskBatches.of_jobs(pieces)))[0])
    header("A fit on Dask", "One worker", "Two workers", "Speed-up")
    row(f"{count:,} rows of 20 columns", *map(duration, times), f"{times[0] / times[1]:.2f}x")


def out_of_core(threads):
    """From Parquet to a file of labels, as a whole process."""
    count = scaled(20 * 10**6)
    with tempfile.TemporaryDirectory() as folder:
        truth = files.write_table(path := Path(folder, "table"), count)
        ours, our_figures = files.time_ours(path, truth, threads, most=1)
        theirs, their_figures = files.time_script("streamed_table", path, truth, threads, most=1)
    header("Parquet to labels", "coterie", "MiniBatchKMeans, told k", "Speed-up")
    speed_up = f"{theirs.seconds / ours.seconds:.1f}x"
    row(f"{count:,} rows of 20 columns", our_figures, their_figures, speed_up)


PARTS = (two_threads, dask, out_of_core)
