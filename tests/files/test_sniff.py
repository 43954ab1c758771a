import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from coterie import DataError, read
from coterie.data.table import Table
from tests.files.plain import GOODS, baskets, lines, plain

BASKETS = baskets()
NUMBERS = [str(number) for number in range(30)]


def padded(rows, filler="", width=6):
    return [row + [filler] * (width - len(row)) for row in rows]


BASKET_FILES = {
    "commas": lines(BASKETS),
    "commas and spaces": lines(BASKETS, ", "),
    "semicolons": lines(BASKETS, ";"),
    "tabs": lines(BASKETS, "\t"),
    "bars": lines(BASKETS, "|"),
    "padded with commas": lines(padded(BASKETS)),
    "padded by R": lines(padded(BASKETS, "NA")),
    "each item quoted": lines([[f'"{item}"' for item in row] for row in BASKETS]),
    "each line quoted": lines([['"' + ",".join(row) + '"'] for row in BASKETS]),
    "blank lines": lines(BASKETS).replace("\n", "\n\n ,\n", 3) + "\n",
    "windows": "\ufeff" + lines(BASKETS).replace("\n", "\r\n"),
    "a title": "Till 4, Monday\n\n" + lines(BASKETS),
    "a header": "items\n" + lines(BASKETS),
    "numbered columns": lines([[f"Item {n}" for n in range(1, 7)], *padded(BASKETS)]),
    "columns numbered by pandas": lines([range(6), *padded(BASKETS)]),
    "sizes first": lines(
        [
            ["Item(s)", *(f"Item {n}" for n in range(1, 7))],
            *padded([[len(row), *row] for row in BASKETS], width=7),
        ]
    ),
    "repeated items": lines([row + row[:1] for row in BASKETS]),
}


@pytest.mark.parametrize("quirk", BASKET_FILES)
@pytest.mark.parametrize("name", ["data.csv", "data.txt"])
def test_baskets_however_saved(save, quirk, name):
    assert plain(read(save(BASKET_FILES[quirk], name))) == [sorted(row) for row in BASKETS]


@pytest.mark.parametrize(
    ("rows", "separator"),
    [
        (baskets(goods=NUMBERS), " "),
        (baskets(goods=NUMBERS), ","),
        (baskets(sizes=(3, 3)), ","),
        ([*baskets(sizes=(1, 1)), ["whole milk", "jam"]], ","),
        ([[f"sku{at}-{row}" for at in range(6 - row % 4)] for row in range(20)], ","),
        (baskets(100, (6, 6), NUMBERS), " "),
        ([[str(2 * at + (row >> at) % 2) for at in range(8)] for row in range(40)], " "),
        ([[f"item {8 * at + row % 3}" for at in range(6)] for row in range(30)], ","),
        ([sorted(GOODS[row % 2 :: 2]) for row in range(30)], ","),
        ([["milk", "bread"], ["eggs"], ["beer", "chips", "nuts"]], ","),
        ([["a", "b"], ["a", "b"], ["a", "b", "c"], ["x", "y"]], ","),
        ([["a", "b", "c"], ["a", "b"], ["x", "y"], ["x", "y", "z"]], " "),
        ([["1", "2", "3"], ["1", "2"], ["4", "5"]], " "),
    ],
)
def test_these_are_baskets(save, rows, separator):
    assert plain(read(save(lines(rows, separator), "data.txt"))) == [sorted(row) for row in rows]


def numbers(width, highest):
    chance = random.Random(0)
    return [[chance.randint(0, highest) for _ in range(width)] for _ in range(60)]


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize(
    "rows",
    [
        numbers(2, 100_000),
        numbers(2, 30),
        numbers(16, 100),
        numbers(8, 1),
        [[cell / 8 - 3 for cell in row] for row in numbers(5, 100)],
        [["xyz"[cell % 3] for cell in row] for row in numbers(6, 100)],
    ],
)
def test_these_are_tables_without_headers(save, rows, separator):
    table = read(save(lines(rows, separator), "data.txt"))
    assert list(plain(table).values()) == [list(column) for column in zip(*rows, strict=True)]


def test_numbered_columns_with_gaps_are_a_table(save):
    rows = [[a, b, c if c % 3 else ""] for a, b, c in numbers(3, 100)]
    assert read(save(lines([["x1", "x2", "x3"], *rows]))).names == ("x1", "x2", "x3")


def test_tabs_that_only_line_columns_up(save):
    text = '18.5  8  307.  70\t"ford torino"\n15.5  6  350.  71\t"vw"\n'
    assert plain(read(save(text, "cars.data")))["x4"] == ["ford torino", "vw"]


