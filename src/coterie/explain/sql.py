"""The rules as one SELECT, in the SQL that SQLite, DuckDB and PostgreSQL share."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import count
from math import isfinite
from typing import Any

from coterie.errors import DataError
from coterie.explain.learning import rules_of
from coterie.explain.thresholds import MOST_DIGITS
from coterie.explain.wording import SECONDS_A_DAY, counted, date_text, item_text, value_text
from coterie.model.explanation import Counts
from coterie.model.model import Model
from coterie.model.terms import Rule, Term, is_date

LABEL = "cluster"


def as_sql(
    model: Model[Any],
    table: str | Sequence[str],
    id: str | None,
    item: str | None,
) -> str:
    """Users' text appears only in quotes, never in a comment, which a line break would end."""
    explanation, schema = rules_of(model), model.schema
    descriptions, counts = explanation.descriptions, explanation.counts
    items = descriptions.items.values.tolist()
    if schema.form == "items" or id is not None or item is not None:
        if schema.form in ("table", "cells"):
            raise ValueError("This model was fitted on a table of columns. Leave out id and item.")
        id, item = "id" if id is None else id, "item" if item is None else item
        writer: _Columns = _LongTable(items, item)
        selected, ending = _selection([id]), f"\nGROUP BY {_column(id)}"
    else:
        writer, ending = _Columns(items), ""
        names = list(dict.fromkeys(schema.given + schema.described))
        selected = _selection(names) if LABEL in map(str.lower, names) else "t.*"
    cases = [
        f"    WHEN {writer.rule(description.rule)}\n      THEN {description.cluster}\n"
        for description in map(descriptions.each.__getitem__, descriptions.order)
    ]
    label = f"CASE\n{''.join(cases)}    ELSE -1\n  END" if cases else "-1"
    source = ".".join(map(_name, [table] if isinstance(table, str) else table))
    return (
        f"-- {_agreement(counts)}\n"
        "-- A row takes the first rule that it meets, or -1.\n"
        f"SELECT\n  {selected},\n  {label} AS {LABEL}\nFROM {source} AS t{ending}"
    )


def _agreement(counts: Counts) -> str:
    if not counts.n_rows:
        return "Its agreement with the model's labels has not been measured."
    share = counts.agreed * 1000 // counts.n_rows / 10  # rounded down, so that 100% means all
    rows = counted(counts.n_rows, "row")
    return f"Agrees with the model's labels on {share}% of the {rows} measured ({counts.agreed:,})."


class _Columns:
    """Conditions on a table with a row for each row of the model."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items

    def rule(self, rule: Rule) -> str:
        parts = [self.term(term) for term in rule.required]
        if rule.need == 1:
            parts.append(f"({' OR '.join(map(self.term, rule.pool))})")
        elif rule.need:
            parts.append(f"{' + '.join(map(self.vote, rule.pool))} >= {rule.need}")
        return "\n      AND ".join(parts) or "1 = 1"

    def term(self, term: Term) -> str:
        """NOT would turn the unknown of a NULL into unknown, where the rule has it true."""
        return f"({self.test(term)}) IS NOT TRUE" if term.negated else self.test(term)

    def vote(self, term: Term) -> str:
        return f"CASE WHEN {self.test(term)} THEN 1 ELSE 0 END"

    def test(self, term: Term) -> str:
        if term.test == "has":
            column = _column(item_text(self.items[term.item], "counts"))
            return f"{column} = TRUE" if term.kind == "category" else f"{column} > 0"
        column = _column(term.column)
        if term.test == "missing":
            if term.kind == "category":  # the cast lets booleans and enums be compared with ''
                return f"COALESCE(CAST({column} AS TEXT), '') = ''"
            return f"{column} IS NULL"
        if term.test == "is":
            value = self.items[term.item][1]
            if term.kind != "date" or not is_date(value):
                return f"{column} = {_literal(value)}"
            moment = date_text(value)
            if value % SECONDS_A_DAY:
                return f"{column} = '{moment}'"
            return f"{column} IN ('{moment}', '{moment} 00:00:00')"  # SQLite compares the text
        return self.within(column, term)

    def within(self, measure: str, term: Term) -> str:
        signs = (">=", "<") if term.kind == "date" else (">", "<=")
        return " AND ".join(
            f"{measure} {sign} {_literal(date_text(bound) if term.kind == 'date' else bound)}"
            for sign, bound in zip(signs, term.bounds, strict=True)
            if bound is not None
        )


class _LongTable(_Columns):
    """Conditions on the lines of one id, each of which holds an item."""

    def __init__(self, items: list[Any], item: str) -> None:
        if any(isinstance(each, str) for each in items):  # then the column can only be text
            items = [str(each) if isinstance(each, int | float) else each for each in items]
        super().__init__(items)
        self.column = _column(item)

    def term(self, term: Term) -> str:
        if term.test == "length":  # empty text is no item
            return self.within(f"COUNT(DISTINCT NULLIF(CAST({self.column} AS TEXT), ''))", term)
        return f"{self.vote(term)} = {0 if term.negated else 1}"

    def vote(self, term: Term) -> str:
        return f"MAX(CASE WHEN {self.column} = {_literal(self.items[term.item])} THEN 1 ELSE 0 END)"


def _selection(names: list[str]) -> str:
    """These columns, with a new name for one that the label would shadow."""
    taken = set(map(str.lower, names))
    spare = (name for number in count(1) if (name := f"{LABEL}_{number}") not in taken)
    return ",\n  ".join(
        f"{_column(name)} AS {next(spare)}" if name.lower() == LABEL else _column(name)
        for name in names
    )


def _column(name: str) -> str:
    """With its table's alias, or SQLite would read a name that it does not know as text."""
    return f"t.{_name(name)}"


def _name(name: str) -> str:
    return _quoted(name, '"')


def _literal(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float | Decimal) and isfinite(value):
        # DuckDB reads plain digits as a decimal, and may round a long one to another float.
        is_long = isinstance(value, float) and float(f"{value:.{MOST_DIGITS}g}") != value
        return f"{value:.16e}" if is_long else value_text(value)
    if isinstance(value, tuple | frozenset | bytes):
        raise DataError(f"SQL cannot name the value {value!r:.60}. Use text or numbers.")
    return _quoted(str(value), "'")


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold the NUL character in {text!r:.60}. Remove it.")
    return mark + text.replace(mark, mark * 2) + mark
