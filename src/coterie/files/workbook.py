"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any
from xml.etree import ElementTree

import polars as pl

from coterie.files import cells, header, limits, sniff
from coterie.files.delimited import without_blank_rows
from coterie.files.footer import count_footer, tail_rows
from coterie.files.lines import open_lines
from coterie.files.names import name_fields
from coterie.files.options import ReadOptions
from coterie.files.parts import Contents, StoredPart, choose_sheet, no_rows, parsed_size
from coterie.files.text import File, Scratch, decoding, head_of

_SNIFFED_ROWS = 1_000
_LEADING_TAGS = 8  # a sheet declares its extent among the first of its tags
_NO_DAY = "1899-12-31 "  # the date that a time of day comes with


def open_workbook(file: File, options: ReadOptions, scratch: Scratch) -> Contents:
    import fastexcel

    with decoding(file.name, "a workbook"):
        active = _inspect(file) if zipfile.is_zipfile(file.path) else 0
        book = fastexcel.read_excel(file.path.read_bytes())
        sheet = choose_sheet(
            file.name, "sheet", book.sheet_names, options.sheet or book.sheet_names[active]
        )

        @cache
        def load(name: str, **given: Any) -> pl.DataFrame:
            try:
                loaded = book.load_sheet(name, schema_sample_rows=None, **given)
            except fastexcel.UnsupportedColumnTypeCombinationError:  # a duration among text
                loaded = book.load_sheet(name, dtypes="string", **given)
            return pl.DataFrame(loaded) if loaded.width else pl.DataFrame()

        if not options.sheet and not _holds_table(load(sheet)):  # it opens at some notes
            tables = [each for each in book.sheet_names if _holds_table(load(each))]
            fuller = [each for each in tables if len(load(each)) > len(load(sheet))]
            sheet = choose_sheet(file.name, "sheet", fuller or [sheet], None)
        name = f"{file.name} (sheet {sheet!r})"
        contents = _open_sheet(name, partial(load, sheet), options, scratch)
    return replace(contents, described=f"{contents.described}, from sheet {sheet!r}")


def _holds_table(frame: pl.DataFrame) -> bool:
    return frame.width > 1 and len(frame) > 1


def _open_sheet(
    name: str, load: Callable[..., pl.DataFrame], options: ReadOptions, scratch: Scratch
) -> Contents:
    """A sheet has the titles, totals and layouts that a CSV file has."""
    names = load().columns
    # Each load parses the whole sheet. Most have plain names in their first row, and need one.
    is_plain = not any(re.match(r"__UNNAMED__|[-\d]", n) or f"{n}_1" in names for n in names)
    for above in [[names]] * (is_plain and not options.skip_rows) + [[]]:
        load = load if above else partial(load, header_row=None, skip_rows=options.skip_rows or 0)
        rows = [*above, *_as_text(load().head(_SNIFFED_ROWS))]
        split = sniff.Split.of_records(((row, at) for at, row in enumerate(rows, 1)), ",")
        if not split.rows:
            raise no_rows(name)
        layout = sniff.layout_of(name, split, options)
        top = header.find_top(split.rows, split.width, options)
        if layout == "table" and len(top):
            break
    if layout != "table":
        load(dtypes="string").write_csv(path := scratch.new_path(), include_header=False)
        head = head_of(File(name, path), 0)
        contents = open_lines(head, layout, sniff.Split.of(head.text(), ","), options)
        return replace(contents, described="a basket a row" if layout == "baskets" else "text")
    if len(top) == len(split.rows):
        raise no_rows(name)
    n_above = split.ends[len(top) - 1] if len(top) else 0
    start = n_above - len(above)

    def table(n_below: int) -> pl.DataFrame:
        body = slice(start, len(load()) - n_below)
        columns = (_typed(each, body, load, options) for each in load())
        return without_blank_rows(pl.DataFrame(list(columns)))

    tail = _as_text(load()[start:].tail(tail_rows(options)))
    n_below, below = count_footer(tail, options, lambda count: [table(count)])
    frame = table(n_below)
    used = [at for at, column in enumerate(frame) if column.count()]
    fields, found = name_fields(top, split, options, used)
    frame = pl.DataFrame({key: column for key, column in zip(fields, frame, strict=True) if key})
    part = StoredPart(name, parsed_size(frame), frame, n_above + (options.skip_rows or 0) + 1)
    return Contents([part], described="a table", remarks=top.remarks + below, **found)


