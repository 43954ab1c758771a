"""Writes the files of a new format version, once: `python -m tests.models.write`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import coterie
from coterie.model.file import VERSION

FOLDER = Path(__file__).parent
EXAMPLES = FOLDER.parent.parent / "examples"


def inputs():
    baskets = [line.split(",") for line in (EXAMPLES / "baskets.csv").read_text().splitlines()]
    customers = pd.read_csv(EXAMPLES / "customers.csv")[:200]
    rows, axes = np.ogrid[:200, :24]  # no generator, whose stream a later NumPy could change
    vectors = np.cos((rows % 4 + 1) * axes) + 0.3 * np.sin(rows * rows * (axes + 1.3))
    return {"baskets": baskets[:200], "customers": customers, "vectors": vectors}


def behaviour(model, rows):
    finer = model.recut(6).predict(rows).tolist() if hasattr(model, "recut") else None
    sql = None if isinstance(model, coterie.VectorClusterer) else model.to_sql()
    return {"labels": model.predict(rows).tolist(), "finer": finer, "sql": sql}


if __name__ == "__main__":
    (folder := FOLDER / str(VERSION)).mkdir()
    amounts = ["orders_per_year", "basket_value", "days_since_order"]
    for model, name in [
        (coterie.CABOSFV(), "baskets"),
        (coterie.EntropyTrend(8, pca=True, columns=amounts), "customers"),
        (coterie.SetClusterer(), "baskets"),
        (coterie.TableClusterer(), "customers"),
        (coterie.VectorClusterer(), "vectors"),
    ]:
        rows, path = inputs()[name], folder / f"{type(model).__name__}.model"
        model.fit(rows).save(path)
        expected = {"input": name, **behaviour(model, rows)}
        path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
