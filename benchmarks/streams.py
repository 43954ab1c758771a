"""What streams and shards cost in quality, and what files and Dask cost in time and memory."""

import pickle
import tempfile
import warnings
from pathlib import Path

import numpy as np
import psutil
from dask import delayed
from distributed import Client, LocalCluster

import coterie
from benchmarks import data, files
from benchmarks.harness import best_of, duration, environment, header, row
from benchmarks.quality import default, score
from coterie.data.batches import Stream
from coterie.data.distributed import DaskBatches
from coterie.files.options import ReadOptions
from coterie.files.source import open_source

N_BATCHES = 10


def _in_memory(method, batches, path):
    model = method()
    for batch in batches:
        model.partial_fit(batch)
    return model


def _through_a_file(method, batches, path):
    method().fit(batches[0]).save(path)
    for batch in batches[1:]:
        coterie.load(path).partial_fit(batch).save(path)
    return coterie.load(path)


ROUTES = {  # each is a way to fit, and whether its batches are sorted by class
    "out of core, sorted": (lambda method, each, _: method().fit(Stream(lambda: each)), True),
    "Dask, sorted": (lambda method, each, _: method().fit(DaskBatches(map(delayed, each))), True),
    "`partial_fit`": (_in_memory, False),
    "`partial_fit`, sorted": (_in_memory, True),
    "saved and loaded between batches": (_through_a_file, False),
}


def scores(threads):
    """Mean AMI when the rows come in ten batches."""
    warnings.simplefilter("ignore")
    header("Family", "One fit", *ROUTES)
    with tempfile.TemporaryDirectory() as folder:
        for family in *data.SET_FAMILIES, *data.TABLE_FAMILIES:
            method, results = default(family), []
            for rows, truth in (data.labelled(family, name) for name in data.names(family)):
                models = [method().fit(rows)]
                for fit, is_sorted in ROUTES.values():
                    order = np.argsort(truth, kind="stable") if is_sorted else np.arange(len(truth))
                    batches = [data.take(rows, part) for part in np.array_split(order, N_BATCHES)]
                    models.append(fit(method, batches, Path(folder, "model")))
                results.append([score(truth, model.predict(rows)) for model in models])
            row(f"`{family}`", *(f"{mean:.3f}" for mean in np.mean(results, axis=0)))


def out_of_core(threads):
    header("Input", "coterie", "Rows a second", "MiniBatchKMeans, told k", "Speed-up")
    for title, name, write, script, most in [
        ("baskets in one text file", "baskets.txt", files.write_baskets, "streamed_baskets", 50),
        ("rows of 20 columns in Parquet", "table", files.write_table, "streamed_table", 20),
    ]:
        for millions in most // 10, most:
            with tempfile.TemporaryDirectory() as folder:
                truth = write(path := Path(folder, name), millions * 10**6)
                ours, figures = files.time_ours(path, truth, threads, most=1)
                cells = [
                    f"{millions} million {title}",
                    figures,
                    f"{millions * 1e6 / ours.seconds:,.0f}",
                ]
                if millions == 50:  # the script would take many minutes, at the rate above
                    row(*cells, "not run", "")
                    continue
                theirs, figures = files.time_script(script, path, truth, threads, most=1)
            row(*cells, figures, f"{theirs.seconds / ours.seconds:.1f}x")


def _bytes_moved() -> int:
    """All that crossed the loopback, since Dask's own counts only guess the size of a summary."""
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def dask(threads):
    """Workers read the files for themselves, and have one thread each."""
    header("Fit", "One worker", "Two workers", "Speed-up", "Input", "Sent", "Model")
    for name, write, method, options, millions in [
        ("baskets.txt", files.write_baskets, coterie.SetClusterer, {}, 6),
        ("table", files.write_table, coterie.TableClusterer, {"id": "id"}, 6),
        ("table", files.write_table, coterie.EntropyTrend, {"id": "id"}, 2),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, name), millions * 10**6)
            size = sum(each.stat().st_size for each in Path(folder).rglob("*"))
            source, times = open_source([path], ReadOptions(**options)), []
            for n_workers in 1, 2:
                settings = {"host": "127.0.0.1", "dashboard_address": None, "env": environment(1)}
                workers = LocalCluster(n_workers=n_workers, threads_per_worker=1, **settings)
                with workers, Client(workers):

                    def fit(method=method, source=source):
                        return method().fit(DaskBatches.of_jobs(source.pieces()))

                    method().fit(DaskBatches.of_jobs(source.pieces()[:2]))  # imports and compiles
                    before = _bytes_moved()
                    seconds, model = best_of(fit, most=1)
                    moved = _bytes_moved() - before
                times.append(seconds)
        row(
            f"{method.__name__}, {millions} million rows",
            *map(duration, times),
            f"{times[0] / times[1]:.2f}x",
            *(
                f"{each / 1e6:,.2f} MB"
                for each in (size, moved, len(pickle.dumps(model._model.micro_clusters)))
            ),
        )


PARTS = (scores, out_of_core, dask)
