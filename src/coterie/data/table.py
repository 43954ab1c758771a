"""Rows of named columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from coterie.data.hashing import hash_numbers, splitmix
from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError
from coterie.kernels.threads import map_blocks

Kind = Literal["number", "date", "category"]
Positions = np.ndarray | slice  # whole numbers, and never a mask

BLOCK_CELLS = 1 << 17  # a megabyte of float64: a block stays in cache while it is worked on


@dataclass(frozen=True)
class Column:
    """One column.

    A number has any real dtype, with NaN for missing. A date is float seconds since 1970, in UTC.
    A category (text, booleans) is an int32 position in `categories`, with -1 for missing.
    """

    name: str
    kind: Kind
    values: np.ndarray
    categories: Vocabulary = Vocabulary.of(())  # noqa: RUF009 (it is frozen)

    @property
    def missing(self) -> np.ndarray:
        return self.values < 0 if self.kind == "category" else np.isnan(self.values)

    def take(self, positions: Positions) -> Self:
        """Some rows. Categories that none of them holds are dropped, so a sample stays small."""
        values = self.values[positions]
        if len(self.categories) <= len(values):
            return replace(self, values=values)
        used = np.unique(values[values >= 0])
        codes = np.where(values < 0, -1, np.searchsorted(used, values)).astype(np.int32)
        return replace(self, values=codes, categories=self.categories.take(used))

    def codes_in(self, categories: Vocabulary) -> np.ndarray:
        """Each cell's position in another vocabulary, or -1 if it is missing or not there."""
        return np.append(categories.find(self.categories), np.int32(-1))[self.values]

    def category_hashes(self) -> np.ndarray:
        """The hash of each cell's category, or 0 if it is missing."""
        return np.append(self.categories.hashes, np.uint64(0))[self.values]

    def as_kind(self, kind: Kind) -> "Column":
        """This column as the kind that it had in other rows. Any value can be a category."""
        if kind == self.kind:
            return self
        if kind == "category":
            present = ~self.missing
            distinct, codes = np.unique(self.values[present], return_inverse=True)
            values = np.full(len(present), -1, np.int32)
            values[present] = codes
            return Column(self.name, kind, values, Vocabulary.of(distinct.tolist()))
        if self.missing.all():
            return Column(self.name, kind, np.full(len(self.values), np.nan))
        if self.kind == "category" and all(isinstance(v, bool) for v in self.categories.values):
            numbers = np.append(self.categories.values.astype(float), np.nan)
            return Column(self.name, kind, numbers[self.values])
        found = "text" if self.kind == "category" else f"{self.kind}s"
        raise DataError(f"Column {self.name!r} holds {found} here, but {kind}s in the other rows.")

    def followed_by(self, other: "Column") -> "Column":
        kind = other.kind if self.missing.all() else self.kind
        first, second = self.as_kind(kind), other.as_kind(kind)
        if kind != "category":
            return replace(first, values=np.concatenate([first.values, second.values]))
        categories, _ = first.categories.union(second.categories)
        codes = np.concatenate([first.values, second.codes_in(categories)])
        return Column(self.name, kind, codes, categories)


class Table:
    """Columns that form clusters, and `passthrough` columns that only describe them."""

    from_pandas = False  # whether it stands for a whole pandas frame

    def __init__(self, columns: Sequence[Column], passthrough: "Table | None" = None) -> None:
        self.columns = {column.name: column for column in columns}
        self.names = tuple(self.columns)
        self.n_rows = len(columns[0].values)
        self.passthrough = passthrough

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

    def numbers(self, names: Sequence[str], rows: Positions = slice(None)) -> np.ndarray:
        """Number and date columns as a C-ordered float64 array. It may be a view: only read it."""
        count = len(range(len(self))[rows]) if isinstance(rows, slice) else len(rows)
        by_column = np.empty((len(names), count + 1))[:, :count]  # a power of two apart, rows clash
        for target, name in zip(by_column, names, strict=True):
            target[:] = self.columns[name].values[rows]
        return np.ascontiguousarray(by_column.T)

    def select(self, names: Sequence[str], passthrough: "Table | None" = None) -> "Table":
        return Table([self.columns[name] for name in names], passthrough)

    def renamed(self, names: Sequence[str]) -> "Table":
        pairs = zip(self.columns.values(), names, strict=True)
        return Table([replace(column, name=name) for column, name in pairs], self.passthrough)

    def take(self, positions: Positions) -> "Table":
        columns = [column.take(positions) for column in self.columns.values()]
        return Table(columns, take_passthrough(self.passthrough, positions))

    def followed_by(self, other: "Table") -> "Table":
        columns = [self.columns[name].followed_by(other.columns[name]) for name in self.names]
        return Table(columns, join_passthrough(self.passthrough, other.passthrough))

    def hashes(self) -> np.ndarray:
        """A uint64 for each row's content."""
        kinds = dict(zip(self.names, self.kinds, strict=True))
        numeric = tuple(name for name in self.names if kinds[name] != "category")
        hashes = np.empty(len(self), np.uint64)

        def hash_block(start: int, stop: int) -> None:
            hash_numbers(self.numbers(numeric, slice(start, stop)), hashes[start:stop])

        map_blocks(hash_block, len(self), 4 * self.block_rows)
        for name in self.names:
            if kinds[name] == "category":
                hashes = splitmix(hashes + self.columns[name].category_hashes())
        return hashes


class MatrixTable(Table):
    """A table of numbers that stays the 2-D array that it came as."""

    def __init__(
        self, matrix: np.ndarray, names: Sequence[str], passthrough: Table | None = None
    ) -> None:
        self.matrix = matrix
        self.names = tuple(names)
        self.n_rows = len(matrix)
        self.passthrough = passthrough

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

    def numbers(self, names: Sequence[str], rows: Positions = slice(None)) -> np.ndarray:
        block = self.matrix[rows]
        if tuple(names) != self.names:
            block = block.take([self._position_of[name] for name in names], axis=1)
        return np.require(block, np.float64, ["C", "W"])  # read-only would compile kernels anew

    def renamed(self, names: Sequence[str]) -> Table:
        return MatrixTable(self.matrix, names, self.passthrough)

    def take(self, positions: Positions) -> Table:
        passthrough = take_passthrough(self.passthrough, positions)
        if isinstance(positions, slice) or not self.matrix.flags.c_contiguous:
            return MatrixTable(self.matrix[positions], self.names, passthrough)
        taken = np.empty((len(positions), len(self.names)), self.matrix.dtype)

        def take_block(start: int, stop: int) -> None:  # the default mode would copy twice
            self.matrix.take(positions[start:stop], 0, taken[start:stop], mode="wrap")

        map_blocks(take_block, len(positions), self.block_rows)
        return MatrixTable(taken, self.names, passthrough)

    def followed_by(self, other: Table) -> Table:
        if not isinstance(other, MatrixTable) or other.names != self.names:
            return super().followed_by(other)
        matrix = np.concatenate([self.matrix, other.matrix])
        return MatrixTable(
            matrix, self.names, join_passthrough(self.passthrough, other.passthrough)
        )


def take_passthrough(passthrough: Table | None, positions: Positions) -> Table | None:
    return None if passthrough is None else passthrough.take(positions)


def join_passthrough(first: Table | None, second: Table | None) -> Table | None:
    """The describing columns that both sets of rows have, as one kind."""
    if first is None or second is None:
        return None
    kinds = dict(zip(second.names, second.kinds, strict=True))
    shared = [name for name, column in first.columns.items() if kinds.get(name) == column.kind]
    return first.select(shared).followed_by(second) if shared else None
