"""The rows that the engine works on, drawn from a sample by their content."""

from typing import Any, NamedTuple

import numpy as np

from coterie.data.hashing import splitmix
from coterie.data.sample import Sample
from coterie.errors import DataError

WORKING_ROWS = 4_096  # the neighbour search costs their square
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


def draw(sample: Sample[Any], keys: np.ndarray, most: int, shows_copies: bool) -> Draw:
    """Each row about as often as it occurs, and never more often.

    A row's fate depends on its own key, so one row more or less hardly changes the draw. Copies
    of a row would be a group of their own, so unless the method `shows_copies` as it should, no
    more rows are drawn than there are distinct ones.
    """
    is_counted = sample.weights[: len(keys)] > 0
    if not (n_rows := sample.copies[: len(keys)] @ is_counted):
        raise DataError("Every weight is zero, so there is nothing to cluster.")
    order = _stable_order(keys)  # rows that differ only in unused columns share a key
    n_distinct = np.count_nonzero(_turns(keys[order][is_counted[order]]) == 0)
    count = min(most, n_rows, most if shows_copies else max(n_distinct, FEWEST_DRAWN))
    keys = splitmix(keys[order] + splitmix(_turns(keys[order])))
    shares = (sample.frequencies[: len(keys)] * is_counted)[order]
    repeats = np.minimum(rounded(shares * (count / shares.sum()), ~keys), sample.copies[order])
    places = np.repeat(np.arange(len(keys)), repeats)
    keys = splitmix(keys[places] + _turns(places))
    by_key = _stable_order(keys)
    positions = order[places[by_key]]
    is_exhaustive = bool(repeats[shares > 0].all()) and len(order) == len(sample)
    origins = np.full(len(keys), -1) if sample.origins is None else sample.origins[positions]
    return Draw(sample.rows.take(positions), keys[by_key], is_exhaustive, positions, origins)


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
