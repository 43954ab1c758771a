"""Each reader beside its library's own call, and the largest inputs in bounded memory."""

import gzip
import sqlite3
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import coterie
from benchmarks.harness import duration, header, row, time_call, time_command

ROWS = 10**6
SLOW_ROWS = 10**5  # for the formats that take minutes to write a million rows in


def _numbers(n_rows):
    values = np.random.default_rng(0).normal(size=(n_rows, 10)).round(4)
    return pl.DataFrame(values, orient="row")


def _mixed(n_rows):
    random = np.random.default_rng(0)
    return _numbers(n_rows)[:, :6].with_columns(
        age=random.integers(18, 90, n_rows),
        visits=random.integers(0, 500, n_rows),
        region=pl.Series(["north", "south", "east"]).gather(random.integers(3, size=n_rows)),
        joined=pl.Series(random.integers(18_000, 20_000, n_rows), dtype=pl.Int32).cast(pl.Date),
    )


def _counts(n_rows):
    columns = np.sort(
        np.random.default_rng(0).integers(500, size=(n_rows, 10)) * 10 + np.arange(10)
    )
    entries = (
        np.ones(columns.size),
        columns.ravel().astype(np.int32),
        np.arange(n_rows + 1, dtype=np.int32) * 10,
    )
    return sparse.csr_array(entries)


def _write_long(path, n_rows):
    random = np.random.default_rng(0)
    order, item = random.integers(n_rows // 10, size=n_rows), random.integers(2000, size=n_rows)
    pl.select(order="o" + pl.lit(order).cast(str), item="p" + pl.lit(item).cast(str)).write_csv(
        path
    )


def _write_libsvm(path, n_rows):
    from sklearn.datasets import dump_svmlight_file

    dump_svmlight_file(_counts(n_rows), np.zeros(n_rows), str(path))


def _read_libsvm(path):
    from sklearn.datasets import load_svmlight_file

    return load_svmlight_file(path)


def _write_sqlite(path, n_rows):
    frame = _numbers(n_rows)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE t ({', '.join(frame.columns)})")
        database.executemany(f"INSERT INTO t VALUES (?{', ?' * 9})", frame.iter_rows())


def _read_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        return pl.read_database("SELECT * FROM t", database)


def _write_spss(path, n_rows):
    import pyreadstat

    pyreadstat.write_sav(_numbers(n_rows), str(path))


def _read_spss(path):
    import pyreadstat

    return pyreadstat.read_sav(str(path), output_format="polars")


def _write_packed(path, n_rows):
    path.write_bytes(gzip.compress(_numbers(n_rows).write_csv().encode(), 1))


# By file name: what writes it, the library's call, our options, and the rows.
CASES = {
    "numbers.csv": (lambda p, n: _numbers(n).write_csv(p), pl.read_csv, {}, ROWS),
    "mixed.csv": (
        lambda p, n: _mixed(n).write_csv(p),
        partial(pl.read_csv, try_parse_dates=True),
        {},
        ROWS,
    ),
    "numbers.csv.gz": (_write_packed, pl.read_csv, {}, ROWS),
    "shuffled_long.csv": (
        _write_long,
        lambda path: pl.read_csv(path).group_by("order", maintain_order=True).agg("item"),
        {"id": "order", "item": "item"},
        ROWS,
    ),
    "numbers.parquet": (lambda p, n: _numbers(n).write_parquet(p), pl.read_parquet, {}, ROWS),
    "mixed.parquet": (lambda p, n: _mixed(n).write_parquet(p), pl.read_parquet, {}, ROWS),
    "numbers.feather": (
        lambda p, n: _numbers(n).write_ipc(p, compression="lz4"),
        pl.read_ipc,
        {},
        ROWS,
    ),
    "numbers.jsonl": (
        lambda p, n: _numbers(n).write_ndjson(p),
        partial(pl.read_ndjson, infer_schema_length=None),
        {},
        ROWS,
    ),
    "numbers.npy": (lambda p, n: np.save(p, _numbers(n).to_numpy(order="c")), np.load, {}, ROWS),
    "counts.npz": (lambda p, n: sparse.save_npz(p, _counts(n)), sparse.load_npz, {}, ROWS),
    "counts.svm": (_write_libsvm, _read_libsvm, {}, ROWS),
    "numbers.sqlite": (_write_sqlite, _read_sqlite, {}, ROWS),
    "numbers.sav": (_write_spss, _read_spss, {}, SLOW_ROWS),
    "mixed.xlsx": (lambda p, n: _mixed(n).write_excel(p), pl.read_excel, {}, SLOW_ROWS),
}


def formats(threads):
    header("File", "Rows", "`coterie.read`", "The library's call", "Ratio")
    for name, (write, library_call, options, n_rows) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, name), n_rows)
            ours, theirs = (
                time_call(partial(Path, path), call, threads).seconds
                for call in (partial(coterie.read, **options), library_call)
            )
        row(f"`{name}`", f"{n_rows:,}", duration(ours), duration(theirs), f"{ours / theirs:.2f}")


def write_vectors(path, n_rows=ROWS, width=768, group_rows=100_000):
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    centres = random.standard_normal((50, width), np.float32)
    schema = pl.DataFrame({"id": [0], "embedding": centres[:1]}).to_arrow().schema
    with pq.ParquetWriter(path, schema, compression="none", use_dictionary=False) as writer:
        for start in range(0, n_rows, group_rows):
            vectors = random.standard_normal((group_rows, width), np.float32)
            vectors += centres[random.integers(len(centres), size=group_rows)]
            ids = np.arange(start, start + group_rows)
            writer.write_table(pl.DataFrame({"id": ids, "embedding": vectors}).to_arrow())


def write_orders(path, n_rows=20 * ROWS):
    with path.open("wb") as file:
        for start in range(0, n_rows, ROWS):
            draw = partial(np.random.default_rng(start).integers, size=ROWS)
            orders = draw(n_rows // 10)
            pl.select(
                customer=pl.lit(orders // 5),
                invoice=pl.lit(orders),
                day=pl.lit(19_000 + orders * 7919 % 700).cast(pl.Date),
                item="p" + pl.lit(draw(2000)).cast(str),
                amount=pl.lit(draw(1, 9999) / 100),
            ).write_csv(file, include_header=not start)


def larger_than_memory(threads):
    header("Input", "`coterie fit`, with labels", "Peak memory")
    for title, name, write, *options in [
        ("a million vectors of 768", "vectors.parquet", write_vectors, "--id", "id"),
        ("20 million shuffled lines, by customer", "o.csv", write_orders, "--per", "customer"),
        ("the same, as baskets", "o.csv", write_orders, "--id", "invoice", "--item", "item"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, name))
            command = ["-m", "coterie", "fit", path, "--labels", Path(folder, "out.csv"), *options]
            result = time_command(command, threads, most=1)
        row(title, duration(result.seconds), f"{result.megabytes:.0f} MB")


PARTS = (formats, larger_than_memory)
