import gzip
import json
import zipfile
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from coterie import DataError, read
from coterie.files import limits
from tests.files import samples
from tests.files.plain import baskets, by_column, lines, people, plain
from tests.files.samples import workbook, written

TABLE = by_column(people())


def test_a_workbook_opens_at_its_active_sheet(save):
    notes = [["Made", "by us"], ["on", "Monday"], ["for", "you"]]
    path = save(workbook(1, notes=notes, data=[["Title"], [], *people()]), "book.xlsx")
    assert plain(read(path)) == TABLE
    assert read(path, sheet="Notes").names == ("Made", "by us")
    with pytest.raises(DataError, match=r"no sheet 'x'. Its sheets are 'notes', 'data'"):
        read(path, sheet="x")


def test_a_workbook_that_opens_at_a_note_gives_its_one_table(save):
    sheets = {"notes": [["See the next sheet"]], "data": people()}
    assert plain(read(save(workbook(**sheets), "book.xlsx"))) == TABLE
    with pytest.raises(DataError, match=r"'data', 'more'. Choose one with --sheet"):
        read(save(workbook(**sheets, more=people()), "book.xlsx"))


def test_a_sheet_keeps_digits_zeros_dates_and_flags(save):
    rows = [["v", "code", "day", "ok"], [1.23456789e-12, "007", date(2024, 3, 1), True]]
    found = plain(read(save(workbook(data=[*rows, [0.123456789012, 12, None, False]]), "b.xlsx")))
    assert found == {
        "v": [1.23456789e-12, 0.123456789012],
        "code": ["007", "12"],
        "day": [datetime(2024, 3, 1, tzinfo=UTC).timestamp(), None],
        "ok": [True, False],
    }


def test_a_sheet_of_baskets_or_of_a_long_table(save):
    expected = [sorted(row) for row in baskets()]
    assert plain(read(save(workbook(data=baskets()), "book.xlsx"))) == expected
    long = [["Invoice", "Item"], *([n, item] for n, row in enumerate(baskets()) for item in row)]
    path = save(workbook(data=long), "book.xlsx")
    assert plain(read(path, id="invoice", item="item")) == expected


def test_parquet_keeps_its_types_and_vectors_and_flattens_records(save):
    frame = pl.DataFrame(
        {
            "n": [1, None],
            "day": [date(1970, 1, 2), None],
            "ok": [True, None],
            "kind": pl.Series(["a", "b"], dtype=pl.Categorical),
            "place": [{"x": 1.5}, {"x": 2.5}],
            "v": [[1.5, 2.0], [3.0, 4.0]],
        }
    )
    assert plain(read(save(written(frame.write_parquet), "no extension [1]"))) == {
        "n": [1, None],
        "day": [86400, None],
        "ok": [True, None],
        "kind": ["a", "b"],
        "place.x": [1.5, 2.5],
        "v": [[1.5, 2], [3, 4]],
    }


@pytest.mark.parametrize("writer", ["write_parquet", "write_ndjson", "write_json"])
def test_a_column_of_lists_is_the_baskets(save, writer):
    frame = pl.DataFrame({"n": [1, 2, 3, 4], "tags": [[7, 8, 7], [], None, [8, None]]})
    found = read(save(written(getattr(frame, writer)), "data"))
    assert plain(found) == [["7", "8"], [], [], ["8"]]
    assert plain(found.passthrough) == {"n": [1, 2, 3, 4]}


def test_two_columns_of_lists_are_asked_about(save):
    path = save('{"a": ["x"], "b": ["y"], "n": 1}\n', "data.jsonl")
    with pytest.raises(DataError, match="--items"):
        read(path)
    assert plain(read(path, items="b")) == [["y"]]
    assert plain(read(path, layout="table")) == {"n": [1]}


def test_json_lines_may_be_lists_or_leave_fields_out(save, small_parts):
    assert plain(read(save('["a", "b"]\n\n["c"]\n', "data.jsonl"))) == [["a", "b"], ["c"]]
    records = [{"a": n} for n in range(500)] + [{"a": float("nan"), "b": "NaN ok"}]
    found = plain(read(save(lines([[json.dumps(record)] for record in records]), "data.jsonl")))
    assert found == {"a": [*range(500), None], "b": [None] * 500 + ["NaN ok"]}


def test_bad_json_is_named(save):
    with pytest.raises(DataError, match="line 2: "):
        read(save('{"a": 1}\n{"a": \n', "data.jsonl"))
    with pytest.raises(DataError):
        read(save('{"a":' * 100_000 + "1" + "}" * 100_000, "data.jsonl"))


def test_dense_arff(save):
    assert plain(read(save(samples.DENSE_ARFF, "data.arff"))) == {
        "the sky": ["sunny", "very, wet"],
        "heat": [20.5, None],
        "grade": ["1", "2"],
        "note": ["it's fine", "no"],
    }
    with pytest.raises(DataError, match="line 11: 2 values, but there are 4"):
        read(save(samples.DENSE_ARFF + "sunny,1\n", "data.arff"))


def test_sparse_arff_stays_sparse(save):
    path = save(samples.SPARSE_ARFF, "data.arff")
    found = read(path)
    assert (found.form, plain(found)) == ("counts", [["a", "b"], [], ["c"]])
    assert plain(found.passthrough) == {"class": ["red", "red", "blue"]}
    assert plain(read(path, ignore="a")) == [["b"], [], ["c"]]
    assert plain(read(path, layout="table"))["b"] == [3, 0, 0]


