import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import coterie
from coterie.data.schema import Schema
from coterie.files.options import ReadOptions
from coterie.files.source import open_source

pytestmark = pytest.mark.filterwarnings("ignore:.*is missing in")


def survey(n_rows=300):
    random = np.random.default_rng(0)
    answers = random.integers(1, 3, (n_rows, 4)) + 3 * (np.arange(n_rows)[:, None] % 2)
    answers[random.random(answers.shape) < 0.05] = -99
    return pd.DataFrame(answers, columns=[*"abcd"])


def members(format, n_rows=200):
    random = np.random.default_rng(0)
    days = random.integers(60, size=n_rows) + 900 * (np.arange(n_rows) % 2)
    joined = pd.Timestamp("2020-01-01") + pd.to_timedelta(days * 86_400 + days * 60, "s")
    spend = (random.normal(size=n_rows) + 20 * (np.arange(n_rows) % 2)).round(2)
    return pd.DataFrame({"joined": joined.strftime(format), "spend": spend})


def saved(frame, path):
    frame.to_csv(path, index=False) if path.suffix == ".csv" else frame.to_parquet(path)
    return path


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
@pytest.mark.parametrize(
    "frame",
    [
        survey(),
        survey().map(lambda answer: answer if answer < 0 else int(answer > 3)),
        members("%Y-%m-%d"),
        members("%d/%m/%Y %H:%M"),
        members("%b %d, %Y").replace("Jan 05, 2020", "unknown"),
        members("%H:%M:%S"),
    ],
)
def test_a_frame_clusters_as_its_file_does(tmp_path, frame, name):
    rows = coterie.read(saved(frame, tmp_path / name))
    assert "category" not in rows.kinds
    from_file, from_frame = coterie.cluster(rows), coterie.cluster(frame)
    assert type(from_file) is type(from_frame)
    assert from_frame.labels_.tolist() == from_file.labels_.tolist()
    assert from_file.predict(frame).tolist() == from_frame.predict(rows).tolist()


def test_nines_are_named_in_a_warning_and_kept_in_an_array():
    with pytest.warns(UserWarning, match="-99 is missing in 'a', 'b', 'c'"):
        _, rows = Schema.learn(survey())
    assert rows.columns["a"].missing.tolist() == (survey()["a"] == -99).tolist()
    assert Schema.learn(survey().to_numpy())[1].matrix.min() == -99


def test_an_item_numbered_999_stays_in_padded_baskets():
    baskets = [[1, 2, 999], [2, 3], [999, 1], [3], [5, 3, 1], [4, 5]] * 5
    _, rows = Schema.learn(pd.DataFrame([[*each, None, None][:3] for each in baskets]), kind="sets")
    assert list(map(sorted, rows)) == list(map(sorted, baskets))


def test_a_file_is_read_by_the_codes_of_a_frames_model(tmp_path):
    schema, _ = Schema.learn(survey().assign(d=lambda frame: frame["d"].abs() % 99))
    options = ReadOptions.like({}, schema)
    rows = open_source([saved(survey(), tmp_path / "rows.csv")], options).whole()
    assert [column.missing.any() for column in rows.columns.values()] == [True, True, True, False]


def test_a_series_of_dates_is_no_text():
    assert type(coterie.cluster(members("%Y-%m-%d")["joined"])) is coterie.TableClusterer


def test_what_the_reader_was_told_holds(tmp_path):
    path = saved(survey(200).join(members("%Y-%m-%d")), tmp_path / "rows.csv")
    _, rows = Schema.learn(coterie.read(path, not_missing=-99, categorical="joined"))
    assert rows.columns["a"].values.min() == -99
    assert rows.columns["joined"].kind == "category"


def test_a_saved_model_reads_one_row_as_it_read_them_all(tmp_path):
    frame = survey(200).join(members("%d/%m/%Y"))
    (model := coterie.cluster(frame)).save(tmp_path / "model")
    expected, loaded = model.predict(frame), coterie.load(tmp_path / "model")
    for row in np.flatnonzero((frame["a"] == -99) | (frame["joined"] < "13"))[:20]:
        assert loaded.predict(pl.from_pandas(frame[row : row + 1])) == expected[row]
    with pytest.raises(coterie.DataError, match=r"Row 0 .* 'soon' in column 'joined'"):
        loaded.predict(frame.assign(joined="soon"))


@pytest.mark.parametrize(
    "texts", [["01/02/2024", "03/04/2024"], ["2024-01-02", "soon"], ["1.2.10"]]
)
def test_doubtful_dates_stay_categories(texts):
    assert Schema.learn(pd.DataFrame({"when": texts * 5}))[0].kinds == ("category",)


def test_dask_reads_each_partition_alike():
    frame = survey(200).join(members("%Y-%m-%d"))
    frame[:100] = frame[:100].replace(-99, 1)
    clean = frame.replace(-99, np.nan).astype({"joined": "M8[s]"})
    found, expected = (coterie.cluster(dd.from_pandas(each, 3)).labels_ for each in (frame, clean))
    assert found.compute().tolist() == expected.compute().tolist()


def test_the_exact_sql_drops_a_frames_nines():
    model, connection = coterie.cluster(frame := survey()), duckdb.connect()
    connection.register("t", frame.assign(row=range(len(frame))))
    found = connection.sql(model.to_sql("t", exact=True)).df().sort_values("row")
    assert found["cluster"].tolist() == model.predict(frame).tolist()
