"""One partition from the votes of many: evidence accumulation (Fred and Jain, 2005)."""

from collections.abc import Sequence

import numpy as np

from coterie.kernels.agglomeration import average_linkage, cut
from coterie.kernels.groupby import cross_counts, membership, renumbered
from coterie.methods.engine.agreement import xlogy

MOST_CELLS = 600  # that are agglomerated; the nodes of rarer ones join by their votes


def consensus(members: Sequence[np.ndarray], n_clusters: int | None = None) -> np.ndarray:
    """Merge nodes by how often they sit together, and stop at the level most like the members."""
    cell_of = _cells(members)
    tables = [cross_counts(cell_of, member) for member in members]
    sizes, votes = np.bincount(cell_of), np.hstack(tables).astype(np.float32)
    shares = votes / sizes[:, None].astype(np.float32)
    merges, _ = average_linkage(-shares @ shares.T, sizes)
    widths = np.array([table.shape[1] for table in tables])
    labels = cut(merges, n_clusters or _median_level(merges, votes, widths))[cell_of]
    # Each node then moves to the cluster whose nodes it most often sits with, on average.
    starts = np.cumsum(widths) - widths
    ballots = np.array(members) + starts[:, None]
    tallies = np.vstack([cross_counts(member, labels) for member in members])
    company = (tallies / np.bincount(labels)).astype(np.float32)
    moved = renumbered(sum(company[ballot] for ballot in ballots).argmax(axis=1))  # type: ignore[union-attr]
    return labels if n_clusters and moved.max() < labels.max() else moved


def _cells(members: Sequence[np.ndarray]) -> np.ndarray:
    """The groups of nodes that the finest members all keep together."""
    cell_of = np.zeros(len(members[0]), np.int32)
    for member in sorted(members, key=lambda each: -each.max()):
        finer = renumbered(cell_of * np.int64(member.max() + 1) + member)
        if finer.max() >= MOST_CELLS and cell_of.any():
            break
        cell_of = finer
    return cell_of


def _median_level(merges: np.ndarray, votes: np.ndarray, widths: np.ndarray) -> int:
    """The number of clusters with the highest mean normalised mutual information."""
    most, starts = min(int(widths.max()), len(votes)), np.cumsum(widths) - widths
    group_of = cut(merges, most)
    joint = membership(group_of, most) @ (votes.astype(float) * (len(widths) / votes.sum()))

    def entropies(shares: np.ndarray) -> np.ndarray:
        return -np.add.reduceat(xlogy(shares, shares), starts, axis=-1)

    theirs, joints, shares = entropies(joint.sum(0)), entropies(joint), joint[:, : widths[0]].sum(1)
    best = 0.0, 1
    for count, pair in zip(range(most, 1, -1), merges[len(votes) - most :], strict=True):
        both = theirs - xlogy(shares, shares).sum()
        best = max(best, (float(np.mean(1 - joints.sum(axis=0) / both)), count))
        kept, gone = group_of[pair]
        group_of[group_of == gone] = kept
        joint[kept] += joint[gone]
        shares[kept], shares[gone] = shares[kept] + shares[gone], 0
        joints[kept], joints[gone] = entropies(joint[kept]), 0
    return best[1]
