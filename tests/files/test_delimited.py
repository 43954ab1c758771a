import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from coterie import DataError, read
from coterie.files.delimited import DelimitedPart
from tests.files.plain import by_column, lines, people, plain

CLEAN = lines(people())
HEADER, BODY = CLEAN.split("\n", 1)

SAVED_BY_PEOPLE = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "no final line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted semicolons": lines([[f'"{cell}"' for cell in row] for row in people()], ";"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "padded cells": CLEAN.replace(",", "  ,  "),
    "padded quotes": lines([[f' "{cell}" ' for cell in row] for row in people()]),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing comma on the header": HEADER + ",\n" + BODY,
    "empty first column": lines([["", *row] for row in people()]),
    "empty named column": lines([[*row, "" if i else "notes"] for i, row in enumerate(people())]),
    "title": "Sales by region\n\n" + CLEAN,
    "padded title": "Sales by region,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-05-01\nRows,30\n\n" + CLEAN,
    "comments": "# made on Monday, by hand\n# v2\n" + CLEAN,
    "groups of columns": "who,,how much,\n" + CLEAN,
    "units": HEADER + "\n,,years,points\n" + BODY,
    "dashes for units": HEADER + "\n,,-,-\n" + BODY,
    "empty rows": CLEAN.replace("p7,", "\n,,,\n  \np7,") + ",,,\n\n",
    "totals": CLEAN + "Total,,1035,442.5\n",
    "a source below": CLEAN + "\nSource: our own survey\n",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "code fence": "```csv\n" + CLEAN + "```\n",
    "index from pandas": lines([[i - 1 if i else "", *row] for i, row in enumerate(people())]),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("quirk", SAVED_BY_PEOPLE)
def test_a_quirk_gives_the_clean_table(save, quirk):
    assert plain(read(save(SAVED_BY_PEOPLE[quirk]))) == by_column(people())


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", "   "),
        lines([[f'"{i}"', *row] if i else row for i, row in enumerate(people())], " "),
    ],
)
def test_columns_between_spaces(save, text):
    assert plain(read(save(text, "data.txt"))) == by_column(people())


@pytest.mark.parametrize("line", ["p9,north,29", "p9,north,29,9.25,x", "p9"])
@pytest.mark.parametrize("quoted", [False, True])
def test_a_ragged_line_is_named(save, line, quoted):
    text = CLEAN.replace("p9,north,29,9.25", line).replace("p2,", '"p,2",' if quoted else "p2,")
    with pytest.raises(DataError, match=rf"data.csv, line 11: {line.count(',') + 1} field"):
        read(save(text))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a,b,c\n1,2,3\n4,5\n", 3),
        ("a,b\n1,2\n3,4,5\n6,7\n", 3),
        ("a,b\n1,2,3\n4,5,6\n", 2),
        ("name,colour,size\nann,red,big\nbob,blue\ncy,red,small\n", 3),
        ("1.5,2.5\n3.5\n4.5,5.5,6.5\n7.5,8.5\n", 2),
    ],
)
def test_a_small_ragged_table_is_not_baskets(save, text, line):
    with pytest.raises(DataError, match=f"line {line}: "):
        read(save(text))


def test_line_numbers_count_titles_quoted_breaks_and_earlier_parts(save, small_parts):
    table = people(400)
    table[3][0], table[390] = '"two\nlines"', ["short"]
    with pytest.raises(DataError, match="line 394: 1 field"):
        read(save(("Title\n\n" + lines(table)).replace("\n", "\r\n")))


def test_an_unclosed_quote_is_named(save):
    with pytest.raises(DataError, match="line 11: a quoted field"):
        read(save(CLEAN.replace("p9,", '"p9,')))


def test_quotes_inside_a_field_are_text(save):
    text = CLEAN.replace("p1,", '5" nail,').replace("p4,", '7" nail,')
    assert plain(read(save(text)))["name"][:5] == ["p0", '5" nail', "p2", "p3", '7" nail']


def test_tabs_need_no_quoting(save):
    text = CLEAN.replace(",", "\t").replace("p1\t", '"Hi" said she\t')
    assert plain(read(save(text, "data.tsv")))["name"][1] == '"Hi" said she'


def test_a_late_value_under_no_name_is_not_dropped(save, small_parts):
    text = lines([[*row, ""] for row in people(400)]) + "p,north,1,1.5,oops\n"
    with pytest.raises(DataError, match="line 402: field 5 holds 'oops'"):
        read(save(text))


def test_a_table_without_a_header_keeps_its_first_row(save):
    table = read(save(lines(people()[1:], ", "), "adult.data"))
    assert list(plain(table).values()) == list(by_column(people()).values())
    assert table.names == ("x0", "x1", "x2", "x3")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1,2\n1.5,2.5,3.5\n4.5,5.5,6.5\n", ("0", "1", "2")),
        ("land,2019,2020\nA,5,6\nB,7,8\n", ("land", "2019", "2020")),
        ("a,a,,a_2\n1,2,3,4\n5,6,7,8\n", ("a", "a_3", "x2", "a_2")),
        ("*,^a$\n1,2\n3,4\n", ("*", "^a$_")),
        ("x^2,y\n1,2\n3,4\n", ("x^2", "y")),
        ("low,low,big\nhigh,low,big\nlow,high,small\n", ("x0", "x1", "x2")),
    ],
)
def test_names(save, text, names):
    assert read(save(text)).names == names


def test_the_header_option_overrules(save):
    assert plain(read(save("1,2\n3,4\n5,6\n"), header=True)) == {"1": [3, 5], "2": [4, 6]}
    assert len(read(save("a,b\nc,d\nc,d\n"), header=False, layout="table")) == 3


def test_text_is_utf8_unless_told(save):
    text = CLEAN.replace("p5,", "Zoë,")
    with pytest.raises(DataError, match=r"line 7: this is not UTF-8.*--encoding"):
        read(save(text.encode("cp1252")))
    for encoding in "utf-16", "utf-32":
        assert plain(read(save(text.encode(encoding))))["name"][5] == "Zoë"
    for encoding in "cp1252", "utf-16":
        assert plain(read(save(text.encode(encoding)), encoding=encoding))["name"][5] == "Zoë"


@pytest.mark.parametrize("text", ["", "\n\n", "a,b\n", "\ufeff", ",,\n,,\n"])
def test_a_file_without_rows_is_refused(save, text):
    with pytest.raises(DataError, match=r"empty|no rows"):
        read(save(text))


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,"\n;é', max_size=8), min_size=1, max_size=12))
def test_any_written_cell_comes_back_wherever_the_parts_end(save, small_parts, cells):
    table = [["n", "text"], *([i, f"<{cell}>"] for i, cell in enumerate(cells * 60))]
    written = io.StringIO()
    csv.writer(written).writerows(table)
    assert plain(read(save(written.getvalue()), layout="table", separator=",")) == by_column(table)


def test_any_number_of_lines_may_be_skipped(save, small_parts):
    assert plain(read(save("1,2,3,4\n" * 900 + CLEAN), skip_rows=900)) == by_column(people())


def test_a_cell_that_ends_in_a_comma_and_a_space_needs_no_rewriting(save, monkeypatch):
    monkeypatch.delattr(DelimitedPart, "_regular")
    assert plain(read(save(CLEAN.replace("p1,", '"card, ",'))))["name"][1] == "card,"
