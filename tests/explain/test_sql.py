import re
import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import coterie
from benchmarks import data, rules
from coterie.model.explanation import MOST_EXPLAINED
from coterie.model.settings import CabosfvSettings
from tests.explain.reading import rows_meeting
from tests.explain.told import Banded, ToldSets, ToldTable, banded, baskets, customers

TYPES = {"float32": "REAL", "float64": "DOUBLE PRECISION", "int64": "BIGINT", "bool": "BOOLEAN"}
HOSTILE = [
    "it's",
    '"; DROP TABLE data; --',
    "/* open",
    "line\n-- break",
    "back\\",
    "\\' OR 1=1",
    "100% :x ? $1 $$",
    "Ελληνικά 寿司 🥐",
]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def store(database, frame, table="data", date_type="TIMESTAMP"):
    """The frame as a table, with a first column that numbers its rows."""
    frame = frame.reset_index(names="position")
    types = [date_type if t.kind == "M" else TYPES.get(t.name, "TEXT") for t in frame.dtypes]
    columns = ", ".join(f"{quoted(name)} {t}" for name, t in zip(frame, types, strict=True))
    database.execute(f"CREATE TABLE {quoted(table)} ({columns})")

    def plain(cell):
        if isinstance(cell, pd.Timestamp):
            return str(cell.date() if date_type == "DATE" else cell)
        return None if pd.isna(cell) else cell

    cells = [plain(cell) for row in frame.astype(object).to_numpy() for cell in row]
    is_postgres = type(database).__module__.startswith("psycopg")
    row = f"({', '.join(['%s' if is_postgres else '?'] * frame.shape[1])})"
    name = quoted(table).replace("%", "%%") if is_postgres else quoted(table)
    database.execute(f"INSERT INTO {name} VALUES {', '.join([row] * len(frame))}", cells)


def long_table(rows):
    """Each row also has a line without an item, and repeats its first."""
    lines = [(id, item) for id, row in enumerate(rows) for item in [*row, *row[:1], None]]
    return pd.DataFrame(lines, columns=["id", "item"])


def labels_by(database, query):
    return [row[-1] for row in sorted(database.execute(query).fetchall(), key=lambda row: row[0])]


def assert_as_stated(found, model, rows):
    """The query agrees as its first line says, and departs from the rules only to be right."""
    found, ruled = np.array(found), np.full(len(rows), -1)
    clusters = model._summary().as_json()["clusters"]
    for each in sorted(clusters, key=lambda c: (c["precision"], c["size"], -c["cluster"])):
        ruled[rows_meeting(each["rule"], rows)] = each["cluster"]
    pattern = r"-- Agrees .* on ([\d.]+) percent of the ([\d,]+) rows .*\(([\d,]+)\)"
    stated, agreed = re.match(pattern, model.to_sql()), (found == model.labels_).sum()
    assert stated.group(2, 3) == (f"{len(rows):,}", f"{agreed:,}")
    assert 0 <= 100 * agreed / len(rows) - float(stated[1]) < 0.1
    assert agreed >= (ruled == model.labels_).sum()
    assert (found == ruled)[ruled >= 0].mean() > 0.8


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("date_type", ["DATE", "TIMESTAMP"])
def test_a_table_gets_the_rules_rows(database, seed, date_type):
    frame, labels = customers(200, seed)
    model = ToldTable(labels).fit(frame)
    store(database, frame, date_type=date_type)
    assert_as_stated(labels_by(database, model.to_sql()), model, frame)


def test_a_table_of_categories_gets_the_rules_rows(database):
    frame, labels = customers(200)
    frame = frame[["visits", "plan", "member", "churned"]]
    model = ToldSets(labels).fit(frame)
    store(database, frame)
    assert_as_stated(labels_by(database, model.to_sql()), model, frame)


def test_a_long_table_gets_the_rules_rows(database):
    rows, labels = baskets(150)
    model = ToldSets(labels).fit(rows)
    assert "COUNT(DISTINCT" in model.to_sql()
    store(database, long_table(rows))
    assert_as_stated(labels_by(database, model.to_sql()), model, rows)


