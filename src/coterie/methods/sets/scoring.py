"""Each row's best group, by adding up the votes of its items."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from coterie.kernels.jit import inner_kernel, lean_kernel
from coterie.kernels.simd import (
    LANES,
    lanes_not_above,
    least_lane,
    lesser_lanes,
    line_of,
    load_line,
    load_some,
    lowest_one,
    store_line,
)

SMALL_VOCABULARY = 1 << 16  # beyond this, a table row for every rare item would waste memory
HELD = 256  # rows of the table that are added in one sweep


class Scorer(NamedTuple):
    """The votes of items for the hubs and then, if those are more, for the micro-clusters.

    An item of many groups has a row of `table`, and any other a list of groups and votes. Votes
    are stored below zero, so that the best group has the least total.
    """

    starts: np.ndarray  # int64, by item
    groups: np.ndarray  # int32
    votes: np.ndarray  # float32
    places: np.ndarray  # int64: where each item's row starts in `table`, or -1
    table: np.ndarray  # float32
    bias: np.ndarray  # float32 by hub, counted once for each known item; padded to whole lines
    hub_starts: np.ndarray  # int64: the micro-clusters of each hub

    @classmethod
    def of(
        cls,
        for_hubs: sparse.csr_array,
        for_micro_clusters: sparse.csr_array,
        hub_starts: np.ndarray,
        bias: np.ndarray | None = None,
    ) -> Scorer:
        """From matrices of items by groups."""
        (n_items, n_hubs), matrix = for_hubs.shape, for_hubs
        padded = np.zeros(_whole_lines(n_hubs), np.float32)
        padded[:n_hubs] = 0 if bias is None else -bias
        if hub_starts[-1] > n_hubs:
            matrix = sparse.hstack([for_hubs, for_micro_clusters], "csr")
        width, lengths = _whole_lines(matrix.shape[1]), np.diff(matrix.indptr)
        in_table = lengths >= max(width // LANES, 1 if n_items <= SMALL_VOCABULARY else 4)
        places = np.cumsum(in_table) * in_table * width - width
        votes = -matrix.data.astype(np.float32)
        table, cells = np.zeros(in_table.sum() * width + 1, np.float32), np.repeat(places, lengths)
        table[np.where(cells < 0, -1, cells + matrix.indices)] = votes
        lists = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), votes
        return cls(*lists, places, table, padded, hub_starts.copy())

    def score(
        self, starts: np.ndarray, indices: np.ndarray, amounts: np.ndarray, positions: np.ndarray,
        squares: np.ndarray, found: np.ndarray, cosines: np.ndarray, by_hub: np.ndarray,
    ) -> None:  # fmt: skip
        """Fill in each row's micro-cluster, or -1 if it shares no item, and its hub's cosine.

        `positions` maps the rows' items to ours or to -1, and `squares` has each one's squared
        weight. `amounts` and `by_hub`, for the cosines with all hubs, may be empty.
        """
        n_hubs, n_micro_clusters = len(self.hub_starts) - 1, self.hub_starts[-1]
        width = _whole_lines(n_hubs + n_micro_clusters * (n_micro_clusters > n_hubs))
        scratch = np.zeros(width, np.float32), np.empty(HELD, np.int64), np.empty(HELD, np.float32)
        _score_rows(
            starts, indices, amounts, positions, squares, *self, *scratch, found, cosines, by_hub
        )


def _whole_lines(count: int) -> int:
    return int(count + -count % LANES)


@inner_kernel
def _least(totals: np.ndarray, start: int, stop: int) -> int:
    """The first of the least totals, or -1 if none is under zero."""
    best, lowest = -1, line_of(np.float32(0))
    for first in range(start, stop, LANES):
        lowest = lesser_lanes(lowest, load_some(totals, first, stop - first))
    least = least_lane(lowest)
    for first in range(start + (stop - start - 1) // LANES * LANES, start - 1, -LANES):
        lanes = lanes_not_above(load_some(totals, first, stop - first), line_of(least))
        best = first + lowest_one(lanes | np.uint64(1 << LANES)) if lanes else best
    return best if least < 0 else -1


@lean_kernel
def _score_rows(
    row_starts: np.ndarray, indices: np.ndarray, amounts: np.ndarray, positions: np.ndarray,
    squares: np.ndarray, starts: np.ndarray, groups: np.ndarray, votes: np.ndarray,
    places: np.ndarray, table: np.ndarray, bias: np.ndarray, hub_starts: np.ndarray,
    totals: np.ndarray, held: np.ndarray, times: np.ndarray,
    found: np.ndarray, cosines: np.ndarray, by_hub: np.ndarray,
) -> None:  # fmt: skip
    width, n_hubs, has_bias = len(totals), len(hub_starts) - 1, False
    for each in bias:
        has_bias |= each != 0
    for row in range(len(found)):
        known, cell, stop = 0, np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])
        square = np.float32(0)
        while cell < stop:
            n_held = 0
            while cell < stop and n_held < HELD:
                index = np.uint32(indices[cell])
                amount = amounts[cell] if len(amounts) else np.float32(1)
                square += squares[index] * amount * amount
                cell += np.uint64(1)
                if positions[index] < 0:
                    continue
                known += 1
                item = np.uint64(positions[index])
                if places[item] >= 0:
                    held[np.uint64(n_held)], times[np.uint64(n_held)] = places[item], amount
                    n_held += 1
                    continue
                for entry in range(np.uint64(starts[item]), np.uint64(starts[item + np.uint64(1)])):
                    totals[np.uint32(groups[entry])] += votes[entry] * amount
            for lane in range(0, width, LANES):
                sums = load_line(totals, lane)
                for place in range(np.uint64(n_held)):
                    sums = sums + load_line(table, held[place] + lane) * line_of(times[place])
                store_line(totals, lane, sums)
        hub, scale = -1, np.float32(-1) / np.sqrt(square + np.float32(1e-12))
        if has_bias:
            least = np.float32(np.inf)
            for group in range(n_hubs):
                if totals[group] < 0 and totals[group] + known * bias[group] < least:
                    hub, least = group, totals[group] + np.float32(known) * bias[group]
        else:
            hub = _least(totals, 0 * n_hubs, n_hubs)
        found[row], cosines[row] = hub, totals[hub] * scale
        if hub >= 0 and hub_starts[n_hubs] > n_hubs:
            best = _least(totals, n_hubs + hub_starts[hub], n_hubs + hub_starts[hub + 1])
            found[row] = max(best - n_hubs, hub_starts[hub])
        for group in range(by_hub.shape[1]):
            by_hub[row, group] = totals[group] * scale
        for lane in range(0, width, LANES):
            store_line(totals, lane, line_of(np.float32(0)))
