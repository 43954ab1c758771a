import numpy as np
import pytest
from scipy import sparse

from coterie.methods.sets.scoring import Scorer


@pytest.mark.parametrize(("n_hubs", "most"), [(1, 1), (3, 9), (16, 1), (21, 4), (70, 3)])
@pytest.mark.parametrize("variant", ["plain", "amounts", "bias"])
def test_a_row_goes_to_the_hub_with_most_votes_and_then_to_its_best_micro_cluster(
    n_hubs, most, variant
):
    random, n_items = np.random.default_rng(n_hubs), 600
    starts = np.cumsum([0, *random.integers(1, most + 1, n_hubs)])

    def whole_numbers(height, width, top):
        """Exact in float32, often tied, and in rows that range from empty to full."""
        is_held = random.random((height, width)) < random.random((height, 1)) ** 5
        return (is_held * random.integers(1, top + 1, (height, width))).astype(np.float32)

    for_hubs, for_micro = whole_numbers(n_items, n_hubs, 3), whole_numbers(n_items, starts[-1], 3)
    rows = sparse.csr_array(whole_numbers(120, n_items + 50, 3 if variant == "amounts" else 1))
    positions = np.maximum(random.permutation(n_items + 50) - 50, -1).astype(np.int32)
    squares, is_known = random.random(n_items + 50, np.float32) + 1, positions >= 0
    bias = -random.integers(1, 3, n_hubs).astype(np.float32) if variant == "bias" else None
    found, cosines = np.empty(120, np.int32), np.empty(120, np.float32)
    by_hub = np.empty((120, n_hubs), np.float32)
    amounts = rows.data if variant == "amounts" else rows.data[:0]
    Scorer.of(sparse.csr_array(for_hubs), sparse.csr_array(for_micro), starts, bias).score(
        rows.indptr.astype(np.int64), rows.indices, amounts,
        positions, squares, found, cosines, by_hub,
    )  # fmt: skip
    for place, row in enumerate(rows.toarray()):
        votes, finer = (row[is_known] @ each[positions[is_known]] for each in (for_hubs, for_micro))
        expected = votes / np.sqrt(row**2 @ squares + 1e-12)
        np.testing.assert_allclose(by_hub[place], expected, rtol=1e-4)
        if not votes.any():
            assert found[place] == -1
            continue
        totals = votes if bias is None else votes + bias * row[is_known].sum()
        hub = np.where(votes > 0, totals, -np.inf).argmax()
        assert found[place] == starts[hub] + finer[starts[hub] : starts[hub + 1]].argmax()
        assert cosines[place] == pytest.approx(expected[hub], rel=1e-4)
