"""Where a table's rows stop, above notes and totals."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import polars as pl

from coterie.files import cells, sniff
from coterie.files.header import Row, filled, skipped
from coterie.files.options import ReadOptions
from coterie.files.text import File

Cells = Callable[[int], Iterable[pl.DataFrame]]

FENCE = "```"
_NOTE = re.compile(r"```|\x1a|\(\d+ rows?\)|(sources?|notes?): .*", re.IGNORECASE | re.DOTALL)
_TOTAL = re.compile(
    r"(grand |sub)?totals?:?|sum(me|a)?:?|gesamt|totale|totaal|合计|合計", re.IGNORECASE
)
_TAIL_ROWS, _TAIL_BYTES = 200, 1 << 16
_ROUNDING = 0.002  # shares that are rounded add up to 99.9 or 100.1


def tail_rows(options: ReadOptions) -> int:
    """How many of the last rows to look at."""
    return _TAIL_ROWS + (options.footer_rows or 0)


def count_footer(tail: Sequence[Row], options: ReadOptions, above: Cells) -> tuple[int, list[str]]:
    """How many of the last rows are not data, and the remarks that name them.

    `above(n)` gives the cells of the table without its last `n` rows.
    """
    held = [at for at, row in enumerate(tail) if any(row)]
    if options.footer_rows is not None:
        del held[max(len(held) - options.footer_rows, 0) :]
    has_fields = any(len(filled(row)) > 1 for row in tail)
    while held and options.footer_rows is None:
        first, *rest = filled(tail[held[-1]])
        is_short = len(tail[held[-1]]) < len(tail[held[len(held) // 2]])
        if not (
            _NOTE.fullmatch(first) and (is_short or not rest) and (has_fields or first == FENCE)
        ):
            break
        held.pop()
    stop = held[-1] + 1 if held else 0
    remarks = skipped("below", tail[stop:])
    if options.footer_rows is None and held and _TOTAL.fullmatch(word := filled(tail[stop - 1])[0]):
        if _adds_up(above(len(tail) - stop)):
            return len(tail) - stop + 1, ["skipped the row of totals", *remarks]
        remarks.append(f"kept the last row, {word!r}, which is no sum of the others")
    return len(tail) - stop, remarks


def _adds_up(frames: Iterable[pl.DataFrame]) -> bool:
    """Whether in some column the last cell is the sum of those above, by either decimal mark."""
    sums: dict[tuple[str, str], Any] = {}
    for frame in filter(len, frames):
        for column, style in ((column, style) for column in frame for style in (".", ",")):
            if column.dtype == pl.String:
                reading = cells.Reading("number", style)  # type: ignore[arg-type]
                column = cells.to_values(column, reading, (), strict=False).alias(column.name)
            if column.dtype.is_numeric():
                total, count, _ = sums.get((column.name, style), (0, 0, 0))
                column = column.cast(pl.Float64).fill_nan(None)
                sums[column.name, style] = total + column.sum(), count + column.count(), column[-1]
    return any(
        last and count > 2 and abs(total - 2 * last) <= _ROUNDING * abs(last)
        for total, count, last in sums.values()
    )


def find_end(
    file: File, start: int, separator: str, options: ReadOptions, above: Cells
) -> tuple[int, list[str]]:
    """Where the data stops, and remarks. `above(stop)` gives the cells up to an offset."""
    tail_start = max(start, file.size - max(_TAIL_BYTES, 1000 * (options.footer_rows or 0)))
    lines = file.read(tail_start, file.size).splitlines(keepends=True)
    lines = lines[tail_start > start and len(lines) > 1 :][-tail_rows(options) :]
    texts = (line.decode(errors="replace") for line in lines)
    tail = [next(sniff.numbered_records(text, separator), ([], 0))[0] for text in texts]

    def stop(count: int) -> int:
        return file.size - sum(map(len, lines[len(lines) - count :]))

    count, remarks = count_footer(tail, options, lambda count: above(stop(count)))
    return stop(count), remarks
