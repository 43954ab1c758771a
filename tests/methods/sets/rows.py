"""Small inputs that the tests of sets share."""

from hypothesis import strategies as st

from coterie.datasets import make_planted_sets

item_lists = st.lists(
    st.lists(st.integers(0, 11), max_size=6, unique=True), min_size=1, max_size=24
).filter(any)


def noisy(n_rows, n_clusters, n_items=1000, noise_items=4, **options):
    return make_planted_sets(
        n_rows, n_items, n_clusters, drop=0.5, noise_items=noise_items, **options
    )
