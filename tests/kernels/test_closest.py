import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from coterie.kernels.closest import closest, outside

SHAPES = st.integers(1, 70), st.integers(1, 40), st.integers(1, 11), st.integers(0, 2**32)


def whole_numbers(n_rows, width, n_centres, seed):
    """They are exact, and tie often."""
    random = np.random.default_rng(seed)
    points, centres = (np.float32(random.integers(-6, 7, (n, width))) for n in (n_rows, n_centres))
    return points, centres, np.flatnonzero(random.random(n_rows) < 0.8), random


@given(*SHAPES, st.booleans())
def test_listed_rows_get_the_first_of_their_closest_centres(n_rows, width, count, seed, is_linear):
    points, centres, rows, random = whole_numbers(n_rows, width, count, seed)
    first = int(random.integers(width))
    centres = centres[:, first : random.integers(first, width) + 1].copy()
    expected = np.full(n_rows, -7)
    expected[rows] = cdist(points[rows, first : first + centres.shape[1]], centres).argmin(axis=1)
    offsets = np.square(centres).sum(axis=1) / 2 if is_linear else np.empty(0, np.float32)
    found = np.full(n_rows, -7, np.int32)
    closest(points, rows, -centres if is_linear else centres, offsets, found, first_axis=first)
    np.testing.assert_array_equal(found, expected)


@given(*SHAPES)
def test_rows_are_outside_by_distance_or_by_a_large_coordinate(n_rows, width, count, seed):
    points, centres, rows, random = whole_numbers(n_rows, width, count, seed)
    points[0, -1], found = np.nan, random.integers(count, size=n_rows, dtype=np.int32)
    limits = np.float32(np.sort(random.integers(40 * width, size=(2, count)), axis=0))
    squares = np.square(points - centres[found]).sum(axis=1)
    is_inside = (squares <= limits[1, found]) & (abs(points).max(axis=1) <= 5)
    is_inside |= squares <= limits[0, found]
    assert outside(points, rows, centres, found, limits, 5.0).tolist() == [*rows[~is_inside[rows]]]
