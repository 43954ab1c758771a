"""Whether any two items go together more often than chance allows."""

import numpy as np
from scipy.special import xlogy

from coterie.methods.sets.weighted import TINY, WeightedRows

FALSE_ALARMS = 0.01  # the chance that independent items pass, over all pairs
SLACK = 1.1  # rows of unequal length make rare items meet a little more often than we allow for
MOST_MEETINGS = 1 << 24  # bounds the work on long rows
COMMON = 0.2  # items in more of the rows cost the most and say little, so they are tried last
LONGEST = 2  # times the median: longer rows hold everything, and would hide any pattern
FIRST_BLOCK = 8


def items_go_together(rows: WeightedRows, counts: np.ndarray) -> bool:
    """A one-sided G-test of each pair of items, where row `r` occurs `counts[r]` times.

    Items that exclude each other, such as the values of one column, are no sign of clusters.
    Nor are items that meet only because some rows are long.
    """
    matrix, lengths = rows.matrix(), np.diff(rows.starts)
    counts = counts * (rows.lengths <= LONGEST * np.median(rows.lengths[lengths > 0]))
    total = counts.sum()
    by_item = (matrix * counts[:, None]).T.tocsr()
    by_item.eliminate_zeros()
    frequencies = by_item.sum(axis=1)
    crowding = total * (counts @ (lengths * (lengths - 1.0))) / (counts @ lengths) ** 2
    odds = (1 if crowding <= 1 else SLACK * crowding) / total
    needed = np.log(rows.n_items**2 / FALSE_ALARMS)
    order = np.argsort(-frequencies, kind="stable")
    order = np.roll(order, -np.count_nonzero(frequencies > COMMON * total))
    meetings = np.cumsum((matrix.T @ (lengths * (counts > 0)))[order])
    order = order[: np.searchsorted(meetings, MOST_MEETINGS) + 1]
    start, stop = 0, FIRST_BLOCK
    while len(block := order[start:stop]):
        met = (by_item[block] @ matrix).tocoo()
        first, second = frequencies[block[met.row]], frequencies[met.col]
        expected = first * second * odds
        chosen = (met.data > expected + 1) & (block[met.row] != met.col)
        margins = first[chosen], second[chosen], total
        seen, expected = _table(met.data[chosen], *margins), _table(expected[chosen], *margins)
        if (xlogy(seen, seen / expected).sum(axis=0) > needed).any():
            return True
        start, stop = stop, 2 * stop
    return False


def _table(both: np.ndarray, first: np.ndarray, second: np.ndarray, total: float) -> np.ndarray:
    return np.maximum([both, first - both, second - both, total - first - second + both], TINY)
