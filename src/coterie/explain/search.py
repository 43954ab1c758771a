"""The search for the short rule with the best F1 on one cluster.

A rule is a vote. Each term adds its weight to the rows that meet it, and the rule holds where
the votes reach a bar. A new term can change only the *swing* rows, so one count of their
features scores every possible term at once.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from coterie.explain.features import Features
from coterie.explain.terms import MOST_TERMS, Rule
from coterie.jit import inner_kernel, kernel

POOLED, REQUIRED, FORBIDDEN = 1, 8, -8  # weights: no pool makes up for a term that must hold

# What a rule must gain in merit to be worth being harder to say. Merit is 1 - sqrt(1 - F1): at an
# F1 of 0.75 it moves as F1 does, and the last few errors, which keep a rule from being exact,
# count for more.
TERM_COST = 0.01
NEGATION_COST = 0.004
BOUND_COST = 0.004
DIGIT_COST = 0.002

# Later terms can shut rows out but not bring them back. So the search also starts from the term
# that would be best if each row of the cluster counted this many times, and from the best item,
# which alone can grow into a pool.
LENIENCE = 16

WIDEST_BEAM = 4
BEAM_BUDGET = 60  # drafts kept over all clusters, so that many clusters get a narrow beam


class Pick(NamedTuple):
    """A term: the row has a feature from `first` up to `stop`."""

    first: int
    stop: int
    weight: int


class Draft(NamedTuple):
    picks: tuple[Pick, ...]
    need: int = 0  # of the pooled picks
    score: float = 0.0  # merit less costs

    @property
    def shape(self) -> tuple[int, int]:
        return self.need, sum(pick.weight == POOLED for pick in self.picks)


class Search:
    def __init__(self, features: Features) -> None:
        self.features = features
        self.n_items = len(features.items)
        self.costs = np.where(features.digits < 0, 0, BOUND_COST + DIGIT_COST * features.digits)
        self.by_row = _lists(features.matrix)
        self.by_feature = _lists(features.matrix.tocsc())
        self.width = int(np.clip(BEAM_BUDGET // features.n_groups, 1, WIDEST_BEAM))
        self.votes = np.empty(len(features.groups), np.int8)
        self.tally = np.empty((2, len(features.totals)), np.int32)

    def rule(self, group: int) -> tuple[Rule, float]:
        """The best rule found, and its precision.

        A beam search adds a term at a time, and after each picks the earlier terms anew. It keeps
        drafts of different shapes, since a pool pays off only once it has several terms.
        """
        features = self.features
        inside = (features.groups == group).view(np.uint8)
        whole = np.array([features.totals - features.counts[group], features.counts[group]], "i4")

        @cache
        def grow(picks: tuple[Pick, ...], need: int, pooled: bool) -> Draft:
            return self._with_best_term(picks, need, pooled, inside, whole)

        def polish(draft: Draft) -> Draft:
            for _ in draft.picks:  # the oldest pick goes, and its successor joins at the end
                (oldest, *others), need, score = draft
                other = grow(tuple(others), need, oldest.weight == POOLED)
                draft = other if other.score > score else Draft((*others, oldest), need, score)
            return draft

        best, beam = Draft(()), [Draft(())]
        for length in range(1, MOST_TERMS + 1):
            if inside.all() or best.score >= 1 - length * TERM_COST:
                break
            grown = _ranked(grow(*opening) for draft in beam for opening in self._openings(draft))
            by_shape = {draft.shape: draft for draft in reversed(grown)}  # the best of each
            beam = _ranked(map(polish, _ranked(by_shape.values())[: self.width]))
            if beam and (length == 1 or beam[0].score > best.score):
                best = beam[0]
            elif self.width == 1 or not beam:
                break
            if length == 1:
                lenient = self._with_best_term((), 0, False, inside, whole, LENIENCE)
                item = [pick._replace(weight=REQUIRED) for pick in grow((), 1, True).picks]
                beam += _ranked([lenient, Draft(tuple(item))])
        bar = self._poll(best.picks, best.need)
        return self._as_rule(best, group), inside[self.votes >= bar].mean()

    def _poll(self, picks: tuple[Pick, ...], need: int) -> int:
        """Fill in the rows' votes, and give the bar that they must reach."""
        _vote(np.array(picks, np.int64).reshape(-1, 3), *self.by_feature, self.votes)
        return need + sum(REQUIRED for pick in picks if pick.weight == REQUIRED)

    def _openings(self, draft: Draft) -> Iterator[tuple[tuple[Pick, ...], int, bool]]:
        """The ways to add a term: to which picks, with what need, and whether to the pool."""
        picks, need, _ = draft
        yield picks, need, False
        if need:
            yield picks, need, True
            yield picks, need + 1, True
            return
        items = [pick for pick in picks if pick.weight == REQUIRED and pick.first < self.n_items]
        for pool in (items[-1:], items) if items else ():
            pooled = tuple(p._replace(weight=POOLED) if p in pool else p for p in picks)
            yield pooled, len(pool), True

    def _with_best_term(
        self,
        picks: tuple[Pick, ...],
        need: int,
        pooled: bool,
        inside: np.ndarray,
        whole: np.ndarray,
        lenience: int = 1,
    ) -> Draft:
        """The picks and the best one more, or an empty draft if there is none."""
        bar = self._poll(picks, need)
        swing = (bar - 1, bar) if pooled else (bar, MOST_TERMS * REQUIRED + 1)
        counts = _count_swing(self.votes, *swing, inside, *self.by_row, whole, self.tally)
        if lenience > 1:  # a first term: no row is sure, and every row swings
            self.tally[1] *= lenience
            size = counts[2] * lenience
            counts = 0, size, size, counts[3] - counts[2] + size
        for first, stop, _ in picks:  # no item or column is named twice
            if first >= self.n_items:
                run = self.features.runs.searchsorted(first, "right")
                first, stop = self.features.runs[run - 1 : run + 1]
            self.tally[:, first:stop] = 0
        score, *pick = _best_term(self.tally, *counts, pooled, self.features.runs, self.costs)
        if score <= 0:
            return Draft(())
        return Draft((*picks, Pick(*pick)), need, score - TERM_COST - sum(map(self._cost, picks)))

    def _cost(self, pick: Pick) -> float:
        bounds = self.costs[pick.first] + self.costs[pick.stop]
        return TERM_COST + bounds + NEGATION_COST * (pick.weight == FORBIDDEN)

    def _as_rule(self, draft: Draft, group: int) -> Rule:
        """With the terms that best fit the cluster first, and the negated ones last."""
        features = self.features

        def place(pick: Pick) -> tuple[bool, float]:
            span = slice(pick.first, pick.stop)
            met = features.totals[span].sum() + features.sizes[group]
            return pick.weight == FORBIDDEN, -features.counts[group, span].sum() / met

        picks = sorted(draft.picks, key=place)
        terms = {p: features.term(p.first, p.stop, p.weight == FORBIDDEN) for p in picks}
        required = tuple(term for pick, term in terms.items() if pick.weight != POOLED)
        pool = tuple(term for pick, term in terms.items() if pick.weight == POOLED)
        return Rule(required, pool, draft.need)


