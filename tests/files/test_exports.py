"""Surveys, statistics and gene tables, with their header rows, flags and codes."""

import random
from types import SimpleNamespace

import pytest

from coterie import DataError, read
from coterie.data.conventions import Conventions
from coterie.files.options import ReadOptions
from coterie.files.source import open_source
from tests.files.plain import by_column, lines, people, plain
from tests.files.samples import workbook

GENES = [
    ["", "", *(f"Sample: S{n}" for n in range(4))],
    ["", "", "Tissue: liver", "Tissue: liver", "Tissue: lung", "Tissue: lung"],
    ["", "", "Sex: F", "Sex: M", "Sex: F", "Sex: M"],
    *([f"g{n}", f"f{n % 2}", *(n + at / 4 for at in range(4))] for n in range(12)),
]


@pytest.fixture(params=["csv", "xlsx"])
def opened(request, save):
    """The source of some rows, saved as text or as a workbook."""

    def opened(rows, **options):
        cells = [[None if cell == "" else cell for cell in row] for row in rows]
        content = lines(rows) if request.param == "csv" else workbook(data=cells)
        return open_source([save(content, f"data.{request.param}")], ReadOptions(**options))

    return opened


def test_qualtrics_has_three_header_rows(opened):
    names, *rows = people()
    questions = ["Your name?", "Where do you live?", "How old are you?", "Rate us"]
    source = opened([names, questions, [f"{{'ImportId':'QID{n}'}}" for n in range(4)], *rows])
    assert plain(source.whole()) == by_column(people())
    assert "the header is 3 rows" in source.note


@pytest.mark.parametrize("n_boxes", [2, 12])
@pytest.mark.parametrize("filler", ["Response", ""])
def test_tick_boxes_are_named_from_the_second_row(opened, n_boxes, filler):
    chance, boxes = random.Random(0), [f"Option {n}x" for n in range(n_boxes)]
    upper = ["Id", "Do you cook?", "What do you buy?", *[""] * (n_boxes - 1), "Do you bake?"]
    rows = [[700 + n, "Yes", *(chance.choice([box, ""]) for box in boxes), "No"] for n in range(30)]
    table = opened([upper, ["", filler, *boxes, filler], *rows]).whole()
    assert (len(table), table.names) == (30, ("Id", "Do you cook?", *boxes, "Do you bake?"))


def test_names_that_repeat_take_their_group(opened):
    rows = [[f"p{n}", n, n + 1, n + 2, n + 0.5] for n in range(20)]
    table = opened([["who", "Sales", "", "Cost", ""], ["", "Q1", "Q2", "Q1", "Q2"], *rows]).whole()
    assert table.names == ("who", "Sales Q1", "Sales Q2", "Cost Q1", "Cost Q2")


def test_a_table_of_genes_and_its_transpose(opened):
    genes = opened(GENES).whole()
    assert (len(genes), genes.names) == (12, tuple(GENES[0][2:]))
    samples = opened(GENES, transpose=True).whole()
    assert plain(samples) == {row[0]: row[2:] for row in GENES[3:]}
    assert plain(samples.passthrough) == {"Tissue": GENES[1][2:], "Sex": GENES[2][2:]}


def test_options_overrule_the_top_and_the_end(opened):
    names, *rows = people()
    units = ["", "", "years", "points"]
    source = opened([["a", "b", 1, 2], names, names, *rows], skip_rows=1, header_rows=2)
    assert plain(source.whole()) == by_column(people())
    assert len(opened([names, units, *rows], header_rows=1, categorical="age,score").whole()) == 31
    assert len(opened(people(), footer_rows=3).whole()) == 27
    assert len(opened([*people(), ["Total", "", 1035, 442.5]], footer_rows=0).whole()) == 31


def test_whatever_is_skipped_is_named(opened):
    source = opened([["Staff by region"], *people(), ["Total", "", 1035, 442.5], ["Note: draft"]])
    assert plain(source.whole()) == by_column(people())
    assert all(each in source.note for each in ("'Staff by region'", "totals", "'Note: draft'"))


def test_a_last_row_that_is_no_sum_is_data(opened):
    source = opened([*people(), ["Total", "east", 79, 7.5]])
    assert plain(source.whole())["age"][-1] == 79
    assert "kept the last row" in source.note


def test_totals_add_up_over_all_parts(save, small_parts):
    table = people(900)
    assert len(read(save(lines([*table, ["Total", "", sum(by_column(table)["age"]), ""]])))) == 900


