"""What a user would write without coterie: `python benchmarks/scripts.py NAME IN OUT K`."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import StandardScaler

CHUNK_ROWS = 200_000
AS_ITEMS = {"analyzer": lambda line: line.split(","), "binary": True, "dtype": np.float32}


def _lines(path, **options):
    return pd.read_csv(path, sep="\t", header=None, names=["basket"], **options)


def baskets(path, out, k):
    frame = _lines(path)
    matrix = CountVectorizer(**AS_ITEMS).fit_transform(frame["basket"])
    frame["cluster"] = KMeans(k, n_init=1, random_state=0).fit_predict(matrix)
    frame.to_csv(out, index=False)


def table(path, out, k):
    frame = pd.read_csv(path)
    rows = StandardScaler().fit_transform(frame.drop(columns="id"))
    frame["cluster"] = KMeans(k, n_init=1, random_state=0).fit_predict(rows)
    frame[["id", "cluster"]].to_csv(out, index=False)


def _two_passes(chunks, out, k):
    """One pass learns and one labels. `chunks` yields a frame to write and its features."""
    model = MiniBatchKMeans(k, n_init=1, random_state=0)
    for _, rows in chunks():
        model.partial_fit(rows)
    with Path(out).open("w") as file:
        for number, (frame, rows) in enumerate(chunks()):
            frame.assign(cluster=model.predict(rows)).to_csv(file, index=False, header=not number)


def streamed_table(path, out, k):
    def chunks():
        for file in sorted(Path(path).iterdir()):
            frame = pd.read_parquet(file)
            yield frame[["id"]], frame.drop(columns="id").to_numpy()

    _two_passes(chunks, out, k)


if __name__ == "__main__":
    pd.options.mode.max_threads = int(os.environ.get("OMP_NUM_THREADS", os.cpu_count()))
    name, path, out, k = sys.argv[1:]
    globals()[name](path, out, int(k))
