import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from benchmarks import data
from coterie import DataError, SetClusterer
from tests.methods.sets.rows import item_lists, noisy


def documents(n_rows=600, n_topics=4):
    """Rows of very unequal length: common words, and a third from their topic's own."""
    random = np.random.default_rng(0)
    topics = random.integers(n_topics, size=n_rows)
    lengths = 15 + random.geometric(1 / 40, n_rows)
    words = [random.zipf(1.3, length) % 1000 for length in lengths]
    own = [random.random(length) < 1 / 3 for length in lengths]
    rows = zip(words, own, topics, strict=True)
    return [(each + 1000 * (topic + 1) * mask).tolist() for each, mask, topic in rows], topics


@pytest.mark.parametrize(
    ("n_rows", "n_clusters", "n_items", "noise_items"),
    [(300, 2, 100, 3), (3000, 10, 2000, 10), (3000, 10, 1000, 20), (4000, 40, 1000, 3),
     (4000, 30, 1000, 10), (6000, 100, 20_000, 10)],
)  # fmt: skip
def test_planted_clusters_are_counted_and_found(n_rows, n_clusters, n_items, noise_items):
    rows, truth = noisy(n_rows, n_clusters, n_items, noise_items)
    model = SetClusterer().fit(rows)
    assert model.n_clusters_ == n_clusters
    assert adjusted_rand_score(truth, model.labels_) > 0.98
    assert model.recut(n_clusters // 2).n_clusters_ == n_clusters // 2
    assert adjusted_rand_score(truth, SetClusterer(n_clusters).fit_predict(rows)) > 0.98


def baskets_of(kinds, random, kept=0.8, n_others=2):
    """Most of the ten items of each row's kind, and some of a thousand others."""
    return [
        [*(1000 + 10 * kind + np.flatnonzero(random.random(10) < kept)).tolist(), *others]
        for kind, others in zip(
            kinds, random.integers(1000, size=(len(kinds), n_others)).tolist(), strict=True
        )
    ]


@pytest.mark.parametrize("seed", range(3))
def test_kinds_of_falling_popularity_are_found_down_to_the_rarest(seed):
    random, odds = np.random.default_rng(seed), 1 / np.arange(1, 56)
    truth = random.choice(55, 8000, p=odds / odds.sum())
    model = SetClusterer().fit(baskets_of(truth, random))
    assert model.n_clusters_ == 55
    assert adjusted_rand_score(truth, model.labels_) > 0.99


@pytest.mark.parametrize("n_kinds", [3, 4, 5])
def test_kinds_of_a_dozen_rows_stay_apart(n_kinds):
    truth = np.arange(12 * n_kinds) % n_kinds
    for random in map(np.random.default_rng, range(8)):
        assert (
            adjusted_rand_score(truth, SetClusterer().fit_predict(baskets_of(truth, random))) == 1
        )


@pytest.mark.parametrize("seed", range(4))
def test_one_rare_kind_beside_one_common_kind_is_found(seed):
    truth = np.repeat([0, 1], [9600, 30])
    rows = baskets_of(truth, np.random.default_rng(seed))
    assert adjusted_rand_score(truth, SetClusterer().fit_predict(rows)) > 0.95


def test_more_kinds_than_the_working_rows_can_show_are_found():
    truth = np.arange(36_000) % 2400
    model = SetClusterer().fit(baskets_of(truth, np.random.default_rng(0)))
    assert (model.n_clusters_, model.structure_) == (2400, "groups")
    assert adjusted_rand_score(truth, model.labels_) > 0.99


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kept", [0.8, 0.9])
def test_rows_that_lack_the_same_items_of_their_kind_are_no_cluster(kept, seed):
    truth = np.arange(5000) % 6
    rows = baskets_of(truth, np.random.default_rng(seed), kept, n_others=1)
    assert adjusted_rand_score(truth, SetClusterer().fit_predict(rows)) > 0.99


def test_a_cluster_of_one_row_in_two_hundred_is_found():
    rows, truth = noisy(30_000, 3, noise_items=10, shares=[100, 99, 1])
    labels = SetClusterer().fit_predict(rows)
    assert np.mean(labels[truth == 2] == 2) > 0.95
    assert np.mean(truth[labels == 2] == 2) > 0.95


def test_documents_group_by_topic_and_not_by_length():
    rows, topics = documents()
    assert adjusted_rand_score(topics, SetClusterer().fit_predict(rows)) > 0.95


@pytest.mark.parametrize(
    "make",
    [
        lambda random: random.random((300, 50)) < 0.2,
        lambda random: random.random((2000, 500)) < 0.8 / np.arange(1, 501) ** 0.8,
        lambda random: random.random((1500, 300)) < random.random((1500, 1)) * 0.15,
        lambda random: random.choice(list("aab"), (800, 8)),
    ],
    ids=["even", "skewed", "unequal lengths", "columns"],
)
def test_independent_items_are_one_cluster(make):
    assert SetClusterer().fit(make(np.random.default_rng(0))).n_clusters_ == 1


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["a"]], [0]),
        ([["a", "b"]] * 5, [0] * 5),
        ([["a"], ["b"], ["c", "d"]], [0, 0, 0]),
        ([["a"]] * 30 + [["b"]] * 20, [0] * 30 + [1] * 20),
        ([["a", "b"]] * 3 + [[]] + [["x", "y"]] * 2, [0, 0, 0, -1, 1, 1]),
    ],
    ids=["one row", "all alike", "nothing shared", "one item each", "an empty row"],
)
def test_the_smallest_inputs(rows, expected):
    assert SetClusterer().fit_predict(rows).tolist() == expected


