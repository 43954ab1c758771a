import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import coterie

random = np.random.default_rng(0)
FLAGS = random.random((80, 6)) < 0.4
REALS = random.normal(size=(80, 6))
LETTERS = random.choice([*"abc"], (80, 3))
IDS = np.arange(80) + 1000

SETS = {
    "lists": [["a", "b"], ["c"]] * 9,
    "lists of item numbers": [[1, 5, 9], [2, 6, 8]] * 9,
    "flags": FLAGS,
    "zeros and ones": FLAGS.astype(float),
    "zeros and ones as lists": FLAGS.astype(int).tolist(),
    "sparse counts": sparse.csr_array(FLAGS * 3),
    "categories": pd.DataFrame(LETTERS),
    "categories with an id": pd.DataFrame(LETTERS).assign(customer=IDS),
    "a column of lists": pl.DataFrame({"tags": [["a", "b"], ["c"]] * 9}),
}
TABLES = {
    "reals": REALS,
    "reals as lists": REALS.tolist(),
    "reals in a sparse matrix": sparse.csr_array(REALS),
    "whole numbers": random.integers(9, size=(80, 3)),
    "0/1 until the last row": np.vstack([FLAGS, np.full(6, 2)]),
    "mixed": pd.DataFrame(LETTERS).assign(size=REALS[:, 0]),
    "records": [
        {"kind": kind, "size": size} for kind, size in zip("ab" * 40, REALS[:, 0], strict=True)
    ],
}


@pytest.mark.parametrize("name", [*SETS, *TABLES])
def test_the_values_choose_the_default(name):
    data = (SETS | TABLES)[name]
    model = coterie.cluster(data)
    assert type(model) is (coterie.SetClusterer if name in SETS else coterie.TableClusterer)
    assert model.predict(data).tolist() == model.labels_.tolist()


def test_an_identifier_does_not_change_how_one_hot_columns_are_read():
    frame = pd.DataFrame(FLAGS, columns=[*"abcdef"])
    with_id = frame.assign(name=[f"row {number}" for number in IDS])
    assert (
        coterie.cluster(with_id, 3).labels_.tolist() == coterie.cluster(frame, 3).labels_.tolist()
    )


def test_an_ignored_column_does_not_take_part_in_the_choice():
    assert type(coterie.cluster(TABLES["mixed"], ignore="size")) is coterie.SetClusterer


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_choosing_the_default_gives_the_model_of_a_direct_fit(frame, tmp_path):
    data = frame({"a": LETTERS[:, 0], "note": IDS % 3, "b": LETTERS[:, 1], "c": FLAGS[:, 0]})
    coterie.cluster(data, ignore=[1]).save(tmp_path / "chosen")
    coterie.SetClusterer(ignore=[1]).fit(data).save(tmp_path / "direct")
    assert (tmp_path / "chosen").read_bytes() == (tmp_path / "direct").read_bytes()
