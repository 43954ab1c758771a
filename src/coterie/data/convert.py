"""From whatever a user passes to a `Table` or to `Baskets`."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from math import prod
from numbers import Real
from typing import Any

import numpy as np

from coterie.data import frames
from coterie.data.baskets import Baskets, Rows, as_counts
from coterie.data.table import BLOCK_CELLS, Column, MatrixTable, Table
from coterie.data.vocabulary import Vocabulary, column_numbers
from coterie.errors import DataError, some_of
from coterie.kernels.threads import map_blocks

Names = Sequence[str | int] | str | None

DENSE_ENOUGH = 1 / 3  # from here, a dense copy is at most twice the size of the sparse matrix
SPARE_COLUMNS = 1 << 22  # a matrix wider than this and than its entries keeps only used columns


def is_sparse(data: Any) -> bool:
    return frames.is_from("scipy.sparse", data, "sparray", "spmatrix")


def column_names(data: Any) -> tuple[str, ...] | None:
    """The names of the columns as given, before any are chosen. None for arrays and lists."""
    if isinstance(data, Table):
        return data.names
    if frames.is_from("pandas", data, "DataFrame"):
        return tuple(map(str, data.columns))
    if frames.is_from("polars", data, "DataFrame"):
        return tuple(data.columns)
    return data.dtype.names if isinstance(data, np.ndarray) else None


def unwrap(data: Any, *, lists_are_items: bool) -> Any:
    """One of: a frame, an array of rows, a sparse matrix, a list of rows of items, or `Rows`."""
    if isinstance(data, Baskets | Table) or is_sparse(data):
        return data
    if isinstance(data, str | bytes) or hasattr(data, "__fspath__"):
        raise DataError(f"Expected data, got {data!r:.60}. To open a file, use coterie.read(path).")
    if not isinstance(data, np.ndarray):
        if _are_records(data, lists_are_items):
            import polars

            return polars.DataFrame(data, infer_schema_length=None, strict=False)
        if (frame := frames.as_frame(data)) is not None:
            return frame
        if isinstance(data, Mapping) or not (
            isinstance(data, Iterable) or hasattr(data, "__array__")
        ):
            raise DataError(
                f"Expected an array, a frame or a list of rows, got {type(data).__name__}."
            )
        if lists_are_items and hasattr(data, "to_pylist"):
            return data.to_pylist()
        if lists_are_items and not hasattr(data, "__array__"):
            return list(data)
        if lists_are_items and hasattr(data, "to_list"):
            return data.to_list()
        data = _array_from_lists(data)
    elif np.ma.is_masked(data):
        data = np.ma.filled(data.astype(float), np.nan)
    array = np.asarray(data)
    if array.ndim == 1 and array.dtype == object and lists_are_items:
        return array.tolist()
    if array.ndim != (1 if array.dtype.names else 2):
        raise DataError(
            f"Expected rows and columns, got an array of shape {array.shape}. "
            "Reshape your data: array.reshape(-1, 1) is one column, array.reshape(1, -1) one row."
        )
    if not array.dtype.names and not array.shape[1]:
        raise DataError(
            f"Found 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    return array


def _are_records(data: Any, may_be_counts: bool) -> bool:
    """Whether this is a list of dicts by column name. Counts by item have keys that differ."""
    if not (isinstance(data, list) and data and all(isinstance(row, dict) for row in data)):
        return False
    names = data[0].keys()
    if may_be_counts and any(row.keys() != names for row in data):
        return False
    return bool(names) and all(isinstance(name, str) for name in names)


def is_grid(data: Any, width: int | None) -> bool:
    """Whether this is a list of rows that all have this length."""
    if not (isinstance(data, list) and data):
        return False
    return all(isinstance(row, list | tuple | np.ndarray) and len(row) == width for row in data)


def is_dense_enough(matrix: Any) -> bool:
    return bool(matrix.nnz >= DENSE_ENOUGH * prod(matrix.shape))


def _array_from_lists(data: Any) -> np.ndarray:
    rows = data if hasattr(data, "__array__") else list(data)
    try:
        array = np.asarray(rows)
    except ValueError:
        raise DataError("The rows differ in length. For rows of items, use SetClusterer.") from None
    return np.array(rows, object) if array.dtype.kind == "U" else array  # numbers stay numbers


def to_rows(data: Any, columns: Names = None, ignore: Names = None) -> Rows:
    """Unwrapped data as rows, formed by `columns` less `ignore`, and the others passed through."""
    if isinstance(data, list | Baskets) or is_sparse(data):
        return _without_columns(data, columns, ignore)
    if isinstance(data, np.ndarray | Table):
        table = data if isinstance(data, Table) else frames.table_from_array(data)
        if columns is None and not listed(ignore):
            return table
        others = list(table.passthrough.columns.values()) if table.passthrough else []
        everything = Table([*table.columns.values(), *others], weights=table.weights)
        used = choose(everything.names, table.names if columns is None else columns, ignore)
        forming = set(used)
        rest = [name for name in everything.names if name not in forming]
        return everything.select(used, everything.select(rest) if rest else None)
    return _from_frame(frames.series_by_name(data), columns, ignore)


def once(data: Any) -> Any:
    """Unwrapped data that will be used twice: a frame as a table, unless it holds lists."""
    if frames.as_frame(data) is None:
        return data
    series = frames.series_by_name(data)
    if any(map(frames.holds_lists, series.values())):
        return data
    table = Table([frames.column_from_series(*each) for each in series.items()])
    table.from_pandas = frames.is_from("pandas", data, "DataFrame")
    return table


def head(data: Any, count: int) -> Any:
    """The first rows of unwrapped data, in the same form."""
    if isinstance(data, Rows):
        return data.take(slice(count))
    return data.tocsr()[:count] if is_sparse(data) else getattr(data, "iloc", data)[:count]


def listed(names: Names) -> list[str | int]:
    return [] if names is None else [names] if isinstance(names, str | int) else list(names)


def choose(names: Sequence[str], columns: Names, ignore: Names) -> list[str]:
    """The names that are in `columns` and not in `ignore`. Both may hold names or positions."""
    known = set(names)

    def resolve(chosen: Names) -> set[str]:
        found = set()
        for each in listed(chosen):
            if str(each) in known:
                found.add(str(each))
            elif isinstance(each, int | np.integer) and -len(names) <= each < len(names):
                found.add(names[each])
            else:
                raise DataError(f"There is no column {each!r}. The columns are {some_of(names)}.")
        return found

    wanted = (known if columns is None else resolve(columns)) - resolve(ignore)
    if not wanted:
        raise DataError("There is no column to form clusters from.")
    return [name for name in names if name in wanted]


def _without_columns(data: Any, columns: Names, ignore: Names) -> Baskets:
    if isinstance(data, Baskets):
        baskets = data
    else:
        baskets = _from_lists(data) if isinstance(data, list) else _from_sparse(data)
    if (columns is not None or listed(ignore)) and not isinstance(data, Baskets):
        raise DataError("`columns` and `ignore` need a table, and these are rows of items.")
    return baskets


def _from_frame(series: dict[str, Any], columns: Names, ignore: Names) -> Rows:
    used = choose(list(series), columns, ignore)
    lists = [name for name in series if frames.holds_lists(series[name])]
    if len(forming_lists := [name for name in lists if name in used]) == 1 == len(used):
        rows: Rows = _from_lists(series[forming_lists[0]].to_list())
    else:
        rows = Table([frames.column_from_series(name, series[name]) for name in used])
    skipped = {*used, *lists}
    rest = [frames.column_from_series(n, each) for n, each in series.items() if n not in skipped]
    passthrough = Table(rest) if rest else None
    return (
        replace(rows, passthrough=passthrough)
        if isinstance(rows, Baskets)
        else rows.select(used, passthrough)
    )


class _Numbering(dict[Hashable, int]):
    def __missing__(self, item: Hashable) -> int:
        number = self[item] = len(self)
        return number


def _from_lists(rows: list[Any]) -> Baskets:
    counts = None
    if not set(map(type, rows)) <= {list, tuple, set, frozenset}:
        rows = [_items_of(row, number) for number, row in enumerate(rows)]
        if dict in map(type, rows):
            each = (row.values() if type(row) is dict else [1] * len(row) for row in rows)
            counts = as_counts(np.fromiter(chain.from_iterable(each), float))
    starts = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=starts[1:])
    numbering = _Numbering()
    try:
        numbers = map(numbering.__getitem__, chain.from_iterable(rows))
        indices = np.fromiter(numbers, np.int32, starts[-1])
    except TypeError as error:
        raise DataError(f"Items must be hashable, such as text or numbers ({error}).") from None
    codes, items = frames.without_missing(indices, list(numbering))
    return Baskets.from_entries(starts, codes, Vocabulary.of(items), counts)


def _items_of(row: Any, number: int) -> list[Hashable] | dict[Hashable, float]:
    if frames.is_missing(row):
        return []
    if isinstance(row, str | bytes) or not isinstance(row, Iterable):
        raise DataError(
            f"Row {number} is {row!r:.60}, and not a list of items. "
            "Split text into words first, as in [line.split() for line in lines]."
        )
    if isinstance(row, Mapping):  # counts by item, or a record of categories
        counts = {
            (key, v) if isinstance(v, str) else key: float(v) if isinstance(v, Real) else 1.0
            for key, v in row.items()
            if not frames.is_missing(v) and v
        }
        if min(counts.values(), default=0) < 0:
            raise _negative(f"row {number}")
        return counts
    return row.tolist() if isinstance(row, np.ndarray) else list(row)


def _negative(where: str) -> DataError:
    return DataError(
        f"Negative values in data: {where} has one, but sets take counts or 0/1. "
        "For measurements, use TableClusterer."
    )


def _from_sparse(matrix: Any) -> Baskets:
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise DataError("A sparse matrix must have rows and columns of real numbers.")
    matrix = matrix.tocsr()
    stored = matrix.data[: matrix.nnz]
    are_ones = all(map_blocks(lambda a, b: (stored[a:b] == 1).all(), len(stored), BLOCK_CELLS))
    if not (matrix.has_canonical_format and (are_ones or stored.min() > 0)):
        matrix = matrix.copy()  # the caller's matrix is never changed
        matrix.sum_duplicates()
        if (negative := matrix.data < 0).any():
            raise _negative(f"column {matrix.indices[negative.argmax()]}")
        matrix.data[np.isnan(matrix.data)] = 0
        matrix.eliminate_zeros()
        stored, are_ones = matrix.data, False
    indices = matrix.indices[: matrix.nnz]
    if matrix.shape[1] > max(SPARE_COLUMNS, len(indices)):
        columns, indices = np.unique(indices, return_inverse=True)
        items = Vocabulary(columns.astype(np.int64))
    else:
        items = column_numbers(matrix.shape[1])
    return Baskets(
        np.require(matrix.indptr, np.int64, ["C", "W"]),
        np.require(indices, np.int32, ["C", "W"]),
        items,
        "counts",
        counts=None if are_ones else as_counts(stored),
    )


def is_flag(column: Column) -> bool:
    values = column.categories.values
    return column.kind == "category" and all(isinstance(value, bool) for value in values)


def holds_counts(table: Table) -> bool:
    """Whether every column is a number or a flag, so that a column and not a cell is an item."""
    if isinstance(table, MatrixTable):
        return True
    return all(column.kind == "number" or is_flag(column) for column in table.columns.values())


def counts_as_items(table: Table, items: Vocabulary) -> Baskets:
    """Each column is an item, present where it is above zero."""
    if not isinstance(table, MatrixTable):
        table = Table(
            [c.as_kind("number") for c in table.columns.values()], table.passthrough, table.weights
        )
    width = len(table.names)

    def scan(start: int, stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        if isinstance(table, MatrixTable):
            block = table.matrix[start:stop]  # in its own dtype, which may be 8 times smaller
        else:
            block = table.numbers(table.names, slice(start, stop))
        if (negative := block < 0).any():
            raise _negative(f"column {table.names[negative.any(axis=0).argmax()]!r}")
        cells = np.flatnonzero(block > 0)
        firsts = np.arange(stop - start + 1) * width
        lengths = np.diff(np.searchsorted(cells, firsts))
        counts = as_counts(block.take(cells))
        return lengths, (cells - np.repeat(firsts[:-1], lengths)).astype(np.int32), counts

    blocks = map_blocks(scan, len(table), table.block_rows)
    starts = np.cumsum(np.concatenate([[0], *(lengths for lengths, _, _ in blocks)]))
    indices = np.concatenate([np.empty(0, np.int32), *(indices for _, indices, _ in blocks)])
    counts = None
    if any(some is not None for _, _, some in blocks):
        counts = np.concatenate([np.ones(len(i), "f4") if c is None else c for _, i, c in blocks])
    return Baskets(starts, indices, items, "counts", table.passthrough, counts, table.weights)


def cells_as_items(table: Table) -> Baskets:
    """Each pair of a column's name and a value is an item. A missing cell is none."""
    items: list[Hashable] = []
    cells = np.empty((len(table), len(table.names)), np.int32)
    for target, source in zip(cells.T, table.columns.values(), strict=True):
        column = source.as_kind("category")
        target[:] = np.where(column.values < 0, -1, column.values + len(items))
        items.extend((column.name, value) for value in column.categories.values)
    starts = np.arange(len(table) + 1) * len(table.names)
    vocabulary = Vocabulary(np.fromiter(items, object, len(items)))
    baskets = Baskets.from_entries(starts, cells.ravel(), vocabulary)
    return replace(baskets, form="cells", passthrough=table.passthrough, weights=table.weights)