def test_only_empty_rows_are_refused():
    with pytest.raises(DataError, match="Every row is empty"):
        SetClusterer().fit([[], []])


@settings(max_examples=150)
@given(item_lists, st.none() | st.integers(1, 6))
@pytest.mark.filterwarnings("ignore::coterie.errors.FewerClustersWarning")
def test_any_rows_get_the_labels_that_predict_gives_them(rows, wanted):
    rows = rows * 5  # so that every item is known
    model = SetClusterer(wanted).fit(rows)
    assert set(model.labels_) - {-1} == set(range(model.n_clusters_))
    assert 1 <= model.n_clusters_ <= (wanted or len(rows))
    assert all(label < 0 for label, row in zip(model.labels_, rows, strict=True) if not row)
    assert model.predict(rows).tolist() == model.labels_.tolist()


def test_rare_items_are_unknown_and_none_common_is_an_error():
    with pytest.raises(DataError, match="No item occurs in 5 rows"):
        SetClusterer().fit([[row, row + 1] for row in range(50)])


def test_two_columns_that_agree_are_two_groups():
    frame = pd.DataFrame({"code": ["1", "2"] * 40, "city": ["Rome", "Oslo"] * 40})
    model = SetClusterer().fit(frame)
    assert (model.n_clusters_, model.structure_) == (2, "groups")


def test_a_rare_log_template_is_a_cluster_among_many_such():
    words = [f"word{number}" for number in range(60)]
    common = [words[start : start + 6] for start in range(0, 60, 6) for _ in range(50)]
    rare = [words[start::10] for start in range(8)]
    assert SetClusterer().fit(common + rare + rare[:2]).n_clusters_ == 18
    assert SetClusterer().fit(common + rare).n_clusters_ == 10  # strays, since none repeats
    assert SetClusterer().fit(common + rare[:2]).labels_[-2:].tolist() == [-1, -1]


@pytest.mark.parametrize(
    "make", [documents, lambda: ([*map(list, noisy(9000, 5)[0].tolil().rows)], 0)]
)
def test_row_order_item_order_and_threads_change_nothing(make, monkeypatch):
    rows, _ = make()
    labels = SetClusterer(7).fit_predict(rows)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    backwards = SetClusterer(7).fit_predict([row[::-1] for row in rows[::-1]])
    assert backwards[::-1].tolist() == labels.tolist()


def test_very_long_rows_over_a_million_items():
    random = np.random.default_rng(0)
    rows = [random.choice(200_000, 100_000, replace=False) + 800_000 * (n % 2) for n in range(8)]
    entries = np.ones(800_000), np.concatenate(rows), np.arange(9) * 100_000
    labels = SetClusterer().fit_predict(sparse.csr_matrix(entries))
    assert adjusted_rand_score(np.arange(8) % 2, labels) == 1


@pytest.mark.parametrize(
    ("family", "name", "least"),
    [("categorical", "zoo", 0.75), ("documents", "tr11", 0.55), ("logs", "log_hadoop", 0.9)],
)
def test_real_classes_are_found(real_data, family, name, least):
    rows, truth = data.labelled(family, name)
    assert adjusted_mutual_info_score(truth, SetClusterer().fit_predict(rows)) > least


@pytest.mark.parametrize("name", ["groceries", "msweb"])
def test_real_baskets_form_a_few_clusters_and_no_giant(real_data, name):
    labels = SetClusterer().fit_predict(data.baskets(name))
    assert 4 <= labels.max() + 1 <= 30
    assert np.mean(labels == 0) < 0.5
