import pickle

import dask.bag
import numpy as np
import pandas as pd
import pytest

import coterie
from coterie import DataError
from coterie.data import embedding
from coterie.data.batches import Stream
from coterie.data.schema import Schema

MODEL = "Xenova/all-MiniLM-L6-v2"
TEXTS = [f"{topic} {n}" for n in range(30) for topic in ("lost my card", "where is the parcel")]


class LetterCounts:
    """Stands in for a sentence model, and records what it is asked."""

    width = 26

    def __init__(self):
        self.asked = []

    def encode(self, texts, n_done, n_all):
        self.asked.extend(texts)
        return np.array([[text.count(chr(97 + n)) for n in range(26)] for text in texts], "f4")


@pytest.fixture
def letters(monkeypatch):
    monkeypatch.setattr(embedding, "_load", lambda name, may_download: model)
    model = LetterCounts()
    return model


@pytest.fixture(scope="module")
def folder():
    try:
        return embedding._folder_of(MODEL, may_download=True)
    except DataError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(
    "data",
    [
        TEXTS * 2,
        Stream(lambda: [TEXTS[:25], TEXTS]),
        dask.bag.from_sequence(TEXTS * 2, npartitions=3),
    ],
    ids=["memory", "stream", "dask"],
)
def test_a_fit_embeds_each_text_once(letters, data):
    with dask.config.set(scheduler="threads"):
        model = coterie.cluster(data, embed="letters")
        assert len(set(np.asarray(model.labels_))) == 2
    assert sorted(letters.asked) == sorted(TEXTS)
    assert b"parcel 7" not in pickle.dumps(model._model.schema)


def test_each_row_gets_the_vector_of_its_text(letters):
    frame = pd.DataFrame({"id": range(4), "note": ["b", None, "aa", "b"]})
    schema, rows = Schema.learn(frame, kind="vectors", embed="letters")
    assert rows.matrix[:, :2].tolist() == [[0, 1], [0, 0], [2, 0], [0, 1]]
    assert np.array_equal(schema.read(rows.matrix, "Model").matrix, rows.matrix)
    with pytest.raises(DataError, match="needs column 'note'"):
        schema.read(frame[["id"]], "Model")


def test_a_loaded_model_downloads_nothing(letters, monkeypatch, tmp_path):
    coterie.cluster(TEXTS, embed="some/model").save(tmp_path / "model")
    monkeypatch.undo()
    calls = []

    def not_cached(name, local_files_only, **options):
        calls.append(local_files_only)
        raise FileNotFoundError

    monkeypatch.setattr("huggingface_hub.snapshot_download", not_cached)
    with pytest.raises(DataError, match="'some/model', which is not on this machine"):
        coterie.load(tmp_path / "model").predict(TEXTS)
    assert calls == [True]


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(DataError, match="No sentence model was found"):
        coterie.cluster(TEXTS, embed=tmp_path)


def test_a_real_model_puts_paraphrases_together(folder, tmp_path):
    texts = ["My card was stolen", "Someone took my credit card", "It will rain today", "a " * 900]
    vectors = Schema.learn(texts, kind="vectors", embed=str(folder))[1].matrix
    assert vectors.shape == (4, 384)
    assert vectors[0] @ vectors[1] > 0.6 > 0.2 > vectors[0] @ vectors[2]
    model = coterie.cluster(TEXTS, 2, embed=MODEL)
    model.save(tmp_path / "model")
    later = coterie.load(tmp_path / "model").predict(TEXTS[:2])
    assert later.tolist() == model.labels_[:2].tolist()
