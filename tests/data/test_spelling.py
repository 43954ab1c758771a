from functools import reduce

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.data.schema import Schema
from coterie.data.spelling import key_of

SEXES = ["male", "Male", "Male", " MALE ", "Female", " "]


@pytest.mark.parametrize(
    "spellings",
    [
        ["New York", "new  york", " NEW\N{NO-BREAK SPACE}YORK\t", "\ufeffNew York"],
        ["Café", "CAFE\N{COMBINING ACUTE ACCENT}"],
        ["ab12", "\uff21\uff22\uff11\uff12"],
        ["Poppy's", "POPPY\u2019S"],
        ["Straße", "STRASSE"],
        [1, "1", "1.0", " 1.00"],
        [True, "true", "TRUE"],
        ["a", " a"],
    ],
)
def test_spellings_of_one_value_share_a_key(spellings):
    assert len(set(map(key_of, spellings))) == 1


@pytest.mark.parametrize(
    "values", [["a", "A"], ["aa", "Aa", "AA"], ["1m", "1M"], ["1.1", "1.10"], ["7", "007"]]
)
def test_case_and_zeros_that_carry_meaning_are_kept(values):
    assert len(set(map(key_of, values))) == len(values)


def test_a_category_is_shown_in_its_commonest_spelling_and_knows_the_others():
    column = Schema.learn(pd.DataFrame({"sex": SEXES}))[1].columns["sex"]
    assert column.categories.values.tolist() == ["Male", "Female"]
    assert column.values.tolist() == [0, 0, 0, 0, 1, -1]
    assert column.categories.spellings("Male") == ("Male", "male", " MALE ")
    assert not len(column.categories.take(np.array([1])).other_spellings)


def test_two_spellings_of_an_item_in_one_row_add_up():
    rows = Schema.learn([["Tea", "tea ", "jam"], ["Tea"]], kind="sets")[1]
    assert (list(rows), rows.counts.tolist()) == ([["Tea", "jam"], ["Tea"]], [2, 1, 1])


@pytest.mark.parametrize("kind", ["table", "sets"])
def test_batches_agree_whichever_spelling_each_holds(kind):
    frame = pd.DataFrame({"sex": SEXES})
    schema, whole = Schema.learn(frame, kind=kind)
    batches = [schema.read(frame[row : row + 1], "Model") for row in range(len(frame))]
    assert [batch.hashes()[0] for batch in batches] == whole.hashes().tolist()
    joined = reduce(type(whole).followed_by, batches)
    known = joined.items if kind == "sets" else joined.columns["sex"].categories
    assert len(known) == 2
    seen = [each if kind == "table" else each[1] for each in known.spellings(known.values[0])]
    assert set(seen) >= set(SEXES[:4])


def test_ids_are_not_folded():
    frame = pd.DataFrame({"x": [1, 2, 3], "id": ["ab", "AB", "Ab"]})
    ids = Schema.learn(frame, ignore="id")[1].passthrough.columns["id"]
    assert len(ids.categories) == 3


@pytest.mark.parametrize(
    "method", [coterie.SetClusterer(2), coterie.TableClusterer(2), coterie.CABOSFV()]
)
def test_a_saved_model_takes_any_spelling_of_its_codes(method, tmp_path):
    frame = pd.DataFrame({"code": ["1", "2"] * 40, "city": ["Rome", "Oslo"] * 40})
    model = method.fit(frame)
    model.save(tmp_path / "model")
    later = pd.DataFrame({"code": [1.0, 2.0], "city": ["ROME ", "oslo"]})
    assert coterie.load(tmp_path / "model").predict(later).tolist() == model.labels_[:2].tolist()
    assert sorted(model.labels_[:2]) == [0, 1]
