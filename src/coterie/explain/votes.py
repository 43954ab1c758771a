"""Kernels that find the best term to add to a rule.

A rule is a vote. Each term adds its weight to the rows that meet it, and the rule holds where
the votes reach a bar. A new term can change only the *swing* rows, so one count of their
features scores every possible term at once.
"""

import numpy as np

from coterie.kernels.jit import inner_kernel, kernel

POOLED, REQUIRED, FORBIDDEN = 1, 8, -8  # weights: no pool makes up for a term that must hold

# What a rule must gain in merit to be worth being harder to say. Merit is 1 - sqrt(1 - F1): at an
# F1 of 0.75 it moves as F1 does, and the last few errors, which keep a rule from being exact,
# count for more.
TERM_COST = 0.01
NEGATION_COST = 0.004
BOUND_COST = 0.004
DIGIT_COST = 0.002


@kernel
def vote(picks: np.ndarray, starts: np.ndarray, holders: np.ndarray, votes: np.ndarray) -> None:
    for row in range(len(votes)):
        votes[row] = 0
    for pick in range(len(picks)):
        weight = picks[pick, 2]
        for entry in range(starts[picks[pick, 0]], starts[picks[pick, 1]]):
            votes[holders[entry]] += weight


@kernel
def count_swing(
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
def best_term(
    tally: np.ndarray,
    sure_hits: int,
    base: int,
    swing_hits: int,
    n_swing: int,
    pooled: bool,
    nameable: np.ndarray,
    runs: np.ndarray,
    costs: np.ndarray,
) -> tuple[float, int, int, int]:
    """The score and pick of the best term. A pool takes neither ranges nor negations."""
    with_f1 = without_f1 = 0.0
    with_item = without_item = 0
    for item in range(runs[0]):
        if not nameable[item]:
            continue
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
