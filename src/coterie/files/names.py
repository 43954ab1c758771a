"""The names of columns: as header rows give them, and as options spell them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, zip_longest
from typing import Any

import polars as pl

from coterie.errors import DataError, some_of
from coterie.files.cells import tidy
from coterie.files.header import FILLER, Row, Top, filled
from coterie.files.options import COLUMN_OPTIONS, ReadOptions
from coterie.files.sniff import Split

_INDEX_NAMES = ("", "Unnamed: 0")  # what R and pandas put above the names of rows


def distinct_names(given: Iterable[str]) -> list[str]:
    """A name of its own for each column: `x3` for the fourth if it has none, `a_2` for a repeat."""
    wanted = [name or f"x{position}" for position, name in enumerate(given)]
    # Polars would take a name such as ^a$ for a pattern.
    wanted = [name + "_" * bool(re.fullmatch(r"(?s)\^.*\$", name)) for name in wanted]
    taken, names = set(wanted), []
    copies: dict[str, int] = {}
    for stem in wanted:
        name = stem
        while stem in copies and name in taken:
            copies[stem] += 1
            name = f"{stem}_{copies[stem]}"
        copies.setdefault(stem, 1)
        taken.add(name)
        names.append(name)
    return names


def name_fields(
    top: Top, split: Split, options: ReadOptions, used: Collection[int] = ()
) -> tuple[tuple[str | None, ...], dict[str, Any]]:
    """Each field's name, or None if it is empty and unnamed, and more for `Contents`."""
    rows = split.rows[len(top) :]
    read = _header_names(top.header) if top.header else [""] * split.width
    given = tidy(pl.Series(read)).to_list()
    firsts = [row[0] for row in rows]
    has_row_names = bool(top.header) and len(set(firsts)) == len(firsts) and all(firsts)
    lacks_a_name = len(given) == split.width - 1 and any(row[-1] for row in rows)
    if has_row_names and lacks_a_name and split.separator in " \t":
        given.insert(0, "")  # R's write.table puts nothing above the names of rows
    if len(rows[0]) == split.width > len(given) and not any(rows[0][len(given) :]):
        given += [""] * (split.width - len(given))  # a separator ends each line but the header
    if has_index := has_row_names and given[0] in _INDEX_NAMES and len(given) > 1:
        given[0] = given[0] or "index"
    used = {*used, *(at for at, cells in enumerate(zip_longest(*rows)) if any(cells))}
    if options.kinds and not top.header:
        used = range(len(given))  # a few new rows may leave a column of the model's empty
    kept = [at for at, name in enumerate(given) if name or at in used]
    names = distinct_names(given[at] for at in kept)
    has_stub = has_index and len(top.header) > 1  # annotations of rows, as in a table of genes
    stub = [name for at, name in zip(kept, names, strict=True) if has_stub and not given[at]]
    others = [row for row in top.header if filled(row) != filled(read)]
    return tuple(map(dict(zip(kept, names, strict=True)).get, range(len(given)))), {
        "names": names,
        "index": names[:has_index],
        "passthrough": stub,
        "header": [[(row + [""] * len(given))[at] for at in kept] for row in others],
    }


def _header_names(header: Sequence[Row]) -> Row:
    """From the row that tells most columns apart, or from the row under a name that spans some."""
    rows = [
        ["" if len(header) > 1 and FILLER.fullmatch(cell) else cell for cell in row]
        for row in zip(*zip_longest(*header, fillvalue=""), strict=True)
    ]
    names = list(max(rows, key=lambda row: len(set(filled(row)))))
    upper, lower = rows[0], rows[:2][-1]
    for at in range(len(names)):
        is_spanned = any(lower[to] and not upper[to] for to in range(len(names))[at : at + 2])
        names[at] = lower[at] * is_spanned or names[at] or upper[at] or lower[at]
    copies = Counter(names)
    groups: Row = list(accumulate(upper, lambda group, cell: cell or group, initial=""))[1:]
    return [
        " ".join(dict.fromkeys(filled([group, below]))) if name and copies[name] > 1 else name
        for name, group, below in zip(names, groups, lower, strict=True)
    ]


def _folded(column: str) -> str:
    return column.casefold().replace("_", "").replace(" ", "")


def spelled(name: str, names: Sequence[str], column: str) -> str:
    """A column as the file spells it. Case, spaces and underscores may differ."""
    for each in (
        [column] if column in names else (n for n in names if _folded(n) == _folded(column))
    ):
        return each
    raise DataError(f"{name} has no column {column!r}. Its columns are {some_of(names)}.")


def resolved(name: str, names: Sequence[str], options: ReadOptions) -> ReadOptions:
    """With each column as the file spells it, and without the optional ones that it lacks."""
    known, found = set(map(_folded, names)), {}
    for key in COLUMN_OPTIONS:
        is_many = isinstance(given := getattr(options, key), tuple)
        columns = [
            spelled(name, names, each)
            for column in (given if is_many else filter(None, [given]))
            if column not in options.optional or _folded(column) in known
            for each in (
                column.split(",") if is_many and _folded(column) not in known else [column]
            )
        ]
        found[key] = tuple(dict.fromkeys(columns)) if is_many else next(iter(columns), None)
    return replace(options, **found)  # type: ignore[arg-type]