def _ranked(drafts: Iterable[Draft]) -> list[Draft]:
    return sorted((draft for draft in drafts if draft.picks), key=lambda draft: -draft.score)


def _lists(matrix: sparse.sparray) -> tuple[np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)


@kernel
def _vote(picks: np.ndarray, starts: np.ndarray, holders: np.ndarray, votes: np.ndarray) -> None:
    for row in range(len(votes)):
        votes[row] = 0
    for pick in range(len(picks)):
        weight = picks[pick, 2]
        for entry in range(starts[picks[pick, 0]], starts[picks[pick, 1]]):
            votes[holders[entry]] += weight


@kernel
def _count_swing(
    votes: np.ndarray,
    low: int,
    high: int,
    inside: np.ndarray,
    starts: np.ndarray,
    features: np.ndarray,
    whole: np.ndarray,
    tally: np.ndarray,
) -> tuple[int, int, int, int]:
    """Tally the features of the rows with `low <= votes < high`, outside and inside the cluster.

    Rows with more votes are sure. Returns their hits, the cluster's size plus their number (the
    denominator of F1), and the hits and number of the swing rows.
    """
    sure_hits = base = swing_hits = n_swing = 0
    for row in range(len(votes)):
        sure, swings = votes[row] >= high, (votes[row] >= low) & (votes[row] < high)
        sure_hits += sure & inside[row]
        base += sure + inside[row]
        swing_hits += swings & inside[row]
        n_swing += swings
    few = 2 * n_swing <= len(votes)  # else it is quicker to take the other rows from the whole
    for side in range(2):
        for feature in range(tally.shape[1]):
            tally[side, feature] = 0 if few else whole[side, feature]
    step = 1 if few else -1
    for row in range(len(votes)):
        if ((votes[row] >= low) & (votes[row] < high)) == few:
            for entry in range(starts[row], starts[row + 1]):
                tally[inside[row], features[entry]] += step
    return sure_hits, base, swing_hits, n_swing


