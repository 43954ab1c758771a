import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from coterie.methods.tables.glance import round_groups


def far_groups(width, seed, count=1500):
    random = np.random.default_rng(seed)
    truth = random.integers(4, size=count)
    corners = (
        np.array([[0, 0], [0, 40], [40, 0], [40, 40]])
        @ np.linalg.qr(random.normal(size=(width, 2)))[0].T
    )
    return corners[truth] + random.normal(size=(count, width)), truth, random


@pytest.mark.parametrize("width", [3, 12, 100])
def test_round_groups_are_seen_at_a_glance(width):
    seen = [
        (round_groups(np.float32(rows)), truth)
        for rows, truth, _ in (far_groups(width, s) for s in range(10))
    ]
    assert [adjusted_rand_score(truth, found[0]) for found, truth in seen if found].count(1) >= 9


@pytest.mark.parametrize("width", [3, 12, 100])
@pytest.mark.parametrize("hidden", ["halves of one", "halves of all", "a few apart", "strays"])
def test_whatever_else_the_groups_hold_is_left_to_the_search(width, hidden):
    rows, truth, random = far_groups(width, 0)
    is_moved = random.random(len(rows)) < (0.5 if "halves" in hidden else 0.03)
    is_moved &= (truth == 0) | (hidden in ("halves of all", "strays"))
    rows[is_moved, 0] += (
        random.uniform(-20, 20, is_moved.sum()) if hidden == "strays" else 5 + 5 * ("few" in hidden)
    )
    found = round_groups(np.float32(rows))
    assert found is None or (
        adjusted_rand_score(2 * truth + is_moved, found[0]) > 0.97 and found[0].max() > 3
    )
