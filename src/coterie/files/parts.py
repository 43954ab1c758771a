"""What every format is opened into: parts that can each be read alone, as a frame of cells."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from coterie.data import nested
from coterie.errors import DataError
from coterie.files import limits
from coterie.files.options import FileLayout
from coterie.files.text import Scratch

ITEMS = "items"  # the column that holds a row's items or text, where the file gives it no name
PARQUET_SUFFIXES = (".parquet", ".pq")


@dataclass(frozen=True)
class Part(ABC):
    """Some rows of one file. It is small to pickle, unless it holds its rows."""

    name: str  # of the file
    size: int  # about how many bytes the rows take once parsed

    @abstractmethod
    def cells(self) -> pl.DataFrame:
        """The rows as the file has them."""

    def head(self) -> pl.DataFrame:
        """The first of `cells`, or all of them."""
        return self.cells()

    def cells_of(self, names: Sequence[str]) -> pl.DataFrame:
        """`cells`, of a part that has been read before, but perhaps only these columns."""
        return self.cells()

    def parsed(
        self, names: Sequence[str], numbers: Collection[str] = (), whole: Collection[str] = ()
    ) -> pl.DataFrame:
        """At least these columns. `numbers` may be parsed, unless a `whole` one has a code."""
        return self.cells_of(names)

    def locate(self, row: int) -> str:
        """The file and place of a row of `cells`, for a message."""
        return self.name


@dataclass(frozen=True)
class StoredPart(Part):
    """Rows that have been read, and wait in memory or in a temporary file."""

    frame: pl.DataFrame | Path
    first_row: int = 1
    names: Sequence[str] = ()  # of columns that other parts have, and so this one must

    def cells(self) -> pl.DataFrame:
        frame = pl.read_ipc(self.frame.read_bytes()) if isinstance(self.frame, Path) else self.frame
        absent = set(self.names).difference(frame.columns)
        return frame.with_columns(pl.lit(None).alias(name) for name in absent)

    def locate(self, row: int) -> str:
        return f"{self.name}, row {self.first_row + row}"


def stored(
    name: str, frames: Iterable[pl.DataFrame], scratch: Scratch
) -> tuple[list[StoredPart], list[str]]:
    """Parts for a format that is read from start to end, and the names of all their columns."""
    parts, first_row = [], 1
    seen: dict[str, None] = {}
    for frame in frames:
        seen |= dict.fromkeys(frame.columns)
        limits.check_width(name, len(seen))
        size, path = parsed_size(frame), None
        if not scratch.may_keep(size):
            frame.write_ipc(path := scratch.new_path(), compression="lz4")
        parts += [StoredPart(name, size, path or frame, first_row)] * bool(len(frame))
        first_row += len(frame)
    return [replace(part, names=tuple(seen)) for part in parts], list(seen)


def parsed_size(frame: pl.DataFrame) -> int:
    size = int(frame.estimated_size())
    has_items = any(column.dtype.is_nested() and not is_vector(column) for column in frame)
    return max(size, limits.NUMBER_BYTES * frame.width * len(frame)) * (3 if has_items else 1)


def row_ranges(n_rows: int, row_bytes: int) -> list[tuple[int, int]]:
    """The start and the length of even ranges that are each about a batch."""
    step = max(1, -(-n_rows // max(1, n_rows * row_bytes // limits.BATCH_BYTES)))
    return [(start, min(step, n_rows - start)) for start in range(0, n_rows, step)]


@dataclass(frozen=True)
class Contents:
    """One opened file, and what its format says about its columns."""

    parts: Sequence[Part]
    names: Sequence[str]
    described: str  # such as "a Parquet table"
    layout: FileLayout = "table"
    is_typed: bool = False  # so text is only text: `NA` is not missing, and `true` is no flag
    kinds: Mapping[str, Any] = field(default_factory=dict)
    passthrough: Collection[str] = ()
    index: Collection[str] = ()  # columns of row names
    matrix: Sequence[str] = ()  # the columns that its parts also give as one matrix
    separator: str | None = None
    header: Sequence[Sequence[str]] = ()  # the rows above the data, other than the names
    remarks: Sequence[str] = ()


def batched(parts: Iterable[Part]) -> Iterator[tuple[Part, ...]]:
    """Neighbouring parts that together take at most a batch, or one that takes more."""
    batch: list[Part] = []
    size = 0
    for part in parts:
        if batch and size + part.size > limits.BATCH_BYTES:
            yield tuple(batch)
            batch, size = [], 0
        batch.append(part)
        size += part.size
    yield tuple(batch)


def fit_in_memory(parts: Iterable[Part]) -> bool:
    return sum(part.size for part in parts) <= limits.MEMORY_BYTES


def pick(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Some columns. `select` would take the name `*` for a pattern."""
    return pl.DataFrame([frame.get_column(name) for name in names])


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    is_alike = all(frame.dtypes == frames[0].dtypes for frame in frames)
    return pl.concat(frames, how="vertical" if is_alike else "vertical_relaxed", rechunk=False)


def is_vector(column: pl.Series) -> bool:
    if not (isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_numeric()):
        return False
    return nested.are_vectors(column.drop_nulls().head(nested.GLANCE).to_list())


def choose_sheet(name: str, what: str, sheets: Sequence[str], wanted: str | None) -> str:
    """Of a file's sheets, tables or arrays, the only one or the one that `--sheet` names."""
    if wanted is None and len(sheets) == 1:
        return sheets[0]
    numbered = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    known = numbered | {sheet.strip().casefold(): sheet for sheet in sheets}
    if wanted is not None and (found := known.get(wanted.strip().casefold())):
        return wanted if wanted in sheets else found
    if not sheets:
        raise no_rows(name)
    lacks = f"several {what}s" if wanted is None else f"no {what} {wanted!r}"
    listed = ", ".join(map(repr, sheets))
    raise DataError(f"{name} has {lacks}. Its {what}s are {listed}. Choose one with --sheet.")


def no_rows(name: str) -> DataError:
    return DataError(f"{name} has no rows of data.")
