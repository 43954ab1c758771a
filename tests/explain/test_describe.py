import json
import re
import subprocess
import sys
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import NotFittedError

import coterie
from coterie.data import sample
from coterie.data.batches import Stream
from coterie.explain import counting
from coterie.report.terminal import as_text
from tests.explain.reading import rows_meeting
from tests.explain.told import ToldSets, ToldTable, baskets, customers


def records(described):
    return (
        described.to_dicts()
        if isinstance(described, pl.DataFrame)
        else described.to_dict("records")
    )


def assert_recounts(described, data, labels):
    """Every stated figure, from the words of the rule or trait."""
    assert len(described)
    for row in records(described):
        if not row["size"]:
            continue
        inside, met = labels == row["cluster"], np.array(rows_meeting(row["rule"], data))
        assert (row["size"], row["measured_on"]) == (inside.sum(), len(labels))
        assert row["share"] == inside.mean()
        assert row["precision"] == inside[met].mean()
        assert row["recall"] == met[inside].mean()


def table_model(seed=0):
    frame, labels = customers(seed=seed)
    return ToldTable(labels).fit(frame), frame


def basket_model(seed=0):
    rows, labels = baskets(seed=seed)
    return ToldSets(labels).fit(rows), rows


def cell_model(seed=0):
    frame, labels = customers(seed=seed)
    frame = frame[["visits", "plan", "member", "churned"]]
    return ToldSets(labels).fit(frame), frame


@pytest.mark.parametrize("make", [table_model, basket_model, cell_model])
@pytest.mark.parametrize("seed", range(3))
def test_stated_rates_equal_a_recount_from_the_words(make, seed):
    model, data = make(seed)
    assert_recounts(model.describe(), data, model.labels_)
    for cluster in model._summary().as_json()["clusters"]:
        inside = model.labels_ == cluster["cluster"]
        assert cluster["traits"]
        for trait in cluster["traits"]:
            met = np.array(rows_meeting(trait["text"], data))
            assert (trait["inside"], trait["outside"]) == (met[inside].mean(), met[~inside].mean())
            assert trait["inside"] > trait["outside"]


@settings(max_examples=40)
@given(st.data())
def test_any_small_table_is_described_truly(data):
    n_rows = data.draw(st.integers(1, 12))

    def column(values):
        return data.draw(st.lists(values, min_size=n_rows, max_size=n_rows))

    frame = pd.DataFrame(
        {
            "a": column(st.floats()),
            "b": column(st.integers(-3, 3)),
            "c": column(st.sampled_from(["x", "y", None])),
        }
    )
    model = ToldTable(column(st.integers(0, 2))).fit(frame)
    assert_recounts(model.describe(), frame, model.labels_)


@pytest.mark.parametrize("make", [table_model, basket_model])
def test_a_sample_is_named_and_data_is_recounted_whole(make, monkeypatch):
    monkeypatch.setattr(sample, "EXPLAINING_ROWS", 150)
    monkeypatch.setattr(counting, "BLOCK_ROWS", 64)
    model, data = make()
    assert set(model.describe()["measured_on"]) == {150}
    assert "a sample of 150 rows" in as_text(model._summary(), 200)
    assert list(model.describe(data)["rule"]) == list(model.describe()["rule"])
    assert_recounts(model.describe(data), data, model.labels_)
    assert_recounts(model.describe(data[:200]), data[:200], model.labels_[:200])
    stream = Stream(lambda: [data[:130], data[130:130], data[130:]])
    assert_recounts(model.describe(stream), data, model.labels_)


def test_a_dask_collection_is_recounted_whole():
    dask_frames = pytest.importorskip("dask.dataframe")
    model, frame = table_model()
    assert_recounts(model.describe(dask_frames.from_pandas(frame, 3)), frame, model.labels_)


