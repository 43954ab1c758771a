from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

import coterie
from coterie.report import workbook
from coterie.report.workbook import Sheet, write_workbook
from tests.explain.told import Banded, banded


def test_cells_keep_their_types_and_text_stays_text(tmp_path):
    texts = ["=1+1", "{=A1}", "http://example.org", "007", "<r>a</r>", "@x"]
    frame = pl.DataFrame(
        {
            "=title": texts,
            "id": [1, 2, 3, 4, 5, 12345678901234567],
            "x": pl.Series([0.1, None, float("nan"), float("inf"), 2, 3], dtype=pl.Float32),
            "day": [date(2020, 1, 2)] * 6,
            "old": [date(1850, 1, 2)] * 6,
        }
    )
    write_workbook([Sheet("Rows", [frame[:2], frame[2:]], is_data=True)], tmp_path / "out.xlsx")
    page = openpyxl.load_workbook(tmp_path / "out.xlsx")["Rows"]
    text, ids, x, day, old = ([cell.value for cell in column] for column in page.columns)
    assert text == ["=title", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in page["A"]} == {("s", None)}
    assert ids[-2:] == [5, "12345678901234567"]
    assert x[1:] == [0.1, None, None, "inf", 2, 3]
    assert (day[1], old[1]) == (datetime(2020, 1, 2), "1850-01-02")


def test_what_a_sheet_cannot_hold_is_refused_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 2)
    for cells in ["x" * 40_000], [1, 2, 3]:
        with pytest.raises(coterie.DataError, match=r"\.csv or \.parquet"):
            write_workbook([Sheet("Rows", [pl.DataFrame({"a": cells})])], tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_column_whose_total_means_nothing_gets_no_share(tmp_path):
    frame = banded().assign(DaysSinceOrder=lambda f: f.x**2, wages=lambda f: f.x**2)
    Banded(ignore=["DaysSinceOrder", "wages"]).fit(frame).report(tmp_path / "out.xlsx", frame)
    sheets = pl.read_excel(tmp_path / "out.xlsx", sheet_id=0)
    assert "share of wages" in sheets["Segments"].columns
    assert "share of DaysSinceOrder" not in sheets["Segments"].columns
    assert sheets["Profile"].filter(column="DaysSinceOrder")["statistic"].to_list() == ["mean"]


def test_a_report_has_the_segments_with_their_shares_and_the_profile(tmp_path):
    frame = banded().assign(revenue=lambda f: f.x**3)
    model = Banded(ignore="revenue").fit(frame).rename({3: "VIP"})
    model.report(tmp_path / "out.xlsx", frame)
    sheets = pl.read_excel(tmp_path / "out.xlsx", sheet_id=0)
    assert list(sheets) == ["Segments", "Profile", "Importance"]
    (vip,) = sheets["Segments"].filter(name="VIP").to_dicts()
    share = frame.revenue[model.labels_ == 3].sum() / frame.revenue.sum()
    assert (vip["size"], vip["share of revenue"]) == (
        (model.labels_ == 3).sum(),
        pytest.approx(share),
    )
    assert sheets["Profile"].filter(column="revenue", statistic="share")["3: VIP"][
        0
    ] == pytest.approx(share)
    with pytest.raises(ValueError, match=r"as \.pdf"):
        model.report(tmp_path / "out.pdf")
