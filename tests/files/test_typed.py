"""Formats that have types keep them."""

import bz2
import json
import lzma
import pickle
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from sklearn.datasets import dump_svmlight_file

from coterie import DataError, read
from coterie.files.labels import write_labels
from coterie.files.options import ReadOptions
from coterie.files.source import open_source
from tests.files.plain import by_column, lines, people, plain
from tests.files.samples import workbook, written

TABLE = by_column(people())
FRAME = pl.DataFrame(TABLE)


@pytest.mark.parametrize(
    "content",
    [
        written(FRAME.write_ipc),
        written(FRAME.write_ipc, compression="zstd"),
        written(FRAME.write_ipc_stream),
        bz2.compress(lines(people()).encode()),
        lzma.compress(lines(people()).encode()),
        json.dumps({"count": 30, "result": {"rows": FRAME.to_dicts()}}, indent=1),
        json.dumps({"rows": FRAME.to_dicts()}),
        json.dumps(TABLE),
        pd.DataFrame(TABLE).to_json(),
        pd.DataFrame(TABLE).to_json(orient="split"),
        pd.DataFrame(TABLE).to_json(orient="table", index=False),
    ],
    ids=range(11),
)
def test_the_first_bytes_tell_the_format(save, content):
    assert plain(read(save(content, "data"))) == TABLE


def test_sqlite(tmp_path, little_memory):
    with closing(sqlite3.connect(path := tmp_path / "a #1?.db")) as database, database:
        database.execute('CREATE TABLE "our ""people""" (name, region, age, score)')
        database.executemany('INSERT INTO "our ""people""" VALUES (?, ?, ?, ?)', people(900)[1:])
    assert plain(read(path)) == by_column(people(900))
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (1), (''), ('2.5')")
    with pytest.raises(DataError, match=r"several tables.*--sheet"):
        read(path)
    assert plain(read(path, sheet="t")) == {"n": [1, None, 2.5]}


@pytest.mark.parametrize("format", ["sav", "dta"])
def test_value_labels_name_a_column_if_all_its_values_have_one(tmp_path, format):
    frame = pd.DataFrame({"sex": [1, 2, 1], "mark": [1, 3, 5], "town": ["NA", "", "7"]})
    labels = {"sex": {1: "man", 2: "woman"}, "mark": {1: "poor", 5: "great"}}
    write = getattr(pyreadstat, f"write_{format}")
    write(frame, path := str(tmp_path / "data"), variable_value_labels=labels)
    assert plain(read(path)) == {
        "sex": ["man", "woman", "man"],
        "mark": [1, 3, 5],
        "town": ["NA", None, "7"],
    }


def test_sas(tmp_path):
    pyreadstat.write_xport(pd.DataFrame(TABLE), path := str(tmp_path / "data.xpt"))
    assert plain(read(path)) == TABLE


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (pickle.dumps(TABLE), "a pickle"),
        (b"\x89HDF\r\n\x1a\n\0", "an HDF5 file"),
        (b"%PDF-1.7\n", "a PDF"),
        (bytes(range(256)), "a binary file"),
    ],
)
def test_other_binary_files_are_refused_by_name(save, content, name):
    with pytest.raises(DataError, match=f"is {name}"):
        read(save(content))


def test_float32_is_kept_and_matches_a_missing_code(save):
    values = np.array([0.2, -999.9, 0.3], np.float32)
    for content in written(np.save, values), written(pl.DataFrame({"x0": values}).write_parquet):
        assert read(save(content, "data")).columns["x0"].values.dtype == np.float32
        found = read(save(content, "data"), missing=-999.9).columns["x0"].values
        np.testing.assert_array_equal(found, np.array([0.2, np.nan, 0.3], np.float32), strict=True)


def test_text_in_parquet_is_text(save):
    columns = {"a": ["true", "false", "unknown"], "b": ["1", "2", "NA"], "c": ["true"] * 3}
    assert plain(read(save(written(pl.DataFrame(columns).write_parquet), "data"))) == columns


def test_a_saved_index_forms_no_clusters(save):
    frame = pd.DataFrame({"a": [1, 2], "__null_dask_index__": [5, 6]}, index=[[3, 4], [7, 8]])
    assert read(save(written(frame.to_parquet), "data")).names == ("a",)


