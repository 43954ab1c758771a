"""How each column is read, as learnt from some rows, and the typed frame that results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from coterie.errors import DataError
from coterie.files import cells
from coterie.files.cells import Misfit, Reading
from coterie.files.options import ReadOptions
from coterie.files.parts import Contents, Part, fit_in_memory, no_rows, pick, stacked
from coterie.files.readings import find_readings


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

    @property
    def date_order(self) -> Any:
        orders = {reading.style for reading in self.readings.values()} & {"dmy", "mdy"}
        return orders.pop() if len(orders) == 1 else self.options.dates

    def learnt(
        self, contents: Contents, kinds: Mapping[str, Any], first: Part, head: pl.DataFrame
    ) -> Plan:
        """The first part settles most columns. The others are read only for what it leaves open."""
        parts = contents.parts
        decimal = None if contents.separator in (";", "\t") else "."
        kinds = {**contents.kinds, **kinds}
        plan = replace(self, kinds=kinds, usual_decimal=decimal, is_typed=contents.is_typed)
        names = [*plan.forming, *plan.passthrough]
        plan = plan.learn([first], names, head, may_wait=len(parts) > 1)
        if in_doubt := [name for name in names if name not in plan.readings]:
            spread = parts if fit_in_memory(parts) else [first, parts[len(parts) // 2], parts[-1]]
            plan = plan.learn(spread, in_doubt)
        for part in parts:
            if not (empty := [name for name, reading in plan.readings.items() if not reading.kind]):
                break
            plan = plan.learn([part], empty)
        if fit_in_memory(parts):
            return plan
        # Rows that have gone by cannot be read again as codes, so a number stays a number.
        return replace(
            plan, readings={n: replace(r, is_whole=False) for n, r in plan.readings.items()}
        )

    def learn(
        self, parts: Sequence[Part], names: Sequence[str], head: Any = None, may_wait: bool = False
    ) -> Plan:
        """With the readings that some parts, or the `head` of one, show for some columns."""
        frames = [pick(part.cells() if head is None else head, names) for part in parts]

        def locate(row: int) -> str:
            for part, rows in zip(parts, frames, strict=True):
                if row < len(rows):
                    return part.locate(row)
                row -= len(rows)
            raise IndexError(row)

        found, doubts = find_readings(stacked(frames), self.kinds, self.options, self.usual_decimal)
        for name, misfit in doubts.items():
            if name not in self.strict:
                found[name] = Reading("category")
            elif not may_wait:
                raise misfit.explained(locate)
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
    ) -> tuple[Plan, pl.DataFrame]:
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


def first_rows(parts: Sequence[Part]) -> tuple[Part, pl.DataFrame]:
    for part in parts:
        if len(frame := part.head()):
            return part, frame
    raise no_rows(parts[0].name)
