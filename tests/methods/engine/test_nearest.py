import numpy as np
import pytest
from scipy.spatial.distance import cdist

from coterie.methods.tables.nearest import Index, fill_missing, measure


@pytest.mark.parametrize("n_axes", [1, 2, 7])
@pytest.mark.parametrize(("n_hubs", "most"), [(1, 1), (1, 40), (8, 3), (16, 1), (33, 20)])
def test_a_point_goes_to_its_nearest_hub_and_then_to_the_nearest_centre_there(n_hubs, most, n_axes):
    random = np.random.default_rng(n_hubs)
    starts = np.cumsum([0, *random.integers(1, most + 1, n_hubs)])
    hubs, centres, points = (  # whole numbers are exact, and tie often
        random.integers(-9, 9, (n, n_axes)).astype(np.float32) for n in (n_hubs, starts[-1], 200)
    )
    expected = [
        starts[hub] + cdist([point], centres[starts[hub] : starts[hub + 1]]).argmin()
        for point, hub in zip(points, cdist(points, hubs).argmin(axis=1), strict=True)
    ]
    index = Index.of(hubs, centres, starts)
    np.testing.assert_array_equal(index.nearest(points), expected)
    wild = np.float32([[np.nan], [np.inf], [-np.inf], [3e38]]).repeat(n_axes, axis=1)
    assert set(index.nearest(wild)) <= set(range(starts[-1]))


@pytest.mark.parametrize("seed", range(3))
def test_missing_cells_come_from_the_mean_that_fits_the_others(seed):
    random = np.random.default_rng(seed)
    features, means = (random.standard_normal((n, 4), np.float32) for n in (100, 9))
    features[random.random(features.shape) < 0.4] = np.nan
    features[0], importance = np.nan, random.random(4, np.float32)
    best = np.nansum(importance * (features[:, None] - means) ** 2, axis=2).argmin(axis=1)
    is_filled = np.isnan(features) & ~np.isnan(features).all(axis=1, keepdims=True)
    expected = np.where(is_filled, means[best], features)
    fill_missing(features, means.T.copy(), importance, np.empty(9, np.float32))
    np.testing.assert_array_equal(features, expected)


def test_distances_are_to_the_mean_of_each_row():
    random, squares = np.random.default_rng(0), np.empty(50, np.float32)
    features, means = (random.standard_normal((n, 19), np.float32) for n in (50, 4))
    found = random.integers(4, size=50, dtype=np.int32)
    measure(features, means, found, squares)
    np.testing.assert_allclose(squares, np.square(features - means[found]).sum(axis=1), rtol=1e-5)
