"""Which columns name the rows, form the clusters or describe them, and how each is read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from coterie.errors import DataError, some_of
from coterie.files import cells, items
from coterie.files.cells import Misfit, Reading
from coterie.files.options import ReadOptions
from coterie.files.parts import (
    ITEMS,
    Contents,
    Part,
    fit_in_memory,
    is_vector,
    no_rows,
    pick,
    stacked,
)
from coterie.files.readings import find_readings

_FEW_DOUBTS = 3  # past this many columns, one look at all of them is quicker than a try for each
_SNIFFED_ROWS = 20_000  # enough for the ids of a shuffled long table to repeat


@dataclass(frozen=True)
class Plan:
    """All that turns a part's cells into rows."""

    options: ReadOptions
    forming: Sequence[str] = ()
    passthrough: Sequence[str] = ()
    items: str | None = None  # the column of lists, for baskets
    text: str | None = None
    matrix: Sequence[str] = ()  # the columns that come whole from the parts' matrices
    unread: Sequence[str] = ()  # columns of lists that have no use
    is_typed: bool = False
    kinds: Mapping[str, Any] = field(default_factory=dict)
    usual_decimal: str | None = "."
    readings: Mapping[str, Reading] = field(default_factory=dict)

    @property
    def strict(self) -> set[str]:
        """The columns in which a cell that does not fit is an error."""
        needed = set(self.forming).intersection(self.options.kinds or self.forming)
        return needed.union(filter(None, [self.options.weight]))

    def with_values(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.readings[name].kind]

    def learn(self, parts: Sequence[Part], names: Sequence[str], is_quick: bool = False) -> "Plan":
        """With the readings that some parts, or just their heads, show for some columns."""
        frames = [pick(part.head() if is_quick else part.cells(), names) for part in parts]

        def locate(row: int) -> str:
            for part, rows in zip(parts, frames, strict=True):
                if row < len(rows):
                    return part.locate(row)
                row -= len(rows)
            raise IndexError(row)

        try:
            found = find_readings(
                stacked(frames), self.kinds, self.strict, self.options, self.usual_decimal
            )
        except Misfit as misfit:
            raise misfit.explained(locate) from misfit
        decimal = self.usual_decimal  # for columns that are learnt later
        if any(reading.style == "," for reading in found.values()):
            decimal = ","
        elif any(reading.has_point_mark for reading in found.values()):
            decimal = "."
        return replace(self, readings={**self.readings, **found}, usual_decimal=decimal)

    def typed(self, part: Part, more: Iterable[str | None] = ()) -> pl.DataFrame:
        """The columns that are read, with numbers and dates parsed, and `more` as they are."""
        strict, matrix = self.strict, set(self.matrix)
        readings = {n: r for n, r in self.readings.items() if r.kind and n not in matrix}
        plain = {n for n, r in readings.items() if r.kind == "number" and r.style == "plain"}
        whole = {name for name in plain & strict if readings[name].is_whole}
        names = list(dict.fromkeys([*readings, *filter(None, [self.items, *more])]))
        columns = list(pick(part.parsed(names, plain, whole), names))
        for at, (name, reading) in enumerate(readings.items()):
            if columns[at].dtype == pl.String and reading.kind != "category":
                try:
                    values = cells.to_values(
                        columns[at], reading, self.options.missing, name in strict
                    )
                except Misfit as misfit:
                    raise misfit.explained(part.locate) from misfit
                columns[at] = values.alias(name)
        return pl.DataFrame(columns)

    def typed_whole(
        self, parts: Sequence[Part], more: Sequence[str | None] = ()
    ) -> tuple["Plan", pl.DataFrame]:
        """All the rows, and a plan that has learnt again each column whose first rows misled."""
        plan, relearnt = self, set()
        while True:
            try:
                return plan, stacked([plan.typed(part, more) for part in parts])
            except DataError as error:
                if not isinstance(misfit := error.__cause__, Misfit) or misfit.column in relearnt:
                    raise
                relearnt.add(misfit.column)
                plan = plan.learn(parts, [misfit.column])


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

    singles = {key: getattr(options, key) for key in ("item", "items", "text", "date", "order")}
    return replace(
        options,
        **{key: find(column) for key, column in singles.items() if column},  # type: ignore[arg-type]
        id=find_all(options.id, options.optional),
        per=find_all(options.per),
        columns=find_all(options.columns),
        ignore=find_all(options.ignore, options.optional),
        categorical=find_all(options.categorical, options.optional),
        weight=next(
            iter(find_all([options.weight] if options.weight else [], options.optional)), None
        ),
    )


def first_rows(parts: Sequence[Part]) -> tuple[Part, pl.DataFrame]:
    for part in parts:
        if len(frame := part.head()):
            return part, frame
    raise no_rows(parts[0].name)


