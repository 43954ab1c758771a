"""The one place that gives a column its kind, whether its cells came from a frame or a file."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from itertools import compress
from numbers import Number
from typing import Any

import numpy as np

from coterie.data import nested
from coterie.data.column import Column
from coterie.data.vocabulary import Vocabulary, objects
from coterie.errors import DataError, RowError

_NESTED = (*nested.LISTS, set, frozenset, Mapping)


class Numbering(dict[Hashable, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Hashable) -> int:
        number = self[key] = len(self)
        return number


def column_from_array(name: str, values: np.ndarray) -> Column:
    match values.dtype.kind:
        case "i" | "u" | "f":
            return Column(name, "number" if values.ndim == 1 else "vector", values)
        case "b" if values.ndim == 1:
            return Column(name, "category", values.astype(np.int32), Vocabulary.of([False, True]))
        case "M":
            return Column(name, "date", (values - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
        case "m":
            return Column(name, "number", values / np.timedelta64(1, "s"))
        case "c":
            raise DataError(f"Complex data not supported: column {name!r} must be real.")
    return column_from_objects(name, values.tolist())


def column_from_objects(name: str, cells: Sequence[Any]) -> Column:
    first = first_present(cells)
    if type(first) in (int, float) and set(map(type, cells)) <= {int, float, type(None)}:
        return Column(name, "number", np.array(cells, float))
    if not isinstance(first, _NESTED):
        numbering = Numbering()
        with suppress(TypeError):  # a later cell is a list
            codes = np.fromiter(map(numbering.__getitem__, cells), np.int32, len(cells))
            return column_from_codes(name, codes, list(numbering))
    return _column_of_lists(name, objects(cells))


def column_from_codes(name: str, codes: np.ndarray, values: list[Any]) -> Column:
    """From int32 positions in distinct values. Values that are all of one kind make that kind."""
    codes, values = without_missing(codes, values)
    types = set(map(type, values))
    if all(issubclass(each, Number) and each is not bool for each in types):
        return Column(name, "number", np.array([*values, np.nan], float)[codes])
    if {each.__name__ for each in types} == {"Period"}:
        return column_from_codes(name, codes, [period.start_time for period in values])
    for family, dtype in (date, "M8[us]"), (timedelta, "m8[us]"):
        if all(issubclass(each, family) for each in types):
            return column_from_array(name, np.array([*map(_in_utc, values), None], dtype)[codes])
    if types == {time}:
        seconds = [t.hour * 3600 + t.minute * 60 + t.second + t.microsecond / 1e6 for t in values]
        return Column(name, "number", np.array([*seconds, np.nan])[codes], is_time=True)
    if nested.is_printed_vector(values[0]) and nested.are_vectors(
        map(nested.parse_vector, values[: nested.GLANCE])
    ):
        return _column_of_lists(name, objects([*map(nested.parse_vector, values), None])[codes])
    return column_of_categories(name, codes, values)


def column_of_categories(
    name: str, codes: np.ndarray, values: list[Any], is_ordered: bool = False
) -> Column:
    """From int32 positions in distinct values, which stay categories even if they are numbers."""
    codes, values = without_missing(codes, values)
    if values and type(values[0]).__name__ in ("Interval", "Period"):  # as `pandas.cut` gives
        values = list(map(str, values))
    return Column.of_categories(name, codes, Vocabulary.of(values), is_ordered)


def _column_of_lists(name: str, cells: np.ndarray) -> Column:
    column = Column(name, "list", cells)
    with suppress(RowError):  # a ragged column is refused only if it is used
        return column.as_kind("vector") if nested.are_vectors(cells) else column
    return column


def _in_utc(moment: Any) -> Any:
    offset = moment.utcoffset() if getattr(moment, "tzinfo", None) else None
    return moment if offset is None else moment.replace(tzinfo=None) - offset


def without_missing(codes: np.ndarray, values: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Drop None, NaN and empty text from the values. Their codes become -1."""
    if set(map(type, values)) <= {str, int} and "" not in values:
        return codes, values
    present = np.array([not is_missing(value) for value in values] + [False])
    renumbered = np.where(present, np.cumsum(present) - 1, -1).astype(np.int32)
    return renumbered[codes], list(compress(values, present))


def first_present(cells: Any) -> Any:
    return next((cell for cell in cells if not is_missing(cell)), None)


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")
