"""The input of one command: any number of files, read as one batch or as many."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from coterie.errors import DataError, some_of
from coterie.files import limits, long
from coterie.files.cells import Misfit
from coterie.files.delimited import separator_word
from coterie.files.formats import open_contents
from coterie.files.options import REMEMBERED, ReadOptions
from coterie.files.parts import (
    ITEMS,
    PARQUET_SUFFIXES,
    Contents,
    ParsedPart,
    Part,
    RowRange,
    batched,
    fit_in_memory,
    no_rows,
)
from coterie.files.plan import Plan, make_plan, resolved
from coterie.files.text import STANDARD_STREAM, Scratch, open_file

if TYPE_CHECKING:
    from coterie.data.baskets import Rows
    from coterie.data.batches import Stream

_NAMED_IN_NOTE = 3


class Source:
    """Opened input. `paths` are its real files, and `in_memory` says that it is one batch.

    `shown` are the columns that labels are written beside, after a number if `numbers_rows`.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        said: str,
        names: Sequence[str],
        parts: Sequence[Part],
        plan: Plan,
        scratch: Scratch,
    ) -> None:
        self.paths = list(paths)
        self.parts, self.plan = parts, plan
        self.numbers_rows = plan.form == "counts" and not plan.options.id
        self.shown = plan.options.id or [n for n in names if not self.numbers_rows or n != ITEMS]
        self.in_memory = fit_in_memory(parts)
        self._said = said
        self._scratch = scratch  # unpacked copies last as long as the source
        self._rows: Rows | None = None
        self._ids: dict[int, pl.DataFrame] = {}  # by part, so that labels need no second read

    @property
    def note(self) -> str:
        """One line that says how the input is read."""
        readings = self.plan.readings
        styles = {reading.style for reading in readings.values()}
        remarks = [said for style, said in _STYLE_REMARKS.items() if style in styles]
        if empty := [name for name in self.plan.forming if not readings[name].kind]:
            remarks.append(f"no values in {some_of(empty, _NAMED_IN_NOTE)}")
        return "; ".join([self._said, *remarks]) + "."

    @property
    def settled(self) -> ReadOptions:
        """The options, with the layout and the order of dates that were found."""
        options = self.plan.options
        orders = {reading.style for reading in self.plan.readings.values()} & {"dmy", "mdy"}
        return replace(options, dates=orders.pop()) if len(orders) == 1 else options  # type: ignore[arg-type]

    @property
    def remembered(self) -> dict[str, Any]:
        """What a model keeps, so that `ReadOptions.like` reads later files as this one."""
        settled = self.settled
        return {name: value for name in REMEMBERED if (value := getattr(settled, name))}

    def rows(self) -> "Rows | Stream":
        """What estimators take."""
        return self.whole() if self.in_memory else self.stream()

    def stream(self) -> "Stream":
        from coterie.data.batches import Stream

        return Stream(self.batches)

    def pieces(self) -> list[Callable[[], "Rows"]]:
        """Picklable jobs that each read one batch, in order. They need this source to be alive."""
        if self.in_memory and len(self.parts) > 1:
            self.whole()  # only all of the rows settle how each column is read
        return self._jobs()

    def batches(self) -> Iterator["Rows"]:
        """One pass over the rows. All batches have the same columns, of the same kinds."""
        if self.in_memory:
            return iter([self.whole()])
        return filter(len, (job() for job in self._jobs()))

    def whole(self) -> "Rows":
        """All the rows at once, parsed on the first call."""
        relearnt = set()
        while self._rows is None:
            try:
                self._rows = _read(self.plan, self.parts, self._note_part)
            except DataError as error:
                if not isinstance(misfit := error.__cause__, Misfit) or misfit.column in relearnt:
                    raise
                relearnt.add(misfit.column)  # its first rows misled
                self.plan = self.plan.learn(self.parts, [misfit.column])
        if not len(self._rows):
            raise no_rows(self.parts[0].name)
        return self._rows

    def shown_cells(self, number: int) -> pl.DataFrame:
        """At least the `shown` columns of a part, as the file has them."""
        return self._ids[number] if number in self._ids else self.parts[number].cells_of(self.shown)

    def _note_part(self, number: int, frame: pl.DataFrame) -> None:
        ids = self.plan.options.id
        if ids and self.plan.readings.keys().isdisjoint(ids):  # else they may be numbers by now
            self._ids[number] = pl.DataFrame([frame.get_column(name) for name in ids])

    def _jobs(self) -> list[Callable[[], "Rows"]]:
        return [partial(_read, self.plan, some) for some in batched(self.parts, limits.BATCH_BYTES)]


