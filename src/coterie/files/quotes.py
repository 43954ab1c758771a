"""Where quoted fields are, since separators and line ends inside them do not count."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np

from coterie.files import limits
from coterie.files.options import SPACES
from coterie.files.text import after_last_line

QUOTE = b'"'


def positions(data: bytes, byte: bytes) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(byte))


def regular_quotes(data: bytes, separator: str) -> np.ndarray | None:
    """The position of each quote, if all stand at the edges of fields or are doubled."""
    if QUOTE not in data:
        return np.empty(0, np.int64)
    quotes = positions(data, QUOTE)
    is_edge = np.zeros(256, bool)
    is_edge[list(f'{separator}"\r\n'.encode())] = True
    codes = np.frombuffer(data, np.uint8)
    # Clipping makes a quote at either end of the data its own neighbour, which is an edge.
    neighbours = codes.take(quotes[::2] - 1, mode="clip"), codes.take(quotes[1::2] + 1, mode="clip")
    return quotes if all(is_edge[side].all() for side in neighbours) else None


def quote_edges(data: bytes, separator: str) -> np.ndarray:
    """Where quoting starts and stops, in turn. A quote within a field, as in 5" nail, is text."""
    if (quotes := regular_quotes(data, separator)) is not None:
        return quotes
    start = re.escape(separator.encode()) + rb"\r\n"
    field = re.compile(rb'(?<![^%s]) *+(")(?:[^"]++|"")*+("?)' % start)
    edges = [m.start(side) for m in field.finditer(data) for side in (1, 2) if m[side]]
    return np.array(edges, np.int64)


def are_quoted(places: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges, places) % 2 == 1


def after_last_record(separator: str, block: bytes) -> int:
    """The offset after the last line end that is not in quotes, or 0."""
    end = after_last_line(block)
    edges = quote_edges(block, separator)
    while (before := int(np.searchsorted(edges, end))) % 2:
        end = after_last_line(block[: edges[before - 1] + 1])
    return end


def records(text: str, separator: str, *, strict: bool, quoted: bool = True) -> "Records":
    """The fields of each record, by the standard library, which is slow and forgiving."""
    if separator == SPACES:
        text = single_spaced(text.encode()).decode()
    elif quoted and '" ' in text:
        text = re.sub(f'" +(?=[{re.escape(separator)}\n])', '"', text)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    return Records(text, separator, strict, csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)


class Records:
    """`line` is where the latest record starts and `end` where it stops, counted from 0."""

    def __init__(self, text: str, separator: str, strict: bool, quoting: int) -> None:
        self._reader = csv.reader(
            io.StringIO(text),
            delimiter=separator,
            skipinitialspace=True,
            strict=strict,
            quoting=quoting,  # type: ignore[arg-type]
        )
        self.line = self.end = 0

    def __iter__(self) -> Iterator[list[str]]:
        for fields in self._reader:
            self.end = self._reader.line_num
            if "".join(fields).strip():
                yield fields
            self.line = self.end


def single_spaced(data: bytes) -> bytes:
    """One space between fields, and none at the ends of lines."""
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")
