import numpy as np
import pytest
from msgspec.structs import replace

from coterie import SetClusterer
from coterie.data.convert import to_rows
from tests.methods.sets.rows import noisy


@pytest.fixture(scope="module", params=[(200, 5), (5000, 10)], ids=["dense", "sparse"])
def kinds(request):
    """Rows of six kinds as lists, and the leaves of a fit that saw the first four."""
    matrix, truth = noisy(6000, 6, *request.param)
    rows = matrix.tolil().rows
    seen = (truth < 4) & (np.arange(6000) < 3000)
    model = SetClusterer().fit(rows[seen].tolist())
    return rows[3000:], truth[3000:], model._model.micro_clusters.leaves


def test_absorb_adds_known_kinds_and_leaves_out_new_ones(kinds):
    rows, truth, leaves = kinds
    grown, is_new = leaves.absorb(to_rows(rows.tolist()))
    assert np.mean(is_new == (truth >= 4)) > 0.98
    assert len(grown) == len(leaves)
    added = grown.summaries.sizes.sum() - leaves.summaries.sizes.sum()
    assert added == pytest.approx(np.count_nonzero(~is_new))


def test_join_adds_known_leaves_into_ours_and_appends_the_rest(kinds):
    rows, truth, leaves = kinds
    later = to_rows(rows[truth >= 2].tolist())
    other = SetClusterer().fit(later)._model.micro_clusters.leaves
    joined, places = leaves.join(other)
    assert np.mean((places[other.assign(later)] >= len(leaves)) == (truth[truth >= 2] >= 4)) > 0.99
    total = leaves.summaries.masses.sum() + other.summaries.masses.sum()
    assert joined.summaries.masses.sum() == pytest.approx(total, rel=1e-4)


def test_a_row_that_shares_nothing_has_no_leaf_and_is_new(kinds):
    rows = to_rows([["unseen"], []])
    assert kinds[2].assign(rows).tolist() == [-1, -1]
    assert kinds[2].absorb(rows)[1].tolist() == [True, False]


@pytest.mark.parametrize(
    ("field", "damage"),
    [
        ("groups", lambda groups: groups + 1),
        ("groups", np.zeros_like),
        ("starts", lambda starts: starts[:-1]),
        ("masses", np.negative),
        ("sizes", np.zeros_like),
    ],
)
def test_unsound_summaries_are_refused(kinds, field, damage):
    leaves = kinds[2]
    summaries = replace(leaves.summaries, **{field: damage(getattr(leaves.summaries, field))})
    with pytest.raises(ValueError, match="expected"):
        type(leaves).of(leaves.items, summaries, leaves.smoothing)
