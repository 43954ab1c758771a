"""Dates and times of day in text."""

from typing import Any

import polars as pl

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>\d\d?|(?:{'|'.join(_MONTHS)})[a-z]*)"
_DAY, _YEAR, _MARK = r"(?P<day>\d\d?)", r"(?P<year>\d{4}|\d\d)", r"(?:[-/. ]|, )"
_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)?"
)
_ZONE = r" ?(?:z|utc|gmt|(?P<zone_hours>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?"
_TIME = rf"(?:(?:t| +|, ){_CLOCK}{_ZONE})?"
_NOT_A_VERSION = r"^\d\d?[. ]\d\d?[. ]\d\d$"  # 1.2.10 is as likely a version or a section
_PATTERNS = {
    "ymd": rf"^(?P<year>\d{{4}})[-/.]{_MONTH}[-/.]{_DAY}{_TIME}$",
    "dmy": rf"^{_DAY}{_MARK}{_MONTH}{_MARK}{_YEAR}{_TIME}$",
    "mdy": rf"^{_MONTH}{_MARK}{_DAY}{_MARK}{_YEAR}{_TIME}$",
    "time": rf"^{_CLOCK}$",
}
_CENTURY_PIVOT = 69  # as in POSIX: 68 is 2068 and 69 is 1969
_HOUR, _DAY_SECONDS = 3600, 86400


def styles_of(cells: pl.Series, order: str | None) -> list[Any]:
    """The styles that some of the first cells are in. `order` rules out its opposite."""
    first = cells.head(20).str.to_lowercase()
    if not order and first.str.contains(_NOT_A_VERSION).all():
        return []
    found = [style for style, pattern in _PATTERNS.items() if first.str.contains(pattern).any()]
    if {"dmy", "mdy"} <= set(found) and order:
        found.remove("mdy" if order == "dmy" else "dmy")
    return found


def seconds(cells: pl.Series, style: str) -> pl.Series:
    """Seconds since 1970 in UTC, or since midnight for a time. Null where a cell does not fit."""
    distinct = cells.drop_nulls().unique()
    fields = distinct.str.to_lowercase().str.extract_groups(_PATTERNS[style]).struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False)

    hour = (
        pl.when(pl.col("half").is_null())
        .then(number("hour"))
        .otherwise(number("hour") % 12 + 12 * (pl.col("half") == "pm").cast(pl.Float64))
    )
    total = hour * _HOUR + number("minute") * 60 + number("second").fill_null(0)
    if style != "time":
        year = pl.col("year").cast(pl.Int32, strict=False)
        century = pl.when(year < _CENTURY_PIVOT).then(2000).when(year < 100).then(1900).otherwise(0)
        numbers = [str(number) for number in range(1, 13)]
        month = pl.col("month").str.head(3).str.replace_many(list(_MONTHS), numbers)
        day = pl.concat_str(year + century, month, "day", separator="-")
        days = day.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32).cast(pl.Float64)
        sign = 1 - 2 * pl.col("zone_hours").str.starts_with("-").cast(pl.Float64)
        zone = number("zone_hours") * _HOUR + sign * number("zone_minutes").fill_null(0) * 60
        total = days * _DAY_SECONDS + total.fill_null(0) - zone.fill_null(0)
    values = fields.select(total).to_series()
    return cells.replace_strict(distinct, values, default=None, return_dtype=pl.Float64)
