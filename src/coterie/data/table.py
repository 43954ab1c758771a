"""Rows of named columns."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from coterie.data.column import Column, Kind, Positions
from coterie.data.hashing import hash_numbers, splitmix
from coterie.kernels.threads import map_blocks

BLOCK_CELLS = 1 << 17  # a megabyte of float64: a block stays in cache while it is worked on


class Table:
    """Feature columns, which form clusters, and `passthrough` columns, which describe them."""

    passthrough: Table | None
    weights: np.ndarray | None  # float64 by row, or None if every row counts once
    items: Any = None  # of a passthrough: the `Baskets` that describe each row, as what it bought
    text: str | None = None  # the column that was given as the rows' text
    has_names: bool = True  # or else x0, x1 and so on stand for an array's positions
    from_pandas: bool = False
    conventions: Any = None  # the `Conventions` that its cells have been read by, if any

    def __init__(
        self,
        columns: Sequence[Column],
        passthrough: Table | None = None,
        weights: np.ndarray | None = None,
        items: Any = None,
    ) -> None:
        self.columns = {column.name: column for column in columns}
        self.names = tuple(self.columns)
        self.n_rows = len(columns[0].values if columns else items)
        self.passthrough, self.weights, self.items = passthrough, weights, items

    def __len__(self) -> int:
        return self.n_rows

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows and {len(self.names):,} columns>"

    @property
    def n_cells(self) -> int:
        return len(self) * len(self.names)

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return tuple(column.kind for column in self.columns.values())

    @property
    def block_rows(self) -> int:
        """How many rows to work on at once."""
        return max(16, BLOCK_CELLS // len(self.names))

    def numbers(
        self, names: Sequence[str], rows: Positions = slice(None), keep_float32: bool = False
    ) -> np.ndarray:
        """Number and date columns as a C-ordered float64 array. It may be a view: only read it."""
        count = len(range(len(self))[rows]) if isinstance(rows, slice) else len(rows)
        by_column = np.empty((len(names), count + 1))[:, :count]  # a power of two apart, rows clash
        for target, name in zip(by_column, names, strict=True):
            target[:] = self.columns[name].values[rows]
        return np.ascontiguousarray(by_column.T)

    def select(self, names: Sequence[str], passthrough: Table | None = None) -> Table:
        return Table([self.columns[name] for name in names], passthrough, self.weights)

    def replace(self, **fields: Any) -> Self:
        """The same feature columns, with another `passthrough`, other `weights` and so on."""
        changed = copy(self)
        vars(changed).update(fields)
        return changed

    def with_columns(self, columns: Sequence[Column]) -> Table:
        """The same rows with other feature columns."""
        return self._around(Table(columns, self.passthrough, self.weights, self.items))

    def renamed(self, names: Sequence[str]) -> Table:
        pairs = zip(self.columns.values(), names, strict=True)
        return self.with_columns([replace(column, name=name) for column, name in pairs])

    def take(self, positions: Positions) -> Table:
        items = None if self.items is None else self.items.take(positions)
        taken = self._take_features(positions, items)
        taken.passthrough = take_passthrough(self.passthrough, positions)
        taken.weights = take_weights(self.weights, positions)
        return self._around(taken)

    def followed_by(self, other: Table) -> Table:
        has_items = self.items is not None and other.items is not None
        joined = self._join_features(
            other, self.items.followed_by(other.items) if has_items else None
        )
        joined.passthrough = join_passthrough(self.passthrough, other.passthrough)
        joined.weights = join_ones(self.weights, len(self), other.weights, len(other))
        return self._around(joined)

    def _take_features(self, positions: Positions, items: Any) -> Table:
        return Table([column.take(positions) for column in self.columns.values()], items=items)

    def _join_features(self, other: Table, items: Any) -> Table:
        return Table(
            [self.columns[n].followed_by(other.columns[n]) for n in self.names], items=items
        )

    def _around(self, table: Table) -> Table:
        """A new table, which is marked as having come from where this one did."""
        table.text, table.has_names, table.from_pandas = self.text, self.has_names, self.from_pandas
        table.conventions = self.conventions
        return table

    def hashes(self) -> np.ndarray:
        """A uint64 for each row's content."""
        kinds = dict(zip(self.names, self.kinds, strict=True))
        numeric = tuple(name for name in self.names if kinds[name] != "category")
        hashes, salts = np.empty(len(self), np.uint64), splitmix(np.arange(len(numeric)))

        def hash_block(start: int, stop: int) -> None:
            hash_numbers(self.numbers(numeric, slice(start, stop), True), salts, hashes[start:stop])

        map_blocks(hash_block, len(self), 2 * self.block_rows)
        for name in self.names:
            if kinds[name] == "category":
                hashes = splitmix(hashes + self.columns[name].category_hashes())
        return hashes


