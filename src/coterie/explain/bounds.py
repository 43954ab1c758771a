"""The bounds beyond which SQL gives a row no cluster."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from coterie.data.baskets import Rows
from coterie.data.table import Table
from coterie.explain.thresholds import rounded
from coterie.model.explanation import Fact
from coterie.model.terms import Term

MOST_BOUNDED = 40  # columns, the most important first
PROBE_ROWS = 8
PROBE_DISTANCES = 2.0 ** np.arange(-2, 11)  # beyond a column's usual range, in widths of that range


def far_bounds(
    rows: Rows, labels: np.ndarray, facts: Sequence[Fact], label: Callable[[Rows], np.ndarray]
) -> tuple[Term, ...]:
    """Ranges in which the model gives -1, found by moving ordinary rows out along each column."""
    placed = np.flatnonzero(labels >= 0)
    if not (isinstance(rows, Table) and len(placed)):
        return ()
    kinds = dict(zip(rows.names, rows.kinds, strict=True))
    facts = [fact for fact in facts if fact.usual and kinds.get(fact.name) == "number"]
    facts = sorted(facts, key=lambda fact: -fact.importance)[:MOST_BOUNDED]
    if not facts:
        return ()
    lows, highs = np.array([fact.usual for fact in facts]).T[:, :, None]
    with np.errstate(all="ignore"):
        reach = (highs - lows) * PROBE_DISTANCES
        bounds = np.stack([rounded(lows - reach, np.floor), rounded(highs + reach, np.ceil)], 1)
    ordinary = placed[np.linspace(0, len(placed) - 1, PROBE_ROWS).astype(int)]
    probes = dict(
        rows.select(rows.names)
        .take(ordinary)
        .take(np.tile(np.arange(PROBE_ROWS), bounds.size))
        .columns
    )
    for place, fact in enumerate(facts):
        moved = probes[fact.name].values.astype(float).reshape(*bounds.shape, PROBE_ROWS)
        moved[place] = bounds[place, :, :, None]
        probes[fact.name] = replace(probes[fact.name], values=moved.ravel())
    are_far = (label(Table(list(probes.values()))) < 0).reshape(*bounds.shape, -1).mean(
        axis=3
    ) > 0.8
    terms = []
    for fact, (below, above), far in zip(facts, bounds, are_far & np.isfinite(bounds), strict=True):
        values = rows.columns[fact.name].values[placed]
        below = below[far[0] & (below < np.fmin.reduce(values))]
        above = above[far[1] & (above >= np.fmax.reduce(values))]
        terms += [Term("range", fact.name, high=bound) for bound in below[:1].tolist()]
        terms += [Term("range", fact.name, low=bound) for bound in above[:1].tolist()]
    return tuple(terms)
