"""Settling how each column of a table is read, from some of its rows."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from coterie.errors import DataError
from coterie.files import cells
from coterie.files.cells import Misfit, Reading, Unsettled
from coterie.files.options import ReadOptions

if TYPE_CHECKING:
    from coterie.data.table import Kind


def find_readings(
    frame: pl.DataFrame,
    kinds: Mapping[str, "Kind"],
    strict: Collection[str],
    options: ReadOptions,
    usual_decimal: str | None,
) -> dict[str, Reading]:
    """A column that is in doubt raises `Misfit` if it is in `strict`, and else is a category."""
    texts = [c for c in frame if c.dtype == pl.String and kinds.get(c.name, "number") == "number"]
    found = cells.plain_readings(pl.DataFrame(texts))
    if options.decimal == ",":
        found = {name: reading for name, reading in found.items() if reading.is_whole}
    points = [name for name, reading in found.items() if not reading.is_whole]

    def read(column: pl.Series, options: ReadOptions) -> Reading:
        if column.dtype == pl.String:
            return cells.find_reading(column, kinds.get(column.name), options)
        return Reading(kinds.get(column.name) or _kind_of(column))

    in_doubt = []
    for column in frame:
        if column.name not in found:
            try:
                found[column.name] = read(column, options)
            except Misfit:
                in_doubt.append(column)
    # What one column leaves open, the others of the file may show.
    styles = {reading.style for reading in found.values()} | ({"."} if points else set())
    decimal = options.decimal or _only(styles & {".", ","}) or usual_decimal
    order: Any = options.dates or _only(styles & {"dmy", "mdy"})
    for column in in_doubt:
        is_odd = decimal == "," and cells.looks_grouped(column)
        shown = replace(options, decimal=options.decimal if is_odd else decimal, dates=order)
        try:
            found[column.name] = read(column, shown)
        except Misfit:
            if column.name in strict:
                raise
            found[column.name] = Reading("category")
    found = {name: _with_mark(found[name], decimal) for name in frame.columns}
    return {n: replace(r, is_whole=False) if n in kinds else r for n, r in found.items()}


def _with_mark(reading: Reading, decimal: str | None) -> Reading:
    """A column that has been plain so far follows its file when a mark turns up."""
    if reading.kind != "number" or reading.style != "plain":
        return reading
    if decimal == "," and reading.is_whole:
        return replace(reading, style=",")
    return replace(reading, has_point_mark=decimal == ".")


def _only(choices: Collection[str]) -> str | None:
    return next(iter(choices)) if len(choices) == 1 else None


def _kind_of(column: pl.Series) -> "Kind | None":
    if not column.count():
        return None
    if column.dtype in (pl.Date, pl.Datetime):
        return "date"
    return "number" if column.dtype.is_numeric() or column.dtype.is_temporal() else "category"


def explained(misfit: Misfit, locate: Callable[[int], str]) -> DataError:
    verb = "could be" if isinstance(misfit, Unsettled) else "is"
    return DataError(
        f"{locate(misfit.row)}: {misfit.value!r} in column {misfit.column!r} {verb} "
        f"{misfit.problem}" + "." * (not misfit.problem.endswith(","))
    )