def test_flagged_numbers_under_years(opened):
    rows = [[f"L{n}", f"{n}.5 p" if n % 3 else ":", n + 0.25, ": c" if n else 7] for n in range(20)]
    found = plain(opened([["place", "2015.0", "2016.0", "2017.0"], *rows]).whole())
    assert found["2015.0"][:3] == [None, 1.5, 2.5]
    assert found["2017.0"][:2] == [7, None]


def test_amounts_in_several_currencies_are_refused(save, small_parts):
    with pytest.raises(DataError, match=r"line 3: .* amounts in \$, € and ¥"):
        read(save("shop,price\na,$100\nb,€101\nc,¥102\n"))
    with pytest.raises(DataError, match=r"line 902: .* amounts in \$ and €"):
        read(save("shop,price\n" + "a,$100\n" * 900 + "b,€5\n"))


@pytest.mark.parametrize("code", [-9, -99, 99, 999, -9999])
def test_nines_far_from_a_short_scale_are_missing(opened, code):
    rows = [["answer", "income"], *([code if n % 7 == 0 else n % 5 + 1, 30 * n] for n in range(30))]
    rows[2][1] = rows[3][1] = code
    source = opened(rows)
    assert plain(source.whole())["answer"][:3] == [None, 2, 3]
    assert plain(source.whole())["income"][1] == code
    assert f"{code} is missing in 'answer'" in source.note
    assert plain(opened(rows, not_missing=code).whole())["answer"][0] == code


def test_one_99_is_a_value(save):
    assert 99 in plain(read(save("n\n1\n2\n3\n2\n99\n")))["n"]
    assert 99 in plain(read(save("price\n" + "1\n2\n5\n99\n" * 9)))["price"]


def test_new_rows_are_read_by_the_codes_that_the_first_file_showed(save):
    rows = [[-99 if n % 7 == 0 else n % 5, ["NA", "EMEA"][n % 2], n] for n in range(30)]
    first = open_source([save(lines([["a", "area", "b"], *rows]))], ReadOptions())
    table = first.whole()
    schema = SimpleNamespace(
        conventions=Conventions(),
        names=table.names,
        kinds=table.kinds,
        form="table",
        folds_spelling=True,
    )
    options = ReadOptions.like(first.remembered, schema)
    later = open_source([save("a,area,b\n-99,NA,-99\n", "2.csv")], options)
    assert plain(later.whole()) == {"a": [None], "area": ["NA"], "b": [-99]}


@pytest.mark.parametrize(
    ("others", "options", "value"),
    [
        (["EMEA", "APAC"], {}, "NA"),
        (["ZA", "BW", "AO"], {}, "NA"),
        (["EMEA", "APAC"], {"missing": "NA"}, None),
        (["MALE", "FEMALE"], {}, None),
        (["Asia", "Europe"], {"not_missing": "NA"}, "NA"),
    ],
)
def test_na_may_be_a_place(opened, others, options, value):
    rows = [["area", "n"], *([each, n] for n in range(5) for each in ("NA", *others))]
    assert plain(opened(rows, layout="table", **options).whole())["area"][0] == value


def test_spellings_are_one_value(opened):
    rows = [["sex", "n"], *([each, n] for n, each in enumerate(["MALE", "Male", "male ", "Male"]))]
    assert plain(opened(rows).whole())["sex"] == ["Male"] * 4


def test_a_long_table_without_a_header_is_asked_about(save):
    rows = [
        ["2024-04-01", f"{n % 24}:15:00", n, item] for n in range(30) for item in ("tea", "jam")
    ]
    with pytest.raises(DataError, match="--id 'x2' --item 'x3'"):
        read(save(lines(rows)))


def test_a_first_row_with_words_for_numbers_is_no_header(opened):
    names, *rows = people()
    with pytest.raises(DataError, match="2: 'refused' in column 'age'"):
        opened([names, ["ann", "north", "refused", "no answer"], *rows])


def test_qualtrics_with_no_numbers(opened):
    top = [["Q1", "Q2"], ["Like tea?", "Like jam?"], ["{'ImportId':'QID1'}", "{'ImportId':'QID2'}"]]
    rows = [["Agree", "Yes"], ["Disagree", "No"]] * 10
    assert plain(opened(top + rows).whole()) == by_column([top[0], *rows])


def test_levels_of_names_from_pandas(opened):
    rows = [[f"p{n}", n, n + 0.5] for n in range(20)]
    table = opened([["", "y23", "y24"], ["", "a", "b"], ["who", "", ""], *rows]).whole()
    assert (len(table), len(table.names)) == (20, 2)


def test_years_may_fall(opened):
    rows = [[f"L{n}", n + 0.5, ":", n] for n in range(20)]
    assert opened([["geo", 2021, 2020, 2019], *rows]).whole().names == ("geo", "2021", "2019")
