"""The rows that the engine works on, drawn from a sample by their weights."""

from typing import Any, NamedTuple

import numpy as np

from coterie.data.hashing import splitmix
from coterie.data.sample import Sample
from coterie.errors import DataError

WORKING_ROWS = 4_096  # the neighbour search costs their square
FEWEST_DRAWN = 200  # a few distinct rows are repeated up to this many, to show their weights


def uniform(keys: np.ndarray) -> np.ndarray:
    """A number between 0 and 1 that depends on each uint64 alone."""
    return ((splitmix(keys) >> np.uint64(40)) + 0.5) * 2.0**-24


class Draw(NamedTuple):
    """Rows in order of key, so that every head is a fair sample."""

    rows: Any
    keys: np.ndarray  # uint64, which seed all that is random about a row
    is_individual: np.ndarray  # or else the row is here once more for its weight alone
    is_exhaustive: bool  # no larger draw would hold more distinct rows
    positions: np.ndarray  # in the sample
    origins: np.ndarray  # as in `Sample`, and -1 for a real row


def draw(sample: Sample[Any], keys: np.ndarray, most: int, shows_copies: bool) -> Draw:
    """Each row about as often as its weight asks.

    A row's fate depends on its own key, so one row more or less hardly changes the draw. Copies
    of a row would be a group of their own, so unless the method `shows_copies` as it should, no
    more rows are drawn than there are distinct ones.
    """
    weights = sample.weights[: len(keys)]
    n_distinct, n_rows = len(np.unique(keys[weights > 0])), sample.copies[: len(keys)].sum()
    if not n_distinct:
        raise DataError("Every weight is zero, so there is nothing to cluster.")
    count = min(most, n_rows, most if shows_copies else max(n_distinct, FEWEST_DRAWN))
    order = np.argsort(keys, kind="stable")  # rows that differ only in unused columns share a key
    keys = splitmix(keys[order] + splitmix(_turns(keys[order])))
    repeats = (weights[order] * (count / weights.sum()) + uniform(~keys)).astype(int)
    places = np.repeat(np.arange(len(keys)), repeats)
    turns = _turns(places)
    keys = splitmix(keys[places] + turns)
    by_key = np.argsort(keys, kind="stable")
    positions = order[places[by_key]]
    is_individual = turns[by_key].astype(int) < sample.copies[positions]
    is_exhaustive = bool(repeats.all()) and len(order) == len(sample)
    origins = np.full(len(keys), -1) if sample.origins is None else sample.origins[positions]
    return Draw(
        sample.rows.take(positions), keys[by_key], is_individual, is_exhaustive, positions, origins
    )


def _turns(ordered: np.ndarray) -> np.ndarray:
    """How many equal values stand before each."""
    return (np.arange(len(ordered)) - np.searchsorted(ordered, ordered)).astype(np.uint64)
