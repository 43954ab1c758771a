"""The descent for rows whose items are about independent within a cluster."""

from dataclasses import dataclass

import numpy as np

from coterie.methods.sets.levels import (
    FALL,
    Descent,
    Level,
    cheapest_merges,
    relabelled,
    round_size,
)
from coterie.methods.sets.seeds import seeded
from coterie.methods.sets.smoothing import Smoothing
from coterie.methods.sets.summaries import Summaries
from coterie.methods.sets.weighted import WeightedRows, entropy

FIRST_PASSES = 3  # of moves, from the seeds
PASSES = 1  # after each round of merges
FINE_FALL = 64  # a small step merges one group in this many, or one
HOPELESS = 0.85  # of the best score so far: a descent that is free to choose stops there
DISJOINT = 0.22  # nats for each item and nat of entropy: from here, groups have little in common
WEAK = 0.7  # of a level's own rate, where groups overlap and a true split may earn less than that


@dataclass(frozen=True)
class Mixture:
    """Seed many groups, then take turns to merge the closest and to move rows between the rest.

    A level's score is its gain in log-likelihood for each item, over its entropy plus one nat.
    """

    rows: WeightedRows
    n_seeds: int
    moving: Smoothing
    judging: Smoothing
    weak_first: bool  # undo the splits that explain little before all others

    def descend(self, seed: int, stop_at: int) -> Descent:
        labels = seeded(self.rows, self.n_seeds, seed)
        levels = [Level(labels, int(labels.max()) + 1, 0.0)]
        passes, weak_first, stride = FIRST_PASSES, self.weak_first, self.n_seeds
        while True:
            level, summaries = self._settled(labels, passes, stop_at)
            levels.append(level)
            is_past_best = 0 < level.score < HOPELESS * max(each.score for each in levels)
            if level.count <= max(stop_at, 2) or (is_past_best and stop_at == 1):
                return levels
            costs, still_weak = self._costs(summaries, weak_first)
            # The best level is near the end of the weak splits, so step slowly from there.
            stride = 1 if weak_first and not still_weak else min(FALL * stride, self.n_seeds)
            places, _ = cheapest_merges(costs, min(stride, round_size(level.count, stop_at)))
            labels, passes, weak_first = relabelled(level.labels, places), PASSES, still_weak

    def best_near(self, best: Level, descent: Descent) -> Level:
        """Retrace the rounds on either side of a level in small steps, if they were strides."""
        finer = [level for level in descent if level.count > best.count]
        coarser = [level for level in descent if level.count < best.count]
        if not finer or not coarser or coarser[0].count == best.count - 1:
            return best
        level, summaries = self._settled(finer[-1].labels, 0, 1)
        while level.count > coarser[0].count + 1:
            costs, _ = self._costs(summaries, weak_first=False)
            places, _ = cheapest_merges(costs, max(1, level.count // FINE_FALL))
            before = level
            level, summaries = self._settled(relabelled(level.labels, places), PASSES, 1)
            best = max(best, level, key=lambda each: each.score)
            if level.count < best.count and level.score < before.score:
                break
        return best

    def _settled(self, labels: np.ndarray, passes: int, fewest: int) -> tuple[Level, Summaries]:
        moved = self.rows.moved(labels, self.moving, passes)
        labels = moved if moved.max() + 1 >= fewest else labels
        summaries, votes = self.rows.summarise(labels, self.judging)
        return Level(labels, len(summaries), self._gain(votes) / _spread(summaries)), summaries

    def _gain(self, votes: np.ndarray) -> float:
        rows = self.rows
        floor = np.log1p(1 / self.judging.amount) * (np.diff(rows.starts) > 0)
        return float(rows.weights @ (votes / rows.lengths - floor) / rows.weights.sum())

    def _costs(self, summaries: Summaries, weak_first: bool) -> tuple[np.ndarray, bool]:
        """The log-likelihood that each merge loses, and whether only weak splits are on offer.

        By cost alone, a rare cluster would merge before the halves of a large one.
        """
        costs, entropy_lost = summaries.merge_losses()
        np.fill_diagonal(costs, np.inf)
        if weak_first:
            rate = summaries.information() / _spread(summaries)
            is_strong = costs >= (rate if rate > DISJOINT else WEAK * rate) * entropy_lost
            weak_first = not is_strong.all()
            if weak_first:
                costs[is_strong] = np.inf
        costs -= entropy_lost / self.rows.length
        return costs, weak_first


def _spread(summaries: Summaries) -> float:
    """The added nat keeps the first split, always the best value, from being the answer."""
    return entropy(summaries.sizes) + 1