class MatrixTable(Table):
    """A table of numbers that stays the 2-D array that it came as."""

    def __init__(
        self,
        matrix: np.ndarray,
        names: Sequence[str],
        passthrough: Table | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        self.matrix = matrix
        self.names = tuple(names)
        self.n_rows = len(matrix)
        self.passthrough = passthrough
        self.weights = weights

    @cached_property
    def columns(self) -> dict[str, Column]:  # type: ignore[override]
        views = zip(self.names, self.matrix.T, strict=True)
        return {name: Column(name, "number", values) for name, values in views}

    @cached_property
    def _position_of(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @property
    def kinds(self) -> tuple[Kind, ...]:
        number: Kind = "number"
        return (number,) * len(self.names)

    def numbers(
        self, names: Sequence[str], rows: Positions = slice(None), keep_float32: bool = False
    ) -> np.ndarray:
        block = self.matrix[rows]
        if tuple(names) != self.names:
            block = block.take([self._position_of[name] for name in names], axis=1)
        dtype = np.float32 if keep_float32 and block.dtype == np.float32 else np.float64
        return np.require(block, dtype, ["C", "W"])  # read-only would compile kernels anew

    def renamed(self, names: Sequence[str]) -> Table:
        return self._around(MatrixTable(self.matrix, names, self.passthrough, self.weights))

    def _take_features(self, positions: Positions, items: Any) -> Table:
        if isinstance(positions, slice) or not self.matrix.flags.c_contiguous:
            return MatrixTable(self.matrix[positions], self.names)
        taken = np.empty((len(positions), len(self.names)), self.matrix.dtype)

        def take_block(start: int, stop: int) -> None:  # the default mode would copy twice
            self.matrix.take(positions[start:stop], 0, taken[start:stop], mode="wrap")

        map_blocks(take_block, len(positions), self.block_rows)
        return MatrixTable(taken, self.names)

    def _join_features(self, other: Table, items: Any) -> Table:
        if not isinstance(other, MatrixTable) or other.names != self.names:
            return super()._join_features(other, items)
        return MatrixTable(np.concatenate([self.matrix, other.matrix]), self.names)


@lru_cache(maxsize=8)
def array_names(count: int) -> tuple[str, ...]:
    """The names of an array's columns, as in scikit-learn."""
    return tuple(f"x{position}" for position in range(count))


def take_passthrough(passthrough: Table | None, positions: Positions) -> Table | None:
    return None if passthrough is None else passthrough.take(positions)


def join_passthrough(first: Table | None, second: Table | None) -> Table | None:
    """The passthrough columns that both sets of rows have as one kind, or that one has empty."""
    if first is None or second is None:
        return None
    shared = [
        own
        for name, own in first.columns.items()
        if (other := second.columns.get(name))
        and (own.kind == other.kind or own.missing.all() or other.missing.all())
    ]
    if not shared and (first.items is None or second.items is None):
        return None
    return first.with_columns(shared).followed_by(second)


def take_weights(weights: np.ndarray | None, positions: Positions) -> np.ndarray | None:
    return None if weights is None else weights[positions]


def join_ones(
    first: np.ndarray | None, n_first: int, second: np.ndarray | None, n_second: int
) -> np.ndarray | None:
    """Two runs of weights or counts as one, where None stands for all ones."""
    if first is None and second is None:
        return None
    runs = (first, n_first), (second, n_second)
    return np.concatenate([np.ones(n, np.float32) if run is None else run for run, n in runs])
