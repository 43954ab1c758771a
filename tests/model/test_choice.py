import dask.array
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pytest

import coterie
from coterie import DataError
from coterie.model.choice import choose_default

random = np.random.default_rng(0)
N = 200
WIDE = random.normal(size=(N, 200))
MESSAGES = [f"please tell me why order {n} has not come yet" for n in range(N)]
DATES = pd.to_datetime(random.integers(10**9, size=N), unit="s")
PEOPLE = pd.DataFrame(WIDE[:, :4], columns=["age", "income", "spend", "visits"])
ANSWERS = pd.DataFrame(random.integers(1, 6, (N, 200))).add_prefix("q")

CHOICES = {
    "embeddings": (WIDE, "vectors"),
    "embeddings as lists": (WIDE.tolist(), "vectors"),
    "short ones of length 1": (
        WIDE[:, :32] / np.linalg.norm(WIDE[:, :32], axis=1)[:, None],
        "vectors",
    ),
    "pixels": (
        (random.integers(256, size=(N, 196)) * (np.arange(196) > 30)).astype("u1"),
        "vectors",
    ),
    "numbered columns and an id": (pd.DataFrame(WIDE).assign(id=range(N)), "vectors"),
    "a narrow array": (WIDE[:, :40], "table"),
    "columns of many scales": (WIDE * np.geomspace(1, 1000, 200), "table"),
    "columns with names": (pd.DataFrame(WIDE).add_suffix("_level"), "table"),
    "many gaps": (np.where(WIDE > 2, np.nan, WIDE), "table"),
    "a long survey": (ANSWERS, "table"),
    "coordinates": (pl.DataFrame({"place": WIDE[:, :2]}), "table"),
    "a series of numbers": (PEOPLE["age"], "table"),
    "scores of which the last is often missing": (
        ANSWERS.iloc[:, :3].replace({"q2": {5: None}}),
        "table",
    ),
    "lists of item numbers and an id": (
        pl.DataFrame({"id": range(N), "items": [[1, 2, 3]] * N}),
        "sets",
    ),
    "padded item numbers": ([[1.0, 2.0], [2.0, np.nan], [3.0, 1.0]], "sets"),
    "strings": (MESSAGES, "text"),
    "an id, a message and a date": (
        pd.DataFrame({"id": range(N), "m": MESSAGES, "at": DATES}),
        "text",
    ),
    "a few messages and dates as text": (
        pd.DataFrame({"m": MESSAGES[:4] * 50, "at": [f"2020-01-{n % 28 + 1}" for n in range(N)]}),
        "text",
    ),
    "records that leave out missing cells": ([{"a": 1.5}, {"a": -2.5, "b": "x"}], "table"),
    "reviews with a rating": (pd.DataFrame({"stars": ANSWERS["q0"], "m": MESSAGES}), "text"),
    "measurements with a note": (PEOPLE.assign(note=MESSAGES), "table"),
    "names": (
        pd.DataFrame({"n": [f"Ms Ada Mary King{n}" for n in range(N)], "x": WIDE[:, 0]}),
        "table",
    ),
    "long answers from a list": (pd.DataFrame({"a": MESSAGES[:2] * 9, "b": [*"xyz"] * 6}), "sets"),
}


def kind_of(data, **options):
    settings, data = choose_default(data, **options)
    is_text = settings.text or getattr(data, "text", None)
    return "text" if settings.kind == "sets" and is_text else settings.kind


@pytest.mark.parametrize("name", CHOICES)
def test_the_data_chooses_its_kind(name):
    data, expected = CHOICES[name]
    assert kind_of(data) == expected


def test_options_overrule_the_choice():
    noted = CHOICES["measurements with a note"][0]
    assert kind_of(WIDE, kind="table") == "table"
    assert kind_of(noted, kind="vectors") == "vectors"
    assert kind_of(noted, kind="text") == kind_of(noted, text="note") == "text"
    assert kind_of(noted, columns="note") == "text"
    assert kind_of(CHOICES["reviews with a rating"][0], ignore="m") == "table"
    with pytest.raises(ValueError, match="kind must be"):
        coterie.cluster(WIDE, kind="vector")
    with pytest.raises(DataError, match="No column holds text"):
        coterie.cluster(WIDE, kind="text")


def test_an_xarray_is_its_array():
    xarray = pytest.importorskip("xarray")
    found = coterie.cluster(xarray.DataArray(WIDE[:, :3]), 2).labels_
    assert found.tolist() == coterie.cluster(WIDE[:, :3], 2).labels_.tolist()


LATE = np.repeat([0, 1, 2], [1500, 300, 300])
SIZES = np.where(LATE, 10 * LATE + random.random(len(LATE)), 0)
LISTS = [[] if group == 0 else [f"a{group}", f"b{group}"] for group in LATE]


def in_partitions(data):
    if isinstance(data, np.ndarray):
        return dask.array.from_array(data, ((0, 1500, 0, 600), -1))
    parts = [data[:0], data[:1500], data[:0], data[1500:]]
    if isinstance(data, list):
        return dask.bag.from_delayed([dask.delayed(part, traverse=False) for part in parts])
    return dask.dataframe.from_map(lambda n: parts[n], range(4), meta=data[:0])


@pytest.mark.parametrize(
    "data",
    [
        np.column_stack([SIZES, SIZES]),
        np.column_stack([SIZES, SIZES]).tolist(),
        pd.DataFrame({"x": SIZES, "y": SIZES}),
        pd.DataFrame(
            {"x": SIZES + 0.5, "y": pd.Series([None, "p", "q"], dtype=object)[LATE].values}
        ),
        pd.DataFrame({"tags": LISTS}),
        pd.DataFrame({"v": list(WIDE[LATE, :8])}),
        LISTS,
        [" ".join(row) for row in LISTS],
    ],
    ids=["array", "bag of floats", "zeros", "empty text", "lists", "vectors", "bag", "texts"],
)
def test_dask_gives_what_memory_gives_whatever_the_first_partition_holds(data):
    with dask.config.set({"scheduler": "threads", "dataframe.convert-string": False}):
        model, local = coterie.cluster(in_partitions(data)), coterie.cluster(data)
        assert (type(model), model._model.schema.kinds) == (type(local), local._model.schema.kinds)
        assert model.labels_.compute().tolist() == local.labels_.tolist()
        assert local.n_clusters_ > 1


def test_lists_that_dask_has_turned_into_text_are_still_lists():
    frame = pd.DataFrame({"tags": LISTS})
    found = coterie.cluster(dask.dataframe.from_pandas(frame, 3)).labels_.compute()
    assert found.tolist() == coterie.cluster(frame).labels_.tolist()


def test_labels_of_a_shuffled_dask_frame_are_in_its_order_or_refused():
    frame = pd.DataFrame({"x": SIZES, "tie": np.arange(len(LATE)) % 7})
    frame["rank"] = random.permutation(len(frame))
    spread = dask.dataframe.from_pandas(frame, 4)
    other = dask.dataframe.from_pandas(pd.DataFrame({"tie": range(7)}), 2)
    model = coterie.cluster(frame, columns="x")
    for shuffled in spread.sort_values("tie"), spread.merge(other), spread.set_index("tie"):
        with pytest.raises(DataError, match="Call persist"):
            coterie.cluster(shuffled, columns="x").labels_.compute()
    for fixed in (
        spread.sort_values("rank"),
        spread.set_index("rank"),
        spread.merge(other).persist(),
    ):
        assert model.predict(fixed).compute().tolist() == model.predict(fixed.compute()).tolist()
