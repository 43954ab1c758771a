"""The rules as one SELECT, in the SQL that SQLite, DuckDB and PostgreSQL share."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import count
from math import isfinite
from typing import Any

from coterie.errors import DataError
from coterie.explain.learning import rules_of
from coterie.explain.thresholds import MOST_DIGITS
from coterie.explain.wording import (
    SECONDS_A_DAY,
    count_text,
    counted,
    date_text,
    item_text,
    value_text,
)
from coterie.files.cells import MISSING
from coterie.model.explanation import Decision, Explanation
from coterie.model.model import Model
from coterie.model.terms import Rule, Term, is_date

LABEL, NAME = "cluster", "cluster_name"
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def as_sql(
    model: Model[Any],
    table: str | Sequence[str],
    id: str | None,
    item: str | None,
) -> str:
    """Users' text appears only in quotes, never in a comment, which a line break would end."""
    if model.schema.form == "vectors":
        raise ValueError("SQL cannot give the clusters of vectors. Store their labels instead.")
    explanation, schema = rules_of(model), model.schema
    descriptions = explanation.descriptions
    if schema.form in ("items", "text") or id is not None or item is not None:
        if schema.form in ("table", "cells"):
            raise ValueError("This model was fitted on a table of columns. Leave out id and item.")
        id, item = "id" if id is None else id, "item" if item is None else item
        writer: _Columns = _LongTable(model, item)
        selected, ending = _selection([id]), f"\nGROUP BY {_column(id)}"
    else:
        writer, ending = _Columns(model), ""
        names = list(dict.fromkeys(schema.given + schema.described))
        selected = _selection(names) if LABEL in map(str.lower, names) else "t.*"
    far = [("\n      OR ".join(map(writer.term, descriptions.far)), "-1")] * bool(descriptions.far)
    label = _case(far + writer.cases(descriptions.decisions), -1)
    source = ".".join(map(_name, [table] if isinstance(table, str) else table))
    query = f"SELECT\n  {selected},\n  {label} AS {LABEL}\nFROM {source} AS t{ending}"
    return (
        f"-- {_agreement(explanation)}\n"
        f"-- A row takes the first rule that it meets, or -1.\n{_with_names(query, model.names)}"
    )


def _case(cases: list[tuple[str, str]], otherwise: int) -> str:
    whens = "".join(f"    WHEN {test}\n      THEN {result}\n" for test, result in cases)
    return f"CASE\n{whens}    ELSE {otherwise}\n  END" if cases else str(otherwise)


def _with_names(query: str, names: Mapping[int, str]) -> str:
    if not names:
        return query
    whens = "".join(f"    WHEN {each} THEN {_literal(names[each])}\n" for each in sorted(names))
    name = f"CASE labelled.{LABEL}\n{whens}  END AS {NAME}"
    return f"SELECT\n  labelled.*,\n  {name}\nFROM (\n{query}\n) AS labelled"


def _agreement(explanation: Explanation) -> str:
    descriptions, counts = explanation.descriptions, explanation.counts
    if not counts.n_rows:
        return "Its agreement with the model's labels has not been measured."
    share = (
        (counts.agreed * 1000 + 1e-6) // counts.n_rows / 10
    )  # rounded down, so that 100 means all
    # Drivers take a percent sign for a placeholder. Format 1 keeps the text that it has given.
    sign = "%" if descriptions.further is None else " percent"
    rate = f"{'at least ' * descriptions.is_combined}{share}{sign}"
    rows = counted(counts.n_rows, "row")
    agreed = count_text(counts.agreed)
    return f"Agrees with the model's labels on {rate} of the {rows} measured ({agreed})."


