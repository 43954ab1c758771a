from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import data, rules
from coterie.data.table import Column
from coterie.explain import features, votes
from coterie.explain.thresholds import bins, thresholds
from tests.explain.told import ToldSets, ToldTable


def rule_for(model_type, rows, inside):
    """The rule of the rows that are inside, which must fit them exactly."""
    described = model_type(np.where(inside, 0, 1)).fit(rows).describe()
    assert (described["precision"][0], described["recall"][0]) == (1, 1)
    return described["rule"][0]


def random_baskets(n_items=10):
    held = np.random.default_rng(0).random((1500, n_items)) < 0.4
    return held, [[chr(97 + item) for item in np.flatnonzero(row)] for row in held]


@pytest.mark.parametrize(
    ("planted", "words"),
    [
        (lambda x: x[:, :3].sum(axis=1) >= 2, "has at least 2 of {a, b, c}"),
        (lambda x: x[:, :4].sum(axis=1) >= 3, "has at least 3 of {a, b, c, d}"),
        (lambda x: x[:, :4].any(axis=1), "has any of {a, b, c, d}"),
        (lambda x: x[:, 0] & ~x[:, 1] & ~x[:, 2], "has a and has none of {b, c}"),
        (lambda x: (x[:, 0] | x[:, 1]) & ~x[:, 2], "has any of {a, b} and lacks c"),
        (lambda x: x[:, 0] & (x.sum(axis=1) <= 3), "has a and has at most 3 items"),
    ],
)
def test_a_planted_rule_over_items_is_found(planted, words):
    held, rows = random_baskets()
    assert sorted(rule_for(ToldSets, rows, planted(held))) == sorted(words)


def test_a_planted_rule_over_columns_is_found_with_its_round_thresholds():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "mass": random.uniform(2000, 6000, 3000),
            "laid": pd.Timestamp("2005-01-01")
            + pd.to_timedelta(random.integers(2000, size=3000), "D"),
            "island": random.choice(["Biscoe", "Dream", "Torgersen", "Anvers", "Litchfield"], 3000),
        }
    )
    inside = frame.mass.between(3000, 4500) & (frame.laid >= "2007") & (frame.island < "C")
    rule = rule_for(ToldTable, frame, inside).replace("Biscoe, Anvers", "Anvers, Biscoe")
    expected = {"3000 < mass <= 4500", "laid >= 2007-01-01", "island is one of {Anvers, Biscoe}"}
    assert set(rule.split(" and ")) == expected


def test_a_gap_can_be_a_rule():
    frame = pd.DataFrame({"x": [np.nan] * 5 + [*range(10)], "y": range(0, 150, 10)}).assign(y=1.5)
    assert rule_for(ToldTable, frame, frame.x.isna()) == "x is missing"


def test_none_at_all_is_said_as_zero():
    frame = pd.DataFrame({"spend": [0, 0, 0, 20, 35, 80.5]})
    assert rule_for(ToldTable, frame, frame.spend == 0) == "spend is 0"
    assert (
        rule_for(ToldTable, frame.assign(spend=[-1, 0, 0, 20, 35, 80.5]), frame.spend == 0)
        == "spend <= 0"
    )


def test_no_rule_names_an_id_to_mend_one_row():
    frame = pd.DataFrame({"id": [f"id{row // 2}" for row in range(200)], "x": [1, 5] * 100})
    labels = np.where((frame.x == 1) & (frame.index > 0), 0, 1)
    assert "id" not in " ".join(ToldTable(labels).fit(frame).describe()["rule"])


def test_wide_data_keeps_what_tells(monkeypatch):
    monkeypatch.setattr(features, "MOST_ENTRIES", 3000)
    numbers = np.random.default_rng(0).random((300, 200))
    assert rule_for(ToldTable, numbers, numbers[:, 150] > 0.5) == "x150 > 0.5"
    assert rule_for(ToldSets, numbers > 0.5, numbers[:, 150] > 0.5) == "has x150"


def test_an_item_that_would_blur_a_rule_is_quoted():
    assert (
        rule_for(ToldSets, [["salt and pepper"], ["x"]], [True, False]) == 'has "salt and pepper"'
    )


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=12))
def test_the_range_kernel_finds_the_best_f1_of_all_ranges(counts):
    tally = np.array(counts, np.int32).T.copy()
    size, n_bins = int(tally[1].sum()) + 1, len(counts)
    tally = np.pad(tally, [(0, 0), (0, 1)])
    tally[0, -1] = 1000  # or the best range might be the whole column, which is no term
    best = max(
        2 * tally[1, low:high].sum() / (size + tally[:, low:high].sum())
        for low, high in combinations(range(n_bins + 2), 2)
    )
    runs, free = np.array([0, n_bins + 1]), np.zeros(n_bins + 2)
    merit, *_ = votes.best_term(
        tally, 0, size, size - 1, int(tally.sum()), False, np.ones(0, bool), runs, free
    )
    assert merit == pytest.approx(1 - np.sqrt(1 - best))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=20), st.booleans())
def test_thresholds_part_all_values_of_a_short_column(values, single):
    values = np.array(values).clip(-1e38, 1e38).astype(np.float32) if single else np.array(values)
    column = Column("x", "number", values)
    cuts, _ = thresholds(column, 31)
    assert bins(column, cuts).tolist() == np.unique(values, return_inverse=True)[1].tolist()


@pytest.mark.parametrize(
    ("low", "high", "roundest"),
    [
        (196, 213, 200),
        (203, 209, 205),
        (0.28, 0.31, 0.3),
        (-4, 17, 0),
        (3, 4, 3),
        (1e-9, 7e-9, 5e-9),
    ],
)
def test_a_threshold_is_the_roundest_number_in_its_gap(low, high, roundest):
    assert thresholds(Column("x", "number", np.array([low, high])), 31)[0].tolist() == [roundest]


@pytest.mark.parametrize(
    ("family", "name", "lead"),
    [
        ("categorical", "soybean", 0),
        ("documents", "cstr", 0.1),
        ("logs", "log_openssh", 0),
        ("tables", "vehicle", 0),
    ],
)
def test_rules_fit_real_classes_at_least_as_well_as_a_tree(real_data, family, name, lead):
    rows, classes = data.labelled(family, name)
    model = (ToldTable if family == "tables" else ToldSets)(classes).fit(rows)
    assert rules.rules_f1(model, rows) >= rules.tree_f1(rows, model.labels_) + lead