def test_rare_types_are_read_or_left_out_by_name(tmp_path):
    odd = {
        "period": pd.period_range("2020-01", periods=2, freq="M"),
        "span": pd.interval_range(0, 2),
    }
    table = pa.table(pd.DataFrame(odd))
    for name, column in {
        "map": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int64())),
        "json": pa.array(['{"a":1}', None], pa.json_()),
        "zone": pa.array([1, 2], pa.timestamp("s", "+05:30")),
        "records": pa.array([[{"a": 1}], []]),
    }.items():
        table = table.append_column(name, column)
    pq.write_table(table, tmp_path / "data")
    source = open_source([tmp_path / "data"], ReadOptions())
    expected = {
        "span.left": [0, 1],
        "span.right": [1, 2],
        "json": ['{"a":1}', None],
        "zone": [1, 2],
    }
    assert plain(source.whole()) == expected
    assert all(f"'{name}'" in source.note for name in ("period", "map", "records"))
    write_labels(source, np.zeros(2, int), tmp_path / "out.csv")
    assert len(pl.read_csv(tmp_path / "out.csv")) == 2


def test_a_folder_gives_every_part_unless_a_log_says_which_count(tmp_path):
    frame = pl.DataFrame({"v": [[0.5, 1.5]]})
    frame.clear().write_parquet(tmp_path / "0.parquet")
    frame.write_parquet(tmp_path / "000000_0")
    frame.write_parquet(tmp_path / "1.parquet")
    assert plain(read(tmp_path)) == {"v": [[0.5, 1.5]] * 2}
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(DataError, match="a Delta table"):
        read(tmp_path)


@pytest.mark.parametrize("dtype", [pl.List(pl.Float32), pl.Array(pl.Float32, 20), pl.List(pl.Int8)])
def test_a_vector_is_one_column(save, tmp_path, dtype):
    matrix = np.random.default_rng(0).uniform(-9, 9, (5, 20)).astype(np.float32)
    frame = pl.DataFrame({"n": range(5), "embedding": matrix}).cast({"embedding": dtype})
    path = save(written(frame.write_parquet), "data")
    source = open_source([path], ReadOptions(columns="embedding"))
    vectors = source.whole().columns["embedding"].values
    assert (vectors.shape, vectors.itemsize <= 4) == ((5, 20), True)
    for name in "out.csv", "out.parquet":
        write_labels(source, np.zeros(5, int), tmp_path / name)
        again = read(tmp_path / name)
        assert again.names == ("n", "embedding", "cluster")
        np.testing.assert_array_equal(again.columns["embedding"].values, vectors)


def test_a_sheets_numbers_and_times_are_not_guessed_again(save):
    rows = [["v", "at"], [1.234, time(18)], ["3,5", time(0, 30)]]
    for above in [], [["A title"], []]:
        table = read(save(workbook(data=above + rows), "book.xlsx"))
        assert plain(table) == {"v": [1.234, 3.5], "at": [64800, 1800]}
        assert table.columns["at"].is_time


def test_the_first_year(save):
    found = plain(read(save("day,n\n0001-01-01,1\n2024-01-01,2\n")))["day"]
    assert found == [datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (1, 2024)]


def test_arff_as_weka_reads_it(save):
    text = """@relation r % a note
@attribute day date "yy-MM-dd"
@attribute\tarea\t{NA,EU} % another
@attribute note string
@data
24-03-01,NA,'a\\nb' % a note
24-03-02\tEU\t'5% off'
"""
    start = (date(2024, 3, 1) - date(1970, 1, 1)).total_seconds()
    assert plain(read(save(text, "data.arff"))) == {
        "day": [start, start + 86400],
        "area": ["NA", "EU"],
        "note": ["a\nb", "5% off"],
    }


def test_libsvm_keeps_empty_rows_and_counts(save):
    matrix, labels = (
        np.array([[0, 3, 0, 0], [0] * 4, [1, 0, 0, 1]]),
        np.array([[1, 0], [0, 0], [0, 1]]),
    )
    found = read(
        save(written(lambda out: dump_svmlight_file(matrix, labels, out, multilabel=True)), "a")
    )
    assert (plain(found), found.counts.tolist()) == ([[1], [], [0, 3]], [3, 1, 1])
    assert plain(read(save("1\n" * 40 + "0 3:1\n", "b"))) == [[]] * 40 + [[3]]
