import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import coterie
from coterie.data.batches import Stream
from coterie.explain import confidence
from coterie.explain.misfit import predict_with_notes
from tests.explain.reading import rows_meeting
from tests.explain.told import Banded, ToldSets, ToldTable, banded, baskets, customers
from tests.samples import table


@pytest.mark.parametrize(
    ("structure", "words"),
    [("groups", "real groups"), ("continuum", "no gaps"), ("none", "no groups")],
)
def test_the_verdict_comes_first(structure, words):
    model = Banded(structure).fit(banded())
    plain = json.loads(json.dumps(model._summary().as_json()))
    assert model.structure_ == structure == next(iter(plain.values()))
    assert words in plain["verdict"]
    assert plain["verdict"] in " ".join(str(model).split("\n\n")[0].split())
    assert list(model.describe()["stability"]) == [0.9, 0.8, 0.7, 0.6]


def test_a_row_is_told_its_cluster_the_next_and_why():
    frame = banded()
    model, rows = Banded().fit(frame), frame[::-1]
    lines, chances = model.explain(rows), np.sort(model.predict_proba(rows), axis=1)
    assert lines.index.equals(rows.index)
    assert list(lines["cluster"]) == list(model.predict(rows))
    assert list(lines["name"]) == list(model.describe()["name"][lines["cluster"]])
    assert np.allclose(lines[["runner_up_confidence", "confidence"]], chances[:, -2:], atol=1e-3)
    assert ((lines["runner_up"] - lines["cluster"]).abs() == 1).all()
    for at, reasons in list(enumerate(lines["reasons"]))[:60]:
        like, _, missed = reasons.removesuffix(".").partition(". Unlike ")
        row = rows[at : at + 1]
        assert all(rows_meeting(each, row)[0] for each in like.split(": ")[1].split("; "))
        assert not any(rows_meeting(each, row)[0] for each in missed.split(": ")[1].split("; "))


def test_blocks_and_streams_are_explained_alike(monkeypatch):
    frame = pl.from_pandas(banded())
    model = Banded().fit(frame)
    whole = model.explain(frame)
    monkeypatch.setattr(confidence, "BLOCK_CELLS", 150)
    stream = Stream(lambda: [frame[:90], frame[:0], frame[90:]])
    assert model.explain(stream).equals(whole)
    assert np.array_equal(model.predict_proba(stream), model.predict_proba(frame))
    assert model.explain(frame[:0]).schema == whole.schema


def test_a_row_in_no_cluster_is_told_which_cell_is_odd():
    rows = pd.DataFrame({"x": [900, -70, np.nan, np.nan], "plan": ["gold", "gold", "tin", None]})
    lines = Banded().fit(banded()[["x", "plan"]]).explain(rows)
    expected = ["x is above the usual", "x is below", "plan has a value that is", "no usable cell"]
    assert all(part in told for part, told in zip(expected, lines["reasons"], strict=True))
    assert lines[["cluster", "confidence", "runner_up"]].eq([-1, 0, -1]).all(axis=None)
    model = ToldSets([0, 1]).fit([["a"], ["b"]])
    assert model.explain([[], ["c"]])["reasons"].to_list() == [
        "It has no items.",
        "It shares too few items with any cluster.",
    ]


def test_importance_ranks_what_decides_over_what_goes_along_over_noise():
    ranked = Banded().fit(banded(2000)).importance()
    assert list(ranked["column"]) == ["x", "plan", "noise"]
    x, plan, noise = ranked["importance"]
    assert x > 0.85 and 0.2 < plan < 0.5 and noise < 0.01
    rows = [["common", f"own{n % 2}", f"noise{n // 2 % 3}"] for n in range(60)]
    ranked = ToldSets([0, 1] * 30).fit(rows).importance()
    expected = {"own0": 1, "own1": 1, "common": 0, "noise0": 0, "noise1": 0, "noise2": 0}
    assert dict(ranked.rows()) == pytest.approx(expected)


def by_cluster(profile, column, statistic, value=None):
    lines = profile[(profile["column"] == column) & (profile["statistic"] == statistic)]
    (line,) = (lines if value is None else lines[lines["value"] == value]).to_dict("records")
    return [line[name] for name in profile.columns[3:]]