def test_columns_of_counts_and_flags_serve_wide_or_long(database):
    rows, labels = baskets(100, 2)
    wide = pd.DataFrame({f"item{n}": [f"item{n}" in row for row in rows] for n in range(10)})
    wide = wide.assign(
        **{name: (wide[name] * 3.0).replace(0, np.nan) for name in wide.columns[::2]}
    )
    model = ToldSets(labels).fit(wide)
    store(database, wide)
    store(database, long_table(rows).set_axis(["receipt", "product"], axis=1), "sales")
    expected = labels_by(database, model.to_sql())
    assert_as_stated(expected, model, rows)
    assert labels_by(database, model.to_sql("sales", id="receipt", item="product")) == expected


DAYS = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03"])
MOMENTS = pd.to_datetime(["2020-01-01 08:00:00", "2020-01-01 09:00:00", "2020-01-01 09:00:01"])


@pytest.mark.parametrize("model_type", [ToldTable, ToldSets])
@pytest.mark.parametrize(
    "cells",
    [
        DAYS,
        MOMENTS,
        [-1e300, 1e-300, 2e-300],
        [0.1, 0.1 + 2**-56, 0.1 + 2**-55],
        np.array([0.1, 0.2, 0.3, 0.4, 0.7, 0.8], np.float32),
        [0.0, 1.0, np.nan],
        [True, False],
        ["a", "A", "1", "null"],
        HOSTILE,
    ],
    ids=lambda cells: str(cells[0]),
)
def test_neighbouring_values_stay_apart(database, model_type, cells):
    frame = pd.DataFrame({"x": cells, "same": "text"})
    store(database, frame)
    model = model_type(range(len(frame))).fit(frame)
    assert labels_by(database, model.to_sql()) == list(range(len(frame)))


def test_null_and_empty_text_are_both_missing_and_equal_no_value(database):
    frame = pd.DataFrame({"x": ["a", "b", "c", "d", "e", "f", "", None]})
    store(database, frame)
    for labels in [0] * 6 + [1] * 2, [0] + [1] * 7:
        assert labels_by(database, ToldTable(labels).fit(frame).to_sql()) == labels


def test_names_and_items_stay_text(database):
    labels = list(range(len(HOSTILE)))
    frame = pd.DataFrame(np.eye(len(HOSTILE)) * 5, columns=HOSTILE)
    store(database, frame, HOSTILE[1])
    assert labels_by(database, ToldTable(labels).fit(frame).to_sql(HOSTILE[1])) == labels
    rows = [[item] for item in HOSTILE]
    store(database, long_table(rows).set_axis(HOSTILE[2:4], axis=1), HOSTILE[4])
    query = ToldSets(labels).fit(rows).to_sql(HOSTILE[4], id=HOSTILE[2], item=HOSTILE[3])
    assert labels_by(database, query) == labels


def test_a_column_named_cluster_makes_way(database):
    frame = pd.DataFrame({"Cluster": [5, 9], "cluster_1": ["a", "a"]})
    store(database, frame)
    cursor = database.execute(ToldTable([1, 0]).fit(frame).to_sql())
    assert [column[0] for column in cursor.description] == ["cluster_2", "cluster_1", "cluster"]
    assert sorted(cursor.fetchall()) == [(5, "a", 1), (9, "a", 0)]


def test_the_most_rules_stay_within_the_engines_limits(database):
    n_rows = MOST_EXPLAINED + 1
    rows = [[4 * cluster + item] for cluster in range(n_rows) for item in range(4)]
    model = ToldSets(np.repeat(range(n_rows), 4)).fit(rows)
    model._fitted = replace(model._model, settings=CabosfvSettings())  # which names rare items
    assert model.to_sql().count("MAX(") == 4 * MOST_EXPLAINED
    store(database, pd.DataFrame({"id": [0, 1, 2], "item": [0, 1001, 4 * MOST_EXPLAINED]}))
    assert labels_by(database, model.to_sql()) == [0, 250, -1]


@pytest.mark.parametrize("labels", [[0, 0], [-1, -1]])
def test_one_cluster_or_none_is_still_a_query(database, labels):
    frame = pd.DataFrame({"x": [1, 2]})
    store(database, frame)
    assert labels_by(database, ToldTable(labels).fit(frame).to_sql()) == labels


def test_a_qualified_table_is_given_in_micro_clusters_and_a_wrong_column_is_an_error():
    database, frame = sqlite3.connect(":memory:"), pd.DataFrame({"x": [1, 2]})
    model = ToldTable([0, 1]).fit(frame)
    store(database, frame)
    assert labels_by(database, model.to_sql(("main", "data"))) == [0, 1]
    store(database, frame.rename(columns={"x": "y"}), "other")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        database.execute(model.to_sql("other"))


