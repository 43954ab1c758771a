"""Baskets from lists, sparse matrices and tables."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from coterie.data.baskets import Baskets, as_counts
from coterie.data.cells import Numbering, is_missing, without_missing
from coterie.data.column import Column
from coterie.data.nested import parse_items
from coterie.data.table import BLOCK_CELLS, MatrixTable, Table
from coterie.data.vocabulary import Vocabulary, column_numbers, objects
from coterie.errors import DataError, RowError
from coterie.kernels.threads import map_blocks

SPARE_COLUMNS = 1 << 22  # a matrix wider than this and than its entries keeps only used columns
GLANCE = 1_000  # rows that show whether a table is padded baskets
MOST_HELD = 0.6  # of all items are in the mean basket; a table of measurements has few zeros
FEWEST_CELLS = 20  # fewer may all be above zero by chance
MOST_REPEATING = 0.2  # of padded baskets hold an item twice; answers to questions repeat far more


def from_lists(rows: list[Any]) -> Baskets:
    counts = None
    if not set(map(type, rows)) <= {list, tuple, set, frozenset}:
        rows = [_items_of(row, number) for number, row in enumerate(rows)]
        if dict in map(type, rows):
            each = (row.values() if type(row) is dict else [1] * len(row) for row in rows)
            counts = as_counts(np.fromiter(chain.from_iterable(each), float))
    starts = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=starts[1:])
    numbering = Numbering()
    try:
        numbers = map(numbering.__getitem__, chain.from_iterable(rows))
        indices = np.fromiter(numbers, np.int32, starts[-1])
    except TypeError as error:
        raise DataError(f"Items must be hashable, such as text or numbers ({error}).") from None
    codes, items = without_missing(indices, list(numbering))
    return Baskets.from_entries(starts, codes, Vocabulary.of(items), counts)


def _items_of(row: Any, number: int) -> list[Hashable] | dict[Hashable, float]:
    if is_missing(row):
        return []
    if isinstance(row, str | bytes) or not isinstance(row, Iterable):
        raise RowError(number, f"is {row!r:.60}, and not a list of items.")
    if isinstance(row, Mapping):  # counts by item, or a record of categories
        counts = {
            (key, v) if isinstance(v, str) else key: float(v) if isinstance(v, Real) else 1.0
            for key, v in row.items()
            if not is_missing(v) and v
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


def from_sparse(matrix: Any) -> Baskets:
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise DataError("A sparse matrix must have rows and columns of real numbers.")
    matrix = matrix.tocsr()
    stored = matrix.data[: matrix.nnz]
    are_ones = (stored[:GLANCE] == 1).all() and all(
        map_blocks(lambda a, b: (stored[a:b] == 1).all(), len(stored), BLOCK_CELLS)
    )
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


def holds_counts(table: Table) -> bool:
    """Whether every column is a number or a flag, so that a column and not a cell is an item."""
    if isinstance(table, MatrixTable):
        return True
    return all(column.kind == "number" or column.is_flag for column in table.columns.values())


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
    others: list[Hashable] = []
    is_folded = False
    cells = np.empty((len(table), len(table.names)), np.int32)
    for target, source in zip(cells.T, table.columns.values(), strict=True):
        column = source.as_kind("category")
        target[:] = np.where(column.values < 0, -1, column.values + len(items))
        items.extend((column.name, value) for value in column.categories.values)
        if (spellings := column.categories.other_spellings) is not None:
            others.extend((column.name, spelling) for spelling in spellings)
            is_folded = True
    vocabulary = Vocabulary(objects(items), objects(others) if is_folded else None)
    return replace(_from_grid(cells, vocabulary, table), form="cells")


def holds_lists(table: Table) -> bool:
    return table.kinds in (("list",), ("vector",)) or holds_printed_lists(table)


def holds_printed_lists(table: Table) -> bool:
    """Whether its one column is lists that became text, as Dask makes them unless told not to."""
    if table.kinds != ("category",):
        return False
    texts = table.columns[table.names[0]].categories.values[:GLANCE]
    return len(texts) > 0 and all(isinstance(parse_items(text), list) for text in texts)


def are_measurements(counted: Baskets) -> bool:
    """Whether columns that were taken as counts are above zero too often to be items."""
    return (
        counted.counts is not None
        and counted.n_cells
        > MOST_HELD * len(counted) * len(counted.items)
        >= MOST_HELD * FEWEST_CELLS
    )


def listed_as_items(table: Table) -> Baskets:
    """The lists of one column, or else each cell as an item, whichever column it stands in."""
    if holds_lists(table):
        (column,) = table.columns.values()
        if column.is_nested:
            baskets = from_lists(column.values.tolist())
        else:
            lists = objects([*map(parse_items, column.categories.values), None])
            baskets = from_lists(lists[column.values].tolist())
        return replace(baskets, passthrough=table.passthrough, weights=table.weights)
    cells, items = _shared_codes(table)
    return _from_grid(cells, items, table)


def is_padded(table: Table) -> bool:
    """Whether these are lists of items of unequal length, filled out with missing cells.

    Then the columns are only numbered, gaps come last, and a value moves about between the
    columns but is seldom twice in a row.
    """
    if len(table.names) < 2 or len({stem_of(name) for name in table.names}) > 1:
        return False
    if isinstance(table, MatrixTable) and not np.isnan(table.matrix[:, -1]).any():
        return False
    shown = table.take(slice(None, None, max(1, len(table) // GLANCE)))
    if not all(map(_may_hold_items, shown.columns.values())):
        return False
    is_held = np.column_stack([~column.missing for column in shown.columns.values()])
    if is_held.all() or not is_held.any() or (is_held[:, 1:] > is_held[:, :-1]).any():
        return False
    cells, items = _shared_codes(shown)
    ordered = np.sort(cells)
    repeating = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(axis=1).mean()
    n_columns = sum(np.bincount(codes + 1, minlength=len(items) + 1) > 0 for codes in cells.T)
    moving = (n_columns[cells[is_held] + 1] > 1).mean()  # type: ignore[index]
    if "category" not in shown.kinds:  # scores and counts are whole too, but repeat by chance
        return bool(repeating == 0 and moving >= 0.5)
    is_ragged = len(np.unique(is_held.sum(axis=1))) > 2
    return bool(repeating <= MOST_REPEATING and (moving >= 0.5 or is_ragged))


def stem_of(name: str) -> str:
    """A numbered column's name without the number: "item_" for "item_3"."""
    return re.sub(r"\d+$", "", name)


def _may_hold_items(column: Column) -> bool:
    if column.kind == "number":
        return not (column.values > np.floor(column.values)).any()
    return column.kind == "category"


def _shared_codes(table: Table) -> tuple[np.ndarray, Vocabulary]:
    """Each cell's position in one vocabulary for all columns, or -1."""
    numbering, cells = Numbering(), np.empty((len(table), len(table.names)), np.int32)
    for target, source in zip(cells.T, table.columns.values(), strict=True):
        column = source.as_kind("category")
        places = [numbering[value] for value in column.categories.values]
        target[:] = np.array([*places, -1])[column.values]
    return cells, Vocabulary.of(numbering)


def _from_grid(cells: np.ndarray, items: Vocabulary, table: Table) -> Baskets:
    starts = np.arange(len(cells) + 1) * cells.shape[1]
    baskets = Baskets.from_entries(starts, cells.ravel(), items)
    return replace(baskets, passthrough=table.passthrough, weights=table.weights)
