import gc
import gzip
import inspect
import io
import pickle
import random
import subprocess
import sys
import tempfile
from functools import reduce
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import coterie
from coterie import DataError, read
from coterie.data.conventions import Conventions
from coterie.files.options import OPTIONS, ReadOptions
from coterie.files.source import open_source
from tests.files.plain import baskets, by_column, lines, people, plain
from tests.files.samples import written

TABLE, BASKETS = people(900), baskets(900)


def joined(batches):
    return reduce(lambda first, second: first.followed_by(second), batches)


def shuffled_long():
    rows = [[f"{n:04}", item] for n, row in enumerate(BASKETS) for item in row]
    random.Random(0).shuffle(rows)
    order = dict.fromkeys(int(number) for number, _ in rows)
    return lines([["order", "item"], *rows]), [sorted(BASKETS[number]) for number in order]


LARGE = {
    "csv": (lines(TABLE), {}, by_column(TABLE)),
    "gzip": (gzip.compress(lines(TABLE).encode()), {}, by_column(TABLE)),
    "parquet": (written(pl.DataFrame(by_column(TABLE)).write_parquet), {}, by_column(TABLE)),
    "json": (written(pl.DataFrame(by_column(TABLE)).write_ndjson), {}, by_column(TABLE)),
    "baskets": (lines(BASKETS), {}, [sorted(row) for row in BASKETS]),
    "long": (shuffled_long()[0], {"id": "order", "item": "item"}, shuffled_long()[1]),
}


@pytest.mark.parametrize("name", LARGE)
def test_batches_and_pickled_pieces_hold_the_rows_in_order(save, little_memory, name):
    content, options, expected = LARGE[name]
    source = open_source([save(content, "data")], ReadOptions(**options))
    batches = list(source.batches())
    assert len(batches) > 2
    assert plain(joined(batches)) == plain(joined(source.batches())) == expected
    assert plain(joined(pickle.loads(pickle.dumps(job))() for job in source.pieces())) == expected


@pytest.mark.parametrize("name", LARGE)
def test_what_fits_in_memory_is_one_batch_parsed_once(save, small_parts, name):
    content, options, expected = LARGE[name]
    source = open_source([save(content, "data")], ReadOptions(**options))
    (first,), (second,) = source.batches(), source.batches()
    assert first is second
    assert plain(first) == expected


def test_every_batch_has_the_same_kinds(save, little_memory):
    rows = [[n, "" if n < 800 else "x", "A1" if n < 50 else n] for n in range(900)]
    source = open_source(
        [save(lines([["n", "late", "code"], *rows]))], ReadOptions(categorical="code")
    )
    assert {batch.kinds for batch in source.batches()} == {("number", "category", "category")}


def test_a_late_word_in_a_stream_is_named(save, little_memory):
    source = open_source([save(lines([*TABLE, ["p", "east", "old", 1.5]]))], ReadOptions())
    with pytest.raises(DataError, match="line 902: 'old' in column 'age'"):
        list(source.batches())


def test_ids_are_left_out_and_other_columns_go_beside(save):
    path = save(lines(people()))
    table = read(path, id="name", ignore="region")
    assert (table.names, table.passthrough.names) == (("age", "score"), ("region",))
    table = read(path, columns="Age,score")
    assert (table.names, table.passthrough.names) == (("age", "score"), ("name", "region"))
    with pytest.raises(DataError, match=r"no column 'agee'. Its columns are 'name', 'region'"):
        read(path, ignore="agee")
    with pytest.raises(DataError, match="no column with values"):
        read(path, columns="age", ignore="age")


def test_a_long_table_keeps_empty_baskets_and_counts_lines_without_an_id(save):
    path = save("order,item\nb,tea\n,jam\na,\nb,7.0\nb,tea\n")
    source = open_source([path], ReadOptions(id="order", item="item"))
    assert plain(source.whole()) == [["7", "tea"], []]
    assert "skipped 1 of its lines" in source.note


@pytest.mark.parametrize("memory", ["small_parts", "little_memory"])
def test_runs_of_one_id_join_across_parts_spellings_and_other_ids(save, request, memory):
    request.getfixturevalue(memory)
    rows = [
        [" " * (n % 7 == 0) + f"o{n // 9 % 100}", n % 2 * n // 900, f"i{n}"] for n in range(2000)
    ]
    expected = {}
    for order, day, item in rows:
        expected.setdefault((order.strip(), day), []).append(item)
    path = save(lines([["order", "day", "item"], *rows]))
    assert list(read(path, id=["order", "day"], item="item")) == list(expected.values())


def test_many_files_may_order_their_columns_differently(save):
    first, second = save("a,b\n1,x\n2,x\n", "1.csv"), save("b;a\ny;3\n", "2.csv")
    assert plain(read([first, second])) == {"a": [1, 2, 3], "b": ["x", "x", "y"]}
    with pytest.raises(DataError, match=r"1.csv has a column 'b' and .*3.csv does not"):
        read([first, save("a,c\n1,2\n", "3.csv")])


def test_a_folder_of_parquet_is_read_in_natural_order_with_its_partitions(tmp_path):
    for year in 2023, 2024:
        (tmp_path / f"year={year}").mkdir()
        for part in 2, 10:
            pl.DataFrame({"n": [part]}).write_parquet(tmp_path / f"year={year}/{part}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert plain(read(tmp_path)) == {"n": [2, 10, 2, 10], "year": [2023, 2023, 2024, 2024]}


def test_standard_input_is_copied_and_the_copy_is_removed(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines(TABLE).encode())))
    source = open_source(["-"], ReadOptions())
    assert (source.paths, plain(source.whole())) == ([], by_column(TABLE))
    assert source.note == "Read standard input as a table separated by commas."
    assert any(tmp_path.iterdir())
    del source
    gc.collect()
    assert not any(tmp_path.iterdir())


