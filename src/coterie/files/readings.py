"""Settling how each column of a table is read, from some of its rows."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from coterie.data.codes import MISSING
from coterie.files import cells
from coterie.files.cells import CODE, Misfit, Reading
from coterie.files.options import ReadOptions

if TYPE_CHECKING:
    from coterie.data.table import Kind


def find_readings(
    frame: pl.DataFrame,
    kinds: Mapping[str, Kind],
    options: ReadOptions,
    usual_decimal: str | None,
) -> tuple[dict[str, Reading], dict[str, Misfit]]:
    """The readings, and what leaves each other column in doubt."""
    texts = [c for c in frame if c.dtype == pl.String and kinds.get(c.name, "number") == "number"]
    found = _plain_readings(pl.DataFrame(texts))
    if options.decimal == ",":
        found = {name: reading for name, reading in found.items() if reading.is_whole}
    points = [name for name, reading in found.items() if not reading.is_whole]

    def read_all(options_for: Callable[[pl.Series], ReadOptions]) -> dict[str, Misfit]:
        doubts = {}
        for column in (column for column in frame if column.name not in found):
            try:
                found[column.name] = _reading(column, kinds.get(column.name), options_for(column))
            except Misfit as misfit:
                doubts[column.name] = misfit
        return doubts

    read_all(lambda _: options)
    # What one column leaves open, the others of the file may show.
    styles = {reading.style for reading in found.values()} | ({"."} if points else set())
    decimal = options.decimal or _only(styles & {".", ","}) or usual_decimal
    order: Any = options.dates or _only(styles & {"dmy", "mdy"})
    shown = replace(options, decimal=decimal, dates=order)
    open_mark = replace(options, dates=order)
    doubts = read_all(lambda c: open_mark if decimal == "," and cells.looks_grouped(c) else shown)
    found = {name: _with_mark(found[name], decimal) for name in frame.columns if name in found}
    return {n: replace(r, is_whole=False) if n in kinds else r for n, r in found.items()}, doubts


def _with_mark(reading: Reading, decimal: str | None) -> Reading:
    """A column that has been plain so far follows its file when a mark turns up."""
    if reading.kind != "number" or reading.style != "plain":
        return reading
    if decimal == "," and reading.is_whole:
        return replace(reading, style=",")
    return replace(reading, has_point_mark=decimal == ".")


def _only(choices: Collection[str]) -> str | None:
    return next(iter(choices)) if len(choices) == 1 else None


def _reading(column: pl.Series, kind: Kind | None, options: ReadOptions) -> Reading:
    if column.dtype == pl.String:
        return cells.find_reading(column, kind, options)
    if kind or not column.count():
        return Reading(kind)
    if column.dtype in (pl.Date, pl.Datetime):
        return Reading("date")
    is_number = column.dtype.is_numeric() or column.dtype.is_temporal()
    return Reading("vector" if column.dtype.is_nested() else "number" if is_number else "category")


def _plain_readings(frame: pl.DataFrame) -> dict[str, Reading]:
    """The columns of text that are numbers as Python writes them, found for all at once."""
    if not len(frame) or not frame.width:
        return {}
    texts = pl.concat(frame.get_columns())
    numbers = texts.cast(pl.Float64, strict=False).fill_nan(None)

    def in_each(test: pl.Series) -> Any:
        return test.fill_null(False).to_numpy().reshape(frame.width, -1).any(axis=1)

    # 1.234 alone does not show whether the point marks decimals or thousands.
    proves_point = texts.str.contains(r"\.(\d\d?|\d{4,})$|^-?0?\.|\d{4}\.")
    found = zip(
        frame.columns,
        in_each(numbers.is_not_null()),
        in_each((numbers.is_null() & ~texts.is_in(MISSING)) | texts.str.contains(CODE)),
        in_each(texts.str.contains(".", literal=True)),
        in_each(proves_point),
        strict=True,
    )
    return {
        name: Reading("number", is_whole=not has_point)
        for name, has_number, has_other, has_point, is_proved in found
        if has_number and not has_other and (is_proved or not has_point)
    }
