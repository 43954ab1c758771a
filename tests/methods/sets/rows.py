"""Small inputs that the tests of sets share."""

import numpy as np
from coterie.methods.sets.weighted import WeightedRows, renumbered
from hypothesis import strategies as st

from coterie.data.convert import to_rows
from coterie.datasets import make_planted_sets

item_lists = st.lists(
    st.lists(st.integers(0, 11), max_size=6, unique=True), min_size=1, max_size=24
).filter(any)


def noisy(n_rows, n_clusters, n_items=1000, noise_items=4, **options):
    return make_planted_sets(
        n_rows, n_items, n_clusters, drop=0.5, noise_items=noise_items, **options
    )


@st.composite
def grouped_rows(draw):
    """Weighted rows with no empty one, and a label for each."""
    lists = [row for row in draw(item_lists) if row]
    each = {"min_size": len(lists), "max_size": len(lists)}
    weights = np.array(draw(st.lists(st.sampled_from([1.0, 1.5, 4.0]), **each)))
    labels = np.array(draw(st.lists(st.integers(0, 20), **each)))
    return WeightedRows.of(to_rows(lists), weights), renumbered(labels)


def dense_masses(rows, labels):
    """The mass of each item in each group, of shape (groups, items), the obvious way."""
    masses = np.zeros((labels.max() + 1, rows.n_items))
    for row, weight, label in zip(rows.matrix().toarray(), rows.weights, labels, strict=True):
        masses[label] += weight * row / row.sum()
    return masses