_STYLE_REMARKS = {",": "decimal commas", "dmy": "days before months", "mdy": "months before days"}


def _read(
    plan: Plan, parts: Sequence[Part], seen: Callable[[int, pl.DataFrame], None] | None = None
) -> "Rows":
    from coterie.files.rows import read_rows  # brings numba, which an input error never waits for

    return read_rows(plan, parts, seen)


def open_source(paths: Sequence[str | Path], options: ReadOptions) -> Source:
    """Open files, folders of Parquet or "-" for standard input, and settle how to read them."""
    found = [each for path in paths for each in _files_of(path)]
    given = [path for path, _ in found]
    if not given:
        raise DataError("There is no file to read.")
    scratch = Scratch()
    contents = _opened(*found[0], options, scratch)
    parts = list(contents.parts)
    alike = replace(options, layout=options.layout or contents.layout)
    for path, folders in found[1:]:
        other = _opened(path, folders, alike, scratch)
        _check_alike(str(given[0]), contents, str(path), other)
        parts += other.parts
    name = str(paths[0]) if given[0] != STANDARD_STREAM else "standard input"
    if not parts:
        raise no_rows(name)
    if contents.form == "counts":  # the format has already chosen among its columns
        options = replace(options, columns=(), ignore=())
    options = resolved(name, contents.names, options)
    described, remarks = contents.described, list(contents.remarks)
    if options.item:
        parts, n_skipped = long.gather(parts, options, scratch)
        plan = Plan(replace(options, layout="baskets"), items=options.item)
        ids = " and ".join(map(repr, options.id))
        described += f", with a basket of {options.item!r} for each {ids}"
        remarks += [f"skipped {n_skipped:,} of its lines for lack of an id"] * bool(n_skipped)
    else:
        if isinstance(parts[0], RowRange) and fit_in_memory(parts):  # the plan looks at all of it
            parts[0] = ParsedPart(parts[0], parts[0].cells())
        plan = make_plan(contents, parts, options)
        if plan.items and (plan.items != ITEMS or contents.layout == "table"):
            described += f", with the {'words' if plan.are_words else 'items'} in {plan.items!r}"
            if plan.options.item_separator and not plan.are_words:
                described += f" between {separator_word(plan.options.item_separator)}"
    subject = name if len(given) == 1 else f"{len(given):,} files"
    real = [Path(path) for path in given if path != STANDARD_STREAM]
    said = "; ".join([f"Read {subject} as {described}", *remarks])
    return Source(real, said, contents.names, parts, plan, scratch)


def _files_of(path: str | Path) -> Sequence[tuple[str | Path, tuple[str, ...]]]:
    """Each file, and the folders between `path` and it."""
    if str(path) == STANDARD_STREAM:
        return [(STANDARD_STREAM, ())]
    if not Path(path).is_dir():
        return [(path, ())]
    files = [
        (file, file.relative_to(path).parts[:-1])
        for file in sorted(Path(path).rglob("*"), key=_natural_order)
        if file.suffix.lower() in PARQUET_SUFFIXES and file.is_file()
        if not any(step[0] in "._" for step in file.relative_to(path).parts)  # a writer's own
    ]
    if not files:
        raise DataError(f"{path} is a folder with no .parquet files. Name the files to read.")
    return files


def _natural_order(path: Path) -> str:
    """So that part.2 comes before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def _opened(
    path: str | Path, folders: tuple[str, ...], options: ReadOptions, scratch: Scratch
) -> Contents:
    try:
        return open_contents(replace(open_file(path, scratch), folders=folders), options, scratch)
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror or error}.") from error


def _check_alike(name: str, contents: Contents, other_name: str, other: Contents) -> None:
    if (contents.layout, contents.form) != (other.layout, other.form):
        raise DataError(f"{name} is {contents.described}, but {other_name} is {other.described}.")
    if differing := sorted(set(contents.names) ^ set(other.names)):
        has, lacks = (name, other_name) if differing[0] in contents.names else (other_name, name)
        raise DataError(
            f"{has} has a column {differing[0]!r} and {lacks} does not. "
            "Files that are read together need the same columns."
        )
