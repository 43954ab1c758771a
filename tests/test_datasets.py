import numpy as np
import pytest
from scipy.spatial.distance import pdist

from coterie import datasets

CORES, RADII, COUNTS = [[0, 100], [-40, 7]], [[1, 5], [3, 0.5]], [4000, 2000]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(datasets, "BLOCK_VALUES", 1000)


def test_boxes_fill_their_radii_evenly():
    X, labels = datasets.make_boxes(CORES, RADII, COUNTS)
    offsets = (X - np.take(CORES, labels, 0)) / np.take(RADII, labels, 0)
    assert np.bincount(labels).tolist() == COUNTS
    assert 0.99 < abs(offsets).max() <= 1
    assert offsets.std(axis=0) == pytest.approx([3**-0.5] * 2, rel=0.03)


def test_clouds_have_their_means_and_deviations():
    X, labels = datasets.make_clouds(CORES, RADII, COUNTS)
    for core in range(2):
        assert X[labels == core].mean(axis=0) == pytest.approx(CORES[core], abs=0.3)
        assert X[labels == core].std(axis=0) == pytest.approx(RADII[core], rel=0.05)


def test_the_seed_decides_the_rows():
    first, again, other = (datasets.make_boxes(CORES, 1, 9, seed=s)[0] for s in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()


def test_random_cores_span_the_papers_ranges():
    drawn = [datasets.random_cores(seed=seed) for seed in range(300)]
    assert {len(each.cores) for each in drawn} == set(range(2, 33))
    assert {each.cores.shape[1] for each in drawn} == set(range(1, 21))
    for cores, radii, counts in drawn:
        assert abs(cores).max() <= 500
        assert 0 <= radii.min() <= radii.max() <= 1000 / len(cores)
        assert counts.min() >= 1
        assert 50 <= counts.sum() <= 5000


def test_clean_planted_rows_equal_their_clusters_items():
    X, labels = datasets.make_planted_sets(600, 200, 3, shares=[1, 2, 3])
    assert np.bincount(labels).tolist() == [100, 200, 300]
    assert len(np.unique(np.column_stack([X.toarray(), labels]), axis=0)) == 3
    assert set(np.diff(X.indptr)) == {20}


def test_noisy_planted_rows_have_sorted_distinct_items():
    X, _ = datasets.make_planted_sets(500, 30, 3, drop=0.3, noise_items=10)
    assert all((np.diff(row) > 0).all() for row in np.split(X.indices, X.indptr[1:-1]))
    assert (X.indices.min(), X.indices.max()) == (0, 29)


def test_drop_and_noise_set_the_row_length():
    X, _ = datasets.make_planted_sets(5000, 100_000, 3, drop=0.25, noise_items=2)
    assert X.nnz / 5000 == pytest.approx(17, abs=0.1)


@pytest.mark.parametrize(
    "bad", [{"drop": 2}, {"shares": [1]}, {"shares": [1, 0]}, {"items_per_cluster": 99}]
)
def test_impossible_planted_sets_are_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad)).rstrip("s")):
        datasets.make_planted_sets(10, 50, 2, **bad)


def test_dispersion_in_blocks_equals_the_sum_over_all_pairs():
    X, labels = datasets.make_clouds(CORES, RADII, [300, 70])
    expected = sum(pdist(X[labels == c]).sum() / (2 * (labels == c).sum()) for c in range(2))
    assert datasets.within_dispersion(X, labels) == pytest.approx(expected)
