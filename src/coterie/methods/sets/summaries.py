"""The additive summaries of groups of rows, and what a merge of two of them loses."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from coterie.data.state import State
from coterie.kernels.groupby import membership
from coterie.kernels.jit import lean_kernel


class Summaries(State):
    """For each item, the groups that hold it and its mass in each.

    A row spreads its weight evenly over its items, so a group's masses sum to its size.
    The learner makes thousands of these, so `SetLeaves` and not this class proves them sound.
    """

    starts: np.ndarray  # int64, by item
    groups: np.ndarray  # int32
    masses: np.ndarray  # float32
    sizes: np.ndarray  # float64: the weight of each group's rows
    grains: np.ndarray  # float64: the sum of those rows' weights, each over its length

    def __len__(self) -> int:
        return len(self.sizes)

    @classmethod
    def from_matrix(cls, matrix: sparse.csr_array, sizes: np.ndarray, grains: np.ndarray) -> Self:
        starts, groups = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        return cls(starts, groups, matrix.data.astype(np.float32), sizes, grains)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """The masses, of shape (items, groups)."""
        shape = len(self.starts) - 1, len(self)
        return sparse.csr_array((self.masses.astype(float), self.groups, self.starts), shape)

    @cached_property
    def entry_items(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @cached_property
    def background(self) -> np.ndarray:
        """Each item's share of all the mass."""
        return np.bincount(self.entry_items, self.masses, len(self.starts) - 1) / self.sizes.sum()

    def information(self) -> float:
        """The mutual information of a row's group and one of its items, in nats."""
        expected = self.sizes[self.groups] * self.background[self.entry_items]
        return float(self.masses @ np.log(self.masses / expected) / self.sizes.sum())

    def likeness(self, item_weights: np.ndarray) -> np.ndarray:
        """Each group's mean product of two of its rows. A lone row is paired with itself."""
        grain = self.grains / self.sizes
        is_many = self.sizes > 1
        others = self.masses - (grain * is_many)[self.groups]
        products = np.bincount(
            self.groups, self.masses * item_weights[self.entry_items] * others, len(self)
        )
        return np.maximum(products, 0) / (self.sizes * (self.sizes - is_many))

    def regrouped(self, places: np.ndarray, n_groups: int) -> Self:
        """Each group added into the one at its place."""
        sizes, grains = (np.bincount(places, each, n_groups) for each in (self.sizes, self.grains))
        return self.from_matrix(self.matrix @ membership(places, n_groups).T, sizes, grains)

    def merge_losses(self, families: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """For each pair of groups, the information about items and the entropy that a merge loses.

        The first is at most the second, and equal to it for groups that share no item. Given
        each group's family, only the pairs of one family are weighed, and the rest lose infinity.
        """
        families = np.zeros(len(self), np.int64) if families is None else families.astype(np.int64)
        entropy = np.empty((len(self), len(self)), np.float32)
        information = np.zeros_like(entropy)
        _merge_losses(
            self.starts, self.groups, self.masses, self.sizes, families,
            np.empty(len(self)), information, entropy,
        )  # fmt: skip
        return information, entropy


@lean_kernel
def _merge_losses(
    starts: np.ndarray, groups: np.ndarray, masses: np.ndarray, sizes: np.ndarray,
    families: np.ndarray, own: np.ndarray, information: np.ndarray, entropy: np.ndarray,
) -> None:  # fmt: skip
    """With f(x) = x ln x, joining a and b loses f(a + b) - f(a) - f(b), less that of each item."""
    for item in range(len(starts) - 1):
        first, stop = np.uint64(starts[item]), np.uint64(starts[item + 1])
        for one in range(first, stop):
            own[one - first] = masses[one] * np.float64(np.log(masses[one]))
            family = families[np.uint32(groups[one])]
            for two in range(first, one):
                if families[np.uint32(groups[two])] != family:
                    continue
                both = masses[one] + masses[two]
                shared = both * np.float64(np.log(both)) - own[one - first] - own[two - first]
                information[np.uint32(groups[one]), np.uint32(groups[two])] += shared
    for a in range(len(sizes)):
        own[a] = sizes[a] * np.log(sizes[a])
        for b in range(a + 1):
            joint, lost = sizes[a] + sizes[b], np.inf
            if families[a] == families[b]:
                lost = joint * np.log(joint) - own[a] - own[b]
            entropy[a, b] = entropy[b, a] = lost
            information[a, b] = information[b, a] = lost - information[a, b] - information[b, a]
