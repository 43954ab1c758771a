"""What the text in a cell means: nothing, a number, a date or a category."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import polars as pl

from coterie.data import dates
from coterie.data.codes import MISSING, NOT_A_NUMBER
from coterie.errors import DataError
from coterie.files.options import ReadOptions

if TYPE_CHECKING:
    from coterie.data.table import Kind

CODE = r"^\s*(0\d+|\d{16,})\s*$"  # a number would lose the zeros, or the digits past a float's
LONG_CODE = 1e15
_CURRENCY = r"^([-+(]?)(?:US|R)?\p{Sc} ?|( ?(?:\p{Sc}|%))(\)?)$"
_GROUP_MARKS = {
    ".": "[, '\N{RIGHT SINGLE QUOTATION MARK}]",
    ",": "[. '\N{RIGHT SINGLE QUOTATION MARK}]",
}
_UNIT = r"^[-+]?[\d.,]*\d( [\p{L}°][\p{L}/23]{0,9})$"
# What statistical offices put after a number that is provisional, estimated or has a footnote.
FLAG = r"(?: [bcdefnprsuz]{1,3}| ?[*†‡]{1,3}| ?\([a-z]\)| ?\[[a-z0-9]\])"
_CODE_AMONG_NUMBERS = "is a code among numbers. Add --categorical for the column"
_FEW_STRAYS = 3  # distinct words among numbers; more of them are codes or categories
_MANY_NUMBERS = 10  # distinct numbers; fewer may be categories, as in 1, 2, 3+
_LONGEST_FIGURE = 100  # bytes, padding included
_RARE_STRAYS = 0.01  # of the cells

Style = Literal["plain", ".", ",", "time", "ymd", "dmy", "mdy"]


@dataclass(frozen=True)
class Reading:
    """How to read a column. Its `kind` is None while it has shown no value."""

    kind: Kind | None
    style: Style = "plain"  # a decimal mark among thousands and currencies, or an order of dates
    is_whole: bool = False  # a number so far, which a later 007 would show to be a code
    has_point_mark: bool = False  # of a plain number: the file shows that a later 1,234 is 1234
    unit: str = ""  # that follows every number, as in 12 kg
    currency: str = ""  # the sign that some numbers have
    has_flags: bool = False


class Misfit(Exception):
    """A cell that its column's reading does not explain. `problem` ends a sentence about it."""

    def __init__(self, cells: pl.Series, row: int, problem: str) -> None:
        self.column, self.row, self.problem = cells.name, row, problem
        self.value = str(cells[row])[:60]

    def explained(self, locate: Callable[[int], str]) -> DataError:
        where = f"{locate(self.row)}: {self.value!r} in column {self.column!r}"
        return DataError(f"{where} {self.problem}" + "." * (not self.problem.endswith(",")))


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
    is_missing = cells.str.to_lowercase().is_in(list(NOT_A_NUMBER))
    return _null_where(cells, is_missing | cells.str.contains(f"^:{FLAG}$"))


def parse(figures: pl.Series, style: Style) -> pl.Series:
    """Numbers, dates or times, with null where a cell is not in the style."""
    if style == "plain":
        return figures.cast(pl.Float64, strict=False)
    if style not in (".", ","):
        return dates.parse(figures, style)
    bare = figures.str.replace("\N{MINUS SIGN}", "-").str.replace_all(_CURRENCY, "${1}${3}")
    bare = bare.str.replace(r"^\((.*)\)$|^(.*\d)-$", "-${1}${2}")  # as accountants write a loss
    group = _GROUP_MARKS[style]
    grouped = r"[1-9]\d{0,2}(,\d\d)*" if style == "." else r"[1-9]\d{0,2}"  # 1,00,000 in India
    number = rf"({grouped}({group}\d{{3}})+|\d*)({re.escape(style)}\d*)?([eE][-+]?\d+)?"
    fits = bare.str.contains(rf"^[-+]?({number}|(?i:inf(inity)?))$")
    digits = _null_where(bare, ~fits).str.replace_all(group, "").str.replace(",", ".")
    return digits.cast(pl.Float64, strict=False)


def to_values(
    cells: pl.Series, reading: Reading, missing: Collection[str], strict: bool
) -> pl.Series:
    """Text as numbers or dates. A cell that does not fit is an error if `strict`, else missing."""
    if strict and reading.is_whole:
        may_be_code = (cells < "1") | (cells.str.len_bytes() > len(str(int(LONG_CODE) - 1)))
        if cells.filter(may_be_code).str.contains(CODE).any():
            raise Misfit(cells, cells.str.contains(CODE).arg_true()[0], _CODE_AMONG_NUMBERS)
    style = reading.style
    if style != "." and not (style == "," and cells.str.contains(".", literal=True).any()):
        known = nulled(cells, (*MISSING, *missing))  # most columns need no other tidying
        pointed = known.str.replace(",", ".", literal=True) if style == "," else known
        values = parse(pointed, "plain" if style == "," else style)
        if values.null_count() == known.null_count():
            return values
    figures = _figures(cells, missing).str.strip_suffix(reading.unit)
    if strict and reading.kind == "number":
        _currency(figures, reading.currency)
    if reading.kind == "number":
        figures = figures.str.replace(f"{FLAG}$", "")
    values = parse(figures, "." if reading.has_point_mark else style)
    if strict and values.null_count() > figures.null_count():
        raise _stray(cells, figures, values, reading.kind)
    return values


