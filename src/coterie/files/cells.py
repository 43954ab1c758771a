"""What the text in a cell means: nothing, a number, a date or a category."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import polars as pl

from coterie.files import dates
from coterie.files.options import ReadOptions

if TYPE_CHECKING:
    from coterie.data.table import Kind

_SHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "<NA>", "\\N", *_SHEET_ERRORS)
# In any case, among numbers or dates. Among words, "none" and "unknown" are answers.
NOT_A_NUMBER = frozenset(map(str.lower, MISSING)).union(
    ("-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "none", "nat", "missing", "unknown")
)

CODE = r"^\s*(0\d+|\d{16,})\s*$"  # a number would lose the zeros, or the digits past a float's
_CURRENCY = r"^([-+(]?)(?:US|R)?\p{Sc} ?|( ?(?:\p{Sc}|%))(\)?)$"
_FEW_STRAYS = 3  # distinct words among numbers; more of them are codes or categories
_MANY_NUMBERS = 10  # distinct numbers; fewer may be categories, as in 1, 2, 3+
_RARE_STRAYS = 0.01  # of the cells

Style = Literal["plain", ".", ",", "time", "ymd", "dmy", "mdy"]


@dataclass(frozen=True)
class Reading:
    """How to read a column. Its `kind` is None while it has shown no value."""

    kind: "Kind | None"
    style: Style = "plain"  # a decimal mark among thousands and currencies, or an order of dates
    is_whole: bool = False  # a number so far, which a later 007 would show to be a code


class Misfit(Exception):
    """A cell that its column's reading does not explain. `problem` ends a sentence about it."""

    def __init__(self, cells: pl.Series, row: int, problem: str) -> None:
        self.column, self.row, self.problem = cells.name, row, problem
        self.value = str(cells[row])[:60]


def tidy(cells: pl.Series) -> pl.Series:
    """Without padding, and with one spelling for each accent and space."""
    cells = cells.cast(pl.String)
    if (cells.str.len_bytes() != cells.str.len_chars()).any():
        cells = cells.str.normalize("NFC").str.replace_many(["\xa0", "\ufeff"], [" ", ""])
    return cells.str.strip_chars(" \t\r\n\0")


def nulled(cells: pl.Series, markers: Collection[str]) -> pl.Series:
    return _null_where(cells, cells.is_in(list(markers)))


def _null_where(cells: pl.Series, mask: pl.Series) -> pl.Series:
    return cells.set(mask.fill_null(False), None) if mask.any() else cells


def _figures(cells: pl.Series, missing: Collection[str]) -> pl.Series:
    """The text of cells that should be numbers or dates, with null for those that are missing."""
    cells = nulled(tidy(cells), missing).str.normalize("NFKC")
    return _null_where(cells, cells.str.to_lowercase().is_in(list(NOT_A_NUMBER)))


def _parse(figures: pl.Series, style: Style) -> pl.Series:
    """Float64, with null where a cell is not in the style."""
    if style == "plain":
        return figures.cast(pl.Float64, strict=False)
    if style not in (".", ","):
        return dates.seconds(figures, style)
    bare = figures.str.replace("\N{MINUS SIGN}", "-").str.replace_all(_CURRENCY, "${1}${3}")
    bare = bare.str.replace(r"^\((.*)\)$", "-${1}")
    mark, group = re.escape(style), "[, '’]" if style == "." else "[. '’]"  # noqa: RUF001
    grouped = (
        rf"[1-9]\d{{0,2}}({group}\d\d)*({group}\d{{3}})+"
        if style == "."
        else (rf"[1-9]\d{{0,2}}({group}\d{{3}})+")
    )
    fits = bare.str.contains(
        rf"^[-+]?(({grouped}|\d*)({mark}\d*)?([eE][-+]?\d+)?|(?i:inf(inity)?))$"
    )
    digits = _null_where(bare, ~fits).str.replace_all(group, "").str.replace(",", ".")
    return digits.cast(pl.Float64, strict=False)


def to_numbers(
    cells: pl.Series, reading: Reading, missing: Collection[str], strict: bool
) -> pl.Series:
    """Text as Float64. A cell that does not fit is an error if `strict`, and else missing."""
    if strict and reading.is_whole and (codes := cells.str.contains(CODE)).any():
        raise Misfit(cells, codes.arg_true()[0], _CODE_AMONG_NUMBERS)
    if reading.style == "plain":
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() == cells.null_count():
            return numbers
    figures = _figures(cells, missing)
    numbers = _parse(figures, reading.style)
    if strict and numbers.null_count() > figures.null_count():
        raise _stray(cells, figures, numbers, reading.kind)
    return numbers