def test_one_column(save):
    assert plain(read(save("wert\n1,5\n20,25\n"))) == {"wert": [1.5, 20.25]}
    assert plain(read(save("height\n1.5\n\n2.5\n"))) == {"height": [1.5, 2.5]}
    assert plain(read(save("1\n2\n3\n", "data.txt"))) == {"x0": [1, 2, 3]}
    assert plain(read(save("Home town\nOslo\nNew York\n"))) == {"Home town": ["Oslo", "New York"]}
    assert plain(read(save("whole milk\n"), layout="baskets")) == [["whole milk"]]


def test_a_table_of_flags_stays_a_table_of_flags(save):
    rows = [["tea", "jam", "oil"], *([bool(cell) for cell in row] for row in numbers(3, 1))]
    assert plain(read(save(lines(rows))))["jam"] == [row[1] for row in rows[1:]]


def test_whole_numbers_that_could_be_either_are_asked_about(save):
    path = save(lines(baskets(20, (4, 4), [str(n) for n in range(150)], seed=1), " "), "data.txt")
    with pytest.raises(DataError, match="--layout table or --layout baskets"):
        read(path)
    assert isinstance(read(path, layout="table"), Table)
    assert len(plain(read(path, layout="baskets"))[0]) == 4


LOG = [
    f"2024-03-01 10:00:{i:02},978 INFO [main] Opened block {i} for the user, as asked."
    for i in range(30)
]


@pytest.mark.parametrize("name", ["server.log", "server.txt", "syslog"])
def test_logs_are_lines_of_text(save, name):
    found = read(save("\n".join(LOG), name))
    assert (found.text, plain(found)) == ("text", {"text": LOG})


@pytest.mark.parametrize(
    "texts",
    [
        ["The cat sat.", '"Well," the dog said, "go".'],
        ["今天的天气很好我们去公园散步。", "这家商店的水果比昨天便宜很多。", "NA"],
    ],
)
def test_sentences_are_lines_of_text(save, texts):
    assert plain(read(save("\n\n".join(texts), "lines.txt"))) == {"text": texts}


def test_a_table_that_looks_long_is_asked_about(save):
    rows = [[1000 + n, "21-07-2015", item] for n, row in enumerate(BASKETS) for item in row]
    random.Random(0).shuffle(rows)
    path = save(lines([["Member_number", "Date", "itemDescription"], *rows]))
    with pytest.raises(DataError, match="--id 'Member_number' --item 'itemDescription'"):
        read(path)
    assert len(read(path, layout="table")) == len(rows)
    found = plain(read(path, id=["Member_number", "Date"], item="itemDescription"))
    assert sorted(found) == sorted(map(sorted, BASKETS))


@pytest.mark.parametrize(
    "spell", ["|".join, "; ".join, lambda row: f'"{",".join(row)}"', lambda row: f'"{row}"']
)
def test_a_column_of_lists(save, spell):
    path = save(lines([["n", "tags"], *([n, spell(row)] for n, row in enumerate(BASKETS))]))
    with pytest.raises(DataError, match="--items 'tags'"):
        read(path)
    found = read(path, items="tags")
    assert plain(found) == [sorted(row) for row in BASKETS]
    assert found.passthrough.names == ("n",)


@pytest.mark.parametrize("options", [{"text": "Review"}, {"items": "review", "layout": "text"}])
def test_a_column_of_text(save, options):
    found = read(save('day,review\n01/02/2024,"Good, very good!"\n01/03/2024,\n'), **options)
    assert (found.text, plain(found)) == ("review", {"review": ["Good, very good!", None]})
    assert found.passthrough.names == ("day",)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.text('abé ,"', max_size=4), max_size=4), min_size=1, max_size=10))
def test_the_kernel_splits_as_a_slow_reference_does(save, small_parts, rows):
    rows = [[f"<{item}>" for item in row] for row in rows * 30] + [["end"]]

    def spell(item):
        return '"' + item.replace('"', '""') + '"' if "," in item else f" {item} "

    path = save(lines([map(spell, row) for row in rows]))
    found = read(path, layout="baskets", separator=",", header=False)
    assert plain(found) == [sorted(set(row)) for row in rows if row]


def test_more_items_than_the_first_hash_table_holds(save):
    rows = [[f"i{n}", f"i{n + 1}"] for n in range(50_000)]
    found = read(save(lines(rows)), layout="baskets")
    assert list(found) == rows
