"""Dates and times of day in text. A cell's shape gives the format that Polars parses it by."""

import re
from datetime import datetime
from typing import Any

import polars as pl

from coterie.data.codes import NOT_A_NUMBER

_MONTH = r"(?:(?P<m>\d\d?)|(?P<B>(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*))"
_DAY, _YEAR, _MARK = r"(?P<d>\d\d?)", r"(?:(?P<Y>\d{4})|(?P<y>\d\d))", r"(?:[-/. ]|, )"
_CLOCK = r"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d(?:\.\d+)?))? ?(?P<p>[ap]m)?"
_TIME = rf"(?:(?:t| +|, ){_CLOCK} ?(?:z|utc|gmt|(?P<z>[-+]\d\d:?(?:\d\d)?))?)?"
_SHAPES = {
    "ymd": rf"(?i)^(?P<Y>\d{{4}})[-/.]{_MONTH}[-/.]{_DAY}{_TIME}$",
    "dmy": rf"(?i)^{_DAY}{_MARK}{_MONTH}{_MARK}{_YEAR}{_TIME}$",
    "mdy": rf"(?i)^{_MONTH}{_MARK}{_DAY}{_MARK}{_YEAR}{_TIME}$",
    "time": rf"(?i)^{_CLOCK}$",
}
_FIRST_CENTURY = datetime(100, 1, 1)
_NOT_A_VERSION = r"^\d\d?[. ]\d\d?[. ]\d\d$"  # 1.2.10 is as likely a version or a section


def styles_of(cells: pl.Series, order: str | None) -> list[Any]:
    """The styles that some of the first cells are in. `order` rules out its opposite."""
    first = cells.head(20)
    if not order and first.str.contains(_NOT_A_VERSION).all():
        return []
    found = [style for style, shape in _SHAPES.items() if first.str.contains(shape).any()]
    if {"dmy", "mdy"} <= set(found) and order:
        found.remove("mdy" if order == "dmy" else "dmy")
    return found


def figures(cells: Any) -> pl.Series:
    """Text without padding, and with null for what is missing among dates."""
    cells = pl.Series(cells, dtype=pl.String).str.strip_chars()
    return cells.set(cells.str.to_lowercase().is_in(list(NOT_A_NUMBER)).fill_null(False), None)


def sure_style(cells: pl.Series) -> str | None:
    """The style that every cell fits, unless another that they fit gives other dates."""
    cells = cells.drop_nulls()
    parsed = {style: parse(cells, style) for style in styles_of(cells, None)}
    fitting = [style for style, values in parsed.items() if not values.has_nulls()]
    is_sure = fitting and all(parsed[each].equals(parsed[fitting[0]]) for each in fitting)
    return fitting[0] if is_sure else None


def parse(cells: pl.Series, style: str) -> pl.Series:
    """Times of day, or dates in UTC. Null where a cell does not fit."""
    values = _parse_like(cells, next(iter(cells.drop_nulls()), ""), style)
    if values.null_count() > cells.null_count():
        # strptime knows neither Sept nor the end of a day.
        cells = cells.str.replace(r"(?i)sept\b", "Sep")
        cells = cells.str.replace(r"(^|[ T])24:00(:00)?$", "${1}23:59:59")
        rest = cells.filter(values.is_null()).unique(maintain_order=True)
        rest = rest.filter(rest.str.contains(_SHAPES[style]))
        examples = rest.filter(rest.str.replace_all(r"\d", "0").is_first_distinct())
        for example in {_format_of(each, style): each for each in examples}.values():
            values = values.fill_null(_parse_like(cells, example, style))
    return values


def _format_of(cell: str, style: str) -> str | None:
    """Each group of a shape is named for its strptime directive."""
    if not (match := re.match(_SHAPES[style], cell)):
        return None
    special = {"H": "I" if match["p"] else "H", "S": "S%.f", "z": "#z"}
    for name in sorted(filter(match.group, match.groupdict()), key=match.start, reverse=True):
        cell = f"{cell[: match.start(name)]}%{special.get(name, name)}{cell[match.end(name) :]}"
    return cell


def _parse_like(cells: pl.Series, example: str, style: str) -> pl.Series:
    dtype = pl.Time() if style == "time" else pl.Datetime("us")
    if not (format := _format_of(example, style)):
        return cells.clear(len(cells)).cast(dtype)
    if style == "time":
        return cells.str.to_time(format, strict=False)
    # Polars parses digits faster than it looks up a cell that it has seen.
    is_slow = any(directive in format for directive in ("%B", "%#z", "%p", "%.f"))
    values = cells.str.to_datetime(format, time_unit="us", strict=False, cache=is_slow)
    values = values.dt.replace_time_zone(None)
    if "%Y" in format and (values < _FIRST_CENTURY).any():  # %Y takes 24 or -24 for a year
        is_short = ~cells.str.contains(_SHAPES[style]) | ~cells.str.contains(r"\d{4}")
        values = values.set(is_short.fill_null(False), None)
    return values
