"""Columns from pandas, Polars and Arrow frames and from arrays, without needless copies."""

import sys
from collections import Counter
from collections.abc import Sequence
from datetime import date, time, timedelta
from functools import lru_cache
from itertools import compress
from numbers import Number
from typing import Any

import numpy as np

from coterie.data.table import Column, MatrixTable, Table
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError


def is_from(library: str, data: Any, *classes: str) -> bool:
    """`isinstance`, without importing a library that the caller has not."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, c) for c in classes))


def as_frame(data: Any) -> Any:
    """A pandas or Polars frame for anything that has named columns, else None."""
    if is_from("pandas", data, "DataFrame") or is_from("polars", data, "DataFrame"):
        return data
    if is_from("polars", data, "LazyFrame"):
        return data.collect()
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        import polars

        return polars.DataFrame(data)
    return None


def series_by_name(frame: Any) -> dict[str, Any]:
    pairs = frame.items() if is_from("pandas", frame, "DataFrame") else frame.to_dict().items()
    named = [(str(name), series) for name, series in pairs]
    if len(by_name := dict(named)) < len(named):
        name, count = Counter(name for name, _ in named).most_common(1)[0]
        raise DataError(f"{count} columns are named {name!r}. Give each column its own name.")
    return by_name


def holds_lists(series: Any) -> bool:
    if is_from("polars", series, "Series"):
        return bool(series.dtype.is_nested())
    if series.dtype.kind != "O" or series.dtype.name in ("str", "string", "category"):
        return False
    first = next((cell for cell in series if not is_missing(cell)), None)
    return isinstance(first, list | set | frozenset | tuple | np.ndarray)


def column_from_series(name: str, series: Any) -> Column:
    return (_from_polars if is_from("polars", series, "Series") else _from_pandas)(name, series)


@lru_cache(maxsize=8)
def array_names(count: int) -> tuple[str, ...]:
    """The names of an array's columns, as in scikit-learn."""
    return tuple(f"x{position}" for position in range(count))


def table_from_array(array: np.ndarray) -> Table:
    names = array.dtype.names or array_names(array.shape[1])
    if array.dtype.kind in "iuf":
        return MatrixTable(array, names)
    columns = [array[name] for name in names] if array.dtype.names else array.T
    return Table([_from_array(name, values) for name, values in zip(names, columns, strict=True)])


def _from_array(name: str, values: np.ndarray) -> Column:
    match values.dtype.kind:
        case "i" | "u" | "f":
            return Column(name, "number", values)
        case "b":
            return Column(name, "category", values.astype(np.int32), Vocabulary.of([False, True]))
        case "M":
            return Column(name, "date", (values - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
        case "m":
            return Column(name, "number", values / np.timedelta64(1, "s"))
        case "c":
            raise DataError(f"Complex data not supported: column {name!r} must be real.")
    return _from_objects(name, values.tolist())


def _from_objects(name: str, cells: Sequence[Any]) -> Column:
    positions: dict[Any, int] = {}
    try:
        codes = [positions.setdefault(cell, len(positions)) for cell in cells]
    except TypeError:
        raise _nested(name) from None
    return _from_codes(name, np.array(codes, np.int32), list(positions))


def _from_codes(name: str, codes: np.ndarray, values: list[Any]) -> Column:
    """Objects that are all numbers, or all dates, make a column of that kind."""
    codes, values = without_missing(codes, values)
    types = set(map(type, values))
    if all(issubclass(each, Number) and each is not bool for each in types):
        return Column(name, "number", np.array([*values, np.nan], float)[codes])
    for family, dtype in (date, "M8[us]"), (timedelta, "m8[us]"):
        if all(issubclass(each, family) for each in types):
            return _from_array(name, np.array([*values, None], dtype)[codes])
    if types == {time}:
        seconds = [t.hour * 3600 + t.minute * 60 + t.second + t.microsecond / 1e6 for t in values]
        return Column(name, "number", np.array([*seconds, np.nan])[codes], is_time=True)
    return Column.of_categories(name, codes, Vocabulary.of(values))


def without_missing(codes: np.ndarray, values: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Drop None, NaN and empty text from the values. Their codes become -1."""
    if set(map(type, values)) <= {str, int} and "" not in values:
        return codes, values
    present = np.array([not is_missing(value) for value in values] + [False])
    renumbered = np.where(present, np.cumsum(present) - 1, -1).astype(np.int32)
    return renumbered[codes], list(compress(values, present))


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _nested(name: str) -> DataError:
    return DataError(
        f"Column {name!r} holds lists or records. Ignore it, or cluster it alone as rows of items."
    )


def _from_pandas(name: str, series: Any) -> Column:
    dtype = series.dtype
    if dtype.name == "category":
        codes = series.cat.codes.to_numpy(np.int32)
        codes, values = without_missing(codes, dtype.categories.tolist())
        return Column.of_categories(name, codes, Vocabulary.of(values), dtype.ordered)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_array(name, series.to_numpy())
    if dtype.kind in "iuf":
        return Column(name, "number", series.to_numpy(float, na_value=np.nan))
    if dtype.kind == "M":
        return _from_array(name, series.to_numpy("M8[us]", na_value=np.datetime64("NaT", "us")))
    try:
        codes, values = series.factorize()
    except (TypeError, NotImplementedError):
        raise _nested(name) from None
    return _from_codes(name, codes.astype(np.int32), values.tolist())


def _from_polars(name: str, series: Any) -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype.is_nested():
        raise _nested(name)
    if dtype in (pl.Decimal, pl.Int128, pl.Null):
        return Column(name, "number", series.cast(pl.Float64).to_numpy())
    if dtype == pl.Time:
        return Column(name, "number", series.to_physical().to_numpy() / 1e9, is_time=True)
    if dtype.is_numeric() or dtype.is_temporal():
        return _from_array(name, series.to_numpy())
    if dtype == pl.Boolean:
        codes = series.cast(pl.Int32).fill_null(-1).to_numpy(writable=True)
        return Column(name, "category", codes, Vocabulary.of([False, True]))
    if dtype in (pl.Object, pl.Binary):
        return _from_objects(name, series.to_list())
    if dtype == pl.Enum:
        codes = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy(writable=True)
        codes, values = without_missing(codes, dtype.categories.to_list())
        return Column.of_categories(name, codes, Vocabulary.of(values), is_ordered=True)
    codes, values = factorize_text(series)
    return _from_codes(name, codes, values)


def factorize_text(series: Any) -> tuple[np.ndarray, list[str]]:
    """A Polars series of text as int32 positions (-1 for null) in a list of its distinct values."""
    import polars as pl

    values = series.drop_nulls().unique(maintain_order=True).cast(pl.String)
    codes = series.cast(pl.String).cast(pl.Enum(values)).to_physical().cast(pl.Int32)
    return codes.fill_null(-1).to_numpy(writable=True), values.to_list()
