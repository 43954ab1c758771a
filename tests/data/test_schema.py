from collections import Counter
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import reduce

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from coterie import DataError
from coterie.data.column import Column
from coterie.data.schema import Schema

COUNTS = np.array([[2, 0, 1], [0, 0, 0], [0, 7, 0]])
NUMBERED = [{0, 2}, set(), {1}]
NAMED = [{"a", "c"}, set(), {"b"}]
FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}


def as_sets(data, **choice):
    return list(map(set, Schema.learn(data, kind="sets", **choice)[1]))


def cells(column):
    values = column.categories.values[column.values] if column.kind == "category" else column.values
    return [None if gone else value for value, gone in zip(values, column.missing, strict=True)]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (COUNTS, NUMBERED),
        (COUNTS > 0, NUMBERED),
        (np.asfortranarray(COUNTS, np.float32), NUMBERED),
        (np.where(COUNTS, COUNTS, np.nan), NUMBERED),
        *(
            (make(COUNTS), NUMBERED)
            for make in (sparse.csr_matrix, sparse.csc_array, sparse.dok_array)
        ),
        (pd.DataFrame(COUNTS, columns=[*"abc"]), NAMED),
        (pl.DataFrame(COUNTS > 0, [*"abc"], orient="row"), NAMED),
        ([["a", "c", "a"], [None, np.nan], ["b", ""]], NAMED),
        (iter([Counter("aac"), None, {"b": 1, "z": 0}]), NAMED),
        (pd.Series([["a", "c"], np.nan, ["b"]]), NAMED),
        (pl.Series([["a", "c"], None, ["b"]]), NAMED),
        (pa.array([["a", "c"], [], ["b"]]), NAMED),
        (pd.DataFrame({"x": ["p", None], "y": [1, 2]}), [{("x", "p"), ("y", 1)}, {("y", 2)}]),
        (np.array([["p", "p"]]), [{("x0", "p"), ("x1", "p")}]),
    ],
)
def test_every_form_of_sets_gives_its_items(data, expected):
    assert as_sets(data) == expected


def test_stored_zeros_and_repeats_are_read_without_changing_the_matrix():
    matrix = sparse.csr_matrix(([1, 0, 1, 1], [2, 1, 2, 0], [0, 4]), shape=(1, 3))
    assert as_sets(matrix) == [{0, 2}]
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([1, 0, 1, 1], [2, 1, 2, 0])


def test_a_vast_sparse_matrix_costs_only_its_entries():
    matrix = sparse.csr_array(([1, 1], [5, 10**12], [0, 1, 2]), shape=(2, 10**13))
    assert as_sets(matrix) == [{5}, {10**12}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (-COUNTS, "Negative values.*column 'x0'"),
        (sparse.csr_array(-COUNTS), "Negative values.*column 0"),
        ([{"a": -1}, {"b": 1}], "Negative values.*row 0"),
        ([["tea"], "milk"], "Row 1 .* is 'milk', and not a list"),
        ([[["a"]]], "must be hashable"),
        ("baskets.csv", "coterie.read"),
        (np.arange(3), "Reshape"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns are named 'a'"),
    ],
)
def test_bad_sets_are_refused_with_the_cause(data, message):
    with pytest.raises(DataError, match=message):
        as_sets(data)


@pytest.mark.parametrize("library", FRAMES)
def test_each_library_gives_the_same_columns(library):
    given = {
        "count": [1, None, 3],
        "price": [Decimal("1.5"), None, Decimal("2.5")],
        "text": ["x", None, ""],
        "flag": [True, None, False],
        "day": [date(1970, 1, 2), None, date(1970, 1, 1)],
        "moment": [datetime(1970, 1, 1, 1, tzinfo=UTC), None, datetime(1970, 1, 1, tzinfo=UTC)],
    }
    table = Schema.learn(FRAMES[library](given), kind="table")[1]
    assert table.kinds == ("number", "number", "category", "category", "date", "date")
    assert [cells(column) for column in table.columns.values()] == [
        [1, None, 3],
        [1.5, None, 2.5],
        ["x", None, None],
        [True, None, False],
        [86400, None, 0],
        [3600, None, 0],
    ]


