"""Every public call at 100 rows and at a million, and fits on awkward inputs, beside a baseline."""

import gzip
import pickle
import tempfile
import warnings
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

import dask.array
import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from scipy.io import arff
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import coterie
from benchmarks import loads
from benchmarks.harness import best_of, duration, header, in_process, row, time_command
from coterie import CABOSFV, EntropyTrend, SetClusterer, TableClusterer, datasets
from coterie.kernels.threads import thread_count

SIZES = (100, 100_000, 1_000_000)
SIZE_NAMES = ("100 rows", "100,000 rows", "A million rows")
K = 7
LOADS = {
    CABOSFV: lambda n: datasets.make_planted_sets(n, 3000, K, items_per_cluster=12, seed=7)[0],
    EntropyTrend: lambda n: loads.gaussians(n, 12, K, seed=7)[0],
    SetClusterer: lambda n: loads.noisy_sets(n, K, 3000, seed=7)[0],
    TableClusterer: lambda n: loads.gaussians(n, 12, K, seed=7)[0],
}


def _seconds(call) -> float:
    return best_of(call, enough=0.25, most=30)[0]


def _kmeans(rows):
    return KMeans(K, n_init=1, random_state=0).fit(rows)


def _calls(method, rows, path):
    """By name: our call, the baseline's name, and its call."""
    model, peer = method().fit(rows), _kmeans(rows)
    streamed = MiniBatchKMeans(K, n_init=1, random_state=0).partial_fit(rows)
    one, lazy = rows[:1], dask.array.from_array(rows, (250_000, -1), name=False, asarray=False)
    members = sparse.csr_matrix((np.ones(rows.shape[0]), (peer.labels_, np.arange(rows.shape[0]))))
    model.save(path)
    pickled, means = pickle.dumps(peer), ("each cluster's sums", lambda: members @ rows)

    def unexplained():
        fresh = copy(model)
        fresh._fitted = replace(model._model, explanation=None)
        return fresh

    calls = {
        "fit": (lambda: method().fit(rows), "KMeans fit", lambda: _kmeans(rows)),
        "fit, Dask": (lambda: method().fit(lazy), "KMeans fit", lambda: _kmeans(rows)),
        "predict": (lambda: model.predict(rows), "KMeans predict", lambda: peer.predict(rows)),
        "predict, Dask": (
            lambda: model.predict(lazy).compute(),
            "KMeans predict",
            lambda: peer.predict(rows),
        ),
        "predict one row": (
            lambda: model.predict(one),
            "KMeans, one row",
            lambda: peer.predict(one),
        ),
        "describe": (lambda: unexplained().describe(), *means),
        "report": (lambda: unexplained().report(path.with_suffix(".html")), *means),
        "save": (lambda: model.save(path), "pickling KMeans", lambda: pickle.dumps(peer)),
        "load": (lambda: coterie.load(path), "unpickling KMeans", lambda: pickle.loads(pickled)),
    }
    if hasattr(model, "recut"):
        calls["recut"] = (lambda: model.recut(2), "KMeans fit", lambda: _kmeans(rows))
    if hasattr(model, "partial_fit"):
        calls["partial_fit"] = (
            lambda: copy(model).partial_fit(rows),
            "MiniBatchKMeans",
            lambda: streamed.partial_fit(rows),
        )
    return calls


def _print_sized(first: str, columns: list[dict]) -> None:
    header(first, *SIZE_NAMES, "Baseline, in brackets")
    for name, (_, baseline, _) in columns[0].items():
        each = [column[name] for column in columns if name in column]
        cells = [f"{duration(ours)} ({duration(theirs)})" for ours, _, theirs in each]
        row(name, *cells, *["not run"] * (len(SIZES) - len(cells)), baseline)


def _timed(calls):
    def key(title, theirs):  # a baseline is timed once for each file that it reads
        return title, getattr(theirs, "args", ())

    baselines = {key(title, theirs): theirs for _, title, theirs in calls.values()}
    seconds = {each: _seconds(theirs) for each, theirs in baselines.items()}
    return {
        name: (_seconds(ours), title, seconds[key(title, theirs)])
        for name, (ours, title, theirs) in calls.items()
    }


def _measure(make_calls):
    warnings.simplefilter("ignore")
    dask.config.set(num_workers=thread_count())
    pd.options.mode.max_threads = thread_count()
    with tempfile.TemporaryDirectory() as folder:
        for ours, _, theirs in make_calls(1000, Path(folder, "warm")).values():
            ours(), theirs()
        return [_timed(make_calls(size, Path(folder, f"rows{size}"))) for size in SIZES]


def estimators(threads):
    for method, make in LOADS.items():
        job = partial(_measure, lambda n, path, m=method, make=make: _calls(m, make(n), path))
        _print_sized(f"`{method.__name__}`", in_process(job, threads))


