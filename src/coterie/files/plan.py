"""Which columns name the rows, form the clusters or describe them, and how each is read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import polars as pl

from coterie.errors import DataError, some_of
from coterie.files import sniff
from coterie.files.cells import Misfit, Reading
from coterie.files.options import SPACES, ReadOptions
from coterie.files.parts import ITEMS, Contents, Part, fit_in_memory, no_rows
from coterie.files.readings import explained, find_readings

if TYPE_CHECKING:
    from coterie.data.table import Kind

_FEW_DOUBTS = 3  # past this many columns, one look at all of them is quicker than a try for each
_SNIFFED_ROWS = 20_000  # enough for the ids of a shuffled long table to repeat


@dataclass(frozen=True)
class Plan:
    """All that turns a part's cells into rows. `items` is the column of lists, for baskets."""

    options: ReadOptions
    forming: tuple[str, ...] = ()
    passthrough: tuple[str, ...] = ()
    items: str | None = None
    form: Literal["items", "counts"] = "items"
    kinds: Mapping[str, "Kind"] = field(default_factory=dict)
    usual_decimal: str | None = "."
    readings: Mapping[str, Reading] = field(default_factory=dict)

    @property
    def strict(self) -> set[str]:
        """The columns in which a cell that does not fit is an error."""
        return set(self.forming).intersection(self.options.kinds or self.forming)

    @property
    def are_words(self) -> bool:
        return self.options.layout == "text"

    def with_values(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.readings[name].kind]

    def learn(self, parts: Sequence[Part], names: Sequence[str]) -> "Plan":
        """With the readings that some parts show, for some columns."""
        frames = [pick(part.cells(), names) for part in parts]
        frame = pl.concat(frames, how="vertical_relaxed")

        def locate(row: int) -> str:
            for part, rows in zip(parts, frames, strict=True):
                if row < len(rows):
                    return part.locate(row)
                row -= len(rows)
            raise IndexError(row)

        try:
            found = find_readings(frame, self.kinds, self.strict, self.options, self.usual_decimal)
        except Misfit as misfit:
            raise explained(misfit, locate) from misfit
        decimal = self.usual_decimal  # for columns that are learnt later
        if any(reading.style == "," for reading in found.values()):
            decimal = ","
        elif any(reading.has_point_mark for reading in found.values()):
            decimal = "."
        return replace(self, readings={**self.readings, **found}, usual_decimal=decimal)


