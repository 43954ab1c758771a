"""The missing cells of a row that is to be assigned."""

import numpy as np

from coterie.kernels.jit import lean_kernel


@lean_kernel
def fill_missing(
    features: np.ndarray, means: np.ndarray, importance: np.ndarray, squares: np.ndarray
) -> None:
    """In place, from the column of `means` that best fits a row's other features."""
    width, count = np.uint64(means.shape[0]), np.uint64(means.shape[1])
    for row in range(len(features)):
        n_missing = 0
        for feature in range(width):
            n_missing += np.isnan(features[row, feature])
        if n_missing == 0 or n_missing == means.shape[0]:
            continue
        squares[:] = 0
        for feature in range(width):
            value, weight = features[row, feature], importance[feature]
            if not np.isnan(value):
                for other in range(count):
                    offset = value - means[feature, other]
                    squares[other] += weight * offset * offset
        best = np.uint64(0)
        for other in range(count):
            best = np.uint64(other) if squares[other] < squares[best] else best
        for feature in range(width):
            if np.isnan(features[row, feature]):
                features[row, feature] = means[feature, best]
