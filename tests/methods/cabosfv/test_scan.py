from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import CABOSFV, SparseFeatureVector
from coterie.methods.cabosfv import narrow, scan
from tests.methods.cabosfv import reference

# Settings that send every row down one path of the kernels.
PATHS = {
    "bitsets": [(narrow, "MOST_CLUSTERS", 128)],
    "bitsets, then the index": [(narrow, "MOST_CLUSTERS", 3)],
    "lists": [(narrow, "MOST_CLUSTERS", 0), (scan, "COSTS", (0.0, 1e9, 1e9))],
    "planes": [(narrow, "MOST_CLUSTERS", 0), (scan, "COSTS", (1e9, 0.0, 1e9))],
    "prefixes": [
        (narrow, "MOST_CLUSTERS", 0),
        (scan, "COSTS", (1e9, 1e9, 0.0)),
        (scan, "PREFIX_COST", 0),
    ],
    "prefixes for long rows": [
        (narrow, "MOST_CLUSTERS", 0),
        (scan, "COSTS", (1e9, 1e9, 0.0)),
        (scan, "PREFIX_COST", 0),
        (scan, "SHORT_SHARE", 0.5),
        (scan, "TRIAL_ROWS", 2),
    ],
    "folded planes, made late": [
        (narrow, "MOST_CLUSTERS", 0),
        (scan, "COSTS", (1e9, 0.0, 1e9)),
        (scan, "MOST_FOLDED", 4),
        (scan, "PREFIX_COST", 0),
    ],
}

# Few items, so that ties are common.
rows = st.lists(st.sets(st.integers(0, 9), max_size=7), min_size=1, max_size=40)
thresholds = st.sampled_from([0, 1e-30, 0.1, 0.25, 0.3, 1 / 3, 0.5, 2 / 3, 1, 2.5, 1e30])


@pytest.fixture(params=PATHS, scope="module")
def path(request):
    patches = [mock.patch.object(*setting) for setting in PATHS[request.param]]
    for patch in patches:
        patch.start()
    yield
    for patch in patches:
        patch.stop()


def vectors(clusters):
    singles = [[SparseFeatureVector.of(row) for row in cluster] for cluster in clusters]
    return [sum(rest, first) for first, *rest in singles]


@given(rows, thresholds, st.integers(1, 3))
def test_labels_and_vectors_equal_the_reference(path, rows, threshold, min_size):
    labels, clusters = reference.fit(rows, threshold, min_size)
    model = CABOSFV(threshold, min_size).fit(rows)
    assert model.labels_.tolist() == labels
    assert list(model.vectors_) == vectors(clusters)
    assert [v.dissimilarity for v in model.vectors_] == list(map(reference.dissimilarity, clusters))


@given(rows, st.lists(st.sets(st.integers(0, 14)), min_size=1), thresholds)
def test_predict_is_step_three_and_unseen_items_count(path, rows, new_rows, threshold):
    _, clusters = reference.fit(rows, threshold)
    expected = [reference.best_cluster(clusters, [row], threshold) for row in new_rows]
    assert CABOSFV(threshold).fit(rows).predict(new_rows).tolist() == expected


@given(st.lists(rows, min_size=2, max_size=4), thresholds)
def test_any_batches_give_the_labels_of_one_fit(path, batches, threshold):
    model = CABOSFV(threshold, 1)
    streamed = np.concatenate([model.partial_fit(batch).labels_ for batch in batches])
    whole = CABOSFV(threshold, 1).fit([row for batch in batches for row in batch])
    assert streamed.tolist() == whole.labels_.tolist()
    assert list(model.vectors_) == list(whole.vectors_)


@given(rows, rows, thresholds)
def test_merging_scans_whole_clusters_within_the_threshold(path, first, second, threshold):
    mine, theirs = (reference.fit(rows, threshold, 1)[1] for rows in (first, second))
    merged = CABOSFV(threshold, 1).fit(first).merge(CABOSFV(threshold, 1).fit(second))
    assert list(merged.vectors_) == vectors(reference.scan(theirs, threshold, mine)[1])
    assert all(vector.dissimilarity <= Fraction(str(threshold)) for vector in merged.vectors_)


@pytest.mark.parametrize(
    ("n_rows", "n_items", "length", "threshold"),
    [(700, 60, 9, 0.25), (150, 250, 60, 0.6), (40, 3000, 480, 0.25)],
    ids=["several blocks of clusters", "every word of a bitset", "counts past the planes"],
)
def test_large_shapes_equal_the_reference(path, n_rows, n_items, length, threshold):
    random = np.random.default_rng(n_rows)
    cores = [random.choice(n_items, length, replace=False) for _ in range(n_rows)]
    rows = [
        set(cores[core][random.random(length) < random.uniform(0.6, 1.1)].tolist())
        for core in np.concatenate([np.arange(n_rows), random.integers(n_rows, size=n_rows // 3)])
    ]
    assert CABOSFV(threshold).fit(rows).labels_.tolist() == reference.fit(rows, threshold)[0]


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.8])
def test_noisy_rows_equal_the_reference(path, threshold):
    random = np.random.default_rng(0)
    own = 6 * random.integers(3, size=(300, 1)) + np.arange(6)
    strays = random.integers(18, 150, size=(300, 8))
    own = np.where(random.random(own.shape) < 0.2, strays[:, :6], own)
    rows = [set(row) for row in np.hstack([own, strays[:, 6:]]).tolist()]
    assert CABOSFV(threshold).fit(rows).labels_.tolist() == reference.fit(rows, threshold)[0]


@given(st.fractions(0, 20, max_denominator=10**18), st.integers(1, 12))
def test_the_small_limit_passes_what_the_threshold_passes(threshold, n_items):
    above, below = scan.exact_limit(threshold, n_items)
    for varying in range(n_items + 1):
        for weight in range(1, 60):
            assert (varying * below <= above * weight) == (Fraction(varying, weight) <= threshold)
