"""Files with a basket, or a line of text, on each line."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from coterie.errors import DataError
from coterie.files import header, quotes, sniff
from coterie.files.delimited import separator_word
from coterie.files.options import SPACES, FileLayout, ReadOptions
from coterie.files.parts import ITEMS, Contents, SpanPart
from coterie.files.text import Span, after_last_line, spans, split_lines

PADDING = " \t"


@dataclass(frozen=True)
class LinesPart(SpanPart):
    """A line that holds nothing but padding and separators is not a row."""

    separator: str
    is_quoted: bool  # whether quotes may wrap an item, as they do in CSV
    is_numbered: bool  # whether the first field is a number and not an item
    size: int

    @property
    def filler(self) -> str:
        return PADDING + self.separator + '"' * self.is_quoted

    def read(self) -> bytes:
        """With each basket on one line."""
        data = self.span.read()
        if not self.is_quoted or quotes.QUOTE not in data:
            return data
        edges, line_ends = quotes.quote_edges(data, self.separator), quotes.positions(data, b"\n")
        if len(edges) % 2:
            line = int(np.searchsorted(line_ends, edges[-1]))
            raise DataError(f"{self.span.locate(line)}: a quote is never closed. Close it.")
        codes = np.frombuffer(data, np.uint8).copy()
        codes[line_ends[quotes.are_quoted(line_ends, edges)]] = ord(" ")
        return codes.tobytes()

    def cells(self) -> pl.DataFrame:
        lines = split_lines(self.read().decode(errors="replace")).alias(ITEMS)
        return lines.filter(lines.str.contains(f"[^{re.escape(self.filler)}]")).to_frame()


def open_lines(
    head: Span, layout: FileLayout, split: sniff.Split, options: ReadOptions
) -> Contents:
    file, separator, is_baskets = head.file, split.separator, layout == "baskets"
    n_titles = (
        header.count_basket_titles(split.rows, split.ends, options)
        if is_baskets
        else int(bool(options.header))
    )
    n_titles = min(n_titles, len(split.rows))
    start = head.after(split.ends[n_titles - 1]) if n_titles else head.start
    rows = split.rows[n_titles:]
    is_fenced = split.rows[0][0].startswith(header.FENCE)
    stop = header.find_end(file, start, separator, rows)[0] if is_fenced else file.size
    is_numbered = is_baskets and header.leads_with_numbers(rows)
    cut = partial(quotes.after_last_record, separator) if is_baskets else after_last_line
    cells = [cell for row in rows for cell in row]
    parsed = 4 * len(cells) + 8 * len(rows)  # an int32 for each item and an int64 for each row
    growth = parsed / max(1, sum(map(len, cells)) + len(cells))
    if not is_baskets:
        growth *= 3  # words that occur once, such as times and ids, each cost an object
    parts = [
        LinesPart(span, separator, is_baskets, is_numbered, int(growth * len(span)))
        for span in spans(file, start, stop, cut)
    ]
    remarks = ["skipped the heading"] * bool(n_titles)
    remarks += ["the number that starts a line is not an item"] * is_numbered
    described = f"a basket a line, separated by {separator_word(separator)}"
    return Contents(
        parts,
        [ITEMS],
        described if is_baskets else "lines of text, each a set of words",
        layout,
        separator=separator if is_baskets else SPACES,
        remarks=remarks,
    )
