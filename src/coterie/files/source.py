"""The input of one command: any number of files, read as one batch or as many."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from coterie.data import progress
from coterie.errors import DataError, some_of
from coterie.files import codes, long, orders
from coterie.files.delimited import separator_word
from coterie.files.formats import open_contents
from coterie.files.options import REMEMBERED, ReadOptions
from coterie.files.parts import (
    ITEMS,
    PARQUET_SUFFIXES,
    Contents,
    Part,
    batched,
    fit_in_memory,
    no_rows,
    pick,
    stacked,
)
from coterie.files.plan import Plan, make_plan, resolved
from coterie.files.text import STANDARD_STREAM, File, Scratch, open_file
from coterie.files.transpose import transposed

if TYPE_CHECKING:
    from coterie.data.baskets import Rows
    from coterie.data.batches import Stream

_NAMED_IN_NOTE = 3
_STYLE_REMARKS = {",": "decimal commas", "dmy": "days before months", "mdy": "months before days"}
# Their logs say which of the Parquet files still count.
_TABLE_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata.json": "an Iceberg"}


class Source:
    """Opened input. `paths` are its real files, and `in_memory` says that it is one batch.

    `shown` are the columns that labels are written beside, after a number if `numbers_rows`.
    """

    def __init__(
        self, name: str, paths: Sequence[Path], contents: Contents, plan: Plan, scratch: Scratch
    ) -> None:
        self.name, self.paths, self.contents, self.parts = (
            name,
            list(paths),
            contents,
            contents.parts,
        )
        self.in_memory = fit_in_memory(self.parts)
        self._scratch = scratch  # unpacked copies last as long as the source
        self._rows: Rows | None = None
        self._frame: pl.DataFrame | None = None
        self.ids: pl.DataFrame | None = None  # if at hand, so that labels need no second read
        options = plan.options
        self.numbers_rows = contents.matrix == [ITEMS] and not options.id
        hidden = options.item if options.per else ITEMS if self.numbers_rows else None
        ids = () if options.per else options.id
        self.shown = list(ids) or [each for each in contents.names if each != hidden]
        if contents.separator and contents.layout == "baskets":  # its lines are never cells
            self.plan = plan
            return
        progress.report("Reading")
        if self.in_memory:
            plan, frame = plan.typed_whole(self.parts, [*ids, options.item])
            self._frame, self.ids = frame, pick(frame, ids) if ids else None
        else:
            frame = stacked([plan.typed(part) for part in next(batched(self.parts))])
        has_markers = not contents.is_typed and pl.String in frame.dtypes
        cells = self.parts[0].head() if has_markers else pl.DataFrame()
        self.plan = replace(plan, options=codes.with_codes(options, frame, cells))

    @property
    def note(self) -> str:
        """One line that says how the input is read."""
        plan, said = self.plan, f"Read {self.name} as {self.contents.described}"
        if plan.options.items:
            said += f", with the {'text' if plan.text else 'items'} in {plan.options.items!r}"
        if plan.items and plan.options.item_separator:
            said += f" between {separator_word(plan.options.item_separator)}"
        styles = {reading.style for reading in plan.readings.values()}
        remarks = [*self.contents.remarks, *codes.remarks(plan.options)]
        remarks += [remark for style, remark in _STYLE_REMARKS.items() if style in styles]
        for remark, names in {
            "row names in": [each for each in self.contents.index if each not in plan.forming],
            "dropped the flags after numbers in": [
                n for n, r in plan.readings.items() if r.has_flags
            ],
            "no values in": [each for each in plan.forming if not plan.readings[each].kind],
            "left out the lists in": list(plan.unread),
        }.items():
            remarks += [f"{remark} {some_of(names, _NAMED_IN_NOTE)}"] * bool(names)
        return "; ".join([said, *remarks]) + "."

    @property
    def remembered(self) -> dict[str, Any]:
        """What a model keeps, so that `ReadOptions.like` reads later files as this one."""
        known = {name: getattr(self.plan.options, name) for name in REMEMBERED}
        orders = {reading.style for reading in self.plan.readings.values()} & {"dmy", "mdy"}
        known |= {"dates": orders.pop()} if len(orders) == 1 else {}
        known |= {"items": None} if known["item"] else {}
        return {name: value for name, value in known.items() if value}

    def rows(self) -> "Rows | Stream":
        """What estimators take."""
        return self.whole() if self.in_memory else self.stream()

    def stream(self) -> "Stream":
        from coterie.data.batches import Stream

        return Stream(self.batches)

    def pieces(self) -> list[Callable[[], "Rows"]]:
        """Picklable jobs that each read one batch, in order. They need this source to be alive."""
        return [partial(_read, self.plan, some) for some in batched(self.parts)]

    def batches(self) -> Iterator["Rows"]:
        """One pass over the rows. All batches have the same columns, of the same kinds."""
        if self.in_memory:
            return iter([self.whole()])
        # These jobs refer to the source, so that its temporary files last as long as the pass.
        return filter(len, (_read(self.plan, some) for some in batched(self.parts)))

    def whole(self) -> "Rows":
        """All the rows at once."""
        if self._rows is None:
            self._rows, self._frame = _read(self.plan, self.parts, self._frame), None
        if not len(self._rows):
            raise no_rows(self.name)
        return self._rows


def _read(plan: Plan, parts: Sequence[Part], frame: pl.DataFrame | None = None) -> "Rows":
    from coterie.files.rows import read_rows  # brings numba, which an input error never waits for

    return read_rows(plan, parts, frame)


def open_source(paths: Sequence[str | Path], options: ReadOptions) -> Source:
    """Open files, folders of Parquet or "-" for standard input, and settle how to read them."""
    if not (found := [(file, file != path) for path in paths for file in _files_of(path)]):
        raise DataError("There is no file to read.")
    name = f"{len(found):,} files" if len(found) > 1 else str(paths[0])
    name, scratch = "standard input" if name == STANDARD_STREAM else name, Scratch()
    contents = _joined(name, found, options, scratch)
    if options.transpose:
        contents = transposed(contents, options, scratch)
    if contents.matrix == [ITEMS]:
        options = _for_sets(name, contents, options)
    if options.per:
        contents, options = orders.per_customer(contents, options, scratch)
    else:
        options = resolved(name, contents.names, options)
    if options.item and not options.per:
        contents = long.as_baskets(contents, options, scratch)
        plan = make_plan(contents, replace(options, item=None, items=options.item, columns=()))
        plan = replace(plan, options=replace(options, layout="baskets"))
    else:
        plan = make_plan(contents, options)
    real = [Path(path) for path, _ in found if str(path) != STANDARD_STREAM]
    return Source(name, real, contents, plan, scratch)


def _for_sets(name: str, contents: Contents, options: ReadOptions) -> ReadOptions:
    """Where the features of a sparse file have names, its reader has chosen among them."""
    has_names = getattr(contents.parts[0], "items", ())
    if not has_names and (options.columns or set(options.ignore) - set(contents.names)):
        raise DataError(
            f"{name} is read as sets of numbered features, which --columns and --ignore cannot "
            "choose among. Add --layout table to read it as columns."
        )
    return replace(options, columns=())


def _files_of(path: str | Path) -> Sequence[str | Path]:
    if str(path) == STANDARD_STREAM or not Path(path).is_dir():
        return [path]
    files = []
    for file in sorted(Path(path).rglob("*"), key=_natural_order):
        for kind in (kind for log, kind in _TABLE_LOGS.items() if file.name.endswith(log)):
            raise DataError(
                f"{path} is {kind} table, whose folder also holds deleted rows. "
                "Export its live rows as Parquet."
            )
        is_hidden = any(step[0] in "._" for step in file.relative_to(path).parts)  # a writer's own
        if file.is_file() and not is_hidden and _is_parquet(file):
            files.append(file)
    if not files:
        raise DataError(f"{path} is a folder with no Parquet files. Name the files to read.")
    return files


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in PARQUET_SUFFIXES or File("", path).read(0, 4) == b"PAR1"


def _natural_order(path: Path) -> str:
    """So that part.2 comes before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def _joined(
    name: str, found: Sequence[tuple[str | Path, bool]], options: ReadOptions, scratch: Scratch
) -> Contents:
    """The files as one. Those without rows say nothing about the columns."""
    opened: list[Contents] = []
    for path, in_folder in found:
        try:
            file = replace(open_file(path, scratch), in_folder=in_folder)
            contents = open_contents(file, options, scratch)
        except OSError as error:
            raise DataError(f"{path} cannot be read: {error.strerror or error}.") from error
        if contents.parts:
            opened.append(contents)
            _check_alike(opened[0], contents)
            options = replace(options, layout=options.layout or contents.layout)
    if not opened:
        raise no_rows(name)
    return replace(
        opened[0],
        parts=[part for each in opened for part in each.parts],
        kinds={column: kind for each in opened for column, kind in each.kinds.items()},
        remarks=list(dict.fromkeys(remark for each in opened for remark in each.remarks)),
    )


def _check_alike(first: Contents, other: Contents) -> None:
    name, other_name = first.parts[0].name, other.parts[0].name
    if first.layout != other.layout or bool(first.matrix) != bool(other.matrix):
        raise DataError(f"{name} is {first.described}, but {other_name} is {other.described}.")
    if differing := sorted(set(first.names) ^ set(other.names)):
        has, lacks = (name, other_name) if differing[0] in first.names else (other_name, name)
        raise DataError(
            f"{has} has a column {differing[0]!r} and {lacks} does not. "
            "Files that are read together need the same columns."
        )
