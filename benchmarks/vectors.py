"""Large sets of synthetic embeddings."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from benchmarks import data, loads, peers
from benchmarks.harness import duration, header, row, scaled, time_command
from benchmarks.speed import race

GROUPS = 150
BLOCKS = 20


def _race(contestants: dict, threads: int) -> None:
    count = scaled(200_000)
    make = partial(loads.embeddings, count, 384, GROUPS)
    race(f"{count:,} x 384, {GROUPS} groups", make, contestants, threads)


def faiss(threads):
    _race({"faiss, told k": partial(peers.faiss_kmeans, k=GROUPS)}, threads)


def evoc(threads):
    _race({"EVoC": peers.evoc}, threads)


def parquet(threads):
    """The whole command, from one file with a column of float32 vectors to a file of labels."""
    count = scaled(10**6) // BLOCKS
    schema = pl.DataFrame(schema={"embedding": pl.Array(pl.Float32, 768)}).to_arrow().schema
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "vectors.parquet"), Path(folder, "labels.parquet")
        with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
            for seed in range(BLOCKS):
                rows, truth = loads.embeddings(count, 768, GROUPS, seed)
                writer.write_table(pl.DataFrame({"embedding": rows}).to_arrow())
        result = time_command(["-m", "coterie", "fit", path, "--labels", out], threads, most=1)
        labels = pl.read_parquet(out, columns=["cluster"]).to_series().tail(count)
        size = path.stat().st_size
    header("Parquet to labels", "File", "Time", "Peak memory", "AMI")
    figures = (
        duration(result.seconds),
        f"{result.megabytes:.0f} MB",
        f"{data.score(truth, labels):.3f}",
    )
    row(f"{count * BLOCKS:,} x 768, {GROUPS} groups", f"{size / 1e6:,.0f} MB", *figures)


PARTS = (faiss, evoc, parquet)