class _Columns:
    """Conditions on a table with a row for each row of the model."""

    def __init__(self, model: Model[Any]) -> None:
        descriptions = rules_of(model).descriptions
        self.vocabulary, self.items = descriptions.items, descriptions.items.values.tolist()
        self.is_format_1 = descriptions.further is None
        self.reading = {} if self.is_format_1 else model.reading

    def missing_codes(self, name: str) -> list[str]:
        """The cells of this column that were read as missing, such as -99."""
        codes = [
            *self.reading.get("missing", ()),
            *self.reading.get("missing_in", {}).get(name, ()),
        ]
        kept = self.reading.get("not_missing_in", {}).get(name, ())
        return [code for code in (*codes, *(MISSING if self.reading else ())) if code not in kept]

    def number(self, name: str) -> str:
        measure = _column(name)
        for code in filter(_NUMBER.fullmatch, self.missing_codes(name)):
            measure = f"NULLIF({measure}, {code})"
        return measure

    def is_blank(self, name: str) -> str:
        text = f"CAST({_column(name)} AS TEXT)"  # lets booleans and enums be compared with text
        return _is_any(
            f"COALESCE({text if self.is_format_1 else f'TRIM({text})'}, '')",
            ["", *self.missing_codes(name)],
        )

    def cases(self, decisions: Sequence[Decision]) -> list[tuple[str, str]]:
        """Each one's condition and result."""

        def result(decision: Decision) -> str:
            cases = [
                (self.rule(e.rule, " AND "), e.cluster) for e in decision.exceptions if e.rule.terms
            ]
            last = next((e for e in decision.exceptions if not e.rule.terms), decision).cluster
            whens = "".join(f"\n        WHEN {test} THEN {cluster}" for test, cluster in cases)
            return f"CASE{whens}\n        ELSE {last} END" if cases else str(last)

        return [(self.rule(each.rule), result(each)) for each in decisions]

    def rule(self, rule: Rule, joint: str = "\n      AND ") -> str:
        parts = [self.term(term) for term in rule.required]
        if rule.need == 1:
            parts.append(f"({' OR '.join(map(self.term, rule.pool))})")
        elif rule.need:
            parts.append(f"{' + '.join(map(self.vote, rule.pool))} >= {rule.need}")
        return joint.join(parts) or "1 = 1"

    def term(self, term: Term) -> str:
        """NOT would turn the unknown of a NULL into unknown, where the rule has it true."""
        if (
            term.negated
            and term.test == "missing"
            and term.kind != "category"
            and not self.is_format_1
        ):
            return self.test(term).removesuffix("NULL") + "NOT NULL"
        return f"({self.test(term)}) IS NOT TRUE" if term.negated else self.test(term)

    def vote(self, term: Term) -> str:
        return f"CASE WHEN {self.test(term)} THEN 1 ELSE 0 END"

    def test(self, term: Term) -> str:
        if term.test == "has":
            column = _column(item_text(self.items[term.item], "counts"))
            return f"{column} = TRUE" if term.kind == "category" else f"{column} > 0"
        column = self.number(term.column) if term.kind == "number" else _column(term.column)
        if term.test == "missing":
            return self.is_blank(term.column) if term.kind == "category" else f"{column} IS NULL"
        if term.test == "is":
            value = self.items[term.item][1]
            if term.kind != "date" or not is_date(value):
                spellings = self.vocabulary.spellings(self.items[term.item])
                return _is_any(column, [each[1] for each in spellings])  # type: ignore[index]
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

    def __init__(self, model: Model[Any], item: str) -> None:
        super().__init__(model)
        self.is_text = any(isinstance(each, str) for each in self.items)
        self.column = _column(item)

    def term(self, term: Term) -> str:
        if term.test == "length":  # empty text is no item
            return self.within(f"COUNT(DISTINCT NULLIF(CAST({self.column} AS TEXT), ''))", term)
        return f"{self.vote(term)} = {0 if term.negated else 1}"

    def vote(self, term: Term) -> str:
        held = _is_any(self.column, self.vocabulary.spellings(self.items[term.item]), self.is_text)
        return f"MAX(CASE WHEN {held} THEN 1 ELSE 0 END)"


def _is_any(column: str, spellings: Sequence[Any], is_text: bool = False) -> str:
    if is_text or any(isinstance(each, str) for each in spellings):  # the column can only be text
        spellings = [
            value_text(each) if isinstance(each, int | float) else each for each in spellings
        ]
    first, *others = literals = dict.fromkeys(map(_literal, spellings))
    return f"{column} IN ({', '.join(literals)})" if others else f"{column} = {first}"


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
