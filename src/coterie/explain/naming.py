"""A short name for each cluster, which is its own and is true of most of its rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from math import floor
from typing import Any

import numpy as np
from msgspec.structs import replace

from coterie.data.column import Column
from coterie.explain.features import Features
from coterie.explain.traits import Trait
from coterie.explain.wording import SECONDS_A_DAY, Wording, value_text

NAME_PARTS = 3
NAME_LENGTH = 56  # a third part is added only if the name stays within this
FAINTEST_PART = 0.25  # of the first part's score
RARE = 0.1  # of the other rows, that may be as high as a cluster that is "very high"
LONG_COLUMN = 30  # characters: a survey's question, more than a column's name
SHARED_WORDS = 3  # at an end of two questions, which show them to be of one battery
NAMELESS = "nothing stands out"


def name_clusters(traits: Sequence[list[Trait]], wording: Wording, features: Features) -> list[str]:
    """Those that would share a name get more of their traits, and then the traits' thresholds."""
    short = shortened(features.kinds)
    columns = {column.name: column for column in features.ordered}

    extremes = _extremes([trait.term for each in traits for trait in _strong(each)[:NAME_PARTS]])

    def phrase(trait: Trait, in_full: bool) -> str:
        term = replace(trait.term, column=short.get(trait.term.column, trait.term.column))
        if term.test == "has":
            return "no " * term.negated + wording.value(term).strip()
        if trait.inside <= 0.5:
            return f"more often {phrase(trait._replace(inside=1), in_full=True)}"
        if term.test == "missing":
            return f"{term.column} {'known' if term.negated else 'missing'}"
        if term.test == "is" and wording.value(term) == trait.term.column:  # a tick box
            return "no " * term.negated + term.column
        if term.test == "is":
            return f"{term.column}{' not ' if term.negated else '='}{wording.value(term)}"
        if term.test == "range" and (only := _only_value(term, columns[trait.term.column])):
            return f"{term.column}={only}"
        if term.low is not None and term.high is not None and term.test == "range":
            ends = _ends(trait.term, columns[trait.term.column])
            return f"{term.column}{ends}" if ends else wording.term(term)
        if in_full or trait.outside >= 0.5:  # what most other rows have is neither high nor low
            return wording.term(term).removeprefix("has " * (term.test == "length"))
        if term.test == "length":
            return (
                f"{'few' if term.low is None else 'many' if term.high is None else 'several'} items"
            )
        is_moment = term.kind == "date" or term.column in wording.times
        low, high = ("early", "late") if is_moment else ("low", "high")
        degree = "very " if trait.term in extremes and trait.outside < RARE else ""
        return f"{degree}{low if term.low is None else high} {term.column}"

    def name(parts: list[Trait], in_full: bool = False) -> str:
        ordered = sorted(parts, key=lambda trait: trait.term.negated)
        return ", ".join(phrase(trait, in_full) for trait in ordered) or NAMELESS

    names = []
    for strong in map(_strong, traits):
        longest = name(strong[:NAME_PARTS])
        names.append(longest if len(longest) <= NAME_LENGTH else name(strong[: NAME_PARTS - 1]))
    for count, in_full in (NAME_PARTS, False), (None, False), (None, True):
        uses = Counter(names)
        pairs = zip(names, traits, strict=True)
        names = [old if uses[old] == 1 else name(each[:count], in_full) for old, each in pairs]
    return names


def _extremes(terms: list[Any]) -> set[Any]:
    """Where several clusters are high in one column, the highest's term. So too for low."""
    alike = defaultdict(set)
    for term in terms:
        if term.test == "range" and None in (term.low, term.high):
            alike[term.column, term.low is None].add(term)
    return {
        max(each, key=lambda term: -term.high if term.low is None else term.low)
        for each in alike.values()
        if len(each) > 1
    }


def _only_value(term: Any, column: Column) -> str | None:
    """The one whole number in a range, if it has no other value: third class is no "high" class."""
    if term.kind != "number" or column.is_time:
        return None
    low, high = term.bounds
    low, high = -np.inf if low is None else low, np.inf if high is None else high
    held = column.values[(low < column.values) & (column.values <= high)]
    is_one = len(held) and held.min() == held.max() and float(held[0]).is_integer()
    return value_text(float(held[0])) if is_one else None


def _ends(term: Any, column: Column) -> str | None:
    """A range as "3 to 12", if it can be said with both ends included."""
    low, high, values = term.low, term.high, column.values
    if term.kind == "date":
        if low % SECONDS_A_DAY or high % SECONDS_A_DAY:
            return None
        high -= SECONDS_A_DAY
    elif (values == term.bounds[0]).any():
        if column.is_time or (values > np.floor(values)).any():
            return None
        low, high = floor(low) + 1, floor(high)
    first, last = (value_text(end, "time" if column.is_time else term.kind) for end in (low, high))
    return f" {first} to {last}" if low < high else f"={last}"


def _strong(traits: list[Trait]) -> list[Trait]:
    """An item names a cluster even if few of its rows hold it, as a topic's word does."""
    traits = [each for each in traits if each.inside > 0.5 or each.term.test == "has"] or traits[:1]
    faintest = FAINTEST_PART * max((each.score for each in traits), default=0)
    strong = [each for each in traits if each.score >= faintest]
    if strong and not strong[0].term.negated:
        strong = [each for each in strong if not each.term.negated]
    if strong and strong[0].term.test == "is" and (strong[0].inside, strong[0].outside) == (1, 0):
        # Another category that marks just the same rows says nothing more.
        strong[1:] = [each for each in strong[1:] if (each.inside, each.outside) != (1, 0)]
    return strong[:2] + [each for each in strong[2:] if each.term.test != "length"]


def distinct(names: dict[int, str], given: dict[int, str]) -> dict[int, str]:
    """The user's names, and the others with their number wherever two would be alike."""
    uses = Counter((names | given).values())
    return {
        each: name if uses[name] == 1 else f"{name} ({each})" for each, name in names.items()
    } | given


def shortened(columns: Iterable[str]) -> dict[str, str]:
    """Long questions, each less the words that it shares at either end with another."""
    words = {
        name: re.findall(r"[^\s_]+[\s_]*", name) for name in columns if len(name) > LONG_COLUMN
    }
    for _ in "start", "end":
        batteries = defaultdict(list)
        for name, parts in words.items():
            batteries[tuple(parts[:SHARED_WORDS])].append(name)
        for names in batteries.values():
            places = zip(*(words[name][:-1] for name in names), strict=False)
            shared = (
                sum(takewhile(bool, (len(set(each)) == 1 for each in places))) if names[1:] else 0
            )
            words |= {name: words[name][shared:][::-1] for name in names}
    short = {name: "".join(parts).strip(" _-:?.[]") for name, parts in words.items()}
    uses = Counter([*short.values(), *columns])
    return {name: text for name, text in short.items() if text and uses[text] == 1}
