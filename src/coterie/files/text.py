"""Plain bytes from a file, a pipe or a packed file, and ranges of whole lines among them."""

import io
import json
import shutil
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from coterie.errors import DataError
from coterie.files import limits

STANDARD_STREAM = "-"
QUOTE = b'"'
PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_PACKED_MAGIC = (b"\x1f\x8b", b"\xfd7zXZ", b"(\xb5/\xfd", *(b"BZh%d1AY" % n for n in range(10)))
_FEWEST_HEAD_LINES = 30  # a title, a header and some rows, however wide they are


class Scratch:
    """A private temporary folder. It is made on first use, and goes when its owner does."""

    def __init__(self) -> None:
        self._numbers, self._kept_bytes = count(), 0

    @cached_property
    def _folder(self) -> str:
        folder = TemporaryDirectory(prefix="coterie-", ignore_cleanup_errors=True)
        weakref.finalize(self, folder.cleanup)
        return folder.name

    def new_path(self) -> Path:
        return Path(self._folder, str(next(self._numbers)))

    def may_keep(self, size: int) -> bool:
        """Whether what was kept before leaves room in memory for this many bytes."""
        self._kept_bytes += size
        return self._kept_bytes <= limits.MEMORY_BYTES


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


@dataclass(frozen=True)
class File:
    """`path` holds plain bytes that can be read from any offset. `name` is what the user gave."""

    name: str
    path: Path
    in_folder: bool = False  # whether the user named a folder that holds it

    @property
    def suffix(self) -> str:
        path = Path(self.name.lower())
        return Path(path.stem).suffix if path.suffix in PACKED_SUFFIXES else path.suffix

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def read(self, start: int, stop: int) -> bytes:
        with self.path.open("rb") as stream:
            stream.seek(start)
            return stream.read(stop - start)


@dataclass(frozen=True)
class Span:
    """Whole lines of a text file."""

    file: File
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def raw(self) -> bytes:
        return self.file.read(self.start, self.stop)

    def read(self) -> bytes:
        """With every line ending in a line feed."""
        if b"\r" in (data := self.raw()):
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return data if data.endswith(b"\n") else data + b"\n"

    def text(self) -> str:
        data = self.read()
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise not_text(self.locate(data.count(b"\n", 0, error.start)), "UTF-8") from None

    def locate(self, line: int) -> str:
        """A line, counted from 0 in this span, for a message."""
        above = sum(span.read().count(b"\n") for span in spans(self.file, 0, self.start))
        return f"{self.file.name}, line {above + line + 1}"

    def after(self, n_lines: int) -> int:
        """The offset that follows the first lines."""
        offset = self.start
        for span in spans(self.file, self.start, self.stop) if n_lines else ():
            lines = span.raw().splitlines(keepends=True)[:n_lines]
            offset += sum(map(len, lines))
            if not (n_lines := n_lines - len(lines)):
                break
        return offset


def split_lines(text: str | bytes) -> pl.Series:
    return pl.Series([text]).cast(pl.String).str.split("\n")[0][:-1]


def not_text(where: str, encoding: str) -> DataError:
    return DataError(
        f"{where}: this is not {encoding} text. Name its encoding, as in --encoding cp1252."
    )


def open_file(given: str | Path, scratch: Scratch) -> File:
    """A pipe or a packed file is copied out once, since a fit reads its input more than once."""
    name, path = str(given), Path(given)
    if name == STANDARD_STREAM:
        name, path = "standard input", _copied(sys.stdin.buffer, scratch)
    elif not path.is_file():
        with path.open("rb") as pipe:
            path = _copied(pipe, scratch)
    file = File(name, path.absolute())
    if not file.read(0, 8).startswith(_PACKED_MAGIC):
        return file
    from xopen import xopen

    unpacked = scratch.new_path()
    with (
        path.open("rb") as packed,
        unpacked.open("wb") as target,
        decoding(name, "a packed file"),
        xopen(packed, "rb", threads=0) as source,
    ):
        for block in iter(partial(source.read, limits.MIB), b""):
            target.write(block)
            limits.check_unpacked(name, packed.tell(), target.tell())
    return replace(file, path=unpacked)


def _copied(stream: Any, scratch: Scratch) -> Path:
    with (path := scratch.new_path()).open("wb") as target:
        shutil.copyfileobj(stream, target, limits.MIB)
    return path


def as_utf8(file: File, encoding: str | None, scratch: Scratch) -> Span:
    """All of the text, in the encoding that is given or that a byte-order mark names."""
    marked = json.detect_encoding(file.read(0, 4))  # with no mark, it names a guess with its order
    if encoding or marked in ("utf-16", "utf-32"):
        encoding = encoding or marked
        path = scratch.new_path()
        with file.path.open("rb") as raw, path.open("w", encoding="utf-8", newline="") as target:
            try:
                shutil.copyfileobj(io.TextIOWrapper(raw, encoding, newline=""), target, limits.MIB)
            except LookupError:
                raise DataError(f"--encoding is {encoding!r}, which is no text encoding.") from None
            except UnicodeError:
                raise not_text(file.name, encoding) from None
        file = replace(file, path=path)
    return Span(file, 3 * (file.read(0, 3) == "\ufeff".encode()), file.size)


def _after_last_line(block: bytes, stop: int) -> int:
    """The offset after the last line end before `stop`, or 0. A final CR may be half of one."""
    return (block.rfind(b"\n", 0, stop) + 1) or (block.rfind(b"\r", 0, max(stop - 1, 0)) + 1)


def _after_last_record(block: bytes) -> int:
    """After the last line end that follows an even number of quotes, if there is one."""
    end = last = _after_last_line(block, len(block))
    n_quotes = block.count(QUOTE, 0, end) if QUOTE in block else 0
    while n_quotes % 2:
        end, later = _after_last_line(block, block.rfind(QUOTE, 0, end) + 1), end
        n_quotes -= block.count(QUOTE, end, later)
    return end or last * (len(block) >= limits.LINE_BYTES)  # then the quote is text, as in 5" nail


def spans(file: File, start: int, stop: int, quoted: bool = False) -> Iterator[Span]:
    """Ranges of whole lines, or of whole `quoted` records. The first is short, to learn from."""
    length, fewest_lines = min(limits.HEAD_BYTES, limits.LINE_BYTES), _FEWEST_HEAD_LINES
    while start < stop:
        end = stop
        if stop - start > length:
            block = file.read(start, start + length)
            end = start + (_after_last_record(block) if quoted else _after_last_line(block, length))
            few = fewest_lines and max(map(block.count, (b"\n", b"\r"))) < fewest_lines
            if (end == start or few) and length < limits.LINE_BYTES:
                length = min(4 * length, limits.LINE_BYTES)
                continue
            if end == start:
                raise DataError(
                    f"{Span(file, start, stop).locate(0)}: a line is longer than the limit of "
                    f"{limits.LINE_BYTES // limits.MIB} MiB."
                )
        yield Span(file, start, end)
        start, length, fewest_lines = end, limits.LINE_BYTES, 0


def head_of(file: File, start: int) -> Span:
    return next(spans(file, start, file.size), Span(file, start, start))