def make_plan(contents: Contents, options: ReadOptions) -> Plan:
    """`options` are resolved. The plan's own also hold what was found."""
    first, head = first_rows(contents.parts)
    ids = {*options.id, *set(contents.index).difference(options.columns)}
    beside = {
        *set(contents.passthrough).difference(options.columns),
        *options.ignore,
        options.weight,
    }
    chosen = set(options.columns or contents.names) - beside - ids
    vectors = {column.name for column in head if column.name in chosen and is_vector(column)}
    lists = [column.name for column in head if column.dtype.is_nested()]
    listed, text = options.items, options.text
    if contents.layout != "table":
        listed = ITEMS
    elif not (listed or text or options.layout == "table" or (vectors and not options.layout)):
        listed = _find_items(first.name, head, chosen, options)
    if listed and contents.layout == "table":
        options = _with_items(options, head[listed])
    if listed and "text" in (contents.layout, options.layout) and listed not in lists:
        listed, text = None, listed
    if listed or text:
        chosen = set() if listed else {text, *(chosen if options.columns else vectors)}  # type: ignore[arg-type]
    unread = [name for name in lists if name not in {*ids, listed, *(vectors & chosen)}]
    apart = {*unread, *ids, listed}
    names = [name for name in contents.names if name not in apart]
    forming = [name for name in names if name in chosen]
    is_matrix = forming == list(contents.matrix) and not (options.missing or options.categorical)
    told = dict.fromkeys(filter(None, [*options.categorical, text]), "category")
    plan = Plan(
        options,
        forming,
        [name for name in names if name not in chosen],
        listed,
        text,
        contents.matrix if listed or is_matrix else (),
        [name for name in unread if name not in (*options.ignore, options.item)],
        contents.is_typed,
        {
            **contents.kinds,
            **told,
            **({options.weight: "number"} if options.weight else {}),
            **options.kinds,
        },
        None if contents.separator in (";", "\t") else ".",
    )
    if forming and not (text or vectors or options.layout or options.kinds):
        wanted = {*forming, *options.id}
        sample = pick(head, [name for name in contents.names if name in wanted])
        items.check_is_table(first.name, sample.head(_SNIFFED_ROWS), options.id)
    if names:
        plan = _learn_from_enough(plan, first, contents.parts)
    if not listed and not plan.with_values(forming):
        raise DataError(f"{first.name} has no column with values to form clusters from.")
    layout = options.layout if options.items else contents.layout
    return replace(plan, options=replace(options, layout=layout))


def _find_items(
    name: str, head: pl.DataFrame, chosen: set[str], options: ReadOptions
) -> str | None:
    """The column of items, if no option names it and there is no doubt."""
    flat = (
        c for c in head if isinstance(c.dtype, pl.List | pl.Array) and not c.dtype.inner.is_nested()
    )
    if len(lists := [column.name for column in flat if column.name in chosen]) == 1:
        return lists[0]
    only = next(iter(chosen)) if len(chosen) == 1 else None
    if only and head[only].dtype == pl.String and (options.layout or items.holds_lists(head[only])):
        return only
    if lists:
        raise DataError(
            f"{name} has lists in {some_of(lists)}. Choose one with --items, "
            "or leave them out with --layout table."
        )
    if options.layout and not options.kinds:
        flag = "--text" if options.layout == "text" else "--items"
        raise DataError(f"{name} has columns. Name the one to cluster by with {flag}.")
    return None


def _with_items(options: ReadOptions, lists: pl.Series) -> ReadOptions:
    separator, layout = options.item_separator, options.layout
    if not (separator or lists.dtype.is_nested() or layout == "text"):
        separator = items.find_item_separator(lists.cast(pl.String))
    layout = "text" if layout == "text" else "baskets"
    return replace(options, items=lists.name, item_separator=separator, layout=layout)


def _learn_from_enough(plan: Plan, first: Part, parts: Sequence[Part]) -> Plan:
    """The first part settles most columns. The others are read only for what it leaves open."""
    names = [*plan.forming, *plan.passthrough]
    in_doubt: list[str] = []
    while names:
        try:
            plan = plan.learn([first], names, is_quick=True)
            break
        except DataError as error:
            if len(parts) == 1 or not isinstance(error.__cause__, Misfit):
                raise
            in_doubt += [error.__cause__.column] if len(in_doubt) < _FEW_DOUBTS else names
            names = [name for name in names if name not in in_doubt]
    if in_doubt:
        spread = parts if fit_in_memory(parts) else [first, parts[len(parts) // 2], parts[-1]]
        plan = plan.learn(spread, in_doubt)
    for part in parts:
        if not (empty := [name for name, reading in plan.readings.items() if not reading.kind]):
            break
        plan = plan.learn([part], empty)
    if fit_in_memory(parts):
        return plan
    # Rows that have gone by cannot be read again as codes, so a number stays a number.
    return replace(plan, readings={n: replace(r, is_whole=False) for n, r in plan.readings.items()})