def test_later_rows_are_matched_by_name_or_else_by_position():
    schema, rows = Schema.learn(
        pd.DataFrame({"a": [1], "b": [2], "c": [3]}), kind="table", ignore="b"
    )
    assert (rows.names, rows.passthrough.names) == (("a", "c"), ("b",))
    for later in pl.DataFrame({"c": [6], "new": ["x"], "a": [4]}), [[4, 5, 6]]:
        assert schema.read(later, "Model").numbers(["a", "c"]).tolist() == [[4, 6]]
    with pytest.raises(DataError, match="needs column 'c'"):
        schema.read(pd.DataFrame({"a": [1]}), "Model")
    with pytest.raises(DataError, match="Column 'a' holds text"):
        schema.read(pd.DataFrame({"a": ["one"], "c": [1]}), "Model")


def test_a_later_count_column_is_a_new_item_unless_it_was_ignored_or_holds_text():
    schema, _ = Schema.learn(pd.DataFrame({"a": [1], "id": [9]}), kind="sets", ignore="id")
    later = pd.DataFrame({"id": [8], "b": [1], "a": [1], "note": ["new"]})
    assert list(map(set, schema.read(later, "Model"))) == [{"a", "b"}]


def test_item_numbers_match_whether_they_come_as_numbers_or_as_text():
    for first in [[0], [1], [2]], [["0"], ["1"], ["2"]], COUNTS, sparse.csr_array(COUNTS):
        schema, rows = Schema.learn(first, kind="sets")
        later = schema.read([["2", "02"], [1], ["1.0"]], "Model")
        assert later.indices_in(rows.items).tolist() == [2, -1, 1, 1]


def test_an_unknown_column_is_named_with_the_known_ones():
    with pytest.raises(DataError, match=r"no column 'z'\. The columns are 'a'"):
        Schema.learn(pd.DataFrame({"a": [1]}), kind="table", ignore=["z"])


def first_column(data):
    return next(iter(Schema.learn(data)[1].columns.values()))


@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize(
    ("given", "kind", "expected"),
    [
        (pd.array([None, date(1970, 1, 2)], "date32[pyarrow]"), "date", [None, 86400]),
        (pd.array([0.2, None], "Float32"), "number", [np.float32(0.2), None]),
        (pd.array([True, None], "boolean"), "category", [True, None]),
        (pd.PeriodIndex(["1970-01-02", None], freq="D"), "date", [86400, None]),
        (pd.to_datetime(["1970-01-01T06:00+05:30", None]), "date", [1800, None]),
        ([date(1, 1, 1), None], "date", [-62135596800, None]),
        (pd.arrays.SparseArray([1.5, 0]), "number", [1.5, 0]),
    ],
)
def test_typed_cells_keep_their_values(given, kind, expected, copies):
    column = first_column(pd.concat([pd.DataFrame({"x": given})] * copies))
    assert (column.kind, cells(column)[:2]) == (kind, expected)
    assert column.values.dtype == np.float32 or not isinstance(expected[0], np.float32)


def test_missing_values_of_every_library_are_missing_in_records():
    records = [
        {"text": np.nan, "day": pd.NaT, "amount": pd.NA},
        {"text": "x", "day": pd.Timestamp(0), "amount": 1.5},
    ]
    found = map(cells, Schema.learn(records)[1].columns.values())
    assert list(found) == [[None, "x"], [None, 0], [None, 1.5]]


@pytest.mark.parametrize("library", FRAMES)
@pytest.mark.parametrize("copies", [1, 100])
def test_a_time_of_day_is_known_as_one(library, copies):
    frame = FRAMES[library]({"at": [time(18), None, time(1)] * copies, "n": [1, 2, 3] * copies})
    schema, rows = Schema.learn(frame)
    assert schema.times == ("at",)
    assert cells(rows.columns["at"])[:3] == [64800, None, 3600]


