"""The defaults on data whose right answer is beyond dispute."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie
from tests.cases.obvious import CASES, judge


@pytest.mark.parametrize("name", CASES)
def test_the_answer_is_the_obvious_one(name):
    is_right, answer = judge(*CASES[name](np.random.default_rng(1)))
    assert is_right, answer


@pytest.mark.parametrize(
    "name", ["big_counts", "checkbox_blank", "yes_no_two_groups", "google_form", "order_number"]
)
def test_a_file_of_two_groups_gives_two(name):
    model = coterie.cluster(coterie.read(Path(__file__).with_name(f"{name}.csv")))
    assert (model.n_clusters_, model.structure_) == (2, "groups")
    assert np.bincount(model.labels_).min() > 0.4 * len(model.labels_)


def test_lines_one_word_apart_are_the_events_that_were_asked_for():
    lines = coterie.read(Path(__file__).with_name("one_word_differs.log"))
    assert np.bincount(coterie.cluster(lines, 4).labels_).tolist() == [60, 50, 50, 50]


def test_answers_that_follow_one_factor_are_a_continuum():
    random = np.random.default_rng(3)
    answers = (3 + random.normal(size=(1500, 1)) + random.normal(0, 0.8, (1500, 10))).round()
    assert coterie.cluster(answers.clip(1, 5)).structure_ == "continuum"


def test_ages_heaped_on_round_numbers_are_no_groups():
    random = np.random.default_rng(0)
    ages = random.normal(40, 12, 3000)
    ages = np.where(random.random(3000) < 0.4, (ages / 5).round() * 5, ages.round())
    assert coterie.cluster(np.column_stack([ages, random.normal(size=3000)])).structure_ == "none"


@pytest.mark.parametrize("seed", [1, 12, 13, 37])
def test_a_far_group_stays_whole_where_it_straddles_the_bound_of_wild_values(seed):
    is_right, answer = judge(*CASES["small_far_group"](np.random.default_rng(seed)))
    assert is_right, answer


@pytest.mark.parametrize("seed", range(4))
def test_a_heap_of_equal_rows_leaves_the_other_groups_as_they_are(seed):
    truth, random = np.repeat([0, 1, 2], [1500, 300, 300]), np.random.default_rng(seed)
    amounts = np.where(truth, 10 * truth + random.random(len(truth)), 0)
    assert judge(amounts[:, None], truth)[0]


@pytest.mark.parametrize("seed", range(400, 404))
def test_a_rare_kind_of_basket_is_found(seed):
    is_right, answer = judge(*CASES["one_dominant_kind_of_basket"](np.random.default_rng(seed)))
    assert is_right, answer


def test_one_row_less_keeps_the_segments_of_a_continuum():
    rows = CASES["related_amounts"](np.random.default_rng(2))[0]
    counts = [coterie.cluster(np.delete(rows, gone, axis=0)).n_clusters_ for gone in range(5)]
    assert counts == [coterie.cluster(rows).n_clusters_] * 5


@pytest.mark.parametrize("kind", ["vectors", "table"])
@pytest.mark.parametrize("n_distinct", [2, 3, 6])
def test_copies_of_a_few_rows_are_as_many_clusters(kind, n_distinct):
    random = np.random.default_rng(n_distinct)
    for n_rows in 85, 301, 1003:
        truth = random.integers(n_distinct, size=n_rows)
        labels = coterie.cluster(random.normal(size=(n_distinct, 26))[truth], kind=kind).labels_
        assert len(set(labels)) == len(set(zip(labels, truth, strict=True))) == n_distinct


@pytest.mark.parametrize("n_categories", [150, 400])
def test_hundreds_of_categories_that_agree_are_as_many_clusters(n_categories):
    random = np.random.default_rng(0)
    truth = random.integers(n_categories, size=40 * n_categories)
    columns = {name: [f"{name}{each}" for each in truth] for name in ("shop", "town", "manager")}
    is_right, answer = judge(pd.DataFrame(columns).assign(x=random.normal(size=len(truth))), truth)
    assert is_right, answer


@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_one_group_never_fills_does_not_split_it(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=2000)
    rows = random.normal(12 * (np.arange(6) % 3 == truth[:, None]))
    rows[truth == 0, :2] = rows[truth == 1, 5] = np.nan
    assert judge(rows, truth)[0]


@pytest.mark.parametrize("n_strays", [20, 100, 500, 1000])
def test_stray_rows_among_exact_copies_are_no_templates(n_strays):
    random = np.random.default_rng(n_strays)
    truth = np.append(random.integers(10, size=2000), [-1] * n_strays)
    rows = [range(20 * k, 20 * k + 20) if k >= 0 else random.choice(200, 20) for k in truth]
    is_right, answer = judge([list(map(int, row)) for row in rows], truth)
    assert is_right, answer


@pytest.mark.parametrize("seed", range(3))
def test_vectors_that_repeat_very_often_stay_with_their_topic(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(6, size=600)
    vectors = random.normal(random.normal(size=(6, 128))[truth], 0.7)
    drawn = np.append(np.arange(600), random.zipf(1.5, 3000) % 600)
    is_right, answer = judge(vectors[drawn], truth[drawn])
    assert is_right, answer


@pytest.mark.parametrize("has_id", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_customers_repeated_for_each_order_form_the_groups_of_the_customers(seed, has_id):
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=400)
    customers = pd.DataFrame(random.normal(12 * np.eye(3, 5)[truth])).add_prefix("x")
    orders = np.repeat(np.arange(400), random.geometric(0.1, 400))
    rows = customers.iloc[orders].assign(**{"order_id": range(len(orders))} if has_id else {})
    is_right, answer = judge(rows, truth[orders])
    assert is_right, answer