def _readers(n_rows, stem):
    values = loads.gaussians(n_rows, 8, K, seed=7)[0].round(3)
    frame = pl.DataFrame(values, [f"c{j}" for j in range(8)], orient="row")
    matrix = loads.noisy_sets(n_rows, K, seed=7)[0]
    long = pl.DataFrame({"n": matrix.tocoo().row, "item": matrix.indices}).with_columns(
        item="p" + pl.col("item").cast(str)
    )
    lines = long.group_by("n", maintain_order=True).agg(pl.col("item").str.join(","))["item"]
    attributes = "".join(f"@attribute {name} numeric\n" for name in frame.columns)

    def split_lines(path):
        return [line.split(",") for line in path.read_text().splitlines()]

    def lists_by_id(path):
        return pl.read_csv(path, infer_schema=False).group_by("n", maintain_order=True).agg("item")

    formats = {  # name: the suffix, how to write it, the baseline, and our options
        "CSV": (".csv", frame.write_csv, pd.read_csv),
        "gzip CSV": (
            ".csv.gz",
            lambda path: path.write_bytes(gzip.compress(frame.write_csv().encode(), 1)),
            pd.read_csv,
        ),
        "Parquet": (".parquet", frame.write_parquet, pd.read_parquet),
        "JSON Lines": (".jsonl", frame.write_ndjson, partial(pd.read_json, lines=True)),
        "ARFF": (
            ".arff",
            lambda path: path.write_text(
                f"@relation r\n{attributes}@data\n{frame.write_csv(include_header=False)}"
            ),
            arff.loadarff,
        ),
        "libsvm": (
            ".svm",
            lambda path: dump_svmlight_file(matrix, np.ones(n_rows), str(path)),
            load_svmlight_file,
        ),
        "NumPy": (".npy", partial(np.save, arr=values), np.load),
        "SciPy": (".npz", partial(sparse.save_npz, matrix=matrix), sparse.load_npz),
        "baskets": (".txt", lambda path: path.write_text("\n".join(lines)), split_lines),
        "long table": (".long.csv", long.write_csv, lists_by_id),
        "long table, shuffled": (
            ".mixed.csv",
            long.sample(len(long), shuffle=True, seed=0).write_csv,
            lists_by_id,
        ),
    }
    if n_rows < max(SIZES):  # writing a million rows to a workbook takes minutes
        formats["Excel"] = (
            ".xlsx",
            partial(frame.to_pandas().to_excel, index=False),
            pd.read_excel,
        )
    calls = {}
    for name, (suffix, write, baseline) in formats.items():
        write(path := stem.with_suffix(suffix))
        options = {"id": "n", "item": "item"} if name.startswith("long table") else {}
        title = f"`{getattr(baseline, 'func', baseline).__name__}`"
        calls[name] = (partial(coterie.read, path, **options), title, partial(baseline, path))
    return calls


def readers(threads):
    _print_sized("`coterie.read`", in_process(partial(_measure, _readers), threads))


def commands(threads):
    header("Command, on a table of 12 columns", *SIZE_NAMES)
    with tempfile.TemporaryDirectory() as name:
        model, out, paths = Path(name, "model"), Path(name, "out.csv"), []
        for size in SIZES:
            paths.append(Path(name, f"{size}.csv"))
            pl.DataFrame(LOADS[TableClusterer](size).round(3), orient="row").write_csv(paths[-1])
        for title, line in {
            "baseline: import the libraries and read with Polars": lambda path: [
                "-c",
                f"import numba, scipy.spatial, polars; polars.read_csv({str(path)!r})",
            ],
            "`fit --model`": lambda path: ["fit", path, "--model", model],
            "`fit --report`": lambda path: ["fit", path, "--report", out],
            "`predict --labels`": lambda path: ["predict", model, path, "--labels", out],
            "`show FILE --clusters 3`": lambda path: ["show", model, path, "--clusters", 3],
            "`update`": lambda path: ["update", model, path],
        }.items():
            prefix = [] if title.startswith("baseline") else ["-m", "coterie"]
            times = (time_command(prefix + line(path), threads, most=1) for path in paths)
            row(title, *(duration(each.seconds) for each in times))


AWKWARD_SETS = {
    "rows of 1,000 items": lambda n: datasets.make_planted_sets(
        n // 50, 50_000, K, items_per_cluster=2000, drop=0.5
    )[0],
    "as many items as rows": lambda n: loads.noisy_sets(n, K, n)[0],
    "all rows alike": lambda n: datasets.make_planted_sets(n, 100, 1)[0],
    "all rows different": lambda n: loads.independent_items(n, n, 10)[0],
}
AWKWARD_TABLES = {
    "10,000 columns": lambda n: loads.gaussians(n // 100, 10_000, K)[0],
    "all rows alike": lambda n: np.ones((n, 10)),
    "all rows different": lambda n: np.random.default_rng(0).random((n, 10)),
}


def _awkward(method, make):
    warnings.simplefilter("ignore")
    method().fit(make(5000))
    brief = KMeans(K, n_init=1, max_iter=10, random_state=0)
    small, large = make(20_000), make(200_000)
    times = [_seconds(partial(method().fit, rows)) for rows in (small, large)]
    return *times, large.shape[0], _seconds(lambda: brief.fit(large))


def awkward(threads):
    header(
        "Fit", "Input", "Rows", "A tenth of the rows", "All rows", "Growth", "KMeans(7), ten rounds"
    )
    for method in LOADS:
        for name, make in (
            AWKWARD_SETS if method._settings_type.kind == "sets" else AWKWARD_TABLES
        ).items():
            small, large, n_rows, peer = in_process(partial(_awkward, method, make), threads)
            cells = duration(small), duration(large), f"{large / small:.1f}x", duration(peer)
            row(f"`{method.__name__}`", name, f"{n_rows:,}", *cells)


PARTS = (estimators, readers, commands, awkward)
