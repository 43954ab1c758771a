"""Rows that all but repeat each other, as log lines do."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from coterie.kernels.agglomeration import average_linkage, components, cut
from coterie.kernels.groupby import membership
from coterie.methods.engine.space import FEWEST_ROWS

ALIKE = 0.7  # the cosine from which two rows are of one template: they differ in under a third
TIGHT = 0.8  # the mean cosine of a template's rows with their mean
COVERED = 0.75  # the share of the rows that must lie in tight templates of several rows
AMONG_STRAYS = 0.4  # the same, if the other rows neither repeat nor have anything in common
MOST_DISTINCT = 1_500  # rows with more variety than this are no templates, and cost its square
REPEATED = 0.1  # the least share of the rare templates that have more than one row
LONG_TAIL = 5  # rare templates, from which they are what the data is like, and no strays


class Repeats(NamedTuple):
    """The distinct rows, once the items that few rows hold are gone."""

    kind_of: np.ndarray  # by row, and -1 for an empty one
    sizes: np.ndarray
    cosines: np.ndarray
    groups: np.ndarray  # of rows that a chain of near copies joins

    @classmethod
    def of(
        cls, counts: sparse.csr_array, is_plain: Callable[[np.ndarray], bool], blur: float
    ) -> Repeats | None:
        """None unless the rows are templates. Stand-ins `blur` those, and are asked for less."""
        lengths = np.diff(counts.indptr)
        held = sparse.csr_array(
            (np.ones_like(counts.data), counts.indices, counts.indptr), counts.shape
        )
        keys = (held @ np.random.default_rng(0).random(held.shape[1])).round(9)
        _, firsts, kind_of = np.unique(keys[lengths > 0], return_index=True, return_inverse=True)
        if not 1 < len(firsts) <= min(MOST_DISTINCT, max(0.8 * len(keys), 20)):
            return None
        units = held[np.flatnonzero(lengths)[firsts]]
        units.data /= np.repeat(np.sqrt(np.diff(units.indptr)), np.diff(units.indptr))
        dense = units.toarray()
        cosines, sizes = dense @ dense.T, np.bincount(kind_of)
        groups = components(np.argwhere(cosines >= ALIKE), len(sizes))
        weights = membership(groups, groups.max() + 1, sizes.astype(np.float32))
        totals = np.bincount(groups, sizes)
        tightness = np.linalg.norm(weights @ dense, axis=1) / totals
        by_row = np.full(len(keys), -1)
        by_row[lengths > 0] = kind_of
        is_tight = np.append(((tightness >= TIGHT) & (totals > 1))[groups], False)[by_row]
        covered = is_tight.sum() / sizes.sum()
        if covered >= COVERED / blur or (
            covered >= AMONG_STRAYS
            and np.sum((totals > 1) & (totals < FEWEST_ROWS)) < REPEATED * np.sum(totals == 1)
            and is_plain(~is_tight)
        ):
            return cls(by_row, sizes, cosines, groups)
        return None

    def templates(self, asked: int | None, fewest: int) -> np.ndarray | None:
        """Each row's template. Asked for a number, the most alike stay together."""
        groups = self.groups
        if asked is None and not groups.any():
            return None
        if asked is not None:
            apart = groups[:, None] != groups
            distances = 1 - self.cosines
            if has_long_tail(groups[self.kind_of[self.kind_of >= 0]], fewest):
                # More rare templates are likelier than a common one that a variable divides.
                distances = np.where(
                    apart, distances, distances / np.minimum.outer(self.sizes, self.sizes)
                )
            merges, _ = average_linkage(distances + apart, self.sizes)
            if asked > len(merges) + 1 and not groups.any():
                return None
            groups = cut(merges, asked)
        return np.append(groups, np.int32(-1))[self.kind_of]


def has_long_tail(labels: np.ndarray, fewest: int) -> bool:
    """Rare templates come in ones, twos and threes, where stray rows never repeat."""
    sizes = np.bincount(labels + 1)[1:]
    rare = sizes[sizes < fewest]
    return bool(len(rare) >= LONG_TAIL and np.mean(rare > 1) >= REPEATED)
