"""Which columns cannot help to form clusters, and why."""

import re
from collections.abc import Iterator

import numpy as np

from coterie.data.column import Column
from coterie.data.table import Table
from coterie.methods.engine.dependence import dependent_pairs
from coterie.methods.engine.modes import valley_evidence
from coterie.methods.tables.encoding import is_tick_box
from coterie.methods.tables.features import indicators

EMPTY = "has no values"
CONSTANT = "has the same value in every row"
IDENTIFIER = "is an identifier"
FREE_TEXT = "is an identifier or free text: most of its values occur once"
RESTATES_TIME = "only restates the date"
LONE_DATE = "is a date that no other column bears out"

FEWEST_TO_JUDGE = 10  # fewer values than this all differ by chance
MISSED_REPEATS = 8  # measurements avoid this many expected repeats once in e^8 = 3,000 columns
EVEN_SPREAD = 1.95  # Kolmogorov's statistic, which uniform values pass 999 times in 1,000
MANY_CODES = 50  # a column named like a key, with fewer values than this, is a class
GLANCE = 64  # rows that are enough to clear most columns without sorting them
COMPARED_ROWS = 2_000  # that are compared with the dates
IN_STEP = 0.98  # the rank correlation with a date from which a serial number restates it
DAY = 86_400

# "id", "CUST_ID", "movieId" and "ID#", but not "paid".
_KEY_NAME = re.compile(r"(?:(?<![A-Za-z])(?i:u?id|key)|(?<=[a-z])(?:I[Dd]|Key)) ?#?$")
# "Invoice No." and "Sample Number" are keys, while "orders #" is a count.
_NUMBER_NAME = re.compile(r"(?:(?<=[a-z])No|\w[ _](?i:no|nr|number)|#)\.?$")


def unhelpful(table: Table) -> dict[str, str]:
    """The reason to leave out each column that cannot help. Row order does not matter."""
    cleared = plainly_measured(table)
    reasons = {name: _reason(table.columns[name]) for name in table.names if name not in cleared}
    found = {name: reason for name, reason in reasons.items() if reason}
    return _with_clocks(table, found) if "date" in table.kinds else found


def plainly_measured(table: Table) -> set[str]:
    """The columns whose first rows already vary and hold a fraction."""
    numbers = [n for n, kind in zip(table.names, table.kinds, strict=True) if kind == "number"]
    head = table.numbers(numbers, slice(GLANCE))
    measured = (head > np.floor(head)).any(axis=0) & (head > head[:1]).any(axis=0)
    return {name for name, is_measured in zip(numbers, measured, strict=True) if is_measured}


def _reason(column: Column) -> str | None:
    values = np.sort(column.values[~column.missing])
    if not len(values):
        return EMPTY
    if values[0] == values[-1]:
        return None if is_tick_box(column) else CONSTANT
    if len(values) < FEWEST_TO_JUDGE:
        return None
    if column.kind == "category":
        return FREE_TEXT if 2 * np.sum(np.bincount(values) == 1) > len(values) else None
    return IDENTIFIER if _numbers_identify(column.name, values) else None


def _numbers_identify(name: str, values: np.ndarray) -> bool:
    """`values` are sorted. A sample of an identifier passes the same tests as the whole."""
    if not (np.isfinite(values[[0, -1]]).all() and (values == np.floor(values)).all()):
        return False
    count, n_distinct = len(values), 1 + np.count_nonzero(values[1:] != values[:-1])
    is_varied, offsets = n_distinct >= min(count, MANY_CODES), values - values[:1].astype(float)
    if is_varied and _KEY_NAME.search(name):
        return True
    if is_varied and _NUMBER_NAME.search(name):
        distinct = np.unique(offsets)
        unevenness = np.abs(distinct / distinct[-1] - np.linspace(0, 1, n_distinct)).max()
        is_even = unevenness * np.sqrt(n_distinct) < EVEN_SPREAD
        if is_even and valley_evidence(distinct)[0] < 1 and distinct[-1] < values[0]:
            return True
    if n_distinct < count:
        return False
    step = max(np.diff(offsets).min(), 1)
    # Ids of 1, 2, 3, of 10, 20, 30, or one row for each hour: too tightly packed never to repeat.
    n_slots = offsets[-1] / (1 if (offsets % step).any() else step) + 1
    return bool(count * count / (2 * n_slots) >= min(MISSED_REPEATS, count / 2))


def _with_clocks(table: Table, reasons: dict[str, str]) -> dict[str, str]:
    """Also the columns that say what a date says, and then the dates that stand alone."""
    columns = list(table.take(slice(COMPARED_ROWS)).columns.values())
    dates = [
        c for c in columns if c.kind == "date" and reasons.get(c.name) not in (EMPTY, CONSTANT)
    ]
    for date in sorted(dates, key=lambda each: np.nanmean(each.values)):
        if reasons.get(date.name) != RESTATES_TIME:
            unjudged = (c for c in columns if c is not date and c.name not in reasons)
            reasons |= {c.name: RESTATES_TIME for c in unjudged if _restates(c, date)}
    rest = [c for c in columns if c.name not in reasons and c.kind != "date"]
    if rest:
        others = np.hstack([_indicators_of(column) for column in rest[:GLANCE]])
        for date in dates:
            own = _indicators_of(date)
            if not dependent_pairs(np.hstack([own, others]))[: own.shape[1], own.shape[1] :].any():
                reasons.setdefault(date.name, LONE_DATE)
    return reasons


def _indicators_of(column: Column) -> np.ndarray:
    if column.kind == "category" or is_tick_box(column):
        codes = column.as_kind("category").values
        return (codes[:, None] == np.argsort(-np.bincount(codes + 1))[:8] - 1).astype(np.float32)
    numbers = column.values[:, None].astype(float)
    return indicators(numbers, numbers[:, :0], 4)


def _restates(column: Column, date: Column) -> bool:
    """Whether it is a part of the calendar, or whole numbers that rise with the date."""
    both = ~(column.missing | date.missing) & np.isfinite(date.values)
    values, seconds = column.values[both], date.values[both]
    if len(values) < FEWEST_TO_JUDGE:
        return False
    codes = np.unique(values, return_inverse=True)[1]
    for part in _calendar_parts(seconds):
        n_pairs = len(np.unique(part * len(codes) + codes))
        if 2 * n_pairs < len(codes) and n_pairs == len(np.unique(part)) == codes.max() + 1:
            return True
    if column.kind == "category" or (
        column.kind == "number" and (values != np.floor(values)).any()
    ):
        return False
    ranks = np.unique(seconds, return_inverse=True)[1]
    return bool(codes.any() and ranks.any() and abs(np.corrcoef(codes, ranks)[0, 1]) > IN_STEP)


def _calendar_parts(seconds: np.ndarray) -> Iterator[np.ndarray]:
    days = (seconds // DAY).astype(np.int64)
    months = days.astype("M8[D]").astype("M8[M]")
    number, weekday = months.astype(np.int64), (days + 3) % 7
    yield from (number // 12, number // 3, number, number % 12 // 3, number % 12)
    yield from (days, days - months.astype("M8[D]").astype(np.int64), weekday, weekday // 5)
    yield (seconds % DAY // 3600).astype(np.int64)
