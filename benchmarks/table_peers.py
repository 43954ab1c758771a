"""The peers for tables. Each is `peer(frame, k)`, with `k` None for one that chooses it."""

import random

import numpy as np
import pandas as pd


def features(frame) -> np.ndarray:
    """What a careful user gives any peer: standardised numbers and one-hot text."""
    frame = pd.DataFrame(frame)
    numbers = frame.select_dtypes("number").astype(float)
    numbers = numbers.fillna(numbers.median())
    numbers = (numbers - numbers.mean()) / numbers.std(ddof=0).replace(0, 1)
    text = frame.select_dtypes(exclude="number")
    parts = [numbers, pd.get_dummies(text.astype(object))] if text.shape[1] else [numbers]
    return np.ascontiguousarray(np.hstack(parts), float)


def hdbscan(frame, k=None):
    from fast_hdbscan import HDBSCAN

    return HDBSCAN().fit_predict(features(frame))


def plscan(frame, k=None):
    from fast_hdbscan import PLSCAN

    return PLSCAN().fit_predict(features(frame))


def knn_leiden(frame, k=None):
    import igraph
    from sklearn.neighbors import kneighbors_graph

    rows = features(frame)
    links = kneighbors_graph(rows, min(15, len(rows) - 1)).tocoo()
    graph = igraph.Graph(len(rows), np.column_stack([links.row, links.col]).tolist()).simplify()
    igraph.set_random_number_generator(random.Random(0))
    return np.array(graph.community_leiden("modularity").membership)


def kmeans(frame, k):
    from sklearn.cluster import KMeans

    return KMeans(k, n_init=10, random_state=0).fit_predict(features(frame))


def genie(frame, k):
    from genieclust import Genie

    return Genie(n_clusters=k).fit_predict(features(frame))


CHOOSING_K = (hdbscan, plscan, knn_leiden)
TOLD_K = (kmeans, genie)