def _currency(figures: pl.Series, known: str = "") -> str:
    """The one sign of a column's amounts, if they have one."""
    signs = figures.str.extract(r"(\p{Sc})")
    found = list(dict.fromkeys([*known, *signs.drop_nulls().unique(maintain_order=True)]))
    if len(found) > 1:
        raise Misfit(
            figures,
            (signs != found[0]).arg_true()[0],
            f"is one of amounts in {', '.join(found[:-1])} and {found[-1]}, which share no scale. "
            "Convert them to one currency, or add --ignore for the column",
        )
    return "".join(found)


def _stray(cells: pl.Series, figures: pl.Series, numbers: pl.Series, kind: str | None) -> Misfit:
    return Misfit(
        cells,
        (numbers.is_null() & figures.is_not_null()).arg_true()[0],
        f"is not a {kind} like the rest. Mend it, name it with --missing, "
        "or add --ignore or --categorical for the column",
    )


def find_reading(cells: pl.Series, kind: Kind | None, options: ReadOptions) -> Reading:
    """How to read a column of text, which is of `kind` if that is given."""
    is_long = not kind and (cells.str.len_bytes() > _LONGEST_FIGURE).sum() > cells.count() / 2
    if kind in ("category", "vector") or is_long:
        return Reading("category")
    figures = _figures(cells, options.missing)
    distinct = figures.drop_nulls().unique()
    if not len(distinct):
        has_words = nulled(tidy(cells), (*MISSING, ":", *options.missing)).count()
        return Reading(kind or ("category" if has_words else None))
    if not kind and not distinct.str.contains(r"\d").any():
        return Reading("category")
    if not kind and distinct.str.contains(CODE).any() and distinct.str.contains(r"^\d+$").all():
        return Reading("category")
    units = distinct.str.extract(_UNIT)
    unit = units[0] if not units.has_nulls() and units.n_unique() == 1 else ""
    if unit and (kind or len(distinct) > 1):
        figures, distinct = figures.str.strip_suffix(unit), distinct.str.strip_suffix(unit)
    flagged = distinct.str.contains(rf"\d{FLAG}$")
    is_measured = "." in "".join(distinct) or (len(distinct) >= _MANY_NUMBERS and not flagged.all())
    if has_flags := bool(flagged.any() and (kind or is_measured)):  # and not a seat, such as 12 b
        figures, distinct = (each.str.replace(f"{FLAG}$", "") for each in (figures, distinct))
    styles: list[Style] = [] if kind == "date" else [".", ","]
    if options.decimal and styles:
        styles = ["." if options.decimal == "." else ","]
    styles += [s for s in dates.styles_of(distinct, options.dates) if kind in (None, _kind_of(s))]
    parsed = {style: parse(distinct, style) for style in styles or ["ymd"]}
    best = max(parsed, key=lambda style: parsed[style].count())
    values, found = parsed[best], _kind_of(best)
    if values.has_nulls():
        all_values = parse(figures, best)
        n_strays, n_cells = figures.count() - all_values.count(), figures.count()
        are_few = values.null_count() <= _FEW_STRAYS and values.count() >= _MANY_NUMBERS
        if kind or n_strays < _RARE_STRAYS * n_cells or (are_few and 2 * n_strays < n_cells):
            raise _stray(cells, figures, all_values, found)
        return Reading("category")
    for other in parsed.values():
        if (
            other.dtype == values.dtype
            and not other.has_nulls()
            and (differs := other != values).any()
        ):
            row = figures.is_in(distinct.filter(differs).to_list()).arg_true()[0]
            raise Misfit(cells, row, _EITHER[found])
    plain = parse(distinct, "plain")
    if not (unit or has_flags or plain.has_nulls()) and (plain == values).all():
        return Reading("number", is_whole=distinct.str.contains(r"^-?\d+$").all())
    return Reading(found, best, unit=unit, currency=_currency(figures), has_flags=has_flags)


_EITHER = {
    "number": "could be a number whose mark may be for decimals or for thousands. "
    "Add --decimal . or --decimal ,",
    "date": "could be a date with the day or the month first. Add --dates dmy or --dates mdy",
}


def looks_grouped(cells: pl.Series) -> bool:
    """Whether it is like 950 and 1,050, where commas for decimals would leave a wide gap."""
    has = cells.str.contains
    return bool(has(r"^\d{3}$").any() and has(r"^\d,").any() and not has(r"\d\d,").any())


def _kind_of(style: Style) -> Kind:
    return "date" if style in ("ymd", "dmy", "mdy") else "number"
