from datetime import time

import numpy as np
import pandas as pd
import pytest

from coterie.explain.naming import shortened
from tests.explain.told import ToldSets, ToldTable


def names(labels, frame):
    return list(ToldTable(labels).fit(frame).describe()["name"])


def test_a_range_holds_just_the_values_that_it_names():
    ages = np.repeat(np.arange(20, 50), 3)
    labels = (ages > 30).astype(int) + (ages > 40)
    assert names(labels, pd.DataFrame({"age": ages})) == ["low age", "age 31 to 40", "high age"]
    assert names(labels, pd.DataFrame({"x": ages / 10}))[1] == "3 < x <= 4"


def test_a_range_with_one_value_is_named_by_it():
    classes = np.repeat([1, 2, 3], 30)
    assert names(classes - 1, pd.DataFrame({"class": classes})) == ["class=1", "class=2", "class=3"]


def test_of_categories_that_mark_the_same_rows_the_plainest_is_the_name():
    labels = np.repeat([0, 1, 2], 30)
    extras = np.where(labels, np.tile(["Yes", "No"], 45), "No internet service")
    frame = pd.DataFrame({"backup": extras, "support": extras})
    frame["internet"] = np.array(["No", "DSL", "Fibre"])[labels]
    assert names(labels, frame)[0] == "internet=No"


def test_high_is_not_said_of_what_few_rows_have():
    row = np.arange(400)
    frame = pd.DataFrame({"x": np.where(row < 60, 100 + row, row % 10), "y": row / 7 % 1})
    assert names((row >= 200).astype(int), frame)[0].startswith("more often x > ")


def test_the_higher_of_two_high_clusters_is_very_high():
    labels = np.repeat([0, 1, 2], [200, 60, 20])
    frame = pd.DataFrame({"spend": np.r_[0:200, 1000:1060, 1055:1075], "y": labels == 2})
    frame.loc[200:229, "spend"] = range(1030, 1000, -1)
    assert names(labels, frame)[2].count("very high spend") == 1


def test_no_two_clusters_share_a_name():
    random = np.random.default_rng(0)
    found = names(random.integers(12, size=3000), random.random((3000, 1)))
    assert len(set(found)) == 12


def test_times_of_day_read_as_times():
    moments = [time(hour, minute) for hour in (7, 12, 19) for minute in range(5, 55, 3)]
    described = ToldTable(np.repeat([0, 1, 2], 17)).fit(pd.DataFrame({"at": moments})).describe()
    assert described["name"][0] == "early at"
    assert all(pd.Series(described["rule"]).str.fullmatch(r"(\d\d:00 < )?at (<=|>) \d\d:00"))
    assert described["typical_row"][1].startswith("at=12:")


@pytest.mark.parametrize(
    "question", ["How satisfied are you with the {}?", "{} is important to me when I choose a shop"]
)
def test_long_questions_shorten_to_the_part_that_differs(question):
    parts = ["price", "speed of delivery", "speed of refunds"]
    columns = [question.format(part) for part in parts]
    assert shortened([*columns, "age"]) == dict(zip(columns, parts, strict=True))
    frame = pd.DataFrame(dict.fromkeys(columns, 3), index=range(40))
    frame[columns[0]] = [1, 2, 4, 5] * 10
    assert names([0, 0, 1, 1] * 10, frame) == ["low price", "high price"]


def tickets():
    openings = ["But why is it that", "I think that", "Could it be that", "Hello,"]
    topics = ["the exchange rate is {}", "my card payment was {}", "that top up has {} but why"]
    endings = ["wrong", "odd", "gone", "late", "slow"]
    texts = [f"{a} {b.format(c)}" for b in topics for a in openings for c in endings]
    return pd.DataFrame({"text": texts, "team": np.repeat(["a", "b", "c"], 20)}), np.arange(
        60
    ) // 20


def test_text_is_named_by_phrases_and_quoted():
    frame, labels = tickets()
    model = ToldSets(labels, ignore="team").fit(frame.assign(id=range(60)), text="text")
    described = model.describe()
    assert "profile_id" not in described and "id" not in set(model.profile()["column"])
    assert list(described["name"]) == ["exchange rate", "card payment", "top up"]
    said = " ".join([*described["traits"], *described["rule"], *model.importance()["item"]])
    assert not {"but", "that", "why", "the"} & set(said.split())
    assert described["profile_team"][1] == "b (100% vs 0%)"
    texts = model._summary().explained[0].exemplar.texts
    assert len(set(texts)) == 5 and set(texts) <= set(frame.text[:20])


def test_vectors_are_named_by_their_text_and_never_by_a_dimension(tmp_path):
    frame, labels = tickets()
    frame["vector"] = list(np.random.default_rng(0).normal(5 * np.eye(16)[labels]))
    model = ToldTable(labels, ignore="team").fit(frame, kind="vectors", text="text")
    assert list(model.describe()["name"]) == ["exchange rate", "card payment", "top up"]
    assert "has exchange" in model.explain(frame)["reasons"][0]
    bare = ToldTable(labels).fit(np.stack(frame.vector), kind="vectors")
    assert bare.describe().select("name", "rule").rows()[2] == ("cluster 2", None)
    for each in model, bare:
        each.report(tmp_path / "report.html")
        assert "x0" not in str(each) + (tmp_path / "report.html").read_text()
    for ask in bare.to_sql, bare.importance:
        with pytest.raises(ValueError, match="vector"):
            ask()


def test_a_log_cluster_shows_its_template():
    users = ["ann", "bob", "eve", "joe"]
    lines = [
        f"Accepted password for {users[n % 4]} from 10.0.{n}.7 port {4000 + n}" for n in range(40)
    ]
    lines += [f"job|id={n}|state=done in {n}.5 ms" for n in range(40)]
    model = ToldSets(np.arange(80) // 40).fit(pd.DataFrame({"line": lines}), text="line")
    assert list(model.describe()["template"]) == [
        "Accepted password for <*> from <*> port <*>",
        "job|id=<*>|state=done in <*> ms",
    ]
