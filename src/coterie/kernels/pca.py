"""Principal axes of a dense or sparse matrix."""

from typing import Any

import numpy as np

EXACT_WIDTH = 400  # up to here the Gram matrix is cheaper than iterating
SPARE_AXES, ITERATIONS = 10, 3  # as Halko, Martinsson and Tropp (2011) advise for a slow decay


def principal_axes(matrix: Any, count: int, keys: np.ndarray | None = None) -> np.ndarray:
    """Up to `count` orthonormal float32 columns that span the most variance, the largest first.

    The caller centres the matrix if it should be. The order of its columns does not matter,
    and with a key for each row, neither does the row's place.
    """
    n_rows, width = matrix.shape
    count = min(count, n_rows, width)
    if width <= min(n_rows, EXACT_WIDTH):
        return _leading(matrix.T @ matrix, count)
    if n_rows <= EXACT_WIDTH:
        basis = _leading(matrix @ matrix.T, count)
    else:
        keys = np.arange(n_rows) if keys is None else keys
        draws = np.random.default_rng(0).standard_normal(
            (251 + 241, count + SPARE_AXES), np.float32
        )
        basis = draws[keys % 251] * draws[251 + keys % 241]
        for _ in range(ITERATIONS):
            basis = _orthonormal(matrix @ _orthonormal(matrix.T @ basis))
    return _orthonormal(matrix.T @ basis)[:, :count]


def _leading(gram: Any, count: int) -> np.ndarray:
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    return np.linalg.eigh(gram.astype(float))[1][:, : -count - 1 : -1].astype(np.float32)


def _orthonormal(tall: np.ndarray) -> np.ndarray:
    """The left singular vectors, by way of the small Gram matrix. Null ones become zeros."""
    squares, turn = np.linalg.eigh((tall.T @ tall).astype(float))
    is_real = squares > 1e-7 * squares[-1]
    scales = is_real / np.sqrt(np.where(is_real, squares, 1))
    return tall @ (turn * scales)[:, ::-1].astype(np.float32)


def unit_rows(points: np.ndarray) -> np.ndarray:
    """Each row at length 1, or 0 if it had none."""
    return points / (np.sqrt(np.einsum("pa,pa->p", points, points))[:, None] + np.float32(1e-9))
