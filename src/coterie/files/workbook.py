"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from coterie.errors import DataError
from coterie.files import limits
from coterie.files.parts import decoding, no_rows
from coterie.files.text import File, Scratch

_ACTIVE_TAB = re.compile(rb'<(?:\w+:)?workbookView\b[^>]*?\bactiveTab="(\d+)"')
_FILLED_CELL = r"""c (?:[^<>]* )?r=["'](?P<column>[A-Za-z]{1,9})(?P<row>[0-9]+)["'][^<>/]*>"""
_TAG_BYTES = 256  # more than a cell's opening tag takes
_FEWEST_ROWS = 3  # a header and two rows


def sheet_as_csv(file: File, wanted: str | None, scratch: Scratch) -> tuple[str, File]:
    """The name of the chosen or active sheet, and a CSV file with a line for each of its rows."""
    import fastexcel

    with decoding(file.name, "a workbook"):
        active = _inspect(file) if zipfile.is_zipfile(file.path) else 0
        book = fastexcel.read_excel(file.path.read_bytes())
        sheet = _choose(file.name, book.sheet_names, wanted, active)

        def load(name: str, dtype: Any) -> pl.DataFrame:
            loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
            return pl.DataFrame(loaded) if loaded.width else pl.DataFrame()

        texts = load(sheet, "string")
        if wanted is None and (texts.width < 2 or len(texts) < _FEWEST_ROWS):
            for other in book.sheet_names:
                if (frame := load(other, "string")).width > 1 and len(frame) > len(texts):
                    raise DataError(
                        f"{file.name} opens at sheet {sheet!r}, which looks like notes, and "
                        f"{other!r} holds more. Choose one, as in --sheet {other!r}."
                    )
        columns = list(map(_in_full, texts, load(sheet, "float")))
    name = f"{file.name} (sheet {sheet!r})"
    if not columns:
        raise no_rows(name)
    path = scratch.new_path()
    pl.DataFrame(columns).write_csv(path, include_header=False)
    return sheet, File(name, path)


def _in_full(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number that it gives as text, and drops the zeros of 007 as a number."""
    is_rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    texts = numbers.cast(pl.String).zip_with(is_rounded, texts).alias(texts.name)
    return texts.str.strip_suffix(" 00:00:00") if texts.str.contains("^[0-9]{4}-").any() else texts


def _inspect(file: File) -> int:
    """The position of the active sheet, which fastexcel does not tell.

    Reading every member checks its checksum. A sheet is held as a full grid, so one far cell
    could ask for more memory than there is, which would end the process without a word.
    """
    with zipfile.ZipFile(file.path) as archive:
        for member in archive.namelist():
            with archive.open(member) as stream:
                blocks = iter(partial(stream.read, limits.LINE_BYTES), b"")
                extents = [_extent(block) for block in _whole_tags(blocks)]
            width, height = np.max([(0, 0), *extents], axis=0)
            if member.startswith("xl/worksheets/") and width * height > limits.SHEET_CELLS:
                raise DataError(
                    f"{file.name} has a sheet of {height:,.0f} rows and {width:,.0f} columns, and "
                    f"the limit is {limits.SHEET_CELLS:,} cells. Delete far cells, or use CSV."
                )
        if "xl/workbook.xml" not in archive.namelist():
            return 0
        active = _ACTIVE_TAB.search(archive.read("xl/workbook.xml"))
    return int(active[1]) if active else 0


def _whole_tags(blocks: Iterable[bytes]) -> Iterator[bytes]:
    before = b""
    for block in blocks:
        yield before[-_TAG_BYTES:] + block
        before = block


def _extent(xml: bytes) -> tuple[float, float]:
    """The last column and the last row that hold something."""
    cells = pl.Series([xml.decode("ascii", "ignore")]).str.extract_all(_FILLED_CELL)[0]
    if not len(cells):
        return 0, 0
    place = cells.str.extract_groups(_FILLED_CELL).struct.unnest()
    last = max(place["column"].unique().str.to_uppercase(), key=lambda each: (len(each), each))
    width = sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(last[::-1]))
    return float(width), float(place["row"].cast(pl.Float64).to_numpy().max())


def _choose(name: str, sheets: list[str], wanted: str | None, active: int) -> str:
    if wanted is None:
        return sheets[active if active < len(sheets) else 0]
    for sheet in sheets:
        if sheet.strip().casefold() == wanted.strip().casefold():
            return sheet
    if wanted.isdecimal() and 1 <= int(wanted) <= len(sheets):
        return sheets[int(wanted) - 1]
    listed = ", ".join(map(repr, sheets))
    raise DataError(f"{name} has no sheet {wanted!r}. Its sheets are {listed}.")
