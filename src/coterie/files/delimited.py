"""Tables in text, with a separator between their fields."""

import csv
import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from coterie.errors import DataError
from coterie.files import header, limits, quotes
from coterie.files.cells import LONG_CODE, MISSING, tidy
from coterie.files.options import SPACES, ReadOptions
from coterie.files.parts import POLARS_ERRORS, Contents, SpanPart, distinct_names, no_rows
from coterie.files.sniff import Split
from coterie.files.text import Span, spans, split_lines

SEPARATOR_WORDS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", SPACES: "spaces"}
_INDEX_NAMES = ("", "Unnamed: 0")  # what R and pandas put above the names of rows
_SCAN_BYTES = 1 << 17  # NumPy's temporaries stay in cache


@dataclass(frozen=True)
class DelimitedPart(SpanPart):
    separator: str
    fields: tuple[str | None, ...]  # the name of each, or None for one that is always empty
    size: int

    def cells(self) -> pl.DataFrame:
        frame = self._parse(self._read(), ())
        if frame is None:
            frame = self._parse(self._mended(), ())
        if frame is None:
            raise DataError(f"{self.span.locate(0)}: the lines from here on are not a table.")
        blank = _blank_rows(frame)
        return frame if blank is None else frame.filter(~blank)

    def with_numbers(self, names: Collection[str], whole: Collection[str]) -> pl.DataFrame:
        data = self._read()
        if whole and _has_leading_zero(data, self.separator):
            names = set(names).difference(whole)
        for missing in (None, list(MISSING)) if names else ():  # markers slow every field down
            frame = self._parse(data, names, missing)
            if frame is not None:
                is_long = any((frame[n] >= LONG_CODE).any() for n in whole if n in names)
                # Only the text tells a row of NA from a blank one, and has a long code's digits.
                return self.cells() if is_long or _blank_rows(frame) is not None else frame
        return self.cells()

    def cells_of(self, names: Sequence[str]) -> pl.DataFrame:
        if 0 < 2 * len(names) <= len(self.fields):
            frame = self._parse(self._read(), (), only=names)
            if frame is not None and _blank_rows(frame) is None:  # else the rest must be seen
                return frame
        return self.cells()

    def verbatim(self, separator: str, are_numbers: bool) -> pl.Series | None:
        """Its lines, if each is a row with no quote and no cell that could be a formula."""
        if separator != self.separator or None in self.fields:
            return None
        if quotes.QUOTE in (data := self.span.read()):
            return None
        lines = split_lines(data)
        # No line is short, since they have been read. So the count shows that none is long.
        n_separators = np.count_nonzero(np.frombuffer(data, np.uint8) == ord(separator))
        if n_separators != len(lines) * (len(self.fields) - 1):
            return None
        field = rf"(?:[^\s=+\-@{separator}][^{separator}]*|-[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?)"
        row = rf"^[^\s{separator}]" if are_numbers else f"^{field}(?:{separator}{field}?)*$"
        return lines if lines.str.contains(row).all() else None

    def locate(self, row: int) -> str:
        records = quotes.records(self.span.text(), self.separator, strict=False)
        next(islice(records, row, None), None)
        return self.span.locate(records.line)

    def _read(self) -> bytes:
        data = self.span.read()
        return quotes.single_spaced(data) if self.separator == SPACES else data

    def _parse(
        self,
        data: bytes,
        numbers: Collection[str],
        missing: list[str] | None = None,
        only: Sequence[str] = (),
    ) -> pl.DataFrame | None:
        """By Polars, if the lines are so regular that there is one way to read them."""
        edges = quotes.regular_quotes(data, self.separator)
        if edges is None or len(edges) % 2:
            return None
        schema = {
            str(at): pl.Float64 if name in numbers else pl.String
            for at, name in enumerate(self.fields)
        }
        # With a header of ours, Polars takes neither the width nor a compression from the data.
        data = f"{self.separator.join(schema)}\n".encode() + data
        try:
            scan = pl.scan_csv(data, separator=self.separator, schema=schema, null_values=missing)
            if only:
                wanted = {name: str(self.fields.index(name)) for name in only}
                return scan.select(pl.col(at).alias(name) for name, at in wanted.items()).collect()
            frame = scan.collect()
        except POLARS_ERRORS:
            return None
        if frame.to_series(-1).has_nulls():  # Polars pads a short line without a word
            places = quotes.positions(data, self.separator.encode())
            n_quoted = quotes.are_quoted(places, edges + data.index(b"\n") + 1).sum()
            if len(places) - n_quoted != (len(frame) + 1) * (frame.width - 1):
                return None
        columns = list(zip(self.fields, frame, strict=True))
        if any(name is None and (tidy(cells) != "").any() for name, cells in columns):
            return None
        return pl.DataFrame({name: cells for name, cells in columns if name is not None})

    def _mended(self) -> bytes:
        """The same fields in regular lines, or an error for the first line that does not fit."""
        text, output = self.span.text(), io.StringIO()
        writer = csv.writer(output, delimiter=self.separator, lineterminator="\n")
        try:
            writer.writerows(self._rows(quotes.records(text, self.separator, strict=True)))
        except DataError:
            if self.separator == "\t":  # many programs write tabs and never quote
                with suppress(DataError):
                    plain = quotes.records(text, self.separator, strict=True, quoted=False)
                    output.truncate(output.seek(0))
                    writer.writerows(self._rows(plain))
                    return output.getvalue().encode()
            raise
        return output.getvalue().encode()

    def _rows(self, records: quotes.Records) -> Iterator[list[str]]:
        width = len(self.fields)
        unused = [at for at, name in enumerate(self.fields) if name is None]
        needed = max(at for at, name in enumerate(self.fields) if name is not None) + 1
        try:
            for row in records:
                if len(row) < needed or "".join(row[width:]).strip():
                    raise DataError(
                        f"{self.span.locate(records.line)}: {len(row)} field{'s' * (len(row) > 1)}"
                        f", but the table has {needed} column{'s' * (needed > 1)}. Mend the line, "
                        "or add --layout baskets if each line is a list of items."
                    )
                row = row[:width] + [""] * (width - len(row))
                for at in unused:
                    if row[at].strip():
                        raise DataError(
                            f"{self.span.locate(records.line)}: field {at + 1} holds "
                            f"{row[at][:40]!r}, but its column has no name. Give it one."
                        )
                yield row
        except csv.Error:
            raise DataError(
                f"{self.span.locate(records.line)}: a quoted field does not end at a closing "
                "quote. Close it, and double any quote inside it."
            ) from None


