"""A workbook to hand over: the segments, their profile and the rows."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import chain
from tempfile import TemporaryDirectory
from textwrap import wrap
from typing import Any

import numpy as np
import polars as pl
from xlsxwriter import Workbook

from coterie.errors import DataError
from coterie.explain.learning import names_of
from coterie.explain.profile import profile
from coterie.explain.summary import Summary
from coterie.explain.wording import encodable
from coterie.files.atomic import replacing
from coterie.report.frame import as_frame, importance_frame

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = (1 << 20) - 1, 1 << 14, (1 << 15) - 1  # Excel's limits
LARGEST_EXACT = 10**15  # Excel keeps 15 digits, so a longer id goes as text
FIRST_DAY = date(1900, 3, 1)  # from which Excel's calendar is right
MOST_PROFILED = 200  # clusters
MOST_AMOUNTS = 5
NARROWEST, WIDEST = 7, 48  # characters
LINE_HEIGHT, MOST_LINES = 15, 8
HEADER = {"bold": True, "bottom": 1, "bg_color": "#e8eef7", "text_wrap": True, "valign": "top"}
PERCENT, AMOUNT = "0.0%", "#,##0.00"
SHARES = {"share", "precision", "recall", "importance", "share_before", "share_after"}
# Words in the name of a column whose total means nothing, so that no share of it is shown.
NO_AMOUNTS = {"age", "tenure", "since", "year", "years", "score", "rating", "level", "class"}
NO_AMOUNTS |= {"rate", "ratio", "frequency", "percent", "pct", "mean", "avg", "average"}


@dataclass(frozen=True)
class Sheet:
    name: str
    frames: Iterable[pl.DataFrame]
    is_data: bool = False  # the user's own rows, whose numbers are shown as they are
    notes: Sequence[str] = ()  # under the table


def check_rows(n_rows: int) -> None:
    if n_rows > MOST_ROWS:
        raise DataError(
            f"A sheet holds {MOST_ROWS:,} rows, and there are {n_rows:,}. Write .csv or .parquet."
        )


def summary_sheets(summary: Summary, data: Any) -> list[Sheet]:
    """None of them holds an id. The profile is of `data`, or else of the model's sample."""
    model, segments, others = summary.model, as_frame(summary), []
    if data is not None or model.examples is not None:
        profiled, names = profile(model, data), names_of(model) | {-1: "no cluster"}
        no_amounts = [name for name in profiled["column"].unique() if not _is_amount(name)]
        profiled = profiled.filter(
            (pl.col("statistic") != "share") | ~pl.col("column").is_in(no_amounts)
        )
        amounts = _amounts(summary, profiled)
        segments = segments.select(
            "cluster",
            "name",
            "size",
            "share",
            *amounts,
            pl.exclude("cluster", "name", "size", "share"),
        )
        titles = {str(each): encodable(f"{each}: {name}") for each, name in names.items()}
        others.append(
            Sheet("Profile", [profiled[:, : MOST_PROFILED + 4].rename(titles, strict=False)])
        )
    if summary.importance:
        others.append(Sheet("Importance", [importance_frame(model)]))
    filled = [
        each.name for each in segments if each.null_count() < len(segments)
    ] or segments.columns
    notes = [f"{summary.headline}. {summary.verdict or ''}"]
    notes += [
        f"{what}: {size:,}" for what, size in summary.remainder(summary.clusters(summary.numbers))
    ]
    return [Sheet("Segments", [segments[filled]], notes=notes), *others]


def _is_amount(column: str) -> bool:
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)
    return NO_AMOUNTS.isdisjoint(map(str.lower, words))


def _amounts(summary: Summary, profiled: pl.DataFrame) -> list[pl.Series]:
    """Each cluster's share of a few columns: the ignored ones, then the most unevenly spread."""
    rows, *lines = profiled.filter(statistic="share").to_dicts()
    titles = list(map(str, summary.numbers))

    def rank(line: dict[str, Any]) -> tuple[bool, float]:
        unevenness = sum(abs((line.get(each) or 0) - rows.get(each, 0)) for each in titles)
        return line["column"] not in summary.model.schema.described, -unevenness

    return [
        pl.Series(f"share of {line['column']}", list(map(line.get, titles)), pl.Float64)
        for line in sorted(lines, key=rank)[:MOST_AMOUNTS]
    ]