def test_what_sql_cannot_say_is_refused():
    for item in "a\0b", ("a", 1):
        with pytest.raises(coterie.DataError, match="SQL cannot"):
            ToldSets([0, 1]).fit([[item], ["c"]]).to_sql()
    with pytest.raises(ValueError, match="Leave out id and item"):
        ToldTable([0, 1]).fit([[1], [2]]).to_sql(id="id", item="item")


def test_on_penguins_the_query_agrees_with_the_labels(real_data, database):
    frame, _ = data.labelled("tables", "penguins")
    model = coterie.TableClusterer().fit(frame)
    store(database, frame)
    assert np.mean(labels_by(database, model.to_sql()) == model.labels_) >= 0.95


def test_rows_that_meet_no_rule_go_by_further_rules(database):
    """A cluster in two pieces, of which one rule can hold only one."""
    frame = pd.DataFrame({"x": np.arange(90.0)})
    labels = [0] * 40 + [1] * 35 + [0] * 15
    store(database, frame)
    assert labels_by(database, ToldTable(labels).fit(frame).to_sql()) == labels


def test_far_empty_and_unknown_rows_keep_no_cluster(database):
    frame = banded()[["x"]]
    later = pd.DataFrame({"x": [-500, 3, 44, 900, np.nan]})
    store(database, later)
    assert labels_by(database, Banded().fit(frame).to_sql()) == [-1, 0, 3, -1, -1]
    rows = [["a"]] * 20 + [[item] for item in "bcdefghi" for _ in range(5)]
    store(database, long_table([["i"], ["b"], ["new"]]), "sales")
    query = ToldSets([0] * 20 + [1] * 20 + [0] * 20).fit(rows).to_sql("sales")
    assert labels_by(database, query) == [0, 1, -1]


def test_names_reach_the_query_as_text(database):
    store(database, frame := banded())
    model = Banded().fit(frame).rename({0: HOSTILE[1], 3: HOSTILE[0]})
    found = {row[-2:] for row in database.execute(model.to_sql()).fetchall()}
    assert found == {(0, HOSTILE[1]), (1, None), (2, None), (3, HOSTILE[0])}


def test_the_query_runs_where_a_driver_looks_for_placeholders(postgres):
    postgres.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    store(postgres, frame := banded())
    assert len(postgres.execute(Banded().fit(frame).to_sql(), {}).fetchall()) == len(frame)


@pytest.mark.parametrize("name", ["cards", "employees", "personality", "telco"])
def test_on_customers_the_query_beats_a_tree_with_twice_the_leaves(real_data, name):
    ours, tree = rules.sql_agreements(pd.read_csv(real_data / "customers" / f"{name}.csv.gz"))
    assert ours >= tree


@pytest.mark.parametrize(
    "cells",
    [
        [" Male", "male ", "MALE", " Female", "female", "  "],
        ["true", "TRUE", "true", "false", "False", "unknown"],
        ["1", "1.0", "1", "2", "2.0", "other"],
    ],
)
def test_every_spelling_that_was_seen_is_matched_as_text(database, cells):
    frame, labels = pd.DataFrame({"x": cells * 6}), [0, 0, 0, 1, 1, 2] * 6
    store(database, frame)
    for model in ToldTable(labels), ToldSets(labels[:5] * 6):
        fitted = model.fit(frame if len(model.labels) == 36 else frame[frame.index % 6 < 5])
        found = np.array(labels_by(database, fitted.to_sql()))
        assert found[np.array(labels) <= max(model.labels)].tolist() == model.labels
    rows = [[cell] for cell in cells[:5] * 6]
    store(database, long_table(rows), "sales")
    assert labels_by(database, ToldSets(labels[:5] * 6).fit(rows).to_sql("sales")) == labels[:5] * 6


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_the_query_on_a_file_agrees_with_the_fit_on_it(database, tmp_path, suffix):
    """Its numbers are float32, and it has a code for missing ones."""
    frame = pd.DataFrame({"x": np.array([0.2, 0.3, 0.7, -999] * 10, np.float32)})
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"x.{suffix}", index=False)
    model = ToldTable([0, 1, 2, 3] * 10).fit(coterie.read(path, missing=-999, layout="table"))
    model._fitted = replace(model._model, reading={"missing": ["-999"]})
    store(database, frame if suffix == "parquet" else pd.read_csv(path))
    assert labels_by(database, model.to_sql()) == [0, 1, 2, 3] * 10