def test_an_id_that_never_repeats_is_no_sign_of_a_long_table(save):
    rows = "".join(f"C{n},{n % 9},{n % 7},{['web', 'app'][n % 2]}\n" for n in range(60))
    assert len(read(save("customer,age,days_since_order,channel\n" + rows))) == 60


def test_a_first_row_that_is_common_is_data_and_not_a_header(save):
    assert len(read(save("tea,milk,jam\nnails,glue,tape\n" * 20))) == 40


def test_settled_options_read_one_new_row_as_the_first_file_was_read(save):
    first = open_source([save("n,tags\n1,a b|c\n2,c\n")], ReadOptions(items="tags"))
    assert plain(
        open_source([save("n,tags\n3,a b\n", "2.csv")], ReadOptions(**first.remembered)).whole()
    ) == [["a b"]]
    first = open_source([save(lines(BASKETS))], ReadOptions())
    assert plain(
        open_source([save("jam,oil\n", "2.csv")], ReadOptions(**first.remembered)).whole()
    ) == [["jam", "oil"]]


def test_opening_imports_nothing_heavy(save):
    script = (
        "import sys; from coterie.files.source import *; open_source(sys.argv[1:], ReadOptions());"
        "print({'numba', 'scipy', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, save(lines(people()))]
    assert subprocess.check_output(command, text=True) == "set()\n"


def test_later_files_need_not_have_optional_columns(save):
    options = ReadOptions(id="name", ignore="class", optional=("name", "class"))
    assert plain(open_source([save("a\n1\n")], options).whole()) == {"a": [1]}


@pytest.mark.parametrize("memory", ["small_parts", "little_memory"])
def test_a_scan_fits_and_predicts_as_what_is_read_does(save, request, memory):
    request.getfixturevalue(memory)
    path = save(
        lines([["a", "b"], *([n % 2 * 50 + n / 999, n % 2 + n % 7 / 70] for n in range(900))])
    )
    labels = coterie.cluster(read(path)).labels_
    model = coterie.cluster(coterie.scan(path))
    assert list(np.asarray(model.labels_)) == list(labels)
    assert list(np.asarray(model.predict(coterie.scan(path)))) == list(labels)


def test_each_option_is_a_documented_keyword():
    for function in read, coterie.scan:
        assert list(inspect.signature(function).parameters) == ["path", *OPTIONS]
        assert all(f"\n{name} : " in function.__doc__ for name in OPTIONS)


def test_weights_ride_on_the_rows_and_form_no_clusters(save):
    table = read(save("a,w\n1,0.5\n2,3\n"), weight="W")
    assert (table.names, table.weights.tolist()) == (("a",), [0.5, 3])
    baskets = read(save("o,i,w\n1,tea,2\n2,jam,5\n1,oil,2\n"), id="o", item="i", weight="w")
    assert baskets.weights.tolist() == [2, 5]
    with pytest.raises(DataError, match="line 3: 'heavy' in column 'w' is not a number"):
        read(save("a,w\n1,0.5\n2,heavy\n"), weight="w")


def test_a_model_of_baskets_refuses_a_plain_table(save):
    schema = SimpleNamespace(
        conventions=Conventions(), names=(), kinds=(), form="items", folds_spelling=True
    )
    path, fitted = save(lines(people())), {"layout": "baskets"}
    with pytest.raises(DataError, match="is a table, and the model was fitted on baskets"):
        open_source([path], ReadOptions.like(fitted, schema))
    assert (
        len(open_source([path], ReadOptions.like(fitted, schema, layout="baskets")).whole()) == 31
    )


@pytest.mark.parametrize("group_rows", [20, 900])
def test_row_groups_of_any_size_are_streamed_with_their_partitions(
    tmp_path, little_memory, group_rows
):
    (tmp_path / "year=2024").mkdir()
    frame = pl.DataFrame(by_column(TABLE)).cast({"region": pl.Categorical})
    frame.write_parquet(tmp_path / "year=2024/a", row_group_size=group_rows, compression="lz4")
    batches = list(open_source([tmp_path], ReadOptions()).batches())
    assert len(batches) > 2
    assert plain(joined(batches)) == by_column(TABLE) | {"year": [2024] * 900}


def test_a_text_model_of_format_1_gets_the_words_that_it_knows(save):
    schema = SimpleNamespace(
        conventions=Conventions(), names=(), kinds=(), form="items", folds_spelling=False
    )
    options = ReadOptions.like({"layout": "text"}, schema)
    source = open_source([save("Opened a|b total=5, (null).\n", "new.log")], options)
    assert plain(source.whole()) == [["a|b", "null", "opened", "total=5"]]
