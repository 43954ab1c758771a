"""A quick sample of the scores in docs/benchmarks.md, with room for another draw."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import coterie


def table(folder, family, name):
    return pd.read_csv(folder / family / f"{name}.csv.gz")


@pytest.mark.parametrize(
    ("family", "name", "least"),
    [
        ("numeric", "dry_bean", 0.72),
        ("mixed", "divorce", 0.8),
        ("wide", "diatom_size", 0.75),
        ("tables", "mfeat_karhunen", 0.8),
        ("shapes", "sipu_s3", 0.75),
    ],
)
def test_classes_are_found(real_data, family, name, least):
    rows = table(real_data, family, name)
    truth = rows.pop("label")
    assert adjusted_mutual_info_score(truth, coterie.cluster(rows).labels_) > least


@pytest.mark.parametrize("name", ["shoppers", "employees", "personality"])
def test_segments_of_customers_return_in_draws(real_data, name):
    rows = table(real_data, "customers", name)
    models = [coterie.cluster(rows.sample(frac=0.9, random_state=seed)) for seed in range(3)]
    labels = [model.predict(rows) for model in models]
    assert min(model.n_clusters_ for model in models) >= 3
    assert np.mean([adjusted_rand_score(*pair) for pair in combinations(labels, 2)]) > 0.8
    assert np.mean(labels[0] < 0) <= 0.02
