"""The peers for sets, each with one setting: `peer(matrix, k)` gives a label for each row."""

import random

import numpy as np
from scipy import sparse
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

NEIGHBOURS = 15
LSA_DIMENSIONS = 50
SMALLEST_CLUSTER = 10


def _tfidf(matrix):
    return TfidfTransformer().fit_transform(matrix)


def _lsa(matrix):
    dimensions = min(LSA_DIMENSIONS, min(matrix.shape) - 1)
    return normalize(TruncatedSVD(dimensions, random_state=0).fit_transform(_tfidf(matrix)))


def _knn_leiden(points):
    import igraph

    edges = kneighbors_graph(points, min(NEIGHBOURS, points.shape[0] - 1), metric="cosine")
    edges = sparse.triu(edges + edges.T, 1)
    graph = igraph.Graph(points.shape[0], np.column_stack([edges.row, edges.col]).tolist())
    igraph.set_random_number_generator(random.Random(0))
    return np.array(graph.community_leiden("modularity").membership)


def tfidf_knn_leiden(matrix, k):
    return _knn_leiden(_tfidf(matrix))


def lsa_knn_leiden(matrix, k):
    return _knn_leiden(_lsa(matrix))


def lsa_hdbscan(matrix, k):
    return HDBSCAN(min_cluster_size=SMALLEST_CLUSTER, copy=False).fit_predict(_lsa(matrix))


def tfidf_kmeans(matrix, k):
    return KMeans(k, n_init=10, random_state=0).fit_predict(_tfidf(matrix))


def sib(matrix, k):
    from sib import SIB

    return SIB(n_clusters=k, n_jobs=1, random_state=0).fit(matrix).labels_


CHOOSING_K = (tfidf_knn_leiden, lsa_knn_leiden, lsa_hdbscan)
TOLD_K = (tfidf_kmeans, sib)
