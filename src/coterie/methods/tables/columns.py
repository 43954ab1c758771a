"""Which columns cannot help to form clusters, and why."""

import re

import numpy as np

from coterie.data.table import Column, Table

EMPTY = "has no values"
CONSTANT = "has the same value in every row"
IDENTIFIER = "is an identifier"
FREE_TEXT = "is an identifier or free text: most of its values occur once"

FEWEST_TO_JUDGE = 10  # fewer values than this all differ by chance
MISSED_REPEATS = 8  # measurements avoid this many expected repeats once in e^8 = 3,000 columns
LONG_NUMBER = 1e5  # codes drawn at random have six digits or more
EVEN_SPREAD = 1.95  # Kolmogorov's statistic, which uniform values pass 999 times in 1,000
MANY_CODES = 50  # a column named like a key, with fewer values than this, is a class
GLANCE = 64  # rows that are enough to clear most columns without sorting them

# "id", "CUST_ID", "movieId", "ID#", "Invoice No." and "Sample Number", but not "paid" or "NO".
_KEY_NAME = re.compile(
    r"(?:(?<![A-Za-z])(?i:u?id|key)|(?<=[a-z])(?:I[Dd]|Key|No)|\w[ _](?i:no|nr|number)|#)\.?$"
)


def unhelpful(table: Table) -> dict[str, str]:
    """The reason to leave out each column that cannot help. Row order does not matter."""
    cleared = plainly_measured(table)
    reasons = {name: _reason(table.columns[name]) for name in table.names if name not in cleared}
    return {name: reason for name, reason in reasons.items() if reason}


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
        return CONSTANT
    if len(values) < FEWEST_TO_JUDGE:
        return None
    if column.kind == "category":
        return FREE_TEXT if 2 * np.sum(np.bincount(values) == 1) > len(values) else None
    return IDENTIFIER if _numbers_identify(column, values) else None


def _numbers_identify(column: Column, values: np.ndarray) -> bool:
    """`values` are sorted. A sample of an identifier passes the same tests as the whole."""
    if not (np.isfinite(values[[0, -1]]).all() and (values == np.floor(values)).all()):
        return False
    count, n_distinct = len(values), 1 + np.count_nonzero(values[1:] != values[:-1])
    if _KEY_NAME.search(column.name) and n_distinct >= min(count, MANY_CODES):
        return True
    if n_distinct < count:
        return False
    offsets = values.astype(float) - float(values[0])
    step = max(np.diff(offsets).min(), 1)
    # Ids of 1, 2, 3, of 10, 20, 30, or one row for each hour: too tightly packed never to repeat.
    n_slots = offsets[-1] / (1 if (offsets % step).any() else step) + 1
    if count * count / (2 * n_slots) >= min(MISSED_REPEATS, count / 2):
        return True
    if column.kind == "date" or count < MANY_CODES or offsets[-1] < LONG_NUMBER:
        return False
    unevenness = np.abs(offsets / offsets[-1] - np.linspace(0, 1, count)).max()
    return bool(unevenness * np.sqrt(count) < EVEN_SPREAD)
