"""The rows that the engine works on, drawn from a sample by their content."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coterie.data.hashing import splitmix
from coterie.data.sample import Sample
from coterie.errors import DataError

WORKING_ROWS = 4_096  # the neighbour search costs their square
FEWEST_DISTINCT = 50  # among fewer rows, their copies are all that there is to see
HEAP, HEAP_COPIES = 0.05, 5  # a row with this share is drawn so often, enough to be a far group
FEWEST_DRAWN = 200  # a few distinct rows are repeated up to this many, to show their weights


def uniform(keys: np.ndarray, seed: int = 0) -> np.ndarray:
    """A number between 0 and 1 that depends on each uint64 and the seed alone."""
    return ((splitmix(keys ^ np.uint64(seed << 32)) >> np.uint64(40)) + 0.5) * 2.0**-24


class Draw(NamedTuple):
    """Rows in order of key, so that every head is a fair sample."""

    rows: Any  # with the user's weights, if there are any
    keys: np.ndarray  # uint64, which seed all that is random about a row
    is_exhaustive: bool  # no larger draw would hold more distinct rows
    positions: np.ndarray  # in the sample
    origins: np.ndarray  # as in `Sample`, and -1 for a real row


def draw(
    sample: Sample[Any],
    keys: np.ndarray,
    most: int,
    shows_copies: bool,
    by_chance: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Draw:
    """Each row about as often as it occurs, and never more often.

    A row's fate depends on its own key, so one row more or less hardly changes the draw. Copies
    of a row would be a group of their own. So unless the method `shows_copies` as it should, no
    more rows are drawn than there are distinct ones, and copies turn into weight, except of those
    distinct rows that may repeat `by_chance`.
    """
    masses = sample.weights[: len(keys)]
    if not (is_counted := masses > 0).any():
        raise DataError("Every weight is zero, so there is nothing to cluster.")
    order = _stable_order(keys)
    order = order[is_counted[order]]
    turns = _turns(keys[order])  # rows that differ only in unused columns share a key
    shares, copies, weights = sample.frequencies[order], sample.copies[order], None
    n_distinct = np.count_nonzero(is_first := turns == 0)
    if not shows_copies and FEWEST_DISTINCT <= n_distinct < copies.sum():
        is_natural = by_chance(order[is_first]) if by_chance else np.zeros(n_distinct, bool)
        kept, masses, n_heaps = _without_copies(is_first, copies, masses[order], is_natural)
        shares, copies = shares / copies * kept, kept
        weights = masses / shares.clip(1)
        n_distinct += (HEAP_COPIES - 1) * n_heaps
    count = min(most, copies.sum(), most if shows_copies else max(n_distinct, FEWEST_DRAWN))
    keys = splitmix(keys[order] + splitmix(turns))
    repeats = np.minimum(rounded(shares * (count / shares.sum()), ~keys), copies)
    places = np.repeat(np.arange(len(keys)), repeats)
    keys = splitmix(keys[places] + _turns(places))
    places, keys = places[by_key := _stable_order(keys)], keys[by_key]
    positions = order[places]
    is_exhaustive = bool(repeats[copies > 0].all()) and len(is_counted) == len(sample)
    origins = np.full(len(keys), -1) if sample.origins is None else sample.origins[positions]
    rows = sample.rows.take(positions)
    rows = rows if weights is None else rows.replace(weights=weights[places])
    return Draw(rows, keys, is_exhaustive, positions, origins)


def _without_copies(
    is_first: np.ndarray, copies: np.ndarray, masses: np.ndarray, is_natural: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """The copies to keep of each row, the weight that they stand for, and the number of heaps.

    Equal rows stand together, and `is_natural` says of each such run whether it keeps its copies.
    """
    run_of = np.cumsum(is_first) - 1
    totals = np.bincount(run_of, copies)[run_of]
    is_copied = (totals > 1) & ~is_natural[run_of]
    is_heap = is_copied & (totals >= max(HEAP * copies.sum(), HEAP_COPIES))
    kept = np.where(is_copied, is_first * np.where(is_heap, HEAP_COPIES, 1), copies)
    masses = np.where(is_copied, np.bincount(run_of, masses)[run_of], masses)
    return kept, masses, int(np.count_nonzero(is_heap & is_first))


def rounded(amounts: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Up or down by each one's key, so that nothing is lost on average."""
    return (amounts + uniform(keys)).astype(int)


def _stable_order(keys: np.ndarray) -> np.ndarray:
    """NumPy's other sort is five times quicker, and the same unless there are ties."""
    order = np.argsort(keys)
    return order if np.diff(keys[order]).all() else np.argsort(keys, kind="stable")


def _turns(ordered: np.ndarray) -> np.ndarray:
    """How many equal values stand before each."""
    places, firsts = np.arange(len(ordered)), np.arange(len(ordered))
    firsts[1:] *= ordered[1:] != ordered[:-1]
    return (places - np.maximum.accumulate(firsts)).astype(np.uint64)