def pick(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Some columns. `select` would take the name `*` for a pattern."""
    return pl.DataFrame([frame.get_column(name) for name in names])


def resolved(name: str, names: Sequence[str], options: ReadOptions) -> ReadOptions:
    """With each column as the file spells it. Case, spaces and underscores may differ."""

    def folded(column: str) -> str:
        return column.casefold().replace("_", "").replace(" ", "")

    exact, spelling = set(names), {folded(column): column for column in reversed(names)}

    def find(column: str) -> str:
        if column in exact or folded(column) in spelling:
            return column if column in exact else spelling[folded(column)]
        raise DataError(f"{name} has no column {column!r}. Its columns are {some_of(names)}.")

    def find_all(columns: Sequence[str], optional: Sequence[str] = ()) -> tuple[str, ...]:
        wanted = [
            each
            for column in columns
            if column not in optional or folded(column) in spelling
            for each in ([column] if folded(column) in spelling else column.split(","))
        ]
        return tuple(dict.fromkeys(map(find, wanted)))

    return replace(
        options,
        id=find_all(options.id, () if options.item else options.optional),
        item=options.item and find(options.item),
        items=options.items and find(options.items),
        columns=options.columns and find_all(options.columns),
        ignore=find_all(options.ignore, options.optional),
        categorical=find_all(options.categorical, options.optional),
    )


def first_rows(parts: Sequence[Part]) -> tuple[Part, pl.DataFrame]:
    for part in parts:
        if len(frame := part.cells()):
            return part, frame
    raise no_rows(parts[0].name)


def make_plan(contents: Contents, parts: Sequence[Part], options: ReadOptions) -> Plan:
    """`options` are resolved. The plan's own also hold what was found."""
    first, head = first_rows(parts)
    ids = {*options.id, *([contents.index] if contents.index else ())} - {*(options.columns or ())}
    left_out = set(contents.passthrough).difference(options.columns or ()).union(options.ignore)
    chosen = set(options.columns or contents.names) - left_out - ids - set(options.id)
    lists = [column.name for column in head if column.dtype.is_nested()]
    items = ITEMS if contents.layout != "table" else options.items
    items = items or _find_items(
        first.name, head, [n for n in lists if n in chosen], chosen, options
    )
    if items and contents.layout == "table":
        options = _with_items(options, head[items])
    apart = {*lists, *ids, items}
    flat = [name for name in contents.names if name not in apart]
    forming = () if items else tuple(name for name in flat if name in chosen)
    kinds = {**contents.kinds, **dict.fromkeys(options.categorical, "category"), **options.kinds}
    plan = Plan(
        options,
        forming,
        tuple(name for name in flat if items or name not in chosen),
        items,
        contents.form,
        kinds,  # type: ignore[arg-type]
        None if contents.separator in (";", "\t") else ".",
    )
    if not (items or options.layout or options.kinds) and forming:
        wanted = {*forming, *options.id}
        sample = pick(head, [name for name in contents.names if name in wanted])
        sniff.check_is_table(first.name, sample.head(_SNIFFED_ROWS), options.id)
    if flat:
        plan = _learn_from_enough(plan, first, parts)
    if not items and not plan.with_values(forming):
        raise DataError(f"{first.name} has no column with values to form clusters from.")
    layout = plan.options.layout if options.items else contents.layout
    return replace(plan, options=replace(plan.options, layout=layout))


def _find_items(
    name: str, head: pl.DataFrame, lists: list[str], chosen: set[str], options: ReadOptions
) -> str | None:
    """The column of items, if no option names it and there is no doubt."""
    if options.layout == "table":
        return None
    if len(lists) == 1:
        return lists[0]
    only = next(iter(chosen)) if len(chosen) == 1 else None
    if only and head[only].dtype == pl.String and (options.layout or sniff.holds_lists(head[only])):
        return only
    if lists:
        raise DataError(
            f"{name} has lists in {', '.join(map(repr, lists))}. Choose one with --items, "
            "or leave them out with --layout table."
        )
    if options.layout and not options.kinds:
        raise DataError(f"{name} has columns. Name the one that holds the items with --items.")
    return None


def _with_items(options: ReadOptions, lists: pl.Series) -> ReadOptions:
    separator = options.item_separator
    if not separator and not lists.dtype.is_nested():
        is_text = options.layout == "text"
        separator = SPACES if is_text else sniff.find_item_separator(lists.cast(pl.String))
    layout = "text" if options.layout == "text" else "baskets"
    return replace(options, items=lists.name, item_separator=separator, layout=layout)  # type: ignore[arg-type]


def _learn_from_enough(plan: Plan, first: Part, parts: Sequence[Part]) -> Plan:
    """The first part settles most columns. The others are read only for what it leaves open."""
    names = [*plan.forming, *plan.passthrough]
    in_doubt: list[str] = []
    while names:
        try:
            plan = plan.learn([first], names)
            break
        except DataError as error:
            if len(parts) == 1 or not isinstance(error.__cause__, Misfit):
                raise
            in_doubt += [error.__cause__.column] if len(in_doubt) < _FEW_DOUBTS else names
            names = [name for name in names if name not in in_doubt]
    if in_doubt:
        spread = parts if fit_in_memory(parts) else [first, parts[len(parts) // 2], parts[-1]]
        plan = plan.learn(spread, in_doubt)
    for part in parts[parts.index(first) + 1 :]:
        if not (empty := [name for name, reading in plan.readings.items() if not reading.kind]):
            break
        plan = plan.learn([part], empty)
    if fit_in_memory(parts):
        return plan
    # Rows that have gone by cannot be read again as codes, so a number stays a number.
    return replace(plan, readings={n: replace(r, is_whole=False) for n, r in plan.readings.items()})
