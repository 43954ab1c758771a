"""Bytes from a file, a pipe or a gzip file, and ranges of whole lines among them."""

import gzip
import io
import os
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from coterie.errors import DataError
from coterie.files import limits

STANDARD_STREAM = "-"
BYTE_ORDER_MARK = "\ufeff".encode()
_GZIP_MAGIC = b"\x1f\x8b"
_FEWEST_HEAD_LINES = 30  # a title, a header and some rows, however wide they are


class Scratch:
    """A private temporary folder. It is made on first use, and goes when its owner does."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._count = self._kept_bytes = 0

    def may_keep(self, size: int) -> bool:
        """Whether the files that asked before leave room to keep one of this size in memory."""
        self._kept_bytes += size
        return self._kept_bytes <= limits.MEMORY_BYTES

    def new_path(self) -> Path:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="coterie-"))
            weakref.finalize(self, _remove_folder, self._folder, os.getpid())
        self._count += 1
        return self._folder / str(self._count)


def _remove_folder(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked child, whose parent still needs it
        shutil.rmtree(folder, ignore_errors=True)


@dataclass(frozen=True)
class File:
    """`path` holds plain bytes that can be read from any offset. `name` is what the user gave."""

    name: str
    path: Path
    folders: tuple[str, ...] = ()  # between a folder that the user gave and the file

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def read(self, start: int, stop: int) -> bytes:
        with self.path.open("rb") as stream:
            stream.seek(start)
            return stream.read(stop - start)

    def line_at(self, offset: int) -> int:
        """The number of the line that starts at an offset."""
        return 1 + sum(span.read().count(b"\n") for span in spans(self, 0, offset))


@dataclass(frozen=True)
class Span:
    """Whole lines of a text file."""

    file: File
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def read(self) -> bytes:
        """With every line ending in a line feed."""
        data = self.file.read(self.start, self.stop)
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return data if data.endswith(b"\n") else data + b"\n"

    def text(self) -> str:
        data = self.read()
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise not_text(self.locate(data.count(b"\n", 0, error.start)), "UTF-8") from None

    def lines(self) -> pl.Series:
        return split_lines(self.text())

    def locate(self, line: int) -> str:
        """A line, counted from 0 in this span, for a message."""
        return f"{self.file.name}, line {self.file.line_at(self.start) + line}"

    def after(self, n_lines: int) -> int:
        """The offset that follows the first lines."""
        lines = self.file.read(self.start, self.stop).splitlines(keepends=True)
        return self.start + sum(map(len, lines[:n_lines]))


def split_lines(text: str | bytes) -> pl.Series:
    return pl.Series([text]).cast(pl.String).str.split("\n")[0][:-1]


def not_text(where: str, encoding: str) -> DataError:
    return DataError(
        f"{where}: this is not {encoding} text. "
        "Name its encoding, as in --encoding cp1252 or --encoding utf-16."
    )


def open_file(given: str | Path, scratch: Scratch) -> File:
    """A pipe or a gzip file is copied out once, since a fit reads its input more than once."""
    name, path = str(given), Path(given)
    if name == STANDARD_STREAM:
        name, path = "standard input", _copied(sys.stdin.buffer, scratch)
    elif not path.is_file():
        with path.open("rb") as pipe:
            path = _copied(pipe, scratch)
    file = File(name, path.absolute())
    if file.read(0, len(_GZIP_MAGIC)) != _GZIP_MAGIC:
        return file
    unpacked = scratch.new_path()
    with ExitStack() as stack:
        packed, target = map(stack.enter_context, (path.open("rb"), unpacked.open("wb")))
        source = stack.enter_context(gzip.open(packed))
        try:
            for block in iter(partial(source.read, limits.MIB), b""):
                target.write(block)
                limits.check_unpacked(name, packed.tell(), target.tell())
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise DataError(f"{name} is a damaged gzip file ({error}). Fetch it again.") from None
    return replace(file, path=unpacked)


def _copied(stream: Any, scratch: Scratch) -> Path:
    path = scratch.new_path()
    with path.open("wb") as target:
        shutil.copyfileobj(stream, target, limits.MIB)
    return path


def as_utf8(file: File, encoding: str, scratch: Scratch) -> File:
    path = scratch.new_path()
    with file.path.open("rb") as raw, path.open("w", encoding="utf-8", newline="") as target:
        try:
            with io.TextIOWrapper(raw, encoding, newline="") as text:
                shutil.copyfileobj(text, target, limits.MIB)
        except LookupError:
            raise DataError(f"--encoding is {encoding!r}, which is not a text encoding.") from None
        except UnicodeError:
            raise not_text(file.name, encoding) from None
    return replace(file, path=path)


def after_last_line(block: bytes) -> int:
    """The offset after the last line end, or 0. A final CR may be half of one."""
    return (block.rfind(b"\n") + 1) or (block.rfind(b"\r", 0, -1) + 1)


def spans(
    file: File, start: int, stop: int, cut: Callable[[bytes], int] = after_last_line
) -> Iterator[Span]:
    """Ranges that `cut` ends at whole records. The first is short, to learn the layout from."""
    length = min(limits.HEAD_BYTES, limits.LINE_BYTES)
    fewest_lines = _FEWEST_HEAD_LINES
    while start < stop:
        end = stop
        if stop - start > length:
            block = file.read(start, start + length)
            end = start + cut(block)
            few = fewest_lines and max(map(block.count, (b"\n", b"\r"))) < fewest_lines
            if (end == start or few) and length < limits.LINE_BYTES:
                length = min(4 * length, limits.LINE_BYTES)
                continue
            if end == start:
                raise DataError(
                    f"{file.name}, line {file.line_at(start)}: a line is longer than the limit of "
                    f"{limits.LINE_BYTES // limits.MIB} MiB, or a quote is never closed."
                )
        yield Span(file, start, end)
        start, length, fewest_lines = end, limits.LINE_BYTES, 0


def head_of(file: File) -> Span:
    """The first lines, after any byte-order mark."""
    start = len(BYTE_ORDER_MARK) * (file.read(0, len(BYTE_ORDER_MARK)) == BYTE_ORDER_MARK)
    return next(spans(file, start, file.size), Span(file, start, start))
