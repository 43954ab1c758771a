"""Codes whose meaning depends on their column: nines that mean missing, and NA that does not."""

from dataclasses import replace

import polars as pl

from coterie.errors import some_of
from coterie.files.cells import MISSING
from coterie.files.options import ReadOptions

_NINES = (-9, *(sign * (10**digits - 1) for digits in range(2, 7) for sign in (-1, 1)))
_SCALE = 10  # the highest point of a short scale
_REGIONS = ["EMEA", "APAC", "LATAM", "APJ", "ANZ", "MEA", "EU", "EUR", "ASIA"]
_FEW_CODES = 3  # with fewer beside it, as with NO and OK, NA is no country
_GLANCE = 1_000  # rows, which rule out most columns


def with_codes(options: ReadOptions, frame: pl.DataFrame, cells: pl.DataFrame) -> ReadOptions:
    """With each column's own codes, from typed rows and from some cells as the file has them."""
    if options.missing_in is not None:
        return options
    nines = {c.name: counts for c in frame if c.dtype.is_numeric() and (counts := _nines(c))}
    seen = [
        code for counts in nines.values() for code, n in counts.items() for _ in range(min(n, 2))
    ]
    repeated = {code for code in seen if seen.count(code) > 1}.difference(options.not_missing)
    missing = {
        name: codes
        for name, counts in nines.items()
        if (codes := [*filter(repeated.__contains__, counts)])
    }
    texts = [column for column in cells if column.dtype == pl.String and column.name in frame]
    among_numbers = any(frame[c.name].dtype != pl.String and (c == "NA").any() for c in texts)
    named = [c.name for c in texts if _is_name(frame[c.name], among_numbers)]
    kept = {} if "NA" in options.missing else {name: ["NA"] for name in named}
    return replace(options, missing_in=missing, not_missing_in=kept)


def _nines(column: pl.Series) -> dict[str, int]:
    """The count of each run of nines, if all other values are on a short scale of whole numbers."""

    def others(values: pl.Series) -> pl.Series:
        values = values.cast(pl.Float64).drop_nans().drop_nulls()
        return values.filter(~values.is_in(list(map(float, _NINES))))

    def is_scale(values: pl.Series) -> bool:
        return bool(((values % 1 == 0) & (values.abs() <= _SCALE)).all())

    if not is_scale(others(column.head(_GLANCE))) or not {column.min(), column.max()} & {*_NINES}:
        return {}
    scale = others(column)
    if not is_scale(scale) or scale.n_unique() < 2 or 2 * len(scale) <= column.count():
        return {}
    # -9 is far only from a scale that starts near 0, and 99 beside 1, 2 and 5 may be a price.
    points = scale.unique().sort()
    is_near = {-9: points[0] < -2, 99: points.diff().max() != 1}
    far = [code for code in _NINES if not is_near.get(code)]
    return {str(code): n for code in far if (n := int((column.cast(pl.Float64) == code).sum()))}


def _is_name(column: pl.Series, is_missing_elsewhere: bool) -> bool:
    """Whether NA is North America or Namibia, among sales regions or codes of two letters."""
    if column.dtype != pl.String:
        return False
    codes = column.head(_GLANCE).drop_nulls().unique()
    are_pairs = len(codes) > _FEW_CODES and codes.str.contains("^[A-Z]{2}$").all()
    is_likely = codes.is_in(_REGIONS).any() or (are_pairs and not is_missing_elsewhere)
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
