"""The peers. Each gives a label for each row."""

import os
import random
import string

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.neighbors import kneighbors_graph

NEIGHBOURS = 15
SWEPT = range(2, 21)
SWEPT_ROWS = 2_000  # a sweep chooses k on a sample, as a user in a hurry would


def features(frame) -> np.ndarray:
    """What a careful user gives any peer: standardised numbers and one-hot text."""
    frame = pd.DataFrame(frame)
    numbers = frame.select_dtypes("number").to_numpy(float, na_value=np.nan)
    if (is_missing := np.isnan(numbers)).any():
        numbers = np.where(is_missing, np.nan_to_num(np.nanmedian(numbers, axis=0)), numbers)
    numbers = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0).clip(1e-12)
    text = frame.select_dtypes(exclude="number")
    parts = [numbers, pd.get_dummies(text.astype(object))] if text.shape[1] else [numbers]
    return np.ascontiguousarray(np.hstack(parts), float)


def kmeans(rows, k, starts=1, seed=0):
    return KMeans(k, n_init=starts, random_state=seed).fit_predict(rows)


def mini_batch(rows, k, starts=1, seed=0):
    return MiniBatchKMeans(k, n_init=starts, random_state=seed).fit_predict(rows)


def intelex(rows, k, starts=1, seed=0):
    import daal4py
    from sklearnex.cluster import KMeans

    daal4py.daalinit(int(os.environ["OMP_NUM_THREADS"]))  # it reads no variable itself
    return KMeans(k, n_init=starts, random_state=seed).fit_predict(rows)


def _faiss_model(rows, k, starts, seed, plus_plus):
    import faiss

    model = faiss.Kmeans(rows.shape[1], k, nredo=starts, seed=seed, min_points_per_centroid=1)
    if plus_plus:
        model.cp.init_method = faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS
    model.train(rows)
    return model


def faiss_kmeans(rows, k, starts=1, seed=0, plus_plus=False):
    """By default faiss starts from random rows, and trains on 256 rows for each centre."""
    return _faiss_model(rows, k, starts, seed, plus_plus).assign(rows)[1]


def faiss_sweep(rows):
    """One k-means++ start for each k, of which the Calinski-Harabasz index chooses."""
    sample = rows[:SWEPT_ROWS]
    total = np.square(sample - sample.mean(axis=0)).sum()

    def index(model):
        within = model.assign(sample)[0].sum()
        return (total - within) / (model.k - 1) / (within / (len(sample) - model.k))

    return max((_faiss_model(sample, k, 1, 0, True) for k in SWEPT), key=index).assign(rows)[1]


def hdbscan(frame):
    from fast_hdbscan import HDBSCAN

    return HDBSCAN().fit_predict(features(frame))


def evoc(rows):
    from evoc import EVoC

    return EVoC().fit_predict(rows)


def knn_leiden(rows):
    """Euclidean on a table's features, and by cosine on vectors and the tf-idf of sets or texts."""
    import igraph

    metric = "cosine"
    if isinstance(rows, pd.DataFrame):
        points, metric = features(rows), "euclidean"
    elif isinstance(rows, list):
        points = TfidfVectorizer().fit_transform(rows)
    elif sparse.issparse(rows):
        points = TfidfTransformer().fit_transform(rows)
    else:
        points = rows.astype(np.float32)
    edges = kneighbors_graph(points, min(NEIGHBOURS, points.shape[0] - 1), metric=metric)
    edges = sparse.triu(edges + edges.T, 1)
    graph = igraph.Graph(points.shape[0], np.column_stack([edges.row, edges.col]).tolist())
    igraph.set_random_number_generator(random.Random(0))
    return np.array(graph.community_leiden("modularity").membership)


def drain3(matrix):
    """On sets of tokens, the commonest first, so that a template's words precede its values."""
    from drain3.drain import Drain

    ranks = np.argsort(np.argsort(-matrix.getnnz(axis=0), kind="stable"))
    letters = str.maketrans(string.digits, "abcdefghij")  # Drain takes digits for values
    lines = (" ".join(map(str, sorted(ranks[each]))) for each in matrix.tolil().rows)
    miner = Drain()
    return [miner.add_log_message(line.translate(letters))[0].cluster_id for line in lines]