def test_libsvm_labels_only_describe(save):
    table = read(save(samples.LIBSVM_TABLE, "heart"))
    assert plain(table) == {"x1": [0.5, 0], "x2": [0, 0.2], "x3": [-1, 0]}
    assert plain(table.passthrough) == {"label": ["+1", "-1"]}
    counts = read(save(samples.LIBSVM_COUNTS, "news"))
    assert (counts.form, plain(counts)) == ("counts", [[1, 7], [3], []])
    with pytest.raises(DataError, match="line 3: '1 2:x' is not libsvm"):
        read(save(samples.LIBSVM_TABLE + "1 2:x\n", "heart"))


def test_a_libsvm_index_of_zero_counts_however_late_it_comes(save, small_parts):
    table = read(save("1 1:0.5 2:-1.5\n" * 400 + "1 0:7.5 2:1\n", "late"))
    assert plain(table)["x0"] == [0] * 400 + [7.5]


def test_libsvm_pairs_may_follow_anything_and_stand_any_way_apart(save):
    text = "1,2 qid:3  4:1\t7:2 # note\n5:1 6:0\n-1\n1 qid:4\n1\t2:1e0\n" + "0 9:1\n" * 3
    assert plain(read(save(text, "news"))) == [[4, 7], [5], [], [], [2], [9], [9], [9]]


def test_arrays(save):
    array = np.arange(6).reshape(3, 2)
    columns = {"x0": [0, 2, 4], "x1": [1, 3, 5]}
    for each in array, np.asfortranarray(array), array.astype(">f4"):
        assert plain(read(save(written(np.save, each), "a.npy"))) == columns
    found = read(save(written(np.savez, X=array, y=np.array([1, 1, 2])), "a.npz"))
    assert (plain(found), plain(found.passthrough)) == (columns, {"y": [1, 1, 2]})
    path = save(written(np.savez, a=array, b=array + 1), "a.npz")
    with pytest.raises(DataError, match="--sheet"):
        read(path)
    assert plain(read(path, sheet="a")) == columns


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix])
def test_sparse_matrices(save, kind):
    matrix = kind(np.array([[0, 2, 0], [0, 0, 0], [1, 0, 1]]))
    found = read(save(written(sparse.save_npz, matrix), "m.npz"))
    assert (found.form, plain(found)) == ("counts", [[1], [], [0, 2]])


def test_a_matrix_with_indices_out_of_range_is_refused(save):
    arrays = {"indptr": [0, 1], "indices": [9], "shape": [1, 3]}
    with pytest.raises(DataError, match="NumPy archive"):
        read(save(written(np.savez, **arrays), "m.npz"))


@pytest.mark.parametrize(("write", "name"), [(np.save, "a.npy"), (np.savez, "a.npz")])
def test_pickles_are_refused(save, write, name):
    with pytest.raises(DataError, match=r"[Oo]bject"):
        read(save(written(write, np.array([{"a": 1}, None])), name))


def test_what_is_not_a_file_of_data(tmp_path, save):
    with pytest.raises(DataError, match="No such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="folder with no"):
        read(tmp_path)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "a,b\n1,2\n")
    with pytest.raises(DataError, match="Unzip"):
        read(tmp_path / "a.zip")


def test_limits(save, small_parts, monkeypatch):
    with pytest.raises(DataError, match="line 2: a line is longer than the limit"):
        read(save("a,b\n" + "x" * 5000 + ",1\n"), layout="table", header=False)
    monkeypatch.setattr(limits, "MOST_COLUMNS", 3)
    with pytest.raises(DataError, match="4 columns, and the limit is 3"):
        read(save(lines(people())))
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 1000)
    with pytest.raises(DataError, match="unpacks to more than"):
        read(save(gzip.compress(b"1\n" * 2_000_000)))
    monkeypatch.setattr(limits, "SHEET_CELLS", 100)
    with pytest.raises(DataError, match="31 rows and 4 columns"):
        read(save(workbook(data=people()), "book.xlsx"))


@pytest.mark.parametrize(
    ("name", "options", "n_rows", "width"),
    [
        ("files/groceries.csv", {}, 9835, 169),
        ("files/2010-12-01.csv", {"id": "InvoiceNo", "item": "StockCode"}, 143, 1351),
        ("files/movies.csv", {"items": "genres"}, 9742, 20),
        ("files/Mall_Customers.csv", {}, 200, 5),
        ("files/CC GENERAL.csv", {}, 8950, 18),
        ("files/EastWestAirlines.xlsx", {}, 3999, 12),
        ("files/penguins_raw.csv", {}, 344, 17),
        ("files/heart_scale", {}, 270, 13),
        ("files/vote.arff", {}, 435, 17),
        ("files/Corel5k-sparse.arff", {}, 5000, 873),
        ("files/AirQualityUCI.csv", {}, 9357, 15),
        ("files/titanic.csv", {}, 891, 12),
        ("files/mushrooms.csv", {}, 8124, 23),
        ("baskets/chess.txt.gz", {}, 3196, 73),
        ("shapes/sipu_aggregation.csv.gz", {}, 788, 3),
    ],
)
def test_published_files(real_data, name, options, n_rows, width):
    rows = read(real_data / name, **options)
    assert (len(rows), len(getattr(rows, "names", rows.items))) == (n_rows, width)