def write_workbook(sheets: Iterable[Sheet], path: str | os.PathLike[str]) -> None:
    with replacing(path) as file, TemporaryDirectory() as scratch:
        options = {
            "constant_memory": True,
            "tmpdir": scratch,
            "remove_timezone": True,
            "use_zip64": True,
        }
        with Workbook(file, options) as book:
            style = cache(lambda **properties: book.add_format(properties))
            for sheet in sheets:
                _fill(book.add_worksheet(sheet.name), sheet, style)


def _fill(page: Any, sheet: Sheet, style: Callable[..., Any]) -> None:
    frames = iter(sheet.frames)
    first, row = next(frames), 0
    if first.width > MOST_COLUMNS:
        raise DataError(f"A sheet holds {MOST_COLUMNS:,} columns. Name an --id, or write .csv.")
    layout = {} if sheet.is_data else {"text_wrap": True, "valign": "top"}
    widths = list(map(_width, first.head(200)))

    def make_room(row: int, cells: Sequence[Any]) -> None:  # not every program does so by itself
        lines = (
            len(wrap(c, w - 4)) for c, w in zip(cells, widths, strict=True) if isinstance(c, str)
        )
        page.set_row(row, LINE_HEIGHT * min(max(lines, default=1), MOST_LINES) + 3)

    make_room(0, first.columns)
    for at, column in enumerate(first):
        page.set_column(at, at, widths[at])
        side = (
            {"align": "right", "indent": 2}
            if column.dtype.is_numeric()
            else {"align": "left", "indent": 1}
        )
        page.write_string(0, at, column.name, style(**HEADER, **side))
    for frame in chain([first], frames):
        check_rows(row + len(frame))
        writers = [_writer(page, column, style, layout) for column in frame]
        is_profile = not sheet.is_data and frame.columns[1:2] == ["statistic"]
        for cells in frame.iter_rows():
            row += 1
            if not sheet.is_data:
                make_room(row, cells)
            own = {"mean": AMOUNT, "count": "#,##0"}.get(cells[1], PERCENT) if is_profile else None
            for at, cell in enumerate(cells):
                if cell is None:
                    continue
                if own and isinstance(cell, float):
                    page.write_number(row, at, cell, style(num_format=own, **layout))
                else:
                    writers[at](row, at, cell)
    page.freeze_panes(1, 0)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    page.autofilter(0, 0, row, first.width - 1)
    for at, note in enumerate(sheet.notes, row + 2):
        page.write_string(at, 0, note, style(italic=True))


def _width(column: pl.Series) -> int:
    longest: Any = 17 * column.dtype.is_temporal()
    if column.dtype == pl.String:
        longest = column.str.len_chars().max() or 0
    return min(max(longest, min(len(column.name), 22), NARROWEST) + 5, WIDEST)


def _writer(
    page: Any, column: pl.Series, style: Callable[..., Any], layout: dict[str, Any]
) -> Callable[[int, int, Any], None]:
    """Only these typed calls write cells, so no text becomes a formula, a link or a number."""
    plain, dtype = style(align="left", indent=1, **layout), column.dtype

    def text(row: int, at: int, cell: Any) -> None:
        cell = "|".join(map(str, cell)) if isinstance(cell, list) else str(cell)
        if len(cell) > LONGEST_CELL:
            raise DataError(
                f"A cell of {column.name!r} is longer than a sheet allows. Write .csv or .parquet."
            )
        if cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take it for markup
            page.write_rich_string(row, at, cell[0], cell[1], cell[2:])
        else:
            page.write_string(row, at, cell, plain)

    if dtype == pl.Boolean:
        return page.write_boolean
    if dtype.is_numeric():
        is_share = column.name in SHARES or column.name.startswith("share of ")
        digits = PERCENT if is_share else AMOUNT if column.name == "stability" else "#,##0"
        shown = style(num_format=digits, **layout) if layout else None

        def number(row: int, at: int, cell: Any) -> None:
            if abs(cell) < LARGEST_EXACT or (isinstance(cell, float) and abs(cell) < 1e308):
                page.write_number(
                    row, at, float(str(np.float32(cell))) if is_single else cell, shown
                )
            elif cell == cell:
                text(row, at, cell)

        is_single = dtype == pl.Float32
        return number
    if dtype in (pl.Date, pl.Datetime) and (column.cast(pl.Date) >= FIRST_DAY).all():
        moment = style(num_format="yyyy-mm-dd" if dtype == pl.Date else "yyyy-mm-dd hh:mm:ss")
        return lambda row, at, cell: page.write_datetime(row, at, cell, moment)
    return text
