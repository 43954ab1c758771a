import numpy as np
import pytest
from scipy.spatial.distance import cdist

from coterie.kernels.neighbours import nearest_neighbours


def assert_nearest(points, degree, tolerance):
    found, distances = nearest_neighbours(points.astype(np.float32), degree)
    exact = cdist(*[points.astype(np.float32)] * 2)
    np.fill_diagonal(exact, np.inf)
    expected = np.sort(exact, axis=1)[:, :degree]
    np.testing.assert_allclose(np.take_along_axis(exact, found, 1), expected, atol=tolerance)
    np.testing.assert_allclose(distances, expected, atol=tolerance)
    assert all(len(set(row)) == degree for row in found.tolist())


@pytest.mark.parametrize("n_axes", [1, 3, 4, 40])
@pytest.mark.parametrize(("count", "degree"), [(2, 1), (9, 8), (64, 30), (65, 5), (300, 30)])
def test_neighbours_are_those_of_comparing_all_pairs(count, degree, n_axes):
    assert_nearest(np.random.default_rng(count).normal(size=(count, n_axes)), degree, 1e-3)


@pytest.mark.parametrize("n_axes", [2, 5])
def test_a_point_among_its_copies_is_not_its_own_neighbour(n_axes):
    assert_nearest(np.random.default_rng(0).integers(2, size=(400, n_axes)), 10, 1e-2)


def test_a_far_origin_costs_no_precision():
    assert_nearest(np.random.default_rng(0).normal(10_000, 1, (200, 6)), 10, 1e-3)


def test_a_far_group_costs_no_precision():
    points = np.random.default_rng(0).normal(size=(200, 6))
    points[:70] += 3000
    assert_nearest(points, 10, 0.05)
