from datetime import UTC, datetime

import pytest

from coterie import DataError, read
from coterie.files.options import ReadOptions
from coterie.files.source import open_source
from tests.files.plain import lines, plain


@pytest.fixture
def column(save):
    """The values that these cells are read as, in a file with a column of row numbers."""

    def column(cells, separator=",", **options):
        rows = [["n", "v"], *([i, f'"{cell}"'] for i, cell in enumerate(cells))]
        return plain(read(save(lines(rows, separator)), layout="table", **options))["v"]

    return column


def at(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2.5", "+3", "1e3", ".5", " 7 "], [1, -2.5, 3, 1000, 0.5, 7]),
        (["1,234", "12,345,678.5", "1,00,000"], [1234, 12345678.5, 100000]),
        (["1,234", "999"], [1234, 999]),
        (["1.234,5", "0,25"], [1234.5, 0.25]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["$1,200.50", "-$3", "($4.00)", "5 $", "6-"], [1200.5, -3, -4, 5, -6]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["\N{MINUS SIGN}2", "\uff11\uff12"], [-2, 12]),
        (["3.5 kg", "12 kg"], [3.5, 12]),
        (["1", "NA", "?", "", "-", "#DIV/0!", "None", "n/a"], [1, *[None] * 7]),
        (["007", "12", "0"], ["007", "12", "0"]),
        (["12345678901234567", "12345678901234568"], ["12345678901234567", "12345678901234568"]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
        (["None", "NO", "NA", " some "], ["None", "NO", None, "some"]),
        (["True", "FALSE", "true", ""], [True, False, True, None]),
        (["caf\u00e9", "cafe\u0301"], ["café", "café"]),
        (["1.2.10", "2.0.11"], ["1.2.10", "2.0.11"]),
        (["2024-03-01", "2024-03-01 12:30"], [at(2024, 3, 1), at(2024, 3, 1, 12, 30)]),
        (["2024-03-01T00:00:00-03:30", "NA"], [at(2024, 3, 1, 3, 30), None]),
        (["01/02/2024", "13/02/2024"], [at(2024, 2, 1), at(2024, 2, 13)]),
        (["1/2/24 1:05 PM", "2/13/99 12:00 AM"], [at(2024, 1, 2, 13, 5), at(1999, 2, 13)]),
        (["5-Mar-2024", "6 December 2024"], [at(2024, 3, 5), at(2024, 12, 6)]),
        (["March 5, 2024"], [at(2024, 3, 5)]),
        (["18:00:00", "0:30", "24:00"], [64800, 1800, 86399]),
        (["5 Sept 2024", "6 Oct 24"], [at(2024, 9, 5), at(2024, 10, 6)]),
        (["19.2 p", "20*", ":", "7"], [19.2, 20, None, 7]),
        ([f"{n} {'bc'[n % 2]}" for n in range(12)], [f"{n} {'bc'[n % 2]}" for n in range(12)]),
    ],
)
def test_what_cells_mean(column, cells, values):
    assert column(cells) == values


def test_a_mark_that_could_be_either_is_asked_about(column):
    with pytest.raises(DataError, match=r"line 3: '1,234' in column 'v' could be.*--decimal"):
        column(["5", "1,234"], ";")
    assert column(["5", "1,234"], ";", decimal=",") == [5, 1.234]
    assert column(["5", "1,234"], ";", decimal=".") == [5, 1234]


def test_other_columns_settle_the_mark(save):
    assert plain(read(save("a;b\n1.234;0,5\n2.000;1,25\n")))["a"] == [1234, 2000]
    assert plain(read(save("a;b\n1.234;0.5\n2.000;1.25\n")))["a"] == [1.234, 2]
    assert plain(read(save("a;b\n950;0,5\n1.050;1,25\n")))["a"] == [950, 1050]
    with pytest.raises(DataError, match="--decimal"):
        read(save("a;b\n950;0,5\n1,050;1,25\n"))


def test_a_date_that_could_be_either_is_asked_about(column):
    with pytest.raises(DataError, match=r"'01/02/2024' in column 'v' could be.*--dates"):
        column(["01/02/2024", "03/03/2024"])
    assert column(["01/02/2024"], dates="mdy") == [at(2024, 1, 2)]


def test_a_word_among_numbers_is_named_and_can_be_settled(column):
    cells = [*map(str, range(20)), "about 5"]
    with pytest.raises(DataError, match=r"line 22: 'about 5' in column 'v' is not a number"):
        column(cells)
    assert column(cells, missing="about 5") == [*range(20), None]
    assert column(cells, categorical="v") == cells


def test_a_column_that_only_describes_never_stops_the_reading(save):
    path = save(lines([["n", "v"], *([i, i] for i in range(20)), [20, "about 5"]]))
    assert plain(read(path, ignore="v").passthrough)["v"][-1] == "about 5"


def test_a_missing_code_matches_as_a_number(column):
    assert column(["1,5", "-200", "-200,0"], ";", missing=-200) == [1.5, None, None]


@pytest.mark.parametrize(
    ("early", "late", "separator", "values"),
    [
        ("12", "007", ",", ["12", "007"]),
        ("12", "12345678901234567", ",", ["12", "12345678901234567"]),
        ("12", '"1,234"', ",", [12, 1234]),
        ("12", "1,5", ";", [12, 1.5]),
        ("12", "NA", ",", [12, None]),
        ("", "word", ",", [None, "word"]),
        ("01/02/2024", "13/02/2024", ",", [at(2024, 2, 1), at(2024, 2, 13)]),
    ],
)
def test_the_last_row_counts_as_much_as_the_first(
    save, small_parts, early, late, separator, values
):
    rows = [["n", "v"], *([i, early] for i in range(900)), [900, late]]
    found = plain(read(save(lines(rows, separator))))["v"]
    assert [found[0], found[-1]] == values


def test_a_late_point_in_a_file_of_decimal_commas_groups_thousands(save, small_parts):
    rows = [["n", "v"], *(["0,5", i] for i in range(900)), ["0,5", "1.234"]]
    assert plain(read(save(lines(rows, ";"))))["v"][-1] == 1234


def test_a_row_of_missing_values_is_a_row(save):
    assert plain(read(save("a,b\n1,2\nNA,NA\n3,4\n"))) == {"a": [1, None, 3], "b": [2, None, 4]}


def test_a_single_row_is_typed_as_the_model_knows_it(save):
    kinds = {"zip": "category", "month": "number", "size": "number", "day": "date"}
    path = save("zip,month,size,day\n12345,07,,01/02/2024\n")
    rows = open_source([path], ReadOptions(kinds=kinds, dates="dmy")).whole()
    assert dict(zip(rows.names, rows.kinds, strict=True)) == kinds
    assert plain(rows) == {"zip": ["12345"], "month": [7], "size": [None], "day": [at(2024, 2, 1)]}
    with pytest.raises(DataError, match="line 2: 'big' in column 'size' is not a number"):
        open_source([save("zip,size\n1,big\n")], ReadOptions(kinds=kinds))
