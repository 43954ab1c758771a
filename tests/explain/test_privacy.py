"""What is planted in one row, or in a few, reaches nothing that is handed on."""

import copy
import json
import pickle
import struct
import zipfile

import numpy as np
import pytest

import coterie
from coterie.explain.matching import Matcher
from tests.explain.told import ToldSets, ToldTable
from tests.samples import noisy_sets, table

each_size = pytest.mark.parametrize("n_rows", [20, 37, 300])
SECRET = b"@example.org"


def addresses(n_rows, seed=0):
    """Each is on one row, but the first is on four."""
    return [f"u{seed}x{max(row, 3)}@example.org" for row in range(n_rows)]


def people(n_rows, seed=0):
    frame, _ = table(n_rows, 2, seed)
    account = 10**11 + 1009 * np.random.default_rng(seed).permutation(n_rows) ** 3 + 7
    emails = addresses(n_rows, seed)
    return frame.assign(email=emails, contact=emails, account=account)


def stored(model, folder):
    model.save(folder / "model")
    return (folder / "model").read_bytes() + pickle.dumps(model)


def lives(make, fit, folder):
    """The model after a fit, an update in memory, one after loading, and a merge."""
    model = fit(make(0))
    yield model
    yield model.partial_fit(make(1))
    model.save(folder / "model")
    yield (model := coterie.load(folder / "model").partial_fit(make(2)))
    yield model.merge(fit(make(3)))


@each_size
def test_a_table_model_stores_no_address_and_no_ones_number(n_rows, tmp_path):
    def fit(frame):
        return coterie.TableClusterer(ignore=["contact", "account"]).fit(frame)

    numbers = np.concatenate(
        [people(n_rows, seed)[["a", "b"]].to_numpy().ravel() for seed in range(4)]
    )
    for model in lives(lambda seed: people(n_rows, seed), fit, tmp_path):
        content = stored(model, tmp_path)
        assert SECRET not in content
        assert not any(struct.pack(form, x) in content for x in numbers for form in ("<d", ">d"))


@each_size
def test_a_set_model_stores_no_rare_item(n_rows, tmp_path):
    def make(seed):
        rows = noisy_sets(n_rows, 2)[0]
        return [[*row, each] for row, each in zip(rows, addresses(n_rows, seed), strict=True)]

    for model in lives(make, coterie.SetClusterer().fit, tmp_path):
        assert SECRET not in stored(model, tmp_path)


@each_size
@pytest.mark.parametrize("weight", [None, 9])
def test_no_term_singles_out_a_few_rows_even_if_they_are_a_cluster(n_rows, weight):
    frame = people(n_rows).drop(columns="contact").sort_values("account", ignore_index=True)
    frame["email"] = addresses(n_rows)
    labels = np.digitize(range(n_rows), [4, 12, 14, n_rows - 1])
    words = frame.assign(text=frame.email + " wrote in")[["text"]]
    weights = weight and np.full(n_rows, weight)
    models = [
        ToldTable(labels).fit(frame, sample_weight=weights),
        ToldSets(labels).fit([[each, "x"] for each in frame.email], sample_weight=weights),
        ToldSets(labels).fit(words, sample_weight=weights, text="text"),
    ]
    for model in (each._with_rules() for each in models):
        descriptions = model.explanation.descriptions
        assert "u0x" not in repr(model.explanation)
        matcher = Matcher(model.examples.rows, descriptions.items)
        met = [
            matcher.term(term).sum() for term in descriptions.terms if term not in descriptions.far
        ]
        assert min(met, default=5) >= 5


@each_size
def test_reports_quote_no_id_and_no_ignored_cell(n_rows, tmp_path):
    frame = people(n_rows)
    frame.loc[0, "a"] = 1e6  # an odd row, which is quoted
    model = coterie.TableClusterer(ignore=["contact", "account"]).fit(frame)
    assert "email" in model.columns_left_out_
    for data in None, frame:
        model.report(tmp_path / "report.html", data)
        model.report(tmp_path / "report.xlsx", data)
        model.compare(frame, people(n_rows, 1), "account", report=tmp_path / "changes.html")
        with zipfile.ZipFile(tmp_path / "report.xlsx") as book:
            text = b"".join(map(book.read, book.namelist())).decode()
        text += "".join(page.read_text() for page in tmp_path.glob("*.html"))
        text += (
            json.dumps(model._summary(data).as_json()) + model.profile(data).to_csv() + str(model)
        )
        assert SECRET.decode() not in text
        assert not any(f"{account}" in text for account in frame.account)


def test_a_pickle_keeps_labels_and_rules_and_a_copy_keeps_the_rows():
    frame, _ = table()
    model = coterie.TableClusterer().fit(frame)
    thawed = pickle.loads(pickle.dumps(model))
    assert np.array_equal(thawed.labels_, model.labels_)
    assert thawed.to_sql() == model.to_sql()
    assert thawed.describe()["typical_row"].isna().all()
    for kept in model, copy.copy(model), copy.deepcopy(model):
        assert kept.describe()["typical_row"].notna().all()
