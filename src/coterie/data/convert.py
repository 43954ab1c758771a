"""From whatever a user passes to a table, or to rows of items, before any choice is made."""

import sys
from collections.abc import Iterable, Mapping
from math import prod
from numbers import Number
from typing import Any

import numpy as np

from coterie.data import cells, items
from coterie.data.baskets import Baskets, Rows
from coterie.data.nested import LISTS
from coterie.data.table import MatrixTable, Table, array_names
from coterie.errors import DataError, RowError

TEXT = "text"  # the name of the column that a list of strings becomes
DENSE_ENOUGH = 1 / 3  # from here, a dense copy is at most twice the size of the sparse matrix
SMALL_MATRIX = 1 << 24  # cells that are cheap to make dense, however few are stored


def is_from(library: str, data: Any, *classes: str) -> bool:
    """`isinstance`, without importing a library that the caller has not."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, c) for c in classes))


def is_sparse(data: Any) -> bool:
    return is_from("scipy.sparse", data, "sparray", "spmatrix")


def is_dense_enough(matrix: Any) -> bool:
    return bool(matrix.nnz >= DENSE_ENOUGH * prod(matrix.shape))


def is_grid(data: Any, width: int | None) -> bool:
    """Whether this is a list of rows that all have this length."""
    if not (isinstance(data, list) and data):
        return False
    return all(isinstance(row, LISTS) and len(row) == width for row in data)


def unwrap(data: Any) -> Any:
    """A `Table` of all the columns, or else `Baskets`, a sparse matrix or a list of rows.

    The last two may be a table or rows of items: `as_table` and `as_baskets` settle that.
    """
    if isinstance(data, Baskets | Table) or is_sparse(data):
        return data
    if isinstance(data, str | bytes) or hasattr(data, "__fspath__"):
        raise DataError(
            f"Expected data, got {data!r:.60}. To open a file, use coterie.read(path). "
            "One text goes in a list."
        )
    if not isinstance(data, list | np.ndarray):
        from coterie.data.frames import table_from_frame

        if is_from("pyarrow", data, "Array"):  # narwhals knows only the chunked kind
            data = sys.modules["pyarrow"].chunked_array([data])
        if (table := table_from_frame(data)) is not None:
            return _from_series(table) if _is_series(data) else table
        if isinstance(data, Mapping) or not (
            isinstance(data, Iterable) or hasattr(data, "__array__")
        ):
            raise DataError(
                f"Expected an array, a frame or a list of rows, got {type(data).__name__}."
            )
        data = np.asarray(data) if hasattr(data, "__array__") else list(data)
    if isinstance(data, np.ndarray):
        if data.ndim != 1 or data.dtype.kind not in "OUT":
            return _from_array(data)
        data = data.tolist()
    return _from_list(data)


def as_table(data: Any) -> Table:
    """Unwrapped data as a table."""
    if isinstance(data, Baskets):
        raise DataError("These are rows of items and not a table. Use SetClusterer or CABOSFV.")
    if is_sparse(data):
        if prod(data.shape) > SMALL_MATRIX and not is_dense_enough(data):
            raise DataError(
                "This sparse matrix would be far larger as a table. For counts use SetClusterer, "
                "and for measurements pass matrix.toarray()."
            )
        return _from_array(data.toarray())
    if not isinstance(data, list):
        return data
    if data and all(isinstance(row, Mapping) for row in data):
        return _from_records(data)
    try:
        array = np.asarray(data)
    except ValueError:
        lengths = [len(row) if isinstance(row, LISTS) else 0 for row in data]
        usual = np.bincount(lengths).argmax()
        row = int(np.argmax(np.not_equal(lengths, usual)))
        advice = "The rows differ in length. For rows of items, use SetClusterer."
        raise RowError(row, f"has {lengths[row]} values, and most have {usual}. {advice}") from None
    return _from_array(np.array(data, object) if array.dtype.kind == "U" else array)


def as_baskets(data: Any) -> Baskets:
    """Unwrapped data that is not a table, as rows of items."""
    if isinstance(data, Baskets):
        return data
    return items.from_lists(data) if isinstance(data, list) else items.from_sparse(data)


def to_rows(data: Any) -> Rows:
    """A table if the data has columns, and else rows of items."""
    data = unwrap(data)
    return data if isinstance(data, Table) else as_baskets(data)


def _is_series(data: Any) -> bool:
    return not (hasattr(type(data), "columns") or hasattr(type(data), "schema"))


def _from_series(table: Table) -> Any:
    """A series of lists is those rows, and one of strings is text."""
    (column,) = table.columns.values()
    if column.kind == "list":
        return _from_list(column.values.tolist())
    if items.holds_printed_lists(table):
        return table
    if column.kind == "category" and isinstance(cells.first_present(column.categories.values), str):
        table = table if table.has_names else table.renamed([TEXT])
        return table.replace(text=table.names[0])
    return table


def _from_list(rows: list[Any]) -> Any:
    first = cells.first_present(rows)
    if isinstance(first, str):
        for number, row in enumerate(rows):
            if not isinstance(row, str | Number) and not cells.is_missing(row):
                raise RowError(number, f"is {row!r:.60}, but the rows before it are text.")
        numbering = cells.Numbering()
        codes = np.fromiter(map(numbering.__getitem__, rows), np.int32, len(rows))
        column = cells.column_from_codes(TEXT, codes, list(numbering))
        is_text = column.kind == "category"
        return Table([column]).replace(text=TEXT if is_text else None, has_names=False)
    if isinstance(first, Number):
        raise _not_rows_and_columns((len(rows),))
    # Records have the same keys, which name columns. Counts by item have keys that differ.
    are_records = isinstance(first, dict) and first and all(isinstance(key, str) for key in first)
    if are_records and all(isinstance(row, dict) and row.keys() == first.keys() for row in rows):
        return _from_records(rows)
    return rows


def _from_records(rows: list[Any]) -> Table:
    if not (keys := dict.fromkeys(key for row in rows for key in row)):
        raise DataError("There is no column to form clusters from.")
    return Table([cells.column_from_objects(str(k), [row.get(k) for row in rows]) for k in keys])


def _from_array(array: np.ndarray) -> Table:
    if np.ma.is_masked(array):
        array = np.ma.filled(array.astype(float), np.nan)
    array = np.asarray(array)
    if array.ndim != (1 if array.dtype.names else 2):
        raise _not_rows_and_columns(array.shape)
    if names := array.dtype.names:
        return Table([cells.column_from_array(name, array[name]) for name in names])
    if not (names := array_names(array.shape[1])):
        raise DataError(
            f"Found 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    table: Table
    if array.dtype.kind in "iuf":
        table = MatrixTable(array, names)
    else:
        table = Table(list(map(cells.column_from_array, names, array.T, strict=True)))
    table.has_names = False
    return table


def _not_rows_and_columns(shape: tuple[int, ...]) -> DataError:
    return DataError(
        f"Expected rows and columns, got an array of shape {shape}. "
        "Reshape your data: array.reshape(-1, 1) is one column, array.reshape(1, -1) one row."
    )
