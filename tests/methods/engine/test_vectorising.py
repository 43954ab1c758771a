import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from coterie.data.convert import to_rows
from coterie.methods.sets.profiles import damped
from coterie.methods.sets.vectorising import Vectoriser, own_cosines, profiles_of, reassigned

TRUTH = np.arange(120) % 3
SEEDS = pytest.mark.parametrize("seed", range(3))


def planted(seed):
    """Counts of 30 items of three groups and 30 rare ones, the rows, and their vectoriser."""
    rates = np.hstack([0.05 + (TRUTH[:, None] == np.arange(30) % 3), np.full((120, 30), 0.03)])
    counts = np.random.default_rng(seed).poisson(rates).astype(np.float32)
    rows, ones = to_rows(sparse.csr_array(counts)), np.ones(120)
    known = Vectoriser.learn(rows, ones, ones, fewest=5, emphasis={}, power=1)
    return counts[:, (counts > 0).sum(axis=0) >= 5], rows, known


@SEEDS
def test_rows_are_unit_tf_idf_vectors_of_the_common_items(seed):
    counts, rows, known = planted(seed)
    np.testing.assert_array_equal(known.counted(rows).toarray(), counts)
    assert (np.diff(known.idf[np.argsort((counts > 0).sum(axis=0))]) <= 0).all()
    expected = normalize(damped(counts) * known.idf[:-1])
    np.testing.assert_allclose(known.unit_rows(rows).toarray(), expected, rtol=1e-5)


def test_copies_count_as_repeated_rows():
    _, rows, _ = planted(0)
    copies, settings = 1 + TRUTH, {"fewest": 9, "emphasis": {}, "power": 1}
    repeated, ones = rows.take(np.repeat(np.arange(120), copies)), np.ones(copies.sum())
    expected = Vectoriser.learn(repeated, ones, ones, **settings).idf
    assert Vectoriser.learn(rows, copies, copies * 1.0, **settings).idf == pytest.approx(expected)


@SEEDS
def test_profiles_are_weighted_sums_of_their_rows(seed):
    counts, rows, known = planted(seed)
    random = np.random.default_rng(seed)
    owners, weights = random.permutation(120) % 7, random.uniform(0.2, 3, 120)
    look = profiles_of(known, rows, owners, weights, np.array([0, 3, 7]))
    members = (np.eye(7)[owners] * weights[:, None] / weights.mean()).T
    held = members @ (counts > 0)
    for values, expected in [
        (look.masses, members @ known.unit_rows(rows).toarray()),
        (look.rates, held / members.sum(axis=1, keepdims=True)),
        (look.counts, members @ counts / held.clip(1e-9)),
    ]:
        by_item = sparse.csr_array((values, look.owners, look.item_starts), expected.T.shape)
        np.testing.assert_allclose(by_item.toarray().T, expected, rtol=1e-4)


@SEEDS
def test_a_row_is_left_out_of_its_own_group(seed):
    _, rows, known = planted(seed)
    vectors, labels = known.unit_rows(rows), np.append(TRUTH[:-1], 3)
    dense = vectors.toarray().astype(float)
    others = ((labels[:, None] == labels) - np.eye(120)) @ dense
    expected = (dense * normalize(np.sqrt(others))).sum(axis=1)
    np.testing.assert_allclose(own_cosines(vectors, labels), expected, atol=1e-3)


@SEEDS
def test_reassignment_mends_wrong_labels_and_drops_an_empty_group(seed):
    _, rows, known = planted(seed)
    labels = np.where(np.arange(120) < 30, (TRUTH + 1) % 3, TRUTH) + 1
    mended = reassigned(known.unit_rows(rows), labels, 10)
    assert set(mended) == {0, 1, 2}
    assert adjusted_rand_score(TRUTH, mended) > 0.95
