"""Codes whose meaning depends on their column: nines that mean missing, and NA that does not."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import polars as pl

from coterie.data.codes import MISSING, NINES, ON_A_SCALE, find_nines, nines_remark
from coterie.errors import some_of
from coterie.files.options import ReadOptions
from coterie.files.parts import Part

_REGIONS = ["EMEA", "APAC", "LATAM", "APJ", "ANZ", "MEA", "EU", "EUR", "ASIA"]
_FEW_CODES = 3  # with fewer beside it, as with NO and OK, NA is no country
_GLANCE = 1_000  # rows, which rule out most columns


def with_codes(
    options: ReadOptions, frame: pl.DataFrame, first: Part, is_typed: bool
) -> ReadOptions:
    """With each column's own codes, from the typed rows that start with the part `first`."""
    if options.not_missing_in is not None:
        return options
    numbers = [c for c in frame if c.dtype.is_numeric() and c.name != options.weight]
    scales = (c for c in numbers if len(c) and (c[0] in ON_A_SCALE or not c[0] or c[0] != c[0]))
    likely = {c.name: c.cast(pl.Float64) for c in scales if c.min() in NINES or c.max() in NINES}
    missing = find_nines({name: c.to_numpy() for name, c in likely.items()}, options.not_missing)
    parsed = {column.name for column in frame if column.dtype != pl.String}

    @cache  # few files need it, and it reads the first cells again
    def among_numbers() -> bool:
        return any(
            (c == "NA").any() for c in first.head() if c.name in parsed and c.dtype == pl.String
        )

    named = [c.name for c in frame if c.dtype == pl.String and _is_name(c, among_numbers)]
    kept = {} if is_typed or "NA" in options.missing else {name: ["NA"] for name in named}
    missing = missing if options.missing_in is None else dict(options.missing_in)
    return replace(options, missing_in=missing, not_missing_in=kept)


def _is_name(column: pl.Series, is_missing_elsewhere: Callable[[], bool]) -> bool:
    """Whether NA is North America or Namibia, among sales regions or codes of two letters."""
    codes = column.head(_GLANCE).drop_nulls().unique()
    are_pairs = len(codes) > _FEW_CODES and codes.str.contains("^[A-Z]{2}$").all()
    is_likely = codes.is_in(_REGIONS).any() or (are_pairs and not is_missing_elsewhere())
    return bool(is_likely and (column == "NA").any())


def remarks(options: ReadOptions) -> list[str]:
    said = []
    if nines := options.missing_in:
        said.append(f"{nines_remark(nines)} (--not-missing keeps it)")
    if kept := options.not_missing_in:
        said.append(f"NA is a value in {some_of(list(kept), 3)} (--missing NA drops it)")
    return said


def markers(options: ReadOptions, name: str | None, is_typed: bool) -> set[str]:
    """What stands for a missing value among a column's categories or items."""
    kept = (*options.not_missing, *(options.not_missing_in or {}).get(name or "", ()))
    return {"", *options.missing} | set(() if is_typed else MISSING).difference(kept)


def without_codes(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    """With null for each code among numbers, where -200 is also written -200.0 and -200,0."""
    changed = {}
    for numbers in (column for column in frame if column.dtype.is_numeric()):
        found = set((options.missing_in or {}).get(numbers.name, ())) - set(options.not_missing)
        for code in (*options.missing, *found):
            value = pl.Series([code.replace(",", ".")]).cast(pl.Float64, strict=False)
            value = value.cast(numbers.dtype) if numbers.dtype.is_float() else value
            numbers = changed[numbers.name] = numbers.set((numbers == value).fill_null(False), None)
    return frame.with_columns(*changed.values())
