"""Terms, rules and values in plain words."""

import re
from collections import Counter
from collections.abc import Sequence
from math import floor
from typing import Any

import numpy as np

from coterie.data.table import Kind
from coterie.data.vocabulary import Vocabulary
from coterie.model.terms import Rule, Term, is_date

NAME_PARTS = 3
NAME_LENGTH = 56  # a third part is added only if the name stays within this
FAINTEST_PART = 0.25  # of how discriminative the first part is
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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def date_text(seconds: float) -> str:
    """In ISO form, as short as it can be without loss."""
    unit = "D" if seconds % SECONDS_A_DAY == 0 else "s" if seconds % 1 == 0 else "us"
    moment = np.datetime64(round(seconds * 1e6), "us")
    return str(moment.astype(f"M8[{unit}]")).replace("T", " ")


def value_text(value: Any, kind: Kind = "category") -> str:
    """A cell or a threshold, in full."""
    if kind == "date" and is_date(value):
        return date_text(value)
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def rough_text(value: Any, kind: Kind = "number") -> str:
    """A median or a measurement, to about four digits."""
    if kind != "number" or not isinstance(value, float):
        return value_text(value, kind)
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def item_text(item: Any, form: str) -> str:
    """A matrix's columns have no names, so they go by those that scikit-learn gives them."""
    return f"x{item}" if form == "counts" and isinstance(item, int) else value_text(item)


class Wording:
    """Says the terms that refer to `items`, for rows of this `form`."""

    def __init__(self, items: Vocabulary, form: str) -> None:
        self.items, self.form = items.values.tolist(), form

    def term(self, term: Term) -> str:
        if term.test == "has":
            return f"{'lacks' if term.negated else 'has'} {self._quoted(term)}"
        if term.test == "range":
            return _range(term)
        if term.test == "length":
            return _length(term)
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

    def names(self, traits: Sequence[dict[Term, float]]) -> list[str]:
        """A short name for each cluster. Those that would share one get all their traits."""
        names = []
        for each in traits:
            faintest = FAINTEST_PART * max(each.values(), default=0)
            strong = [term for term, discriminative in each.items() if discriminative >= faintest]
            if strong and not strong[0].negated:
                strong = [term for term in strong if not term.negated]
            strong[2:] = [term for term in strong[2:] if term.test != "length"]
            name = self._name(strong[:NAME_PARTS])
            names.append(name if len(name) <= NAME_LENGTH else self._name(strong[: NAME_PARTS - 1]))
        uses = Counter(names)
        return [
            name if uses[name] == 1 else self._name(list(each))
            for name, each in zip(names, traits, strict=True)
        ]

    def _name(self, terms: list[Term]) -> str:
        phrases = map(self._phrase, sorted(terms, key=lambda term: term.negated))
        return ", ".join(phrases) or "nothing stands out"

    def _set(self, terms: Sequence[Term]) -> str:
        return "{" + ", ".join(map(self._quoted, terms)) + "}"

    def _value(self, term: Term) -> str:
        item = self.items[term.item]
        return item_text(item, self.form) if term.test == "has" else value_text(item[1], term.kind)

    def _quoted(self, term: Term) -> str:
        text = self._value(term)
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

    def _phrase(self, term: Term) -> str:
        if term.test == "has":
            return "no " * term.negated + self._value(term).strip()
        if term.test == "missing":
            return f"{term.column} {'known' if term.negated else 'missing'}"
        if term.test == "is":
            return f"{term.column}{' not ' if term.negated else '='}{self._value(term)}"
        if term.test == "length":
            some = "few" if term.low is None else "many" if term.high is None else "several"
            return f"{some} items"
        if term.low is not None and term.high is not None:
            low, high = value_text(term.low, term.kind), value_text(term.high, term.kind)
            return f"{term.column} {low} to {high}"
        low, high = ("early", "late") if term.kind == "date" else ("low", "high")
        return f"{low if term.low is None else high} {term.column}"


def _qualifies(term: Term) -> bool:
    """Whether it reads best after the terms that say what a row has."""
    return term.negated or term.test == "length"


def _range(term: Term) -> str:
    low, high = (value_text(bound, term.kind) for bound in (term.low, term.high))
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
