"""The files of SQLite, SPSS, Stata and SAS."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from coterie.errors import DataError
from coterie.files import limits
from coterie.files.names import distinct_names
from coterie.files.options import ReadOptions
from coterie.files.parts import Contents, choose_sheet, stored
from coterie.files.records import flattened, text_kinds
from coterie.files.text import File, Scratch, decoding

STATISTICS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}
_TABLES = """SELECT name, type FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"""
_FETCHED_CELLS = 1 << 18  # each is a Python object for a moment


def open_sqlite(file: File, options: ReadOptions, scratch: Scratch) -> Contents:
    """SQLite has no type for dates and does not enforce the others, so its text is parsed."""
    address = f"{file.path.as_uri()}?mode=ro"
    with decoding(file.name, "SQLite"), closing(sqlite3.connect(address, uri=True)) as database:
        found = database.execute(_TABLES).fetchall()
        tables = [name for name, kind in found if kind == "table" or options.sheet]
        table = choose_sheet(file.name, "table", tables, options.sheet)
        cursor = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
        names = distinct_names(column[0] for column in cursor.description)
        frames = (
            pl.DataFrame(rows, names, orient="row", infer_schema_length=None, strict=False)
            for rows in iter(lambda: cursor.fetchmany(_FETCHED_CELLS // len(names) + 1), [])
        )
        parts, _ = stored(file.name, map(flattened, frames), scratch)
    return Contents(parts, names, f"the SQLite table {table!r}")


def open_statistics(file: File, format: str, options: ReadOptions, scratch: Scratch) -> Contents:
    program = STATISTICS[format]
    try:
        import pyreadstat
    except ImportError:
        raise DataError(
            f"{file.name} was saved by {program}. To read it, install coterie[stats]."
        ) from None
    limits.check_whole(file.name, file.size)
    given: dict[str, Any] = {"encoding": options.encoding} if options.encoding else {}
    if format == "sas7bdat" and (catalog := Path(file.name).with_suffix(".sas7bcat")).is_file():
        given["catalog_file"] = str(catalog)
    with decoding(file.name, f"a file of {program}"):
        read = getattr(pyreadstat, f"read_{format}")
        frame, about = read(str(file.path), output_format="polars", **given)
        frame = pl.DataFrame([_labelled(column, about, options) for column in frame])
    parts, names = stored(file.name, [frame], scratch)
    return Contents(parts, names, f"a table from {program}", is_typed=True, kinds=text_kinds(frame))


def _labelled(codes: pl.Series, about: Any, options: ReadOptions) -> pl.Series:
    """As its value labels, if all values have one. A scale with only its ends named is numbers."""
    labels = dict(sorted(about.variable_value_labels.get(codes.name, {}).items(), key=_by_code))
    kind = options.kinds.get(codes.name)
    if not labels or kind == "number":
        return codes
    named = {code: labels.get(code) for code in codes.drop_nulls().unique()}
    if None in named.values() and kind != "category" and codes.name not in options.categorical:
        return codes
    texts = {code: label or str(code).removesuffix(".0") for code, label in named.items()}
    column = codes.replace_strict(texts, default=None, return_dtype=pl.String)
    if about.variable_measure.get(codes.name) != "ordinal":
        return column
    return column.cast(pl.Enum(dict.fromkeys([*labels.values(), *texts.values()])))


def _by_code(pair: tuple[Any, str]) -> tuple[bool, Any]:
    return isinstance(pair[0], str), pair[0]  # Stata labels its missing codes by letter
