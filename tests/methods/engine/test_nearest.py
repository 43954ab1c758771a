import numpy as np
import pytest
from scipy.spatial.distance import cdist

from coterie.methods.tables.missing import fill_missing
from coterie.methods.tables.nearest import LACKING, Index


@pytest.mark.parametrize(("width", "n_axes"), [(1, 1), (5, 2), (12, 12), (40, 40), (70, 6)])
@pytest.mark.parametrize(("n_hubs", "most"), [(1, 1), (1, 40), (8, 3), (16, 1), (33, 20)])
@pytest.mark.parametrize("noise", [0.05, 0.7])
def test_a_row_goes_to_its_nearest_hub_and_micro_cluster_unless_it_is_far(
    n_hubs, most, width, n_axes, noise
):
    random = np.random.default_rng(n_hubs)
    counts, middles = random.integers(1, most + 1, n_hubs), random.normal(0, 1.5, (n_hubs, width))
    starts = np.cumsum([0, *counts])
    means = np.float32(random.normal(middles.repeat(counts, axis=0), noise))
    projection = np.eye(width, n_axes) + random.normal(0, 0.03, (width, n_axes))
    radii = np.float32(noise * np.sqrt(width) * random.uniform(3, 6, len(means)))
    scales = noise * random.choice([1, 1, 4, 30], (300, 1))
    rows = np.float32(random.normal(means[random.integers(len(means), size=300)], scales))
    tame = np.float32([[-5, 5], [-3, 3]])[:, :, None].repeat(width, axis=2)

    points, hubs = rows @ projection, middles @ projection
    hub = cdist(points, hubs).argmin(axis=1)
    is_foreign = np.repeat(np.arange(n_hubs), counts) != hub[:, None]
    nearest = (cdist(points, means @ projection) + 1e9 * is_foreign).argmin(axis=1)
    offsets = rows - means[nearest]
    is_far = np.linalg.norm(offsets, axis=1) > radii[nearest]
    is_far |= (abs(rows).max(axis=1) > 5) & (abs(offsets) > np.where(abs(rows) > 5, 3, 6)).any(1)

    spreads = np.full_like(means, noise)
    index = Index(
        np.float32(projection), np.float32(hubs), starts, means, radii, spreads, tame, 0.5
    )
    assert (index.guess is not None) == (width == 40 and n_hubs > 4 and noise < 0.1)
    np.testing.assert_array_equal(index.nearest(rows, True), nearest)
    np.testing.assert_array_equal(index.nearest(rows, False), np.where(is_far, -1, nearest))
    rough = index.nearest(rows, False, to_hubs=True)
    np.testing.assert_array_equal(
        starts.searchsorted(rough, "right") - 1, np.where(is_far, -1, hub)
    )
    rows[::2, -1] = np.nan
    np.testing.assert_array_equal(index.nearest(rows, True)[::2], LACKING)
    np.testing.assert_array_equal(index.nearest(rows, True)[1::2], nearest[1::2])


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