def _blank_rows(frame: pl.DataFrame) -> pl.Series | None:
    """Which rows have nothing in them, or None if there are none."""
    blank = None
    for cells in sorted(frame, key=lambda cells: cells.dtype == pl.String):
        empty = cells.is_null()
        if cells.dtype == pl.String:
            empty |= cells.str.strip_chars() == ""
        blank = empty if blank is None else blank & empty
        if not blank.any():
            return None
    return blank


def _has_leading_zero(data: bytes, separator: str) -> bool:
    """Whether any field may start as 007 does."""
    codes = np.frombuffer(b"\n" + data, np.uint8)
    for start in range(0, len(codes), _SCAN_BYTES):
        block = codes[start : start + _SCAN_BYTES + 2]
        before, is_zero, after = block[:-2], block[1:-1] == ord("0"), block[2:]
        at_start = (before <= ord('"')) | (before == ord(separator))  # spaces, line ends, quotes
        if (is_zero & at_start & (after - np.uint8(ord("0")) < 10)).any():
            return True
    return False


def open_table(head: Span, split: Split, options: ReadOptions) -> Contents:
    file, separator = head.file, split.separator
    top = header.find_top(split.rows, split.width, options)
    rows = split.rows[top.data_from :]
    start = head.after(split.ends[top.data_from - 1]) if top.data_from else head.start
    stop, has_totals = header.find_end(file, start, separator, rows)
    if not rows or stop <= start:
        raise no_rows(file.name)
    limits.check_width(file.name, max(len(top.names or ()), split.width))
    given = tidy(pl.Series(top.names or [""] * split.width)).to_list()
    firsts = [row[0] for row in rows]
    has_row_names = top.names is not None and len(set(firsts)) == len(firsts) and all(firsts)
    lacks_a_name = len(given) == split.width - 1 and any(row[-1] for row in rows)
    if has_row_names and lacks_a_name and separator in " \t":
        given.insert(0, "")  # R's write.table puts nothing above the names of rows
    if len(rows[0]) == split.width > len(given) and not any(rows[0][len(given) :]):
        given += [""] * (split.width - len(given))  # a separator ends each line but the header
    has_index = has_row_names and given[0] in _INDEX_NAMES and len(given) > 1
    if has_index and not given[0]:
        given[0] = "index"
    used = {at for row in rows for at, cell in enumerate(row) if cell}
    if options.kinds and not top.names:
        used = set(range(len(given)))  # a few new rows may leave a column of the model's empty
    kept = [at for at, name in enumerate(given) if name or at in used]
    if not kept:
        raise no_rows(file.name)
    name_at = dict(zip(kept, distinct_names(given[at] for at in kept), strict=True))
    fields = tuple(map(name_at.get, range(len(given))))
    bytes_per_row = sum(len(cell) + 1 for row in rows for cell in row) / len(rows)
    word_bytes = sum(len(cell) for cell in rows[0] if not header.is_figure(cell))
    growth = (limits.NUMBER_BYTES * len(kept) + word_bytes) / bytes_per_row
    parts = [
        DelimitedPart(span, separator, fields, int(growth * len(span)))
        for span in spans(file, start, stop, partial(quotes.after_last_record, separator))
    ]
    remarks = {
        "no header": top.names is None,
        "skipped the title": top.n_titles > 0,
        "skipped the row of units": top.data_from > top.n_titles + 1,
        "skipped the row of totals": has_totals,
    }
    return Contents(
        parts,
        list(name_at.values()),
        "a table" + f" separated by {separator_word(separator)}" * (len(fields) > 1),
        separator=separator,
        index=fields[0] if has_index else None,
        remarks=[remark for remark, applies in remarks.items() if applies],
    )


def separator_word(separator: str) -> str:
    return SEPARATOR_WORDS.get(separator, repr(separator))
