"""Files with a basket, or a line of text, on each line."""

import re
from dataclasses import dataclass

import polars as pl

from coterie.errors import DataError
from coterie.files import header, sniff
from coterie.files.delimited import separator_word
from coterie.files.footer import FENCE, find_end
from coterie.files.options import FileLayout, ReadOptions
from coterie.files.parts import ITEMS, Contents, Part
from coterie.files.text import QUOTE, Span, spans, split_lines

PADDING = " \t"
_TEXT_GROWTH = 4  # a line is held as text twice over, and then as words


@dataclass(frozen=True)
class TextPart(Part):
    """A line that holds nothing but padding is not a row."""

    span: Span

    def cells(self) -> pl.DataFrame:
        return _filled(split_lines(self.span.text()), PADDING)


@dataclass(frozen=True)
class BasketsPart(Part):
    """Nor is a line of bare separators a basket. Quotes may wrap an item, as they do in CSV."""

    span: Span
    separator: str
    is_numbered: bool  # whether the first field is a number and not an item

    def read(self) -> bytes:
        """With each basket on one line."""
        if QUOTE not in (data := self.span.read()):
            return data
        text = self.span.text()
        if not (split_lines(text).str.count_matches('"', literal=True) % 2).sum():
            return data

        def on_one_line(item: re.Match[str]) -> str:
            if not item[1]:
                where = self.span.locate(text.count("\n", 0, item.start()))
                raise DataError(f"{where}: a quote is never closed. Close it.")
            return item[0].replace("\n", " ")

        quoted = rf'(?<![^{re.escape(self.separator)}\n])[ \t]*+"(?:[^"]++|"")*+("?)'
        return re.sub(quoted, on_one_line, text).encode()

    def cells(self) -> pl.DataFrame:
        return _filled(
            split_lines(self.read().decode(errors="replace")), f'{PADDING}{self.separator}"'
        )


def _filled(lines: pl.Series, filler: str) -> pl.DataFrame:
    return lines.filter(lines.str.contains(f"[^{re.escape(filler)}]")).to_frame(ITEMS)


def open_lines(
    head: Span, layout: FileLayout, split: sniff.Split, options: ReadOptions
) -> Contents:
    file, separator, is_text = head.file, split.separator, layout == "text"
    n_titles = options.header_rows or int(bool(options.header))
    if not is_text:
        n_titles = header.count_basket_titles(split.rows, split.ends, options)
    titles, rows = split.rows[:n_titles], split.rows[n_titles:]
    start = head.after(split.ends[len(titles) - 1]) if titles else head.start
    stop, remarks = file.size, header.skipped("above", titles)
    if options.footer_rows or (titles and titles[0][0].startswith(FENCE)):
        stop, below = find_end(file, start, separator, options, lambda _: ())
        remarks += below
    parts: list[Part]
    if is_text:
        parts = [TextPart(file.name, _TEXT_GROWTH * len(s), s) for s in spans(file, start, stop)]
        return Contents(parts, [ITEMS], "lines of text", layout, is_typed=True, remarks=remarks)
    is_numbered = header.leads_with_numbers(rows)
    cells = [cell for row in rows for cell in row]
    parsed = 4 * len(cells) + 8 * len(rows)  # an int32 for each item and an int64 for each row
    growth = parsed / max(1, sum(map(len, cells)) + len(cells))
    parts = [
        BasketsPart(file.name, int(growth * len(span)), span, separator, is_numbered)
        for span in spans(file, start, stop, quoted=True)
    ]
    remarks += ["the number that starts a line is not an item"] * is_numbered
    described = f"a basket a line, separated by {separator_word(separator)}"
    return Contents(parts, [ITEMS], described, layout, separator=separator, remarks=remarks)
