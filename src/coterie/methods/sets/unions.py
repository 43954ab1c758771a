"""Groups of sets, as the largest unions of small communities inside which items are independent."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from coterie.kernels.agglomeration import average_linkage
from coterie.kernels.groupby import membership, renumbered
from coterie.methods.engine.dendrogram import children

UNLIKE = 0.3  # two groups with a lower cosine need no test to stay apart
NOISE = 0.05  # of a group's rows: fewer that are half like it are its noise


def plain_unions(
    counts: sparse.csr_array, pieces: np.ndarray, is_plain: Callable[[np.ndarray], bool]
) -> np.ndarray:
    """Each row's union: the highest plain node of a dendrogram. `is_plain` judges a mask."""
    cosines = _cosines(counts, pieces)
    count = len(cosines)
    merges, heights = average_linkage(-cosines, np.bincount(pieces))
    members, joined = [[piece] for piece in range(count)], children(merges)
    for one, two in joined:
        members.append(members[one] + members[two])
    node_of, waiting = np.zeros(count, np.int32), [len(members) - 1]
    while waiting:
        node = waiting.pop()
        step = node - count
        if step < 0 or (-heights[step] > UNLIKE and is_plain(np.isin(pieces, members[node]))):
            node_of[members[node]] = node
        else:
            waiting += joined[step]
    return renumbered(node_of)[pieces]


def with_noise_absorbed(counts: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    sizes = np.bincount(groups)
    to_larger = _cosines(counts, groups) * (NOISE * sizes > sizes[:, None])
    has_host = to_larger.max(axis=1) > UNLIKE
    return renumbered(np.where(has_host, to_larger.argmax(axis=1), np.arange(len(sizes))))[groups]


def _cosines(counts: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    """Between the sums of each two groups' rows."""
    sums = membership(groups, groups.max() + 1) @ counts
    products = (sums @ sums.T).toarray()
    lengths = np.sqrt(products.diagonal()) + 1e-9
    return products / lengths / lengths[:, None]