_CODE_AMONG_NUMBERS = "a code among numbers. Add --categorical for the column"


def _stray(cells: pl.Series, figures: pl.Series, numbers: pl.Series, kind: str | None) -> Misfit:
    return Misfit(
        cells,
        (numbers.is_null() & figures.is_not_null()).arg_true()[0],
        f"not a {kind or 'blank'} like the rest. Mend it, name it with --missing, "
        "or add --ignore or --categorical for the column",
    )


def plain_readings(frame: pl.DataFrame) -> dict[str, Reading]:
    """The columns of text that are numbers as Python writes them, found for all at once."""
    if not len(frame) or not frame.width:
        return {}
    cells = pl.concat(frame.get_columns())
    numbers = cells.cast(pl.Float64, strict=False).fill_nan(None)

    def in_each(test: pl.Series) -> list[bool]:
        return test.fill_null(False).to_numpy().reshape(frame.width, -1).any(axis=1).tolist()

    # 1.234 alone does not show whether the point marks decimals or thousands.
    proves_point = cells.str.contains(r"\.(\d\d?|\d{4,})$|^-?0?\.|\d{4}\.")
    found = zip(
        frame.columns,
        in_each(numbers.is_not_null()),
        in_each((numbers.is_null() & ~cells.is_in(MISSING)) | cells.str.contains(CODE)),
        in_each(cells.str.contains(".", literal=True)),
        in_each(proves_point),
        strict=True,
    )
    return {
        name: Reading("number", is_whole=not has_point)
        for name, has_number, has_other, has_point, is_proved in found
        if has_number and not has_other and (is_proved or not has_point)
    }


class Unsettled(Misfit):
    """A column that can be read in two ways, until the file or an option says which."""


def find_reading(cells: pl.Series, kind: "Kind | None", options: ReadOptions) -> Reading:
    """How to read a column of text, which is of `kind` if that is given."""
    if kind == "category":
        return Reading(kind)
    figures = _figures(cells, options.missing)
    distinct = figures.drop_nulls().unique()
    if not len(distinct):
        has_words = nulled(tidy(cells), (*MISSING, *options.missing)).count()
        return Reading(kind or ("category" if has_words else None))
    if not kind and not distinct.str.contains(r"\d").any():
        return Reading("category")
    if not kind and distinct.str.contains(CODE).any() and distinct.str.contains(r"^\d+$").all():
        return Reading("category")
    styles: list[Style] = [] if kind == "date" else [".", ","]
    if options.decimal and styles:
        styles = ["." if options.decimal == "." else ","]
    styles += [s for s in dates.styles_of(distinct, options.dates) if kind in (None, _kind_of(s))]
    parsed = {style: _parse(distinct, style) for style in styles or ["ymd"]}
    best = max(parsed, key=lambda style: parsed[style].count())
    values, found = parsed[best], _kind_of(best)
    if values.has_nulls():
        all_values = _parse(figures, best)
        n_strays, n_cells = figures.count() - all_values.count(), figures.count()
        are_few = values.null_count() <= _FEW_STRAYS and values.count() >= _MANY_NUMBERS
        if kind or n_strays < _RARE_STRAYS * n_cells or (are_few and 2 * n_strays < n_cells):
            raise _stray(cells, figures, all_values, found)
        return Reading("category")
    for other in parsed.values():
        if not other.has_nulls() and (differs := other != values).any():
            row = figures.is_in(distinct.filter(differs).to_list()).arg_true()[0]
            raise Unsettled(cells, row, _EITHER[found])
    plain = _parse(distinct, "plain")
    if not plain.has_nulls() and (plain == values).all():
        is_digits = distinct.str.contains(r"^-?\d+$").all()
        return Reading("number", is_whole=is_digits and not kind)
    return Reading(found, best)


_EITHER = {
    "number": "a number whose mark may be for decimals or for thousands. "
    "Add --decimal . or --decimal ,",
    "date": "a date with either the day or the month first. Add --dates dmy or --dates mdy",
}


def _kind_of(style: Style) -> "Kind":
    return "date" if style in ("ymd", "dmy", "mdy") else "number"
