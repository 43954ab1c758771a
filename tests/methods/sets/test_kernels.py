import numpy as np
import pytest
from hypothesis import given
from scipy.special import xlogy
from sklearn.metrics import adjusted_mutual_info_score

from coterie.data.convert import to_rows
from coterie.methods.sets.levels import Level, agreement, cheapest_merges
from coterie.methods.sets.neighbours import NEIGHBOURS, Neighbours
from coterie.methods.sets.scoring import Scorer
from coterie.methods.sets.seeds import seeded
from coterie.methods.sets.smoothing import SPARSE
from coterie.methods.sets.weighted import WeightedRows
from tests.methods.sets.rows import dense_masses, grouped_rows, noisy


@given(grouped_rows())
def test_summaries_hold_each_groups_masses_and_add_exactly(case):
    rows, labels = case
    summaries, _ = rows.summarise(labels)
    assert pytest.approx(dense_masses(rows, labels), rel=1e-5) == summaries.matrix.toarray().T
    places = np.arange(len(summaries)) // 2
    added = summaries.regrouped(places, places.max() + 1).matrix.toarray().T
    assert added == pytest.approx(dense_masses(rows, places[labels]), rel=1e-5)


@given(grouped_rows())
def test_a_rows_own_votes_leave_one_copy_of_it_out(case):
    rows, labels = case
    masses = dense_masses(rows, labels)
    votes = rows.summarise(labels, SPARSE)[1]
    for row, label, found in zip(rows.matrix().toarray(), labels, votes, strict=True):
        rest = masses[label] - row / row.sum()
        shares = rest / rest.sum() if rest.sum() > 1e-6 else 0 * rest
        assert found == pytest.approx(row @ np.log1p(shares / rows.background), abs=1e-4)


@given(grouped_rows())
def test_a_merge_loses_the_rise_in_entropy(case):
    rows, labels = case
    masses = dense_masses(rows, labels)

    def spread(each):
        return xlogy(each.sum(), each.sum()) - xlogy(each, each).sum()

    expected = [[spread(a + b) - spread(a) - spread(b) for a in masses] for b in masses]
    found, _ = rows.summarise(labels)[0].merge_losses()
    np.fill_diagonal(found, 0)
    assert found == pytest.approx(np.array(expected), abs=1e-3)
    families = np.arange(len(masses)) % 2
    within, _ = rows.summarise(labels)[0].merge_losses(families)
    np.fill_diagonal(within, 0)
    assert np.array_equal(within, np.where(families[:, None] == families, found, np.inf))


@given(grouped_rows())
def test_the_scorer_finds_the_best_group_that_is_not_barred(case):
    rows, labels = case
    masses = dense_masses(rows, labels)
    bias = -np.linspace(0, 1, len(masses))
    scorer = Scorer.of(rows.summarise(labels)[0], np.ones(rows.n_items), np.ones(len(bias)), bias)
    positions = np.arange(rows.n_items, dtype=np.int32)
    winners, scores = scorer.best(rows.starts, rows.indices, positions, labels)
    votes = rows.matrix() @ np.log1p(masses).T
    expected = np.where(votes > 0, votes + np.outer(rows.lengths, bias), -np.inf)
    expected[np.arange(len(rows)), labels] = -np.inf
    best, has_one = expected.max(axis=1), winners >= 0
    assert has_one.tolist() == np.isfinite(best).tolist()
    assert scores[has_one] == pytest.approx(best[has_one], abs=0.01)
    assert expected[has_one, winners[has_one]] == pytest.approx(best[has_one], abs=0.01)


@given(grouped_rows())
def test_enough_seeds_part_all_rows_that_differ(case):
    rows, _ = case
    kinds = np.unique(rows.matrix().toarray(), axis=0, return_inverse=True)[1]
    labels = seeded(rows, len(rows), 0)
    assert np.array_equal(labels[:, None] == labels, kinds[:, None] == kinds)


def test_the_graph_links_rows_by_their_centred_cosine():
    rows = WeightedRows.of(to_rows(noisy(190, 3)[0]).compact(), np.ones(190))
    points = rows.matrix().toarray() * rows.idf()
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    cosines = points @ points.T - np.eye(190)
    strengths = cosines - np.outer(cosines.sum(axis=0), cosines.sum(axis=0)) / cosines.sum()
    strengths[strengths < np.sort(strengths)[:, [-NEIGHBOURS]].clip(0)] = 0
    strengths *= NEIGHBOURS / strengths.sum(axis=1, keepdims=True)
    degrees = Neighbours.of(rows, SPARSE).links.degrees
    assert degrees == pytest.approx((strengths + strengths.T).sum(axis=1), rel=1e-3)


def test_merges_go_cheapest_first_and_never_at_infinite_cost():
    costs = np.full((5, 5), np.inf)
    costs[0, 1] = costs[1, 0] = 2
    costs[2, 3] = costs[3, 2] = 1
    assert cheapest_merges(costs, 1)[1] == [(2, 3)]
    assert cheapest_merges(costs, 4)[0].tolist() == [0, 0, 1, 1, 2]


def test_agreement_is_close_to_adjusted_mutual_information():
    random = np.random.default_rng(0)
    first = random.integers(40, size=3000)
    second = np.where(random.random(3000) < 0.6, first, random.integers(40, size=3000))
    found = agreement(Level(first, 40, 1), [Level(second, 40, 1)])
    assert found == pytest.approx(adjusted_mutual_info_score(first, second), abs=0.01)
