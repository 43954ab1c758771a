"""The defaults on data whose right answer is beyond dispute."""

from pathlib import Path

import numpy as np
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