ORDER, GRADES = ["tin", "bronze", "silver", "gold"], ["silver", "gold", None, "tin"]
ORDERED = pd.DataFrame({"x": pd.Categorical(GRADES, ORDER, ordered=True)})


@pytest.mark.parametrize(
    "frame", [ORDERED, pa.table(ORDERED), pl.DataFrame({"x": GRADES}, {"x": pl.Enum(ORDER)})]
)
def test_ordered_categories_keep_their_order(frame):
    column = first_column(frame)
    column = column.take(slice(1)).followed_by(column.take(slice(1, None)))
    assert (column.is_ordered, column.categories.values.tolist()) == (True, ORDER)
    assert cells(column) == GRADES


def test_bins_keep_their_order_as_text():
    column = first_column(pd.cut(pd.Series([15, 5]), [0, 10, 20]))
    assert (column.categories.values.tolist(), column.is_ordered) == (["(0, 10]", "(10, 20]"], True)


@pytest.mark.parametrize(
    "scale",
    [
        ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly Agree"],
        ["never", "sometimes", "always"],
        ["LOW", "MEDIUM", "HIGH"],
    ],
)
def test_answers_on_a_well_known_scale_are_ordered_even_in_batches(scale):
    answers = sorted(scale)
    batches = [first_column(pd.DataFrame({"x": [answer]})) for answer in answers]
    for column in first_column(pd.DataFrame({"x": answers})), reduce(Column.followed_by, batches):
        assert (column.is_ordered, column.categories.values.tolist()) == (True, scale)
        assert cells(column) == answers
    assert not first_column(pd.DataFrame({"x": [*scale, "Don't know"]})).is_ordered


def test_a_saved_index_is_no_column():
    frame = pl.DataFrame({"x": [1], "__null_dask_index__": [0], "__index_level_1__": [0]})
    assert Schema.learn(frame)[0].given == ("x",)


def test_a_mask_chooses_columns():
    assert Schema.learn(COUNTS, columns=[False, True, False])[0].names == ("x1",)
    assert Schema.learn(COUNTS, ignore=np.array([False, True, False]))[0].names == ("x0", "x2")
    with pytest.raises(DataError, match="mask has 2 values, for 3 columns"):
        Schema.learn(COUNTS, columns=[False, True])


PADDED = [["tea", "jam", "milk"], ["jam", None, None], ["milk", "tea", None]]
PADDED_NUMBERS = [[1, 2, 3], [2, np.nan, np.nan], [3, 1, np.nan]]


@pytest.mark.parametrize("rows", [PADDED, PADDED_NUMBERS])
@pytest.mark.parametrize("make", [list, np.array, pd.DataFrame])
def test_padded_baskets_are_baskets_of_any_later_width(rows, make):
    expected = [{item for item in row if item and item == item} for row in rows]
    schema, baskets = Schema.learn(make(rows), kind="sets")
    assert list(map(set, baskets)) == expected
    assert list(schema.read(make([rows[0][:2]]), "Model")) == [rows[0][:2]]


def test_a_model_of_lists_takes_columns_of_items_but_no_other_table():
    schema, _ = Schema.learn([["tea"], ["jam"]], kind="sets")
    flags = pd.DataFrame({"tea": [1, 0], "jam": [0, 2]})
    assert list(schema.read(flags, "Model")) == [["tea"], ["jam"]]
    people = pd.DataFrame({"age": range(20, 40), "income": range(500, 520)})
    for table in people, people / 7, people.assign(city="Rome"):
        with pytest.raises(DataError, match="fitted on lists of items"):
            schema.read(table, "Model")
    with pytest.raises(DataError, match="none of its columns"):
        Schema.learn(flags, kind="sets")[0].read(people, "Model")
    with pytest.raises(DataError, match="Split text into words"):
        schema.read(["tea jam"], "Model")
