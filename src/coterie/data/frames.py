"""Tables from the data frames and series of any library, through narwhals, with few copies."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np

from coterie.data import cells, nested
from coterie.data.column import Column
from coterie.data.table import Table, array_names
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError

FEW_ROWS = 64  # so few cells are numbered faster in Python than a library starts its work
_GLANCE = 1_000
_SAVED_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__").fullmatch


def table_from_frame(data: Any) -> Table | None:
    """A frame or a series as a table. None for anything else."""
    try:
        frame = nw.from_native(data, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise _repeated_name(getattr(data, "column_names", data.columns)) from None
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    elif not isinstance(frame, nw.DataFrame | nw.Series):
        if not (hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema")):
            return None
        frame = nw.from_arrow(data, backend="polars")
    from_pandas = frame.implementation.is_pandas()
    if isinstance(frame, nw.Series):
        has_name = frame.name not in (None, "")
        column = column_from_series(str(frame.name) if has_name else array_names(1)[0], frame)
        return Table([column]).replace(from_pandas=from_pandas, has_names=has_name)
    # narwhals takes four times as long as pandas to hand out a column, which one row would feel.
    pairs = frame.to_native().items() if from_pandas else frame.to_dict().items()
    columns = [column_from_series(str(n), s) for n, s in pairs if not _SAVED_INDEX(str(n))]
    if not columns:
        raise DataError("There is no column to form clusters from.")
    if len((table := Table(columns)).names) < len(columns):
        raise _repeated_name([column.name for column in columns])
    table.from_pandas = from_pandas
    return table


def _repeated_name(names: Any) -> DataError:
    name, count = Counter(map(str, names)).most_common(1)[0]
    return DataError(f"{count} columns are named {name!r}. Give each column its own name.")


def column_from_series(name: str, series: Any) -> Column:
    """A series of any library, or one that narwhals has wrapped."""
    if isinstance(dtype := getattr(series, "dtype", None), np.dtype) and dtype.kind != "O":
        return cells.column_from_array(name, series.to_numpy())
    if len(series) <= FEW_ROWS and str(dtype) in ("str", "object", "String"):
        return cells.column_from_objects(name, series.to_list())
    series = nw.from_native(series, series_only=True)
    dtype = series.dtype
    if dtype in (nw.Decimal, nw.Int128, nw.UInt128):
        return Column(name, "number", series.cast(nw.Float64).to_numpy())
    if dtype.is_numeric():
        return cells.column_from_array(name, series.to_numpy())
    if dtype == nw.Date:
        return column_from_series(name, series.cast(nw.Datetime("ms")))
    if dtype in (nw.Datetime, nw.Duration):
        return cells.column_from_array(name, series.to_numpy())
    if dtype == nw.Boolean:
        codes = np.array(series.cast(nw.Int32).fill_null(-1).to_numpy(), np.int32)
        return Column(name, "category", codes, Vocabulary.of([False, True]))
    if dtype in (nw.Categorical, nw.Enum):
        return _from_categorical(name, series)
    if dtype in (nw.List, nw.Array) and (vectors := _as_vectors(series)) is not None:
        return Column(name, "vector", vectors)
    if dtype in (nw.String, nw.Time):
        with suppress(TypeError):  # a pandas column of objects that only starts as text
            return cells.column_from_codes(name, *_factorize(series))
    return cells.column_from_objects(name, series.to_list())


def _from_categorical(name: str, series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if isinstance(dtype, nw.Enum):
        order = list(dtype.categories)
    elif series.implementation.is_pyarrow():  # whose dictionaries may hold anything
        arrow = series.to_native().combine_chunks()
        if arrow.type.value_type not in ("string", "large_string"):
            return cells.column_from_objects(name, series.to_list())
        order = arrow.dictionary.to_pylist() if arrow.type.ordered else []
    else:
        order = []
    column = cells.column_of_categories(name, *_factorize(series))
    if not order:
        return column
    categories = cells.column_of_categories(name, np.empty(0, np.int32), order, True).categories
    return Column.of_categories(name, column.codes_in(categories), categories, is_ordered=True)


def _as_vectors(series: nw.Series[Any]) -> np.ndarray | None:
    """The 2-D array under lists of one length, if they are vectors."""
    dtype: Any = series.dtype
    if not (dtype.inner.is_numeric() and nested.are_vectors(series.head(nested.GLANCE).to_list())):
        return None
    lists = series.to_polars()
    if series.dtype == nw.List:
        lengths = lists.list.len()
        if lengths.has_nulls() or lengths.min() != lengths.max():
            return None
        lists = lists.list.to_array(lengths[0])
    return None if lists.has_nulls() else lists.to_numpy()


def _factorize(series: nw.Series[Any]) -> tuple[np.ndarray, list[Any]]:
    """Int32 positions in a list of the distinct values. narwhals has no call for that."""
    if series.implementation.is_pandas_like():
        codes, values = series.to_native().factorize()
        return codes.astype(np.int32), values.tolist()
    polars = series.to_polars()
    if series.dtype != nw.Time:
        return factorize_text(polars)
    ranks = polars.rank("dense").cast(int).fill_null(0).to_numpy()
    return (ranks - 1).astype(np.int32), polars.drop_nulls().unique().sort().to_list()


def factorize_text(series: Any) -> tuple[np.ndarray, list[str]]:
    """A Polars series of text as int32 positions (-1 for null) in a list of its distinct values."""
    import polars as pl

    for rows in series[:_GLANCE], series:  # the first rows often show every value
        values = rows.drop_nulls().unique(maintain_order=True).cast(pl.String)
        if len(rows) == len(series) or len(values) < _GLANCE / 10:
            codes = series.cast(pl.String).cast(pl.Enum(values), strict=False).to_physical()
            if codes.null_count() == series.null_count():
                break
    return codes.cast(pl.Int32).fill_null(-1).to_numpy(writable=True), values.to_list()
