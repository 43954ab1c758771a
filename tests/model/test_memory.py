"""What an update takes over from the earlier model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.data.hashing import splitmix
from coterie.data.sketch import HIGHEST, Sketch


def known_items(model):
    return set(model._model.micro_clusters.looks[0].items.values)


def test_an_item_is_known_once_it_has_come_up_often_enough_over_several_batches():
    model = coterie.SetClusterer()
    for batch in range(4):
        rows = [[f"a{n % 2}", f"b{n % 2}", f"only {batch} {n}"] for n in range(60)]
        for row in rows[0], rows[2]:
            row.append("twice in each")
        rows[1].append("once in each")
        model.partial_fit(rows)
        assert known_items(model) - {"a0", "a1", "b0", "b1"} == (
            {"twice in each"} if batch >= 2 else set()
        )


@pytest.mark.parametrize("seed", range(3))
def test_a_sketch_never_counts_too_few_and_seldom_too_many(seed):
    random, hashes = np.random.default_rng(seed), splitmix(np.arange(8000) + 10_000 * seed)
    first, second = np.minimum(random.geometric(0.6, (2, 8000)) - 1, 2)
    both = Sketch.empty().with_counts(hashes, first) + Sketch.empty().with_counts(hashes, second)
    excess = both.counts(hashes).astype(int) - np.minimum(first + second, HIGHEST)
    assert excess.min() == 0 and np.mean(excess > 0) < 0.001


def test_a_full_sketch_starts_afresh():
    hashes = splitmix(np.arange(40_000))
    assert not Sketch.empty().with_counts(hashes, np.ones(len(hashes))).counts(hashes).any()


def customers(count, seed):
    random = np.random.default_rng(seed)
    loadings = np.random.default_rng(0).normal(size=(3, 8))
    amounts = np.exp(
        0.6 * random.normal(size=(count, 3)) @ loadings + random.normal(0, 0.5, (count, 8))
    )
    frame = pd.DataFrame(amounts).add_prefix("spend ")
    return frame.assign(
        orders=np.ceil(amounts[:, 0]), refunds=amounts[:, 1] * (random.random(count) < 0.04)
    )


@pytest.mark.parametrize("seed", range(3))
def test_more_of_the_same_customers_leave_the_segments_and_the_scales_as_they_were(seed):
    first = customers(3000, 100 + seed)
    model = coterie.cluster(first)
    before = model.labels_
    for month in range(4):
        model.partial_fit(customers(800, 10 * seed + month))
    after = model.predict(first)
    assert adjusted_rand_score(before, after) > 0.75
    assert np.mean(after < 0) < np.mean(before < 0) + 0.02
