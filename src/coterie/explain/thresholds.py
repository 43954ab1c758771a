"""Round numbers and dates at which a column can be cut."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coterie.data.table import Column
from coterie.model.terms import CALENDAR, exact

CALENDAR_UNITS = ("Y", "M", "D", "h", "m", "s")  # from the roundest
MOST_DIGITS = 15  # that a float64 keeps


def thresholds(column: Column, most: int, floor: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Up to `most` rising thresholds, and how many digits it takes to say each.

    Each is the roundest between two neighbouring quantiles. A gap in the data lies within one
    such stretch and makes up most of it, so it gets a threshold too. Each has `floor` rows or more
    on either side.
    """
    values = np.sort(column.values[np.isfinite(column.values)]).astype(float)
    if floor > 1:
        values = (
            values.clip(values[floor - 1], values[-floor]) if len(values) > floor else values[:0]
        )
    marks = values[np.diff(values, prepend=-np.inf) > 0]
    if len(marks) > most + 1:
        # Half by rows and half by distinct values, or a column of mostly zeros would get few.
        shares = np.linspace(0, 1, most // 2 + 1)
        picked = [each[(shares * (len(each) - 1)).astype(int)] for each in (values, marks)]
        marks = np.unique(np.concatenate([picked[0], (picked[1][1:] + picked[1][:-1]) / 2]))
    if column.kind == "date":
        marks = np.unique(marks.clip(*CALENDAR))
        return _round_dates(marks[:-1], marks[1:])
    if column.is_time:  # the roundest minute or hour, found as for the moments of one day
        marks = np.unique(marks.clip(0, 86_399))
        cuts, units = _round_dates(marks[:-1] - 0.5, marks[1:] - 0.5)
        return cuts, units - CALENDAR_UNITS.index("h")
    if not is_single(column):
        return _round_numbers(marks[:-1], marks[1:])
    singles = marks.astype(np.float32)
    marks = singles.astype(str).astype(float)  # as the user would write them
    cuts, digits = _round_numbers(marks[:-1], marks[1:])
    return np.where(exact(cuts, True) < singles[1:], cuts, marks[:-1]), digits


def bins(column: Column, cuts: np.ndarray) -> np.ndarray:
    """How many thresholds each cell has passed, or -1 if it is missing."""
    if column.kind == "date":
        passed = np.searchsorted(cuts, column.values, "right")
    else:
        passed = np.searchsorted(exact(cuts, is_single(column)), column.values, "left")
    return np.where(column.missing, -1, passed)


def is_single(column: Column) -> bool:
    return column.values.dtype == np.float32


def rounded(values: Any, direction: Callable[[Any], Any] = np.round, digits: int = 2) -> Any:
    """To a few significant digits."""
    with np.errstate(all="ignore"):
        power = np.floor(np.log10(np.abs(np.where(values == 0, 1, values)))) + 1 - digits
        up, down = 10 ** np.maximum(power, 0), 10 ** np.maximum(-power, 0)
        return direction(values * down / up) * up / down + 0.0


def _round_numbers(lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The roundest number from each low up to, but not at, its high."""
    with np.errstate(all="ignore"):
        power = np.floor(np.log10(highs - lows))
        # Dividing by an exact power of ten gives the float that the decimal is read as.
        up, down = 10 ** np.maximum(power, 0), 10 ** np.maximum(-power, 0)
        chosen, units = lows, np.full(len(lows), np.nan)
        for step in 1, 5, 10:
            middle = np.round((lows / 2 + highs / 2) * down / up / step) * step
            for count in middle - step, middle:
                value = count * up / down
                fits = (lows <= value) & (value < highs)
                chosen, units = np.where(fits, value, chosen), np.where(fits, count, units)
        places = 10.0 ** np.arange(MOST_DIGITS)[:, None]
        digits = ((np.abs(units) >= places) & (units % (10 * places) != 0)).sum(axis=0)
    return chosen + 0.0, np.where(np.isnan(units), MOST_DIGITS, digits)  # -0.0 + 0.0 is 0.0


def _round_dates(lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The roundest moment after each low and up to its high, where a whole second lies there."""
    moments = np.floor(highs).astype("M8[s]")
    floors = [moments.astype(f"M8[{unit}]").astype("M8[s]") for unit in CALENDAR_UNITS]
    starts = np.array(floors).astype(float)
    fits = starts > lows
    found = np.flatnonzero(fits.any(axis=0))
    units = fits.argmax(axis=0)[found]
    return starts[units, found], units + 1
