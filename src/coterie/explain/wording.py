"""Terms, rules and values in plain words."""

import re
from collections.abc import Sequence
from math import floor
from typing import Any

import numpy as np

from coterie.data.schema import Schema
from coterie.data.vocabulary import Vocabulary
from coterie.model.terms import Rule, Term, is_date

SECONDS_A_DAY = 86_400

_BLURS_A_RULE = re.compile(r'[,{}"]|\s(and|or)\s|^\s|\s$|^$|^missing$|^not ')
# Controls, surrogates, line and paragraph breaks, and the marks that reorder the text after them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


def harmless(text: str, most: int | None = None) -> str:
    """Text on one line that cannot steer a terminal or a page, cut to `most` characters."""
    text = _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return text if most is None or len(text) <= most else text[: most - 3] + "..."


def percent(share: float) -> str:
    """Rounded, but never to 0% or 100% unless it is so."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def encodable(text: str) -> str:
    """A frame's text is UTF-8, which has no lone surrogates."""
    return text.encode(errors="backslashreplace").decode()


def amounts(sizes: np.ndarray) -> np.ndarray:
    """Sums of weights, as whole numbers if they all are."""
    return sizes if (sizes % 1).any() else sizes.astype(np.int64)


def count_text(count: float) -> str:
    """A number of rows, which with weights need not be whole."""
    return f"{round(count):,}" if abs(count) >= 10 else f"{count:.2g}"


def counted(count: float, noun: str) -> str:
    return f"{count_text(count)} {noun}{'' if count == 1 else 's'}"


def date_text(seconds: float) -> str:
    """In ISO form, as short as it can be without loss."""
    unit = "D" if seconds % SECONDS_A_DAY == 0 else "s" if seconds % 1 == 0 else "us"
    moment = np.datetime64(round(seconds * 1e6), "us")
    return str(moment.astype(f"M8[{unit}]")).replace("T", " ")


def value_text(value: Any, kind: str = "category") -> str:
    """A cell or a threshold, in full."""
    if kind == "date" and is_date(value):
        return date_text(value)
    if kind == "time" and isinstance(value, int | float) and 0 <= value < SECONDS_A_DAY:
        clock = date_text(value + SECONDS_A_DAY)[11:] or "00:00:00"
        return clock.removesuffix(":00")
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def rough_text(value: Any, kind: str = "number") -> str:
    """A median or a measurement, to about four digits."""
    if kind != "number" or not isinstance(value, float):
        return value_text(value, kind)
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def item_text(item: Any, form: str) -> str:
    """A matrix's columns have no names, so they go by those that scikit-learn gives them."""
    return f"x{item}" if form == "counts" and isinstance(item, int) else value_text(item)


class Wording:
    """Says the terms that refer to `items`, for rows of this `schema`."""

    def __init__(self, items: Vocabulary, schema: Schema) -> None:
        self.items, self.form, self.times = items.values.tolist(), schema.form, set(schema.times)

    def term(self, term: Term) -> str:
        if term.test == "has":
            return f"{'lacks' if term.negated else 'has'} {self._quoted(term)}"
        if term.test == "range":
            return _range(term, self._kind(term))
        if term.test == "length":
            return _length(term)
        if term.test == "is" and self.value(term) == term.column:
            return f"{term.column} is {'not ' * term.negated}ticked"
        value = "missing" if term.test == "missing" else self._quoted(term)
        return f"{term.column} is {'not ' * term.negated}{value}"

    def clauses(self, rule: Rule) -> list[str]:
        """The rule is these, joined by "and"."""
        lacked = [term for term in rule.required if term.test == "has" and term.negated]
        apart = [term for term in rule.required if len(lacked) < 2 or term not in lacked]
        apart.sort(key=_qualifies)
        clauses = [self.term(term) for term in apart]
        if rule.pool:
            clauses.insert(sum(not _qualifies(term) for term in apart), self._pool(rule))
        if len(lacked) > 1:
            clauses.append(f"has none of {self._set(lacked)}")
        return clauses or ["every row"]

    def _kind(self, term: Term) -> str:
        return "time" if term.column in self.times else term.kind

    def _set(self, terms: Sequence[Term]) -> str:
        return "{" + ", ".join(map(self._quoted, terms)) + "}"

    def value(self, term: Term) -> str:
        item = self.items[term.item]
        return (
            item_text(item, self.form)
            if term.test == "has"
            else value_text(item[1], self._kind(term))
        )

    def _quoted(self, term: Term) -> str:
        text = self.value(term)
        if _BLURS_A_RULE.search(text):
            return '"' + text.replace('"', '""') + '"'
        return text

    def _pool(self, rule: Rule) -> str:
        tests = {(term.test, term.column) for term in rule.pool}
        if len(tests) == 1 and rule.pool[0].test != "missing":
            values = self._set(rule.pool)
            if rule.pool[0].test == "has":
                return f"has {'any' if rule.need == 1 else f'at least {rule.need}'} of {values}"
            if rule.need == 1:
                return f"{rule.pool[0].column} is one of {values}"
        terms = [self.term(term) for term in rule.pool]
        if rule.need > 1:
            return f"at least {rule.need} of {{{', '.join(terms)}}}"
        return f"({' or '.join(terms)})" if rule.required else " or ".join(terms)


def _qualifies(term: Term) -> bool:
    """Whether it reads best after the terms that say what a row has."""
    return term.negated or term.test == "length"


def _range(term: Term, kind: str) -> str:
    low, high = (value_text(bound, kind) for bound in (term.low, term.high))
    over, under = (">=", "<") if term.kind == "date" else (">", "<=")
    if term.low is None:
        return f"{term.column} {under} {high}"
    if term.high is None:
        return f"{term.column} {over} {low}"
    return f"{low} {over.replace('>', '<')} {term.column} {under} {high}"


def _length(term: Term) -> str:
    fewest = 0 if term.low is None else floor(term.low) + 1
    if term.high is None:
        return f"has at least {counted(fewest, 'item')}"
    most = floor(term.high)
    start = "" if fewest == most else f"{fewest:,} to " if fewest else "at most "
    return f"has {start}{counted(most, 'item')}"
