"""The search for the short rule with the best F1 on one cluster."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from coterie.explain.features import Features
from coterie.explain.votes import (
    BOUND_COST,
    DIGIT_COST,
    FORBIDDEN,
    NEGATION_COST,
    POOLED,
    REQUIRED,
    TERM_COST,
    best_term,
    count_swing,
    vote,
)
from coterie.model.terms import MOST_TERMS, Rule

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
    score: float = -np.inf  # merit less costs, which may be under 0

    @property
    def shape(self) -> tuple[int, int]:
        return self.need, sum(pick.weight == POOLED for pick in self.picks)


class _Target(NamedTuple):
    inside: np.ndarray  # uint8 by row
    whole: np.ndarray  # (2, features): rows with each, outside and inside
    nameable: np.ndarray  # by item


class Search:
    def __init__(self, features: Features) -> None:
        self.features = features
        self.n_items = len(features.items)
        self.costs = np.where(features.digits < 0, 0, BOUND_COST + DIGIT_COST * features.digits)
        self.by_row = as_lists(features.matrix)
        self.by_feature = as_lists(features.holders)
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
        rare = features.support[: self.n_items] < features.fewest_holders(group)
        target = _Target(inside, whole, ~rare)

        @cache
        def grow(picks: tuple[Pick, ...], need: int, pooled: bool) -> Draft:
            return self._with_best_term(picks, need, pooled, target)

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
                lenient = self._with_best_term((), 0, False, target, LENIENCE)
                item = [pick._replace(weight=REQUIRED) for pick in grow((), 1, True).picks]
                beam += _ranked([lenient, Draft(tuple(item))])
        bar = self._poll(best.picks, best.need)
        return self._as_rule(best, group), inside[self.votes >= bar].mean()

    def _poll(self, picks: tuple[Pick, ...], need: int) -> int:
        """Fill in the rows' votes, and give the bar that they must reach."""
        vote(np.array(picks, np.int64).reshape(-1, 3), *self.by_feature, self.votes)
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
        target: _Target,
        lenience: int = 1,
    ) -> Draft:
        """The picks and the best one more, or an empty draft if there is none."""
        inside, whole, nameable = target
        bar = self._poll(picks, need)
        swing = (bar - 1, bar) if pooled else (bar, MOST_TERMS * REQUIRED + 1)
        counts = count_swing(self.votes, *swing, inside, *self.by_row, whole, self.tally)
        if lenience > 1:  # a first term: no row is sure, and every row swings
            self.tally[1] *= lenience
            size = counts[2] * lenience
            counts = 0, size, size, counts[3] - counts[2] + size
        for first, stop, _ in picks:  # no item or column is named twice
            if first >= self.n_items:
                run = self.features.runs.searchsorted(first, "right")
                first, stop = self.features.runs[run - 1 : run + 1]
            self.tally[:, first:stop] = 0
        runs = self.features.runs
        score, *pick = best_term(self.tally, *counts, pooled, nameable, runs, self.costs)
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
        picks = [p for p in picks if features.support[p.first : p.stop].sum() >= features.floor]
        terms = {p: features.term(p.first, p.stop, p.weight == FORBIDDEN) for p in picks}
        required = tuple(term for pick, term in terms.items() if pick.weight != POOLED)
        pool = tuple(term for pick, term in terms.items() if pick.weight == POOLED)
        return Rule(required, pool, draft.need)


def _ranked(drafts: Iterable[Draft]) -> list[Draft]:
    return sorted((draft for draft in drafts if draft.picks), key=lambda draft: -draft.score)


def as_lists(matrix: sparse.sparray) -> tuple[np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
