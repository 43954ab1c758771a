"""What every format is opened into: parts that can each be read alone, as a frame of cells."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

import polars as pl

from coterie.errors import DataError
from coterie.files import limits
from coterie.files.options import FileLayout
from coterie.files.text import File, Span

if TYPE_CHECKING:
    from coterie.data.table import Kind

ITEMS = "items"  # the column that holds a row's items, where the file gives it no name
PARQUET_SUFFIXES = (".parquet", ".pq")
POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


class Part(ABC):
    """Some rows of one file. It is small to pickle, unless it holds its rows."""

    name: str  # of the file
    size: int  # about how many bytes the rows take once parsed

    @abstractmethod
    def cells(self) -> pl.DataFrame:
        """The rows as the file has them."""

    def with_numbers(self, names: Collection[str], whole: Collection[str]) -> pl.DataFrame:
        """`cells`, but these columns may be numbers already, unless a `whole` one has a code."""
        return self.cells()

    def cells_of(self, names: Sequence[str]) -> pl.DataFrame:
        """`cells`, of a part that has been read before, but perhaps only these columns."""
        return self.cells()

    def locate(self, row: int) -> str:
        """The file and place of a row of `cells`, for a message."""
        return self.name


@dataclass(frozen=True)
class HeldPart(Part):
    name: str
    frame: pl.DataFrame

    @property
    def size(self) -> int:  # type: ignore[override]
        return int(self.frame.estimated_size())

    def cells(self) -> pl.DataFrame:
        return self.frame


class ParsedPart(Part):
    """A part that has been parsed, and need not be again. It is pickled without its rows."""

    def __init__(self, part: Part, frame: pl.DataFrame) -> None:
        self.part, self.frame, self.name, self.size = part, frame, part.name, part.size

    def cells(self) -> pl.DataFrame:
        return self.frame

    def locate(self, row: int) -> str:
        return self.part.locate(row)

    def __reduce__(self) -> tuple[Any, ...]:
        return copy, (self.part,)


@dataclass(frozen=True)
class Contents:
    """One opened file, and what its format says about its columns."""

    parts: Sequence[Part]
    names: Sequence[str]
    described: str  # such as "a Parquet table"
    layout: FileLayout = "table"
    form: Literal["items", "counts"] = "items"
    separator: str | None = None
    kinds: Mapping[str, "Kind"] = field(default_factory=dict)
    passthrough: Collection[str] = ()
    index: str | None = None  # a column of row names
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class RowRange(Part):
    """Rows of a file that can be read from any row."""

    file: File
    start: int
    n_rows: int
    size: int

    @classmethod
    def covering(cls, file: File, n_rows: int, row_bytes: int) -> list[Self]:
        # Where two ranges meet, a compressed group of rows is unpacked for each. So make few.
        n_ranges = max(1, n_rows * row_bytes // limits.BATCH_BYTES)
        step = max(1, -(-n_rows // n_ranges))
        lengths = {start: min(step, n_rows - start) for start in range(0, n_rows, step)}
        return [cls(file, start, length, length * row_bytes) for start, length in lengths.items()]

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.file.name

    def locate(self, row: int) -> str:
        return f"{self.name}, row {self.start + row + 1}"


@dataclass(frozen=True)
class SpanPart(Part):
    """Rows on some lines of a text file."""

    span: Span

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.span.file.name


def batched(parts: Iterable[Part], most: int) -> Iterator[tuple[Part, ...]]:
    """Neighbouring parts that together take at most `most` bytes, or one that takes more."""
    batch: list[Part] = []
    size = 0
    for part in parts:
        if batch and size + part.size > most:
            yield tuple(batch)
            batch, size = [], 0
        batch.append(part)
        size += part.size
    if batch:
        yield tuple(batch)


def fit_in_memory(parts: Iterable[Part]) -> bool:
    return sum(part.size for part in parts) <= limits.MEMORY_BYTES


def distinct_names(given: Iterable[str]) -> list[str]:
    """A name of its own for each column: `x3` for the fourth if it has none, `a_2` for a repeat."""
    wanted = [name or f"x{position}" for position, name in enumerate(given)]
    # Polars would take a name such as ^a$ for a pattern.
    wanted = [re.sub(r"^\^.*\$$", r"\g<0>_", name, flags=re.DOTALL) for name in wanted]
    taken = set(wanted)
    copies: dict[str, int] = {}
    names = []
    for stem in wanted:
        name = stem
        while stem in copies and name in taken:
            copies[stem] += 1
            name = f"{stem}_{copies[stem]}"
        copies.setdefault(stem, 1)
        taken.add(name)
        names.append(name)
    return names


def no_rows(name: str) -> DataError:
    return DataError(f"{name} has no rows of data.")


@contextmanager
def decoding(name: str, what: str) -> Iterator[None]:
    """Around a library's reader, which may raise anything at all for a damaged file."""
    try:
        yield
    except DataError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        reason = str(error).strip().partition("\n")[0][:120] or type(error).__name__
        raise DataError(f"{name} cannot be read as {what}: {reason!r}. Save it again.") from error
