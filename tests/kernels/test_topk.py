import numpy as np
import pytest

from coterie.kernels.topk import keep_smallest, padded_width


@pytest.mark.parametrize("n_values", [1, 4, 10**6], ids=["all tied", "many ties", "no ties"])
@pytest.mark.parametrize(("width", "wanted"), [(1, 1), (33, 33), (64, 7), (65, 32), (1000, 16)])
def test_it_keeps_the_head_of_a_stable_sort(width, wanted, n_values):
    scores = np.full((20, padded_width(width)), 1e30, np.float32)
    scores[:, :width] = np.random.default_rng(width).integers(n_values, size=(20, width)) - 2
    scores[0, :width] = np.sort(scores[0, :width])[::-1]
    found, least = np.empty((20, wanted), np.int32), np.empty((20, wanted), np.float32)
    keep_smallest(scores, found, least)
    np.testing.assert_array_equal(found, np.argsort(scores, axis=1, kind="stable")[:, :wanted])
    np.testing.assert_array_equal(least, np.sort(scores, axis=1)[:, :wanted])
