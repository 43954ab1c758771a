import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from coterie.kernels.louvain import Adjacency


@given(st.integers(0, 2**32).map(np.random.default_rng), st.floats(0.5, 3))
def test_each_row_takes_the_linked_group_that_raises_modularity_most(random, resolution):
    upper = np.triu(random.random((12, 12), np.float32) * (random.random((12, 12)) < 0.5), 1)
    edges, labels, order = upper + upper.T, random.integers(4, size=12), random.permutation(12)
    graph, degrees = sparse.csr_array(edges), edges.sum(axis=1, dtype=float)
    links = Adjacency(graph.indptr.astype(np.int64), graph.indices, graph.data, degrees)
    excess = edges - resolution * np.outer(degrees, degrees) / degrees.sum()
    expected = labels.copy()
    for row in order:
        others = np.arange(12) != row
        gains = np.bincount(expected[others], excess[row, others], 4)
        expected[row] = max([expected[row], *expected[edges[row] > 0]], key=gains.__getitem__)
    assert links.local_moves(labels, order, resolution, 1).tolist() == expected.tolist()
