"""A table whose columns are the things to cluster, as samples are in a table of genes."""

from dataclasses import replace
from itertools import takewhile

import polars as pl

from coterie.errors import DataError
from coterie.files import limits
from coterie.files.names import distinct_names
from coterie.files.options import ReadOptions
from coterie.files.parts import Contents, pick, stored
from coterie.files.roles import make_plan
from coterie.files.text import Scratch


def transposed(contents: Contents, options: ReadOptions, scratch: Scratch) -> Contents:
    """The first column of text names the new columns, and further header rows describe the rows."""
    name = contents.parts[0].name
    if contents.layout != "table":
        raise DataError(f"{name} is {contents.described}, and --transpose needs a table.")
    limits.check_whole(name, sum(part.size for part in contents.parts))
    saved = ReadOptions(layout="table", missing=options.missing, decimal=options.decimal)
    plan = make_plan(contents, saved)
    plan, frame = replace(plan, matrix=()).typed_whole(contents.parts, list(contents.index))
    limits.check_width(f"{name}, transposed,", len(frame))
    held = [each for each in contents.names if each in frame and not frame[each].dtype.is_nested()]
    stub = list(takewhile(lambda each: not frame[each].dtype.is_numeric(), held))
    stub = stub[:1] if stub == held else stub or list(contents.index)
    names = [each for each in held if each not in stub]
    if not names:
        raise DataError(f"{name} has no column with values to form clusters from.")
    places = {each: at for at, each in enumerate(contents.names)}
    about = [names, *([row[places[each]] for each in names] for row in contents.header)]
    titles = [_title(row) or f"header_{at + 1}" for at, row in enumerate(about)]
    given = frame[stub[0]].cast(pl.String).fill_null("") if stub else [""] * len(frame)
    columns = distinct_names([_title(names) or "name", *titles[1:], *given])
    values = pick(frame, names).transpose(column_names=columns[len(about) :])
    turned = pl.DataFrame(dict(zip(columns, about, strict=False))).hstack(values)
    remarks = ["transposed", *(f"left out {each!r}" for each in stub[1:]), *contents.remarks]
    return Contents(
        *stored(name, [turned], scratch),
        contents.described,
        index=columns[:1],
        passthrough=columns[1 : len(about)],
        remarks=remarks,
    )


def _title(cells: list[str]) -> str:
    """`Tissue`, if every cell starts with `Tissue: `."""
    titles = {cell.partition(": ")[0] if ": " in cell else "" for cell in cells}
    return titles.pop() if len(titles) == 1 else ""
