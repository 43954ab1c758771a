import re
import sqlite3

import numpy as np
import pandas as pd
import pytest

import coterie
from benchmarks import data
from coterie.model.explanation import MOST_EXPLAINED
from tests.explain.reading import rows_meeting
from tests.explain.told import ToldSets, ToldTable, baskets, customers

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


def by_rules(model, rows):
    """Each row takes the most precise rule that it meets, read from the rules' words."""
    labels = np.full(len(rows), -1)
    clusters = model._summary().as_json()["clusters"]
    for each in sorted(clusters, key=lambda c: (c["precision"], c["size"], -c["cluster"])):
        labels[rows_meeting(each["rule"], rows)] = each["cluster"]
    stated = re.match(
        r"-- Agrees .* on ([\d.]+)% of the ([\d,]+) rows .*\(([\d,]+)\)", model.to_sql()
    )
    agreed = (labels == model.labels_).sum()
    assert stated.group(2, 3) == (f"{len(rows):,}", f"{agreed:,}")
    assert 0 <= 100 * agreed / len(rows) - float(stated[1]) < 0.1
    return labels.tolist()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("date_type", ["DATE", "TIMESTAMP"])
def test_a_table_gets_the_rules_rows(database, seed, date_type):
    frame, labels = customers(200, seed)
    model = ToldTable(labels).fit(frame)
    store(database, frame, date_type=date_type)
    assert labels_by(database, model.to_sql()) == by_rules(model, frame)


def test_a_table_of_categories_gets_the_rules_rows(database):
    frame, labels = customers(200)
    frame = frame[["visits", "plan", "member", "churned"]]
    model = ToldSets(labels).fit(frame)
    store(database, frame)
    assert labels_by(database, model.to_sql()) == by_rules(model, frame)


def test_a_long_table_gets_the_rules_rows(database):
    rows, labels = baskets(150)
    model = ToldSets(labels).fit(rows)
    assert "COUNT(DISTINCT" in model.to_sql()
    store(database, long_table(rows))
    assert labels_by(database, model.to_sql()) == by_rules(model, rows)


def test_columns_of_counts_and_flags_serve_wide_or_long(database):
    rows, labels = baskets(100, 2)
    wide = pd.DataFrame({f"item{n}": [f"item{n}" in row for row in rows] for n in range(10)})
    wide = wide.assign(
        **{name: (wide[name] * 3.0).replace(0, np.nan) for name in wide.columns[::2]}
    )
    model = ToldSets(labels).fit(wide)
    store(database, wide)
    store(database, long_table(rows).set_axis(["receipt", "product"], axis=1), "sales")
    expected = by_rules(model, rows)
    assert labels_by(database, model.to_sql()) == expected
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
