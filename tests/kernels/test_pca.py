import numpy as np
import pytest
from scipy import sparse

from coterie.kernels.pca import principal_axes, unit_rows

SHAPES = pytest.mark.parametrize("shape", [(200, 12), (30, 500), (450, 600)], ids=str)


def low_rank(shape, deviations, noise):
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.normal(size=(n, len(deviations))))[0] for n in shape)
    return ((left * deviations) @ right.T + random.normal(0, noise, shape)).astype(np.float32)


@SHAPES
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_axes_are_the_leading_singular_vectors(shape, form):
    matrix = low_rank(shape, [40, 30, 20, 10], 0.05)
    axes = principal_axes(form(matrix), 4)
    np.testing.assert_allclose(abs(np.linalg.svd(matrix)[2][:4] @ axes), np.eye(4), atol=0.01)


@SHAPES
def test_a_strong_first_axis_hides_no_later_one(shape):
    matrix = low_rank(shape, [200, 2, 1.5, 1], 0)
    axes = principal_axes(matrix, 4)
    np.testing.assert_allclose(np.linalg.norm(matrix @ axes, axis=0), [200, 2, 1.5, 1], rtol=0.05)


@SHAPES
def test_axes_beyond_the_rank_hold_no_variance(shape):
    matrix = low_rank(shape, [5, 3], 0)
    spreads = np.linalg.norm(matrix @ principal_axes(matrix, 8), axis=0)
    np.testing.assert_allclose(spreads, [5, 3] + [0] * (len(spreads) - 2), atol=0.01)
    assert np.isfinite(principal_axes(0 * matrix, 8)).all()


def test_the_order_of_columns_does_not_matter():
    random = np.random.default_rng(0)
    matrix, order = random.standard_normal((450, 500), np.float32), random.permutation(500)
    overlap = principal_axes(matrix, 5)[order].T @ principal_axes(matrix[:, order], 5)
    np.testing.assert_allclose(abs(overlap), np.eye(5), atol=0.01)


def test_unit_rows_leave_an_empty_row_empty():
    np.testing.assert_allclose(unit_rows(np.float32([[3, -4], [0, 0]])), [[0.6, -0.8], [0, 0]])
