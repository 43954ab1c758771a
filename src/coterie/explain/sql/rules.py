"""The rules as one expression."""

from collections.abc import Sequence
from typing import Any

from coterie.explain.learning import rules_of
from coterie.explain.sql.syntax import Cells, column, is_any, literal
from coterie.explain.wording import (
    SECONDS_A_DAY,
    count_text,
    counted,
    date_text,
    item_text,
)
from coterie.model.explanation import Decision, Explanation
from coterie.model.model import Model
from coterie.model.terms import Rule, Term, is_date


def rule_label(model: Model[Any], item: str | None) -> str:
    """The expression for the cluster of the row `t`, or of its id if `item` names a column."""
    descriptions = rules_of(model).descriptions
    writer = _Columns(model) if item is None else _LongTable(model, item)
    far = [("\n      OR ".join(map(writer.term, descriptions.far)), "-1")] * bool(descriptions.far)
    return _case(far + writer.cases(descriptions.decisions), -1)


def _case(cases: list[tuple[str, str]], otherwise: int) -> str:
    whens = "".join(f"    WHEN {test}\n      THEN {result}\n" for test, result in cases)
    return f"CASE\n{whens}    ELSE {otherwise}\n  END" if cases else str(otherwise)


def agreement(explanation: Explanation) -> str:
    descriptions, counts = explanation.descriptions, explanation.counts
    if not counts.n_rows:
        return "Its agreement with the model's labels has not been measured."
    share = (counts.agreed * 1000 + 1e-6) // counts.n_rows / 10  # so that 100 means all
    # Drivers take a percent sign for a placeholder. Format 1 keeps the text that it has given.
    sign = "%" if descriptions.further is None else " percent"
    rate = f"{'at least ' * descriptions.is_combined}{share}{sign}"
    rows = counted(counts.n_rows, "row")
    agreed = count_text(counts.agreed)
    return f"Agrees with the model's labels on {rate} of the {rows} measured ({agreed})."


class _Columns(Cells):
    """Conditions on a table with a row for each row of the model."""

    def __init__(self, model: Model[Any]) -> None:
        super().__init__(model)
        descriptions = rules_of(model).descriptions
        self.vocabulary, self.items = descriptions.items, descriptions.items.values.tolist()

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
            cell = column(item_text(self.items[term.item], "counts"))
            return f"{cell} = TRUE" if term.kind == "category" else f"{cell} > 0"
        cell = self.number(term.column) if term.kind == "number" else column(term.column)
        if term.test == "missing":
            return self.is_blank(term.column) if term.kind == "category" else f"{cell} IS NULL"
        if term.test == "is":
            value = self.items[term.item][1]
            if term.kind != "date" or not is_date(value):
                spellings = self.vocabulary.spellings(self.items[term.item])
                return is_any(cell, [each[1] for each in spellings])  # type: ignore[index]
            moment = date_text(value)
            if value % SECONDS_A_DAY:
                return f"{cell} = '{moment}'"
            return f"{cell} IN ('{moment}', '{moment} 00:00:00')"  # SQLite compares the text
        return self.within(cell, term)

    def within(self, measure: str, term: Term) -> str:
        signs = (">=", "<") if term.kind == "date" else (">", "<=")
        return " AND ".join(
            f"{measure} {sign} {literal(date_text(bound) if term.kind == 'date' else bound)}"
            for sign, bound in zip(signs, term.bounds, strict=True)
            if bound is not None
        )


class _LongTable(_Columns):
    """Conditions on the lines of one id, each of which holds an item."""

    def __init__(self, model: Model[Any], item: str) -> None:
        super().__init__(model)
        self.is_text = any(isinstance(each, str) for each in self.items)
        self.column = column(item)

    def term(self, term: Term) -> str:
        if term.test == "length":  # empty text is no item
            return self.within(f"COUNT(DISTINCT NULLIF(CAST({self.column} AS TEXT), ''))", term)
        return f"{self.vote(term)} = {0 if term.negated else 1}"

    def vote(self, term: Term) -> str:
        held = is_any(self.column, self.vocabulary.spellings(self.items[term.item]), self.is_text)
        return f"MAX(CASE WHEN {held} THEN 1 ELSE 0 END)"
