"""What sets each cluster apart: the terms that its rows meet far more often than other rows."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from coterie.explain.features import Features
from coterie.model.explanation import MOST_TRAITS
from coterie.model.terms import Term

CANDIDATES = 12
ECHO_WEIGHT = 0.1  # what is left of a trait that only repeats a better one
FAINTEST = 0.01  # the contrast of 57% with 47%, or of 1% with none
FAINTEST_SHARE = 0.1  # of the contrast of the cluster's first trait
ABSENCE_WEIGHT = 0.4  # what a cluster has names it better than what it lacks
MIDDLE_WEIGHT = 0.7  # and "high" or "low" better than a range between them
DIGIT_SLACK = 0.02  # the difference in rates that a threshold may give up for each digit less
SECOND_BOUND_GAIN = 0.15  # the difference in rates that a second bound must add


class Trait(NamedTuple):
    term: Term
    score: float
    inside: float  # the share of the cluster's rows that meet it
    outside: float  # and of the others


def contrast(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """From 0 to 1: the difference in rates, times its share of their sum.

    The difference alone would favour what is common everywhere, and the ratio what is rare.
    """
    return np.maximum(inside - outside, 0) ** 2 / np.maximum(inside + outside, 1e-9)


def find_traits(features: Features, groups: range) -> list[list[Trait]]:
    """For each cluster its traits, from the highest. A column gives one."""
    sizes, n_items = np.maximum(features.sizes[:-1, None], 1), len(features.items)
    rest = np.maximum(len(features.groups) - sizes, 1)
    runs = []
    for start, end in pairwise(features.runs):
        counts = features.counts[:-1, start:end]
        outside = (features.totals[start:end] - counts) / rest
        scores, lows, highs = _ranges(counts / sizes, outside, features.digits[start : end + 1])
        runs.append((scores, start + lows, start + highs))
    range_scores, firsts, stops = np.array(runs).reshape(-1, 3, len(sizes)).transpose(1, 2, 0)

    common = np.flatnonzero(
        features.totals[:n_items] >= max(FAINTEST * len(features.groups), features.floor)
    )
    under, traits = np.append(0, features.support.cumsum()), []
    for group in groups:
        size = sizes[group, 0]
        counts, totals, others = features.counts[group], features.totals, rest[group, 0]
        held = np.flatnonzero(counts[:n_items] >= features.fewest_holders(group))
        present = contrast(counts[held] / size, (totals[held] - counts[held]) / others)
        absent = contrast(1 - counts[common] / size, 1 - (totals[common] - counts[common]) / others)
        scores = np.concatenate([present, ABSENCE_WEIGHT * absent, range_scores[group]])
        first = np.concatenate([held, common, firsts[group]]).astype(int)
        stop = np.concatenate([held + 1, common + 1, stops[group]]).astype(int)
        scores[under[stop] - under[first] < features.floor] = 0
        clear = np.flatnonzero(scores >= max(FAINTEST, FAINTEST_SHARE * scores.max(initial=0)))
        best = clear[np.argsort(-scores[clear], kind="stable")][:CANDIDATES]
        negated = (len(held) <= best) & (best < len(held) + len(common))
        picks = zip(first[best].tolist(), stop[best].tolist(), negated.tolist(), strict=True)
        traits.append(_least_alike(features, group, list(picks), scores[best]))
    return traits


def _least_alike(
    features: Features, group: int, picks: list[tuple[int, int, bool]], scores: np.ndarray
) -> list[Trait]:
    """Take the best pick, discount those that echo it, and repeat.

    Else a cluster of big spenders would be described by five ways to count spending. An echo
    goes with a pick among the cluster's rows, or among the others. Over all rows, any two do.
    """
    inside = features.groups == group
    if not picks or inside.all():
        return []
    masks = [features.rows_with(*span) ^ negated for *span, negated in picks]
    bits = _packed(masks)
    echoes = np.maximum(_correlations(bits, inside), _correlations(bits, ~inside))
    news, named = np.ones(len(picks)), set()
    chosen: list[Trait] = []
    while len(chosen) < MOST_TRAITS and news.any():
        best = int((scores * news).argmax())
        score, news[best] = float(scores[best] * news[best]), 0
        term = features.term(*picks[best])
        if (subject := term.item if term.test == "has" else term.column) not in named:
            named.add(subject)
            chosen.append(
                Trait(term, score, masks[best][inside].mean(), masks[best][~inside].mean())
            )
            news = np.minimum(news, np.maximum(1 - echoes[best], ECHO_WEIGHT))
    return chosen


def _packed(masks: list[np.ndarray]) -> np.ndarray:
    packed = np.zeros((len(masks), -(-len(masks[0]) // 64)), np.uint64)
    packed.view(np.uint8)[:, : -(-len(masks[0]) // 8)] = np.packbits(masks, axis=1)
    return packed


def _correlations(bits: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Between each two packed masks, on some rows. 0 for a mask that is constant there."""
    bits = bits & _packed([among])
    both = np.bitwise_count(bits[:, None] & bits).sum(axis=2) / np.count_nonzero(among)
    rates = both.diagonal()
    spreads = np.sqrt(np.maximum(rates * (1 - rates), 1e-12))
    return (both - np.outer(rates, rates)) / np.outer(spreads, spreads)


def _ranges(
    inside: np.ndarray, outside: np.ndarray, digits: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the rates in one column's bins, each cluster's best range: contrast, first, stop."""
    groups, n_bins = np.arange(len(inside)), inside.shape[1]
    under = np.zeros((2, len(inside), n_bins + 1))
    np.cumsum([inside, outside], axis=2, out=under[:, :, 1:])
    excess, slack = under[0] - under[1], DIGIT_SLACK * digits
    # A range gains the excess at its top less that at its bottom.
    low, high = (excess + slack)[:, :-1].argmin(axis=1), (excess - slack)[:, 1:].argmax(axis=1) + 1
    from_low, to_high = excess[:, -1] - excess[groups, low], excess[groups, high]
    both = excess[groups, high] - excess[groups, low]
    one_sided = (low >= high) | (both < np.maximum(from_low, to_high) + SECOND_BOUND_GAIN)
    low = np.where(one_sided & (to_high >= from_low), 0, low)
    high = np.where(one_sided & (to_high < from_low), n_bins, high)
    rates = under[:, groups, high] - under[:, groups, low]
    weights = np.where(one_sided, high - low < n_bins, MIDDLE_WEIGHT)
    return weights * contrast(*rates), low, high
