import sqlite3

import numpy as np
import pandas as pd
import pytest

import coterie
from tests.samples import table


@pytest.fixture(scope="module")
def fitted():
    frame, _ = table()
    return coterie.TableClusterer().fit(frame), frame


def reloaded(model, folder):
    model.save(folder / "model")
    return coterie.load(folder / "model")


@pytest.mark.parametrize("is_loaded", [False, True])
def test_names_and_groups_last_through_saving_sql_and_reports(fitted, tmp_path, is_loaded):
    model, frame = fitted
    start = reloaded(model, tmp_path) if is_loaded else model
    steered = reloaded(start.rename({3: "<VIP>"}).combine([1, 3]).rename({2: "Rest"}), tmp_path)
    expected = np.where(model.labels_ == 3, 1, model.labels_)
    assert (model.n_clusters_, steered.n_clusters_) == (4, 3)
    assert np.array_equal(steered.predict(frame), expected)
    assert np.array_equal(steered.predict_proba(frame).argmax(axis=1), expected)
    described = steered.describe()
    assert list(described["name"][1:]) == ["<VIP>", "Rest"]
    assert list(described["size"]) == list(np.bincount(expected))
    with sqlite3.connect(":memory:") as database:
        frame.to_sql("data", database)
        found = pd.read_sql(steered.to_sql(), database)
    assert np.array_equal(found["cluster"], expected)
    assert np.array_equal(found["cluster_name"] == "<VIP>", expected == 1)
    steered.report(tmp_path / "report.html")
    assert "&lt;VIP&gt;" in (tmp_path / "report.html").read_text()
    assert steered.describe(frame)["rule"].notna().all()


def test_no_update_redraws_them(fitted, tmp_path):
    model, frame = fitted
    steered = reloaded(model.combine([0, 2]).rename({0: "Both"}), tmp_path)
    before = steered.predict(frame)
    steered.partial_fit(frame + 0.1)
    assert np.array_equal(steered.predict(frame), before)
    assert reloaded(steered, tmp_path).describe()["name"][0] == "Both"


@pytest.mark.parametrize(
    ("method", "argument", "cause"),
    [
        ("rename", {9: "a"}, "no cluster 9. The clusters are 0, 1, 2, 3"),
        ("rename", {0: "a", 1: "a"}, "both be named"),
        ("rename", {0: " "}, "one line of text"),
        ("rename", ["a"], "names by cluster"),
        ("combine", [1, 1], "two or more"),
        ("combine", [0, -1], "no cluster -1"),
        ("combine", [0, True], "no cluster True"),
    ],
)
def test_a_bad_request_gets_one_clear_error(fitted, method, argument, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(fitted[0], method)(argument)
