"""The input of one command: any number of files, read as one batch or as many."""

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
from coterie.files.folders import files_of, open_together
from coterie.files.names import resolved
from coterie.files.options import REMEMBERED, ReadOptions
from coterie.files.parts import ITEMS, Contents, Part, batched, fit_in_memory, no_rows, stacked
from coterie.files.plan import Plan
from coterie.files.roles import make_plan
from coterie.files.text import STANDARD_STREAM, Scratch
from coterie.files.transpose import transposed

if TYPE_CHECKING:
    from coterie.data.baskets import Rows
    from coterie.data.batches import Stream

_NAMED_IN_NOTE = 3
_STYLE_REMARKS = {",": "decimal commas", "dmy": "days before months", "mdy": "months before days"}


class Source:
    """Opened input. `paths` are its real files, and `in_memory` says that it is one batch.

    `shown` are the columns that labels are written beside, after a number if `numbers_rows`.
    """

    def __init__(
        self, name: str, paths: Sequence[Path], contents: Contents, plan: Plan, scratch: Scratch
    ) -> None:
        self.name, self.paths = name, list(paths)
        self.contents, self.parts = contents, contents.parts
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
            self._frame, self.ids = (
                frame,
                pl.DataFrame([frame[each] for each in ids]) if ids else None,
            )
        else:
            frame = stacked([plan.typed(part) for part in next(batched(self.parts))])
        options = codes.with_codes(options, frame, self.parts[0], contents.is_typed)
        self.plan = replace(plan, options=options)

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
        known |= {"dates": self.plan.date_order} | ({"id": ()} if known["per"] else {})
        return {name: value for name, value in known.items() if value}

    def rows(self) -> Rows | Stream:
        """What estimators take."""
        return self.whole() if self.in_memory else self.stream()

    def stream(self) -> Stream:
        from coterie.data.batches import Stream

        return Stream(self.batches)

    def pieces(self) -> list[Callable[[], Rows]]:
        """Picklable jobs that each read one batch, in order. They need this source to be alive."""
        return [partial(_read, self.plan, some) for some in batched(self.parts)]

    def batches(self) -> Iterator[Rows]:
        """One pass over the rows. All batches have the same columns, of the same kinds."""
        if self.in_memory:
            return iter([self.whole()])
        # These jobs refer to the source, so that its temporary files last as long as the pass.
        return filter(len, (_read(self.plan, some) for some in batched(self.parts)))

    def whole(self) -> Rows:
        """All the rows at once."""
        if self._rows is None:
            self._rows, self._frame = _read(self.plan, self.parts, self._frame), None
        if not len(self._rows):
            raise no_rows(self.name)
        return self._rows


def _read(plan: Plan, parts: Sequence[Part], frame: pl.DataFrame | None = None) -> Rows:
    from coterie.files.rows import read_rows  # brings numba, which an input error never waits for

    return read_rows(plan, parts, frame)


def open_source(paths: Sequence[str | Path], options: ReadOptions) -> Source:
    """Open files, folders of Parquet or "-" for standard input, and settle how to read them."""
    if not (found := [(file, file != path) for path in paths for file in files_of(path)]):
        raise DataError("There is no file to read.")
    name = f"{len(found):,} files" if len(found) > 1 else str(paths[0])
    name, scratch = "standard input" if name == STANDARD_STREAM else name, Scratch()
    contents = open_together(name, found, options, scratch)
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
