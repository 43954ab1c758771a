"""What a model remembers of each column or item: how much it matters, and what is usual in it."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from coterie.data.table import Column
from coterie.data.vocabulary import Vocabulary
from coterie.explain.features import Features
from coterie.explain.thresholds import rounded
from coterie.explain.views import as_table
from coterie.explain.wording import SECONDS_A_DAY, item_text
from coterie.model.explanation import Fact
from coterie.model.terms import FEWEST_ROWS, is_date

MOST_ITEMS = 500  # the most important
MOST_CATEGORIES = 200  # of one column
MOST_CELLS = 1 << 21  # of the sample that are looked at, given FEWEST_LOOKED_AT rows
FEWEST_LOOKED_AT = 1_000
MOST_BINS = 16


def learn_facts(features: Features) -> tuple[Fact, ...]:
    """Importance is the share of the clusters' entropy that a column or an item removes."""
    if (table := as_table(features.rows, features.schema)) is None:
        return _item_facts(features)
    some = slice(
        None, None, -(-len(table) // max(MOST_CELLS // len(table.names), FEWEST_LOOKED_AT))
    )
    return tuple(
        _column_fact(column, some, features)
        for name, column in table.columns.items()
        if name not in features.unused
    )


def widened(facts: Sequence[Fact], newer: Sequence[Fact]) -> tuple[Fact, ...]:
    """Earlier facts, with what is usual in a new batch added."""
    newer_by_name, found = {fact.name: fact for fact in newer}, []
    for fact in facts:
        other = newer_by_name.get(fact.name, fact)
        ends = (*(fact.usual or ()), *(other.usual or ()))
        known = None
        if fact.categories is not None and other.categories is not None:
            known, _ = fact.categories.union(other.categories)
        found.append(
            replace(fact, usual=(min(ends), max(ends)) if ends else None, categories=known)
        )
    return tuple(found)


def _column_fact(column: Column, some: slice, features: Features) -> Fact:
    values, groups, floor = column.values[some], features.groups[some], features.floor
    usual, categories = None, None
    if column.kind == "category":
        counts = np.bincount(column.values[features.is_first] + 1, minlength=1)[1:]
        common = np.flatnonzero(counts >= floor)
        if len(common) <= MOST_CATEGORIES:
            categories = Vocabulary.of(sorted(column.categories.values[common].tolist(), key=repr))
        common = common[np.argsort(-counts[common], kind="stable")][:MOST_CATEGORIES]
        places = np.ones(len(column.categories) + 1, int)  # the rare ones count as one
        places[common], places[-1] = np.arange(len(common)) + 2, 0
        codes = places[values]
    else:
        ordered = _sorted(values)
        n_bins = int(np.clip(np.sqrt(len(ordered)) // 2, 2, MOST_BINS))
        edges = ordered[np.arange(1, n_bins) * len(ordered) // n_bins] if len(ordered) else ordered
        # Counting from both sides gives a common value, such as 0, a bin of its own.
        codes = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right") + 1
        codes[np.isnan(values)] = 0
        usual = _usual_range(
            ordered if features.is_first.all() else _sorted(values[features.is_first[some]]),
            column.kind,
        )
    shape = features.n_groups + 1, codes.max() + 1
    joint = np.bincount(groups * shape[1] + codes, minlength=shape[0] * shape[1]).reshape(shape)
    importance = float(_uncertainty_coefficient(joint[:-1, :, None])[0])
    return Fact(column.name, importance, round(float((codes == 0).mean()), 2), usual, categories)


def _sorted(values: np.ndarray) -> np.ndarray:
    return np.sort(values[np.isfinite(values)]).astype(float)


def _usual_range(ordered: np.ndarray, kind: str) -> tuple[float, float] | None:
    """Rounded outwards from the fifth least and fifth greatest, so that it is no one's value."""
    if len(ordered) < 2 * FEWEST_ROWS:
        return None
    low, high = ordered[FEWEST_ROWS - 1], ordered[-FEWEST_ROWS]
    if kind == "date":
        low, high = low - low % SECONDS_A_DAY, high + -high % SECONDS_A_DAY
        return (float(low), float(high)) if is_date(low) and is_date(high) else None
    ends = float(rounded(low, np.floor)), float(rounded(high, np.ceil))
    return ends if np.isfinite(ends).all() else None


def _item_facts(features: Features) -> tuple[Fact, ...]:
    common = np.flatnonzero(features.support[: len(features.items)] >= features.floor)
    held = features.counts[:-1, common]
    scores = _uncertainty_coefficient(np.stack([held, features.sizes[:-1, None] - held], axis=1))
    return tuple(
        Fact(item_text(features.items[common[place]], features.form), float(scores[place]))
        for place in np.argsort(-scores, kind="stable")[:MOST_ITEMS]
    )


def _uncertainty_coefficient(joint: np.ndarray) -> np.ndarray:
    """Theil's U of each (cluster, value) table along the last axis, less its chance level."""

    def entropy(counts: np.ndarray) -> np.ndarray:  # times the number of rows
        total = counts.sum(axis=0)
        return total * np.log(total.clip(1)) - (counts * np.log(counts.clip(1))).sum(axis=0)

    clusters, values = joint.sum(axis=1), joint.sum(axis=0)
    information = entropy(clusters) - entropy(joint).sum(axis=0)
    chance = ((clusters > 0).sum(axis=0) - 1) * ((values > 0).sum(axis=0) - 1) / 2  # Miller-Madow
    most = entropy(clusters) - chance
    return (
        np.where(most > 1e-9, (information - chance) / np.maximum(most, 1e-9), 0)
        .clip(0, 1)
        .round(4)
    )
