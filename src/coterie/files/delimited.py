"""Tables in text, with a separator between their fields."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np
import polars as pl

from coterie.errors import DataError
from coterie.files import header, limits, sniff
from coterie.files.cells import LONG_CODE, tidy
from coterie.files.footer import find_end
from coterie.files.header import Row
from coterie.files.names import name_fields
from coterie.files.options import SPACES, ReadOptions
from coterie.files.parts import Contents, Part, no_rows
from coterie.files.text import QUOTE, Span, spans, split_lines

_SCAN_BYTES = 1 << 17  # NumPy's temporaries stay in cache
_SEPARATOR_WORDS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", SPACES: "spaces"}


@dataclass(frozen=True)
class DelimitedPart(Part):
    span: Span
    separator: str
    fields: tuple[str | None, ...]  # the name of each, or None for one that is always empty

    def cells(self) -> pl.DataFrame:
        frame = self._parse(self._read())
        if frame is None and (frame := self._parse(self._regular(), is_regular=True)) is None:
            raise DataError(f"{self.span.locate(0)}: the lines from here on are not a table.")
        return without_blank_rows(frame)

    def parsed(
        self, names: Sequence[str], numbers: Collection[str] = (), whole: Collection[str] = ()
    ) -> pl.DataFrame:
        data = self._read() if numbers else b""
        if whole and _has_leading_zero(data, self.separator):
            numbers = set(numbers).difference(whole)
        if numbers and (frame := self._parse(data, numbers)) is not None:
            is_long = any((frame[n] >= LONG_CODE).any() for n in whole if n in numbers)
            # Only the text tells a row of NA from a blank one, and has a long code's digits.
            if not is_long and without_blank_rows(frame) is frame:
                return frame
        return self.cells()

    def cells_of(self, names: Sequence[str]) -> pl.DataFrame:
        if 0 < 2 * len(names) <= len(self.fields) and QUOTE not in (data := self._read()):
            frame = self._parse(data, only=names)
            if frame is not None and without_blank_rows(frame) is frame:  # else see the rest
                return frame
        return self.cells()

    def verbatim(self, separator: str, are_numbers: bool) -> pl.Series | None:
        """Its lines, if each is a row with no quote and no cell that could be a formula."""
        if (
            separator != self.separator
            or None in self.fields
            or QUOTE in (data := self.span.read())
        ):
            return None
        lines = split_lines(data)
        # No line is short, since they have been read. So the count shows that none is long.
        if _count(data, separator) != len(lines) * (len(self.fields) - 1):
            return None
        field = rf"(?:[^\s=+\-@{separator}][^{separator}]*|-[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?)"
        row = rf"^[^\s{separator}]" if are_numbers else f"^{field}(?:{separator}{field}?)*$"
        return lines if lines.str.contains(row).all() else None

    def locate(self, row: int) -> str:
        records = pairwise([([], 0), *sniff.numbered_records(self.span.text(), self.separator)])
        starts = (start for (_, start), (cells, _) in records if any(cells))
        return self.span.locate(next(islice(starts, row, None), 0))

    def _read(self) -> bytes:
        if self.separator == SPACES:
            return sniff.single_spaced(self.span.text()).encode()
        data = self.span.raw()  # so a line end in a cell stays as it is
        return self.span.read() if re.match(rb"[^\r\n]*+\r(?!\n)", data) else data

    def _parse(
        self,
        data: bytes,
        numbers: Collection[str] = (),
        only: Sequence[str] = (),
        is_regular: bool = False,
    ) -> pl.DataFrame | None:
        """By Polars. None if the lines are irregular, or a number is none."""
        separator, has_quotes = self.separator, QUOTE in data
        if has_quotes and not is_regular and _has_padded_quote(data, separator):
            return None
        schema = {
            str(at): pl.Float64 if n in numbers else pl.String for at, n in enumerate(self.fields)
        }
        # Polars would take the width from a blank first line, and `x^` for a compression.
        heading = b"" if re.match(rb"[^x(\s]", data) else separator.join(schema).encode() + b"\n"
        has_na = numbers and b"N" in data and b"NA" in data  # looking for it slows every field
        markers = {key: "NA" for key in schema if schema[key] == pl.Float64} if has_na else None
        given: Any = {"separator": separator, "schema": schema, "null_values": markers}
        try:
            scan = pl.scan_csv(heading + data, has_header=bool(heading), **given)
            frame = scan.select([str(self.fields.index(n)) for n in only] or "*").collect()
        except pl.exceptions.PolarsError, pl.exceptions.PanicException:
            return None
        if not only and frame.to_series(-1).has_nulls():  # Polars pads a short line without a word
            texts = [cells for cells in frame if has_quotes and cells.dtype == pl.String]
            quoted = sum(cells.str.count_matches(separator, literal=True).sum() for cells in texts)
            if _count(data, separator) - quoted != len(frame) * (frame.width - 1):
                return None
        columns = [(self.fields[int(cells.name)], cells) for cells in frame]
        if any(name is None and (tidy(cells) != "").any() for name, cells in columns):
            return None
        return pl.DataFrame({name: cells for name, cells in columns if name is not None})

    def _regular(self) -> bytes:
        """The same fields in regular lines, or an error for the first line that does not fit."""
        self.span.text()  # names a line that is not text

        def rewritten(**dialect: Any) -> bytes:
            reader = sniff.records(self._read().decode(), self.separator, strict=True, **dialect)
            csv.writer(output := io.StringIO(), delimiter=self.separator).writerows(
                self._rows(reader)
            )
            return output.getvalue().encode()

        try:
            return rewritten()
        except DataError:
            if self.separator == "\t":  # many programs write tabs and never quote
                with suppress(DataError):
                    return rewritten(quoting=csv.QUOTE_NONE)
            raise

    def _rows(self, reader: Any) -> Iterator[Row]:
        width, line = len(self.fields), 0
        unused = [at for at, name in enumerate(self.fields) if name is None]
        needed = max(at for at, name in enumerate(self.fields) if name is not None) + 1
        try:
            for row in reader:
                if "".join(row).strip():
                    if len(row) < needed or "".join(row[width:]).strip():
                        raise DataError(
                            f"{self.span.locate(line)}: {len(row)} field{'s' * (len(row) > 1)}, "
                            f"but the table has {needed} column{'s' * (needed > 1)}. Mend the "
                            "line, skip it with --skip-rows or --footer-rows, or add --layout "
                            "baskets if each line is a list of items."
                        )
                    row = row[:width] + [""] * (width - len(row))
                    for at in (at for at in unused if row[at].strip()):
                        raise DataError(
                            f"{self.span.locate(line)}: field {at + 1} holds {row[at][:40]!r}, "
                            "but its column has no name. Give it one."
                        )
                    yield row
                line = reader.line_num
        except csv.Error:
            raise DataError(
                f"{self.span.locate(line)}: a quoted field does not end at a closing quote. "
                "Close it, and double any quote inside it."
            ) from None


def without_blank_rows(frame: pl.DataFrame) -> pl.DataFrame:
    """The same frame, if every row has something in it."""
    blank = pl.repeat(True, len(frame), eager=True)
    for cells in sorted(frame, key=lambda cells: cells.dtype == pl.String):
        is_text = cells.dtype == pl.String  # it is stripped only if it may start with a space
        blank &= ((cells < "!") | (cells > "~")).fill_null(True) if is_text else cells.is_null()
        if is_text and blank.any():
            blank &= (cells.str.strip_chars() == "").fill_null(True)
        if not blank.any():
            return frame
    return frame.filter(~blank)


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _has_padded_quote(data: bytes, separator: str) -> bool:
    """Polars would keep the quotes of `a, "b"` as text. The last one of `"a, ",b` only closes."""
    mark = re.escape(separator)
    text = pl.Series([data]).cast(pl.String, strict=False)
    return text.str.contains(rf'(?:^|[{mark}\n]) +"[^"\r\n{mark}]').any()


def _has_leading_zero(data: bytes, separator: str) -> bool:
    """Whether any field may start as 007 does."""
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, len(codes), _SCAN_BYTES):
        block = codes[start : start + _SCAN_BYTES + 2]
        before, is_zero, after = block[:-2], block[1:-1] == ord("0"), block[2:]
        at_start = (before <= ord('"')) | (before == ord(separator))  # spaces, line ends, quotes
        if (is_zero & at_start & (after - np.uint8(ord("0")) < 10)).any():
            return True
    return re.match(rb"0\d", data) is not None


def open_table(head: Span, split: sniff.Split, options: ReadOptions) -> Contents:
    file, separator = head.file, split.separator
    top = header.find_top(split.rows, split.width, options)
    if not (rows := split.rows[len(top) :]):
        raise no_rows(file.name)
    limits.check_width(file.name, max([*map(len, top.header), split.width]))
    fields, found = name_fields(top, split, options)
    if not any(fields):
        raise no_rows(file.name)
    bytes_per_row = sum(len(",".join(row)) + 1 for row in rows) / len(rows)
    word_bytes = sum(len(cell) for cell in rows[0] if not header.is_figure(cell))
    growth = (limits.NUMBER_BYTES * len(found["names"]) + word_bytes) / bytes_per_row
    start = head.after(split.ends[len(top) - 1]) if len(top) else head.start

    def parts(stop: int) -> list[Part]:
        return [
            DelimitedPart(file.name, int(growth * len(span)), span, separator, fields)
            for span in spans(file, start, stop, quoted=True)
        ]

    stop, below = find_end(
        file, start, separator, options, lambda at: (p.cells() for p in parts(at))
    )
    described = "a table" + f" separated by {separator_word(separator)}" * (len(fields) > 1)
    return Contents(
        parts(stop), described=described, separator=separator, remarks=top.remarks + below, **found
    )


def separator_word(separator: str) -> str:
    return _SEPARATOR_WORDS.get(separator, repr(separator))