def test_a_cluster_that_the_data_lacks_has_no_recall():
    model, rows = basket_model()
    described = model.describe([row for row, c in zip(rows, model.labels_, strict=True) if c != 1])
    assert described.select("size", "recall", "typical_row").row(1) == (0, None, None)
    with pytest.raises(coterie.DataError, match="no rows"):
        model.describe([])


def test_the_frame_is_of_the_library_that_was_fitted_on():
    frame, labels = customers()
    from_pandas = ToldTable(labels).fit(frame).describe()
    from_polars = ToldTable(labels).fit(pl.from_pandas(frame)).describe()
    assert isinstance(from_pandas, pd.DataFrame)
    assert from_pandas.replace({np.nan: None}).to_dict("records") == from_polars.to_dicts()


def test_the_typical_row_is_a_real_row_of_the_cluster_that_meets_its_rule():
    model, rows = basket_model()
    label_of = dict(zip(map(frozenset, rows), model.labels_, strict=True))
    for cluster in model._summary().as_json()["clusters"]:
        typical = cluster["portrait"]["items"]
        assert label_of[frozenset(typical)] == cluster["cluster"]
        assert rows_meeting(cluster["rule"], [typical]) == [True]


def test_the_typical_row_of_a_table_has_middling_numbers():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 5, 101, 102, 190]})
    described = ToldTable([0] * 5 + [1] * 3).fit(frame).describe()
    assert list(described["typical_row"]) == ["x=3", "x=102"]
    assert list(described["name"]) == ["low x", "high x"]


def test_ignored_columns_are_profiled_and_left_out_ones_named_but_neither_makes_rules():
    frame, labels = customers()
    frame = frame.assign(kind=[f"k{label}" for label in labels], twice=labels * 2.5)
    frame = frame.assign(noisy=labels + np.linspace(0, 0.1, len(labels)))
    model = ToldTable(labels, ["kind", "noisy"], {"twice": "is a leak"}).fit(frame)
    described = model.describe()
    assert described["profile_kind"][2] == "k2 (100% vs 0%)"
    assert described["profile_noisy"][2].startswith("median 2.05")
    assert not re.search("kind|twice|noisy", " ".join(described["rule"] + described["traits"]))
    assert "Left out: twice (is a leak)." in str(model)
    assert list(model.describe(frame.drop(columns=["twice", "kind"]))["size"]) == list(
        described["size"]
    )


def test_columns_that_echo_one_another_give_way_in_a_name():
    random = np.random.default_rng(0)
    labels = np.arange(600) % 2
    spend = random.normal(3 * labels)
    frame = pd.DataFrame({"spend": spend, "tax": spend / 5, "age": random.normal(-2 * labels)})
    assert re.fullmatch(
        "high (spend|tax), low age", ToldTable(labels).fit(frame).describe()["name"][1]
    )


def test_a_cluster_that_no_short_rule_fits_says_so():
    random = np.random.default_rng(0)
    model = ToldTable(random.integers(8, size=2000)).fit(random.random((2000, 3)))
    assert set(model.describe()["note"]) == {"no short rule fits"}
    assert "no short rule fits; closest:" in str(model)
    assert set(table_model()[0].describe()["note"]) == {None}


@pytest.mark.parametrize("seed", range(5))
def test_a_rule_worth_less_than_its_terms_is_still_stated_truly(seed):
    random = np.random.default_rng(seed)
    rows = [[f"item{n}" for n in np.flatnonzero(row)] for row in random.random((600, 12)) < 0.5]
    frame = pd.DataFrame(random.integers(4, size=(600, 6)), columns=list("abcdef"))
    labels = np.where(random.random(600) < 0.9, 0, random.integers(20, size=600))
    for model, data in (ToldSets(labels), rows), (ToldTable(labels), frame):
        assert_recounts(model.fit(data).describe(), data, model.labels_)