def _as_text(frame: pl.DataFrame) -> list[header.Row]:
    def text(column: pl.Series) -> pl.Series:
        cells = (column.to_physical() if column.dtype == pl.Duration else column).cast(pl.String)
        ending = ".0" if column.dtype.is_float() else " 00:00:00"
        return cells.str.strip_chars().str.strip_suffix(ending)

    return [list(row) for row in pl.DataFrame([text(c).fill_null("") for c in frame]).iter_rows()]


def _typed(
    whole: pl.Series, body: slice, load: Callable[..., pl.DataFrame], options: ReadOptions
) -> pl.Series:
    """A column's cells, as the types that the sheet gave them."""
    column = whole[body]
    if column.dtype == pl.String and column.cast(pl.Float64, strict=False).count():
        # Among text, fastexcel rounds numbers. Only a true number or flag converts to a flag.
        numbers, flags = (load(dtypes=each)[column.name][body] for each in ("float", "boolean"))
        is_number = flags.is_not_null() & ~column.is_in(["true", "false"]).fill_null(False)
        texts = column.set(is_number, None)
        column = numbers.cast(pl.String).str.strip_suffix(".0").zip_with(is_number, column)
        if is_number.any():
            column = _with_numbers(texts, numbers.set(~is_number, None), options, column)
    if column.dtype == pl.String and column.str.starts_with(_NO_DAY).any():
        column = column.str.strip_prefix(_NO_DAY)
    elif column.dtype == pl.Datetime and (column.dt.year() < 1900).all():
        column = column.dt.time()
    elif column.dtype == pl.Datetime and (column.dt.truncate("1d") == column).all():
        column = column.dt.date()
    elif (
        column.dtype == pl.Float64 and ((column % 1 == 0) & (column.abs() < cells.LONG_CODE)).all()
    ):
        column = column.cast(pl.Int64)
    return column.alias(whole.name)


def _with_numbers(
    texts: pl.Series, numbers: pl.Series, options: ReadOptions, otherwise: pl.Series
) -> pl.Series:
    """True numbers and those typed as text, whose decimal mark says nothing about the former."""
    try:
        reading = cells.find_reading(texts, None, options)
        if reading.kind is None or (reading.kind == "number" and reading.style != "time"):
            return numbers.fill_null(cells.to_values(texts, reading, options.missing, True))
    except cells.Misfit:
        pass  # the plan asks about it, and names the place
    return otherwise


def _inspect(file: File) -> int:
    """The position of the active sheet, which fastexcel does not tell.

    It holds a sheet as a full grid, so one far cell could ask for more memory than there is.
    """
    with zipfile.ZipFile(file.path) as archive:
        for member in (
            each for each in archive.namelist() if re.match(r"xl/worksheets/[^/]+xml$", each)
        ):
            with archive.open(member) as xml:
                tags = islice(ElementTree.iterparse(xml, ["start"]), _LEADING_TAGS)
                extent = "".join(t.get("ref", "") for _, t in tags if t.tag.endswith("dimension"))
            if last := re.search(r"([A-Z]+)(\d+)$", extent):
                width = sum((ord(each) - 64) * 26**at for at, each in enumerate(last[1][::-1]))
                limits.check_sheet(file.name, int(last[2]), width)
        if "xl/workbook.xml" not in archive.namelist():
            return 0
        view = ElementTree.fromstring(archive.read("xl/workbook.xml")).find(".//{*}workbookView")
    return 0 if view is None else int(view.get("activeTab", 0))
