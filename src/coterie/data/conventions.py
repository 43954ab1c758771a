"""What a frame's cells mean beyond their types, so that it clusters as its file does."""

import re
import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from coterie.data import cells, items
from coterie.data.codes import NOT_A_NUMBER, find_nines, nines_remark
from coterie.data.column import Column
from coterie.data.selection import all_columns
from coterie.data.state import State, require
from coterie.data.table import MatrixTable, Table
from coterie.errors import RowError

# Only text that passes this is worth importing Polars for.
_MAY_BE_DATE = re.compile(r"\s*(\w{1,9}[-/. ]\w{1,9}[-/., ]+\d\d?|\d\d?:\d\d)").match


class Conventions(State):
    """By column: the codes of nines that are missing, and the style of dates that came as text."""

    nines: dict[str, list[str]] = {}  # noqa: RUF012 (msgspec makes a new one for each record)
    dates: dict[str, str] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        codes = (code for each in self.nines.values() for code in each)
        require(all(re.fullmatch("-?9+", code) for code in codes), "codes of nines")
        require({"ymd", "dmy", "mdy", "time"}.issuperset(self.dates.values()), "styles of dates")

    def applied(self, table: Table) -> Table:
        """With NaN for the codes, and dates for the text. A file's reader has the last word."""
        done = () if table.conventions is None else table.conventions.nines

        def read(column: Column) -> Column:
            if column.kind == "category" and column.name in self.dates:
                return _as_dates(column, self.dates[column.name])
            if column.kind == "number" and column.name in self.nines and column.name not in done:
                is_code = np.isin(column.values, list(map(int, self.nines[column.name])))
                return replace(column, values=np.where(is_code, np.nan, column.values))
            return column

        if not (self.nines or self.dates):
            return table
        if (beside := table.passthrough) is not None and beside.names:
            table = table.replace(passthrough=self.applied(beside))
        if {*self.nines, *self.dates}.isdisjoint(table.names):
            return table
        return table.with_columns([read(column) for column in table.columns.values()])


def settled(table: Table, spared: Collection[Any] = ()) -> Table:
    """The table read by the conventions that it shows. Arrays and `spared` columns have none."""
    if table.conventions is not None or isinstance(table, MatrixTable) or not table.has_names:
        return table
    names = {name for name in spared if isinstance(name, str)}
    columns = [column for name, column in all_columns(table).items() if name not in names]
    nines = find_nines({c.name: c.values for c in columns if c.kind == "number" and not c.is_time})
    styles = {c.name: style for c in columns if c.kind == "category" and (style := _style_of(c))}
    if nines and items.is_padded(table):  # then 999 is the number of an item
        nines = {}
    if nines:
        advice = "To keep it, pass an array, or open the file with coterie.read(not_missing=...)."
        warnings.warn(f"{nines_remark(nines)}. {advice}", stacklevel=2)
    found = Conventions(nines, styles)
    return found.applied(table).replace(
        conventions=found, text=None if table.text in styles else table.text
    )


def _style_of(column: Column) -> str | None:
    values = column.categories.values
    first = next((v for v in values if type(v) is not str or v.lower() not in NOT_A_NUMBER), None)
    if column.is_ordered or not (isinstance(first, str) and _MAY_BE_DATE(first)):
        return None
    from coterie.data import dates

    return dates.sure_style(dates.figures(list(map(str, values))))


def _as_dates(column: Column, style: str) -> Column:
    from coterie.data import dates

    texts = dates.figures(list(map(str, column.categories.values)))
    parsed = dates.parse(texts, style)
    if parsed.null_count() > texts.null_count():
        parsed = parsed.fill_null(dates.parse(texts, "time" if style == "time" else "ymd"))
    is_stray = np.append((parsed.is_null() & texts.is_not_null()).to_numpy(), False)
    for row in np.flatnonzero(is_stray[column.values])[:1].tolist():
        text = texts[int(column.values[row])]
        raise RowError(row, f"has {text!r:.60} in column {column.name!r}, which holds dates.")
    if style == "time":
        return cells.column_from_codes(column.name, column.values, parsed.to_list())
    seconds = cells.column_from_array(column.name, parsed.to_numpy()).values
    return Column(column.name, "date", np.append(seconds, np.nan)[column.values])
