import numpy as np
import pandas as pd
import pytest

import coterie
from tests.explain.test_sql import HOSTILE, labels_by, store
from tests.explain.told import baskets, customers


def assert_exact(database, model, frame, rows=None, **names):
    store(database, frame)
    found = labels_by(database, model.to_sql(exact=True, **names))
    assert np.mean(found == model.predict(frame if rows is None else rows)) >= 0.995
    return found


@pytest.mark.parametrize("outliers", ["mark", "assign"])
def test_a_table_of_every_kind_of_column_with_gaps_and_far_rows(database, outliers):
    frame, labels = customers(300)
    frame["tick"] = np.where(labels == 1, "Yes", None)
    frame["scale"] = np.array(["Disagree", "Neutral", "Agree", "Strongly agree"])[labels]
    frame = frame.rename(columns={"spend": HOSTILE[1]}).replace("gold", HOSTILE[0])
    model = coterie.TableClusterer(5, outliers=outliers).fit(frame).rename({0: "VIP"})
    frame.loc[0, HOSTILE[1]], frame.loc[1, "plan"] = 1e12, "new"
    store(database, frame)
    found = [row[-2] for row in sorted(database.execute(model.to_sql(exact=True)).fetchall())]
    assert np.mean(found == model.predict(frame)) >= 0.995
    assert (found[0] == -1) == (outliers == "mark")


def test_dates_with_times_and_a_row_of_empty_cells(database):
    hours = np.random.default_rng(0).normal(np.repeat([0, 30, 60], 50), 4)
    frame = pd.DataFrame({"at": pd.Timestamp("2024-02-28") + pd.to_timedelta(hours.round(2), "h")})
    model = coterie.TableClusterer(3).fit(frame)
    frame.loc[0, "at"] = pd.NaT
    assert set(assert_exact(database, model, frame)) == {-1, 0, 1, 2}


@pytest.mark.parametrize("n_clusters", [None, 7])
@pytest.mark.parametrize("outliers", ["mark", "assign"])
def test_a_long_table_of_items(database, n_clusters, outliers):
    rows = [[item.replace("item0", HOSTILE[0]) for item in row] for row in baskets(300)[0]]
    model = coterie.SetClusterer(outliers=outliers).fit(rows)
    model = model.recut(n_clusters) if n_clusters else model
    rows += [["new"], [], ["item6", "item12", "item12", "item12"], ["item6", *"abcdefghijklmnop"]]
    lines = [(id, item) for id, row in enumerate(rows) for item in [*row, None]]
    assert_exact(database, model, pd.DataFrame(lines, columns=["id", "item"]), rows)


@pytest.mark.parametrize("form", ["cells", "counts"])
def test_columns_that_are_sets(database, form):
    rows, labels = baskets(200)
    frame = pd.DataFrame({f"item{n}": [f"item{n}" in row for row in rows] for n in range(20)})
    if form == "cells":
        frame = frame.map({True: "y", False: "n"}.get).assign(kind=np.array(HOSTILE)[labels])
        frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)
    else:
        frame[frame.columns[::2]] = frame[frame.columns[::2]].mul(labels + 1.0, axis=0)
    assert len(set(assert_exact(database, coterie.SetClusterer(4).fit(frame), frame))) >= 4


@pytest.mark.parametrize("name", ["titanic", "personality", "employees"])
def test_on_customers(real_data, database, name):
    frame = pd.read_csv(real_data / "customers" / f"{name}.csv.gz")
    assert_exact(database, coterie.cluster(frame), frame[:600])


def test_the_papers_methods_have_none():
    with pytest.raises(ValueError, match="no exact SQL"):
        coterie.CABOSFV().fit([["a"]] * 2).to_sql(exact=True)
