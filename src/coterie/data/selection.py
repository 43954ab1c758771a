"""Which columns are features, and which are passed through."""

from collections.abc import Sequence

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.column import Column
from coterie.data.table import Table
from coterie.errors import DataError, some_of

Names = Sequence[str | int] | str | None


def listed(names: Names) -> list[str | int]:
    return [] if names is None else [names] if isinstance(names, str | int) else list(names)


def all_columns(table: Table) -> dict[str, Column]:
    return table.columns | (table.passthrough.columns if table.passthrough is not None else {})


def all_names(table: Table) -> tuple[str, ...]:
    return table.names + (table.passthrough.names if table.passthrough is not None else ())


def resolve(names: Sequence[str], chosen: Names) -> set[str]:
    """The names that are chosen by name, by position, or by a mask."""
    known, found, wanted = set(names), set(), listed(chosen)
    if wanted and all(isinstance(each, bool | np.bool_) for each in wanted):
        if len(wanted) != len(names):
            raise DataError(f"The mask has {len(wanted)} values, for {len(names)} columns.")
        return {name for name, is_chosen in zip(names, wanted, strict=True) if is_chosen}
    for each in wanted:
        if str(each) in known:
            found.add(str(each))
        elif isinstance(each, int | np.integer) and -len(names) <= each < len(names):
            found.add(names[each])
        else:
            raise DataError(f"There is no column {each!r}. The columns are {some_of(names)}.")
    return found


def choose_features(
    table: Table, columns: Names, ignore: Names, weight: str | None = None
) -> Table:
    """The table with `columns` less `ignore` as its features, and the others passed through."""
    if columns is None and not listed(ignore) and weight is None:
        return table
    names = all_names(table)
    wanted = set(table.names) if columns is None else resolve(names, columns)
    wanted -= resolve(names, ignore) | resolve(names, weight)
    if not wanted:
        raise DataError("There is no column to form clusters from.")
    return with_features(table, [name for name in names if name in wanted])


def with_features(table: Table, names: Sequence[str]) -> Table:
    """The table with these features, in this order, and all other columns passed through."""
    if tuple(names) == table.names:
        return table
    others = all_columns(table)
    features = table.with_columns([others.pop(name) for name in names])
    return features.replace(passthrough=passthrough_of(table, list(others.values())))


def passthrough_of(table: Rows, columns: Sequence[Column]) -> Table | None:
    """These columns in place of a table's passthrough columns."""
    items = None if table.passthrough is None else table.passthrough.items
    return Table(columns, items=items) if columns or items is not None else None