@pytest.mark.parametrize("in_batches", [False, True])
def test_a_profile_equals_a_group_by(in_batches):
    frame, labels = customers()
    model = ToldTable(labels).fit(frame.drop(columns=["spend", "churned"]))
    profile = model.profile(Stream(lambda: [frame[:7], frame[7:]]) if in_batches else frame)
    assert list(profile.columns[3:]) == ["all", "0", "1", "2", "3", "-1"]

    def expected(column, how):
        grouped = column.groupby(model.labels_).agg(how)
        return pytest.approx([column.agg(how), *grouped[[0, 1, 2, 3, -1]]])

    assert by_cluster(profile, "rows", "count") == expected(frame.visits, "size")
    assert by_cluster(profile, "spend", "mean") == expected(frame.spend, "mean")
    assert by_cluster(profile, "spend", "share") == expected(frame.spend / frame.spend.sum(), "sum")
    assert by_cluster(profile, "spend", "missing") == expected(frame.spend.isna(), "mean")
    assert by_cluster(profile, "churned", "rate") == expected(frame.churned, "mean")
    assert by_cluster(profile, "plan", "rate", "gold") == expected(frame.plan == "gold", "mean")


def test_items_and_tables_of_categories_are_profiled():
    rows, labels = baskets()
    model = ToldSets(labels).fit(rows)
    (rate,) = model.profile(rows).filter(value="item5")["1"]
    assert rate == pytest.approx(np.mean([("item5" in r) for r in rows], where=model.labels_ == 1))
    frame = customers()[0][["plan", "member"]]
    profile = ToldSets((frame.plan == "gold").astype(int)).fit(frame).profile()
    assert by_cluster(profile, "plan", "rate", "gold")[1:] == [0, 1]


def test_whole_weights_give_the_sizes_and_rates_of_repeated_rows():
    frame = banded(200).assign(paid=lambda f: f.x**2, w=lambda f: 1 + 3 * (f.plan == "gold"))
    weighted = coterie.TableClusterer(3, ignore="paid").fit(frame, sample_weight="w")
    repeated = frame.loc[frame.index.repeat(frame.w)].drop(columns="w")
    kept = ["size", "share", "traits", "precision", "recall", "measured_on"]
    for described in weighted.describe(), weighted.describe(frame):
        pd.testing.assert_frame_equal(
            described[kept], weighted.describe(repeated)[kept], check_dtype=False
        )
    ours, theirs = (weighted.profile(each).query("column != 'w'") for each in (frame, repeated))
    pd.testing.assert_frame_equal(ours, theirs)


def test_a_default_works_in_a_pipeline_and_a_search():
    frame, truth = table()
    pipeline = make_pipeline(coterie.TableClusterer(), LogisticRegression())
    assert pipeline.fit(frame, truth).score(frame, truth) == 1
    features = coterie.TableClusterer().set_output(transform="pandas").fit_transform(frame)
    assert list(features) == [f"cluster_{number}" for number in range(4)]
    search = GridSearchCV(coterie.TableClusterer(), {"n_clusters": [1, 4]}, cv=2).fit(frame)
    assert search.best_params_ == {"n_clusters": 4}


def test_rows_near_borders_score_lower():
    model = Banded().fit(banded()[["x"]])
    middles = pd.DataFrame({"x": [5, 15, 25, 35]})
    assert model.score(middles) > 0.99 > 0.6 > model.score(middles + 4.9) > 0


def test_predict_says_what_is_unlike_the_fitted_rows():
    frame = banded()
    model = Banded().fit(frame)._with_rules()
    assert predict_with_notes(model, frame)[1] == ["Assigned 400 rows."]
    later = frame.assign(plan=frame.plan.replace("gold", "Premium"), noise=np.nan, x=frame.x * 100)
    labels, notes = predict_with_notes(model, later)
    assert f"{(labels < 0).sum()} (" in notes[0]
    for part in "'x' is far outside", "rows: 'Premium'", "'noise' is empty":
        assert part in " ".join(notes)
