"""Codes whose meaning depends on their column: nines that mean missing, and NA that does not."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import polars as pl

from coterie.errors import some_of
from coterie.files.cells import MISSING
from coterie.files.options import ReadOptions
from coterie.files.parts import Part

_NINES = (-9, *(sign * (10**digits - 1) for digits in range(2, 7) for sign in (-1, 1)))
_SCALE = 10  # the highest point of a short scale
_REGIONS = ["EMEA", "APAC", "LATAM", "APJ", "ANZ", "MEA", "EU", "EUR", "ASIA"]
_FEW_CODES = 3  # with fewer beside it, as with NO and OK, NA is no country
_GLANCE = 1_000  # rows, which rule out most columns


def with_codes(
    options: ReadOptions, frame: pl.DataFrame, first: Part, is_typed: bool
) -> ReadOptions:
    """With each column's own codes, from the typed rows that start with the part `first`."""
    if options.missing_in is not None:
        return options
    numbers = [column for column in frame if column.dtype.is_numeric()]
    nines = {c.name: _nines(c) for c in numbers if c.min() in _NINES or c.max() in _NINES}
    totals = sum(map(Counter, nines.values()), Counter[str]())
    repeated = {code for code, n in totals.items() if n > 1}.difference(options.not_missing)
    missing = {
        name: codes
        for name, counts in nines.items()
        if (codes := [*filter(repeated.__contains__, counts)])
    }
    parsed = {column.name for column in frame if column.dtype != pl.String}

    @cache  # few files need it, and it reads the first cells again
    def among_numbers() -> bool:
        return any(
            (c == "NA").any() for c in first.head() if c.name in parsed and c.dtype == pl.String
        )

    named = [c.name for c in frame if c.dtype == pl.String and _is_name(c, among_numbers)]
    kept = {} if is_typed or "NA" in options.missing else {name: ["NA"] for name in named}
    return replace(options, missing_in=missing, not_missing_in=kept)


def _nines(column: pl.Series) -> dict[str, int]:
    """The count of each run of nines, if all other values are on a short scale of whole numbers."""
    column = column.cast(pl.Float64).drop_nans().drop_nulls()
    scale = column.filter(~column.is_in(list(map(float, _NINES))))
    is_scale = (scale.abs() <= _SCALE).all() and (scale % 1 == 0).all() and scale.n_unique() > 1
    if not is_scale or 2 * len(scale) <= len(column):
        return {}
    # -9 is far only from a scale that starts near 0, and 99 beside 1, 2 and 5 may be a price.
    points = scale.unique().sort()
    is_near = {-9: points[0] < -2, 99: points.diff().max() != 1}
    far = [code for code in _NINES if not is_near.get(code)]
    return {str(code): n for code in far if (n := int((column == code).sum()))}


def _is_name(column: pl.Series, is_missing_elsewhere: Callable[[], bool]) -> bool:
    """Whether NA is North America or Namibia, among sales regions or codes of two letters."""
    codes = column.head(_GLANCE).drop_nulls().unique()
    are_pairs = len(codes) > _FEW_CODES and codes.str.contains("^[A-Z]{2}$").all()
    is_likely = codes.is_in(_REGIONS).any() or (are_pairs and not is_missing_elsewhere())
    return bool(is_likely and (column == "NA").any())


def remarks(options: ReadOptions) -> list[str]:
    said = []
    if nines := options.missing_in:
        codes = " and ".join(dict.fromkeys(code for each in nines.values() for code in each))
        said.append(f"{codes} is missing in {some_of(list(nines), 3)} (--not-missing keeps it)")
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
