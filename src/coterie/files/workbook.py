"""Excel and OpenDocument workbooks."""

import re
import zipfile
from typing import Any

import polars as pl

from coterie.errors import DataError
from coterie.files import limits
from coterie.files.parts import decoding, no_rows
from coterie.files.text import File, Scratch

_ACTIVE_TAB = re.compile(rb'<(?:\w+:)?workbookView\b[^>]*?\bactiveTab="(\d+)"')
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FEWEST_ROWS = 3  # a header and two rows
_DIMENSION_WITHIN = 4096  # bytes; it is among the first elements of a sheet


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
    """The position of the active sheet, which fastexcel does not tell. Refuses a vast sheet."""
    with zipfile.ZipFile(file.path) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                with archive.open(member) as stream:
                    _check_extent(file.name, stream.read(_DIMENSION_WITHIN))
        if "xl/workbook.xml" not in archive.namelist():
            return 0
        active = _ACTIVE_TAB.search(archive.read("xl/workbook.xml"))
    return int(active[1]) if active else 0


def _check_extent(name: str, start: bytes) -> None:
    if last := _LAST_CELL.search(start):
        width = sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(last[1][::-1]))
        if width * int(last[2]) > limits.SHEET_CELLS:
            raise DataError(
                f"{name} has a sheet that reaches cell {(last[1] + last[2]).decode()}, and the "
                f"limit is {limits.SHEET_CELLS:,} cells. Delete the far cells, or save it as CSV."
            )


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