@kernel
def _best_term(
    tally: np.ndarray,
    sure_hits: int,
    base: int,
    swing_hits: int,
    n_swing: int,
    pooled: bool,
    runs: np.ndarray,
    costs: np.ndarray,
) -> tuple[float, int, int, int]:
    """The score and pick of the best term. A pool takes neither ranges nor negations."""
    with_f1 = without_f1 = 0.0
    with_item = without_item = 0
    for item in range(runs[0]):
        hits, met = tally[1, item], tally[0, item] + tally[1, item]
        # The products spare nearly every item a division.
        if hits and 2 * (sure_hits + hits) > with_f1 * (base + met):
            with_f1, with_item = 2 * (sure_hits + hits) / (base + met), item
        if met and 2 * (swing_hits - hits) > without_f1 * (base + n_swing - met):
            without_f1, without_item = 2 * (swing_hits - hits) / (base + n_swing - met), item
    best, first, weight = _merit(with_f1), with_item, POOLED if pooled else REQUIRED
    if not pooled and _merit(without_f1) - NEGATION_COST > best:
        best, first, weight = _merit(without_f1) - NEGATION_COST, without_item, FORBIDDEN
    stop = first + 1
    for run in range(0 if pooled else len(runs) - 1):
        to_beat = 1 - (1 - best) ** 2
        score, low, high = _best_range(tally, runs[run], runs[run + 1], base, to_beat, costs)
        if score > best and high - low < runs[run + 1] - runs[run]:
            best, first, stop, weight = score, low, high, REQUIRED
    return best, first, stop, weight


@inner_kernel
def _merit(f1: float) -> float:
    return 1 - np.sqrt(1 - f1)


@inner_kernel
def _best_range(
    tally: np.ndarray, start: int, end: int, size: int, to_beat: float, costs: np.ndarray
) -> tuple[float, int, int]:
    """The best stretch of one column's bins, if its F1 is over `to_beat`.

    F1 > f exactly where the sum of (2 hits - f rows) over the bins exceeds f size. So the
    stretch with the largest sum beats f if any does, and its F1 is the next f (Dinkelbach).
    """
    low = high = start
    hits = met = 0
    while True:
        since, run_hits, run_met, improved, level = start, 0, 0, False, to_beat
        for feature in range(start, end):
            if 2 * run_hits < level * run_met:
                since, run_hits, run_met = feature, 0, 0
            run_hits += tally[1, feature]
            run_met += tally[0, feature] + tally[1, feature]
            if tally[1, feature] and 2 * run_hits / (size + run_met) > to_beat:
                low, high, hits, met = since, feature + 1, run_hits, run_met
                to_beat, improved = 2 * hits / (size + met), True
        if not improved:
            break
    if not hits:
        return 0.0, low, high
    low, hits, met = _roundest_bound(tally, high, start, -1, size, costs)
    high, hits, met = _roundest_bound(tally, low, end, 1, size, costs)
    return _merit(2 * hits / (size + met)) - costs[low] - costs[high], low, high


@inner_kernel
def _roundest_bound(
    tally: np.ndarray, fixed: int, limit: int, step: int, size: int, costs: np.ndarray
) -> tuple[int, int, int]:
    """With one bound fixed, the other with the best merit less its cost, and the hits and rows."""
    best, found, hits, met = -1.0, (limit, 0, 0), 0, 0
    for bound in range(fixed + step, limit + step, step):
        feature = min(bound, bound - step)
        hits += tally[1, feature]
        met += tally[0, feature] + tally[1, feature]
        score = _merit(2 * hits / (size + met)) - costs[bound]
        if score > best:
            best, found = score, (bound, hits, met)
    return found
