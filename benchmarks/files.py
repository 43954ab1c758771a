"""Writes large planted files, a block at a time, and times the command and scripts on them."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

from benchmarks import loads
from benchmarks.harness import duration, time_command

BLOCK_ROWS = 500_000
N_CLUSTERS = 10
SCRIPTS = Path(__file__).with_name("scripts.py")


def _blocks(n_rows):
    return [(start, min(BLOCK_ROWS, n_rows - start)) for start in range(0, n_rows, BLOCK_ROWS)]


def write_baskets(path: Path, n_rows: int) -> np.ndarray:
    """Returns the true clusters of the first block."""
    with path.open("wb") as file:
        for start, count in _blocks(n_rows):
            random = np.random.default_rng(start)
            truth = random.integers(N_CLUSTERS, size=count)
            own = truth[:, None] * 20 + np.arange(20)
            items = np.hstack([own, random.integers(10_000, size=(count, 3))])
            kept = np.hstack([random.random(own.shape) < 0.5, np.ones((count, 3), bool)])
            cells = pl.DataFrame(np.where(kept, items, -1), orient="row")
            names = pl.when(pl.all() >= 0).then(pl.all()).cast(pl.String)
            lines = pl.concat_str(names, separator=",p", ignore_nulls=True)
            cells.select("p" + lines).write_csv(file, include_header=False, quote_style="never")
            if not start:
                first = truth
    return first


def write_table(path: Path, n_rows: int, n_columns: int = 20) -> np.ndarray:
    """A CSV file, or else a folder of Parquet. Returns the true clusters of the first block."""
    centres = np.random.default_rng(0).uniform(-10, 10, (N_CLUSTERS, n_columns))
    for start, count in _blocks(n_rows):
        noise, _ = loads.gaussians(count, n_columns, 1, start)
        truth = np.random.default_rng(start).integers(N_CLUSTERS, size=count)
        values = (noise - noise.mean(axis=0) + centres[truth]).round(4)
        frame = pl.DataFrame(values, orient="row").with_row_index("id", start)
        if path.suffix == ".csv":
            with path.open("ab") as file:
                frame.write_csv(file, include_header=not start)
        else:
            path.mkdir(exist_ok=True)
            frame.write_parquet(path / f"{start:010}.parquet")
        if not start:
            first = truth
    return first


def _judged(arguments, out, truth, threads, most):
    result = time_command(arguments, threads, most=most)
    labels = pl.scan_csv(out).select("cluster").head(len(truth)).collect().to_series()
    agreement = adjusted_rand_score(truth, labels)
    out.unlink()
    return result, f"{duration(result.seconds)}, {result.megabytes:.0f} MB, ARI {agreement:.2f}"


def time_ours(path: Path, truth, threads, *options, most=3):
    out = path.with_name("labels.csv")
    ids = [] if path.suffix == ".txt" else ["--id", "id"]
    arguments = ["-m", "coterie", "fit", path, "--labels", out, *ids, *options]
    return _judged(arguments, out, truth, threads, most)


def time_script(name: str, path: Path, truth, threads, most=3):
    out = path.with_name("labels.csv")
    return _judged([SCRIPTS, name, path, out, N_CLUSTERS], out, truth, threads, most)
