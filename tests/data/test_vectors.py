import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import coterie
from coterie import DataError
from coterie.data.batches import Stream
from coterie.data.schema import Schema

random = np.random.default_rng(0)
GROUPS = np.arange(150) % 3
VECTORS = (random.normal(size=(3, 24))[GROUPS] + random.normal(0, 0.1, (150, 24))).astype("f4")
HOLDERS = {
    "pandas": lambda vectors: pd.DataFrame({"id": range(len(vectors)), "v": list(vectors)}),
    "polars": lambda vectors: pl.DataFrame({"v": vectors}),
    "arrow": lambda vectors: pa.table({"v": list(vectors)}),
    "series": lambda vectors: pd.Series(list(vectors)),
    "arrow array": lambda vectors: pa.array(list(vectors)),
}


@pytest.mark.parametrize("dtype", ["f2", "f4", "i1"])
@pytest.mark.parametrize("holder", HOLDERS)
def test_a_column_of_vectors_is_their_array_in_its_own_dtype(holder, dtype):
    vectors = (VECTORS * 20).astype(dtype)
    schema, rows = Schema.learn(HOLDERS[holder](vectors), kind="vectors")
    assert rows.matrix.dtype == dtype
    assert np.array_equal(rows.matrix, vectors)
    assert np.shares_memory(schema.read(vectors, "Model").matrix, vectors)


@pytest.mark.parametrize("spell", [str, lambda vector: str(vector.tolist())])
def test_printed_lists_are_vectors(spell):
    rows = Schema.learn(pl.DataFrame({"v": list(map(spell, VECTORS))}), kind="vectors")[1]
    assert np.allclose(rows.matrix, VECTORS, atol=1e-7)


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_column_of_vectors_is_clustered_as_their_array(holder, tmp_path):
    data = HOLDERS[holder](VECTORS)
    model = coterie.cluster(data)
    assert type(model) is coterie.VectorClusterer
    assert model.labels_.tolist() == coterie.cluster(VECTORS, kind="vectors").labels_.tolist()
    assert len(set(zip(model.labels_, GROUPS, strict=True))) == model.n_clusters_ == 3
    model.save(tmp_path / "model")
    assert coterie.load(tmp_path / "model").predict(data).tolist() == model.labels_.tolist()


def test_text_beside_vectors_goes_along_unless_it_is_ignored():
    frame = HOLDERS["pandas"](VECTORS).assign(note=[f"we spoke about item {n}" for n in range(150)])
    schema, rows = Schema.learn(frame, kind="vectors")
    assert (schema.text, schema.described) == ("note", ("id",))
    assert rows.passthrough.names == ("id", "note")
    assert schema.remark == "Clustered the vectors in column 'v', of 24 numbers each."
    assert Schema.learn(frame, kind="vectors", ignore="note")[0].text is None


def test_a_table_spreads_vectors_over_columns():
    frame = pl.DataFrame({"size": GROUPS, "place": VECTORS[:, :2]})
    schema, rows = Schema.learn(frame, kind="table")
    assert rows.names == ("size", "place.0", "place.1")
    assert np.array_equal(schema.read(frame, "Model").numbers(rows.names)[:, 1:], VECTORS[:, :2])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("bad", "message"),
    [([0.5] * 5, "5 numbers .* have 24"), (None, "no vector"), ([np.nan] * 24, "NaN or inf")],
)
def test_a_bad_vector_is_named_by_its_row(frame, bad, message):
    cells = VECTORS.tolist()
    cells[107] = bad
    batches = Stream(lambda: [frame({"v": cells[:100]}), frame({"v": cells[100:]})])
    for data in frame({"v": cells}), batches:
        with pytest.raises(DataError, match=f"Row 107 .* has {message}"):
            coterie.cluster(data)
    assert Schema.learn(frame({"v": cells, "x": GROUPS}), ignore="v")[0].names == ("x",)


def test_vectors_of_another_width_are_refused():
    schema, _ = Schema.learn(HOLDERS["polars"](VECTORS), kind="vectors")
    for data in VECTORS[:, 1:], HOLDERS["pandas"](VECTORS[:, 1:]):
        with pytest.raises(DataError, match=r"Row 0 .* another width.* 23 features.* 24"):
            schema.read(data, "Model")
