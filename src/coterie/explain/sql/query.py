"""The SELECT around the label. Users' text appears only in quotes, and never in a comment."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from coterie.explain.learning import rules_of
from coterie.explain.sql.rules import agreement, rule_label
from coterie.explain.sql.syntax import column, identifier, literal
from coterie.model.model import Model
from coterie.model.settings import DefaultSettings

LABEL, NAME = "cluster", "cluster_name"


def as_sql(
    model: Model[Any],
    table: str | Sequence[str],
    id: str | None,
    item: str | None,
    exact: bool = False,
) -> str:
    """By the model's rules, or if `exact` by its own arithmetic."""
    schema = model.schema
    if schema.form == "vectors":
        raise ValueError("SQL cannot give the clusters of vectors. Store their labels instead.")
    if exact and not isinstance(model.settings, DefaultSettings):
        raise ValueError(f"{model.settings.name} has no exact SQL. Its rules have.")
    if schema.form in ("items", "text") or id is not None or item is not None:
        if schema.form in ("table", "cells"):
            raise ValueError("This model was fitted on a table of columns. Leave out id and item.")
        id, item = "id" if id is None else id, "item" if item is None else item
        selected = _selection([id])
    else:
        names = list(dict.fromkeys(schema.given + schema.described))
        selected = _selection(names) if LABEL in map(str.lower, names) else "t.*"
    source = ".".join(map(identifier, [table] if isinstance(table, str) else table))
    if exact:
        tables, label, rows = _exact(model, source, id, item)
        start = "-- The model itself, and not its rules.\nWITH " + ",\n".join(tables)
    else:
        label = rule_label(model, item)
        rows = f"{source} AS t" + ("" if id is None else f"\nGROUP BY {column(id)}")
        start = (
            f"-- {agreement(rules_of(model))}\n-- A row takes the first rule that it meets, or -1."
        )
    query = f"SELECT\n  {selected},\n  {label} AS {LABEL}\nFROM {rows}"
    return f"{start}\n{_with_names(query, model.names)}"


def _exact(
    model: Model[Any], source: str, id: str | None, item: str | None
) -> tuple[list[str], str, str]:
    """The tables of a WITH clause, the label, and what it is selected from."""
    if model.schema.form == "table":
        from coterie.explain.sql.tables import exact_label

        return *exact_label(model), f"{source} AS t"
    from coterie.explain.sql.sets import Voting

    if id is None or item is None:
        return *Voting(model).of_columns(), f"{source} AS t"
    return Voting(model).of_long_table(source, id, item)


def _with_names(query: str, names: Mapping[int, str]) -> str:
    if not names:
        return query
    whens = "".join(f"    WHEN {each} THEN {literal(names[each])}\n" for each in sorted(names))
    name = f"CASE labelled.{LABEL}\n{whens}  END AS {NAME}"
    return f"SELECT\n  labelled.*,\n  {name}\nFROM (\n{query}\n) AS labelled"


def _selection(names: list[str]) -> str:
    """These columns, with a new name for one that the label would shadow."""
    taken = set(map(str.lower, names))
    spare = (name for number in count(1) if (name := f"{LABEL}_{number}") not in taken)
    return ",\n  ".join(
        f"{column(name)} AS {next(spare)}" if name.lower() == LABEL else column(name)
        for name in names
    )
