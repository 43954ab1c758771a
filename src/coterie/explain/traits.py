"""What sets each cluster apart: the terms that its rows meet far more often than other rows."""

from itertools import pairwise

import numpy as np

from coterie.explain.features import Features, membership, standardised
from coterie.explain.terms import Term
from coterie.threads import serial_blas

MOST_TRAITS = 5
FAINTEST = 0.01  # the contrast of 57% with 47%, or of 1% with none
FAINTEST_SHARE = 0.1  # of the contrast of the cluster's first trait
ABSENCE_WEIGHT = 0.4  # what a cluster has names it better than what it lacks
MIDDLE_WEIGHT = 0.7  # and "high" or "low" better than "mid"
DIGIT_SLACK = 0.02  # the difference in rates that a threshold may give up for each digit less
SECOND_BOUND_GAIN = 0.15  # the difference in rates that a second bound must add


def contrast(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """From 0 to 1: the difference in rates, times its share of their sum.

    The difference alone would favour what is common everywhere, and the ratio what is rare.
    """
    return np.maximum(inside - outside, 0) ** 2 / np.maximum(inside + outside, 1e-9)


def find_traits(features: Features, groups: range) -> list[dict[Term, float]]:
    """For each cluster its traits and how telling each is, from the most. A column gives one."""
    sizes, n_items = np.maximum(features.sizes[:-1, None], 1), len(features.items)
    rest = np.maximum(len(features.groups) - sizes, 1)
    runs = []
    for start, end in pairwise(features.runs):
        counts = features.counts[:-1, start:end]
        outside = (features.totals[start:end] - counts) / rest
        scores, lows, highs = _ranges(counts / sizes, outside, features.digits[start : end + 1])
        runs.append((scores, start + lows, start + highs))
    range_scores, firsts, stops = np.array(runs).reshape(-1, 3, len(sizes)).transpose(1, 2, 0)
    _discount_echoes(range_scores, features)

    common = np.flatnonzero(features.totals[:n_items] >= FAINTEST * len(features.groups))
    traits = []
    for group in groups:
        size = sizes[group, 0]
        counts, totals, others = features.counts[group], features.totals, rest[group, 0]
        held = np.flatnonzero(counts[:n_items] >= min(size, 2))  # once may be chance
        present = contrast(counts[held] / size, (totals[held] - counts[held]) / others)
        absent = contrast(1 - counts[common] / size, 1 - (totals[common] - counts[common]) / others)
        scores = np.concatenate([present, ABSENCE_WEIGHT * absent, range_scores[group]])
        first = np.concatenate([held, common, firsts[group]]).astype(int)
        stop = np.concatenate([held + 1, common + 1, stops[group]]).astype(int)
        clear = np.flatnonzero(scores >= max(FAINTEST, FAINTEST_SHARE * scores.max(initial=0)))
        chosen: dict[str | int, tuple[Term, float]] = {}
        for each in clear[np.argsort(-scores[clear], kind="stable")].tolist():
            negated = len(held) <= each < len(held) + len(common)
            term = features.term(first[each], stop[each], negated)
            chosen.setdefault(
                term.item if term.test == "has" else term.column, (term, scores[each])
            )
            if len(chosen) == MOST_TRAITS:
                break
        traits.append(dict(chosen.values()) if size < len(features.groups) else {})
    return traits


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


def _discount_echoes(scores: np.ndarray, features: Features) -> None:
    """Lower each column's scores by the share of it that a more telling column predicts.

    Else a cluster of big spenders would be described by five ways to count spending. Columns
    are compared within clusters: if they agree only between clusters, each is news.
    """
    if not scores.size:
        return
    ranks = standardised(np.where(features.bins < 0, np.nan, features.bins))
    sums = membership(features.groups, features.n_groups) @ ranks
    ranks = standardised(ranks - (sums / np.maximum(features.sizes, 1)[:, None])[features.groups])
    with serial_blas():
        news = 1 - (ranks.T @ ranks / len(ranks)) ** 2
    unplaced = np.ones(scores.shape, bool)
    for _ in range(min(MOST_TRAITS, scores.shape[1])):
        best = np.where(unplaced, scores, -1).argmax(axis=1)
        unplaced[np.arange(len(scores)), best] = False
        scores *= np.where(unplaced, news[best], 1)
