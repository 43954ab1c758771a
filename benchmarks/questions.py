"""Each call that questions or steers a default, at 100 rows and at a million, beside `predict`.

Run it as `python -m benchmarks.questions`. With COTERIE_DATA it also times one command from order
lines to a workbook of segments, beside a script of pandas and k-means.
"""

import os
import pickle
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import coterie
from benchmarks import loads
from benchmarks.harness import best_of, duration, header, in_process, row, time_command

SIZES = (100, 1_000_000)
K = 7

PEER = """
import sys, numpy as np, pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
lines = pd.read_csv(sys.argv[1], parse_dates=["InvoiceDate"]).dropna(subset="CustomerID")
lines["amount"] = lines.Quantity * lines.UnitPrice
people = lines.groupby("CustomerID").agg(
    last=("InvoiceDate", "max"), orders=("InvoiceNo", "nunique"), amount=("amount", "sum")
)
people["last"] = (lines.InvoiceDate.max() - people["last"]).dt.days
scaled = StandardScaler().fit_transform(np.log1p(people.clip(lower=0)))
people["cluster"] = KMeans(5, random_state=0).fit_predict(scaled)
segments = people.groupby("cluster").mean()
segments["share"] = people.groupby("cluster").amount.sum() / people.amount.sum()
with pd.ExcelWriter(sys.argv[2]) as book:
    people.to_excel(book, sheet_name="Rows")
    segments.to_excel(book, sheet_name="Segments")
"""


def _rows(kind: str, n_rows: int):
    if kind == "sets":
        return loads.noisy_sets(n_rows, K, 3000, seed=7)[0]
    frame = pl.DataFrame(loads.gaussians(n_rows, 12, K, seed=7)[0])
    return frame.with_columns(id=np.arange(n_rows))


def _times(kind: str, n_rows: int) -> dict[str, float]:
    rows = _rows(kind, n_rows)
    model = coterie.cluster(rows, K, ignore="id" if kind == "table" else None)
    model.describe()  # learns the rules, which every later call shares
    one, long = rows[:1], {"id": "id", "item": "item"} if kind == "sets" else {}
    with tempfile.TemporaryDirectory() as folder:
        calls = {
            "predict": partial(model.predict, rows),
            "predict_proba": partial(model.predict_proba, rows),
            "transform": partial(model.transform, rows),
            "score": partial(model.score, rows),
            "explain": partial(model.explain, rows),
            "explain, one row": partial(model.explain, one),
            "importance": model.importance,
            "levels": model.levels,
            "profile": partial(model.profile, rows),
            "compare": partial(model.compare, rows, rows),
            "rename": partial(model.rename, {0: "VIP"}),
            "combine": partial(model.combine, [0, 1]),
            "to_sql": model.to_sql,
            "to_sql, exact": partial(model.to_sql, exact=True, **long),
            "report, HTML": partial(model.report, Path(folder, "report.html")),
            "report, workbook": partial(model.report, Path(folder, "report.xlsx"), rows),
            "pickle": partial(pickle.dumps, model),
        }
        if kind == "table":
            calls["compare, with ids"] = partial(model.compare, rows, rows, "id")
        return {name: (call(), best_of(call, 0.25, 30)[0])[1] for name, call in calls.items()}


def calls(threads: int = 1) -> None:
    loaded = [(kind, n_rows) for kind in ("table", "sets") for n_rows in SIZES]
    times = [in_process(partial(_times, *each), threads) for each in loaded]
    header("Call", *(f"{kind.capitalize()}, {n_rows:,} rows" for kind, n_rows in loaded))
    for name in times[0]:
        row(f"`{name}`", *(duration(each[name]) if name in each else "" for each in times))


def order_lines(threads: int = 1) -> None:
    path = Path(os.environ["COTERIE_DATA"], "files", "online_retail.csv.gz")
    per = ["--per", "CustomerID", "--amount", "Quantity*UnitPrice", "--order", "InvoiceNo"]
    with tempfile.TemporaryDirectory() as folder:
        book = Path(folder, "segments.xlsx")
        ours = time_command(["-m", "coterie", "fit", path, *per, "--labels", book], threads)
        peer = time_command(["-c", PEER, path, book], threads)
    header("Order lines to a workbook", "Time")
    row("coterie", duration(ours.seconds))
    row("pandas and k-means", duration(peer.seconds))


PARTS = (calls, order_lines)

if __name__ == "__main__":
    calls()
    if "COTERIE_DATA" in os.environ:
        order_lines()
