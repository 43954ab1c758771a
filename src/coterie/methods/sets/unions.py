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
    """Each row's union. `is_plain` judges the rows of a mask."""
    sums = membership(pieces, pieces.max() + 1) @ counts
    products = (sums @ sums.T).toarray()
    lengths = np.sqrt(products.diagonal()) + 1e-9
    cosines = products / lengths / lengths[:, None]
    union_of = _highest_plain_nodes(cosines, pieces, is_plain)
    sizes = np.bincount(union_of[pieces])[union_of]
    to_larger = cosines * (NOISE * sizes > sizes[:, None])
    has_host = to_larger.max(axis=1) > UNLIKE
    return renumbered(np.where(has_host, union_of[to_larger.argmax(axis=1)], union_of))[pieces]


def _highest_plain_nodes(
    cosines: np.ndarray, pieces: np.ndarray, is_plain: Callable[[np.ndarray], bool]
) -> np.ndarray:
    """Each piece's node, from a descent of the pieces' dendrogram that stops at plain nodes."""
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
    return node_of