def test_one_cluster_and_no_cluster():
    whole = ToldSets([0, 0]).fit([["a"], ["b"]]).describe()
    assert whole.select("rule", "precision", "recall").rows() == [("every row", 1.0, 1.0)]
    nothing = ToldSets([-1, -1]).fit([["a"], ["b"]])
    assert nothing.describe().is_empty()
    assert re.search("2 +100% +no cluster", str(nothing))


def test_retired_numbers_get_no_row():
    model = ToldSets([0, 0, 3]).fit([["a"], ["a"], ["b"]])
    assert model.describe().select("cluster", "rule").rows() == [(0, "has a"), (3, "has b")]


def test_of_very_many_clusters_only_those_that_the_sample_shows_are_explained(tmp_path):
    labels = np.concatenate([np.zeros(5_000, int), np.repeat(np.arange(1, 50_001), 2)])
    rows = sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
    model = ToldSets(labels.tolist()).fit(rows)
    described = model.describe()
    assert described["size"].to_list() == np.bincount(labels).tolist()
    assert described["rule"][0] == "has x0"
    seen = np.bincount(model._model.examples.groups, minlength=len(described))
    ruled = described["rule"].is_not_null().to_numpy()
    assert (seen[ruled][1:] == 2).all()
    assert set(described.filter(~ruled)["note"]) == {"too few rows in the sample"}
    assert len(str(model).splitlines()) < 60
    model.report(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 3e6


def as_loaded(model, explanation):
    loaded = copy(model)
    tally = replace(model._model.tally, examples=None)
    loaded._fitted = replace(model._model, tally=tally, assignments=None, explanation=explanation)
    return loaded


def test_a_loaded_model_explains_itself_without_rows(tmp_path):
    frame, labels = customers()
    frame["email"] = [f"user{label}@example.org" for label in labels]
    model = coterie.TableClusterer(ignore="email").fit(frame)
    model.save(tmp_path / "model")
    loaded = coterie.load(tmp_path / "model")
    assert b"example.org" not in repr(model._with_rules().explanation).encode()
    kept = ["cluster", "size", "name", "traits", "rule", "precision", "recall", "measured_on"]
    assert loaded.describe()[kept].equals(model.describe()[kept])
    assert loaded.describe()["typical_row"].isna().all()
    assert loaded.describe(frame).equals(model.describe())
    assert loaded.to_sql() == model.to_sql()
    for data in None, frame:
        loaded.report(tmp_path / "report.html", data)
        assert ('id="map"' in (tmp_path / "report.html").read_text()) == (data is not None)
    with pytest.raises(ValueError, match=r"plot\(data\)"):
        loaded.plot()


def test_a_model_with_neither_rows_nor_rules_asks_for_data(tmp_path):
    model, frame = table_model()
    bare = as_loaded(model, None)
    assert bare._with_rules().explanation is None
    assert "no rules yet" in str(bare)
    assert [each["size"] for each in bare._summary().as_json()["clusters"]] == list(
        model.describe()["size"]
    )
    for ask in bare.describe, bare.to_sql, lambda: bare.report(tmp_path / "report.html"):
        with pytest.raises(ValueError, match=r"describe\(data\)"):
            ask()
    assert bare.describe(frame).equals(model.describe())
    assert bare.to_sql() == model.to_sql()


OLD = [["flour", "milk"]] * 8 + [["beer", "milk"]] * 6


def updated(tmp_path, batch):
    """Saved, loaded, given the batch, and saved and loaded again."""
    coterie.CABOSFV(0.1).fit(OLD).save(tmp_path / "model")
    coterie.load(tmp_path / "model").partial_fit(batch).save(tmp_path / "model")
    return coterie.load(tmp_path / "model")


def test_an_updated_model_keeps_its_rules_and_counts_them_on_the_new_rows_too(tmp_path):
    model = updated(tmp_path, OLD[:3])
    described = model.describe().select("size", "rule", "recall", "measured_on")
    assert described.rows() == [(11, "has flour", 1, 17), (6, "has beer", 1, 17)]
    assert "100.0 percent of the 17 rows" in model.to_sql()


def test_an_updated_model_learns_a_new_cluster_only_beside_other_rows(tmp_path):
    new = [["beer", "nuts"]] * 5
    assert updated(tmp_path, new).describe()["rule"].to_list() == ["has flour", "has beer", None]
    model = updated(tmp_path, new + OLD[5:11])
    described = model.describe().select("rule", "precision", "measured_on")
    assert described.rows()[1] == ("has beer", 9 / 14, 25)
    assert described.rows()[2][1:] == (1, 11)
    assert re.findall(r"THEN (\d)\n", model.to_sql()) == ["2", "0", "1"]


def test_merged_loaded_models_keep_the_first_ones_rules(tmp_path):
    coterie.CABOSFV(0.1).fit([["tea"]] * 6).save(tmp_path / "other")
    model = updated(tmp_path, OLD[:1]).merge(coterie.load(tmp_path / "other"))
    assert model.describe()["rule"].to_list() == ["has flour", "has beer", None]


def test_an_explanation_of_another_model_is_refused():
    (table, _), (sets, _) = table_model(), basket_model()
    saved = table._with_rules().explanation
    saved.require_fit(table._model.schema, 4)
    for schema, n_clusters in (table._model.schema, 5), (sets._model.schema, 4):
        with pytest.raises(ValueError, match="expected"):
            saved.require_fit(schema, n_clusters)


def test_json_is_plain():
    frame, labels = customers()
    plain = ToldTable(labels, ignore=["plan", "spend"]).fit(frame)._summary().as_json()
    assert json.loads(json.dumps(plain, allow_nan=False)) == plain
    assert plain["n_rows"] == 400
    assert plain["n_outliers"] == (labels < 0).sum()


def test_printing_keeps_to_its_width_and_cannot_steer_a_terminal():
    hostile = ["\x1b[2J\x9b31m", "two\nlines\r", "\u202egnp.exe", "w" * 500]
    text = as_text(ToldSets([0, 1, 2, 3]).fit([[item] for item in hostile])._summary(), 60)
    assert all(line.isprintable() and len(line) <= 60 for line in text.split("\n"))
    assert r"has \x1b[2J\x9b31m" in text


def test_print_and_notebooks_show_the_clusters_and_repr_stays_scikit_learns():
    model = coterie.CABOSFV()
    assert str(model) == "CABOSFV()"
    assert "sk-" in model._repr_mimebundle_()["text/html"]
    with pytest.raises(NotFittedError):
        model.describe()
    model.fit([["<b>flour"]] * 3 + [["beer"]] * 2)
    bundle = model._repr_mimebundle_(include=None, exclude=None)
    assert repr(model) == "CABOSFV()"
    assert "has beer (precision 100%, recall 100%)" in bundle["text/plain"] == str(model)
    assert "has &lt;b&gt;flour" in bundle["text/html"] == model._repr_html_()


def test_a_fit_that_is_never_explained_loads_none_of_it():
    program = (
        "import sys, coterie; coterie.CABOSFV().fit([['a'], ['a']]);"
        "print(*sorted(m for m in sys.modules if m.startswith(('coterie.explain.', 'jinja2'))))"
    )
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == []


@pytest.mark.parametrize("method", ["CABOSFV", "SetClusterer", "EntropyTrend", "TableClusterer"])
def test_every_method_is_explained(method, tmp_path):
    sets = method in ("CABOSFV", "SetClusterer")
    data = baskets()[0] if sets else customers()[0][["spend", "visits"]].dropna()
    model = getattr(coterie, method)().fit(data)
    assert_recounts(model.describe(), data, model.labels_)
    assert_recounts(model.describe(data), data, model.predict(data))
    model.report(tmp_path / "report.html")
    assert ('id="trend"' in (tmp_path / "report.html").read_text()) == (method != "CABOSFV")
