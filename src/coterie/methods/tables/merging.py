"""Merge patches in order of the strength of their link, and score each level of that tree."""

from typing import NamedTuple

import numpy as np

from coterie.kernels.groupby import mean_by
from coterie.kernels.jit import inner_kernel, kernel
from coterie.methods.tables.graph import Graph

VALLEY = 3.0  # a border between groups weakens as this power of its relative sparseness
FAINT = 1e-6  # a link, in neighbours, that only orders groups which no neighbours join
INSIDE_PATCH = 0.2  # about the strength between the halves of a patch
NO_CUT = 0.02  # a share of the links that is as good as none to cut
CUT_WEIGHT = 8.0  # the share cut is a sum over all clusters, so it moves less than one strength
SMALLEST_WEIGHT = 0.2  # against levels that only peel off a few rows


class Scoring(NamedTuple):
    no_strength: float  # strengths below this are as good as none
    modularity_weight: float  # decides among levels when none stands out


# A thin curve holds together by weak links, so only their total absence marks its end.
FOR_SHAPES = Scoring(1e-6, 3.0)
# In many axes a few stray links join any two clusters, and fewer levels stand out.
FOR_MANY_AXES = Scoring(1e-3, 6.0)


class Merges(NamedTuple):
    """The merges of patches, first to last."""

    pairs: np.ndarray  # (patches - 1, 2): the second's group goes into the first's
    strengths: np.ndarray
    links: np.ndarray  # the share of the graph's weight between the two groups
    volumes: np.ndarray  # (patches - 1, 2): each group's share of the graph's weight

    @classmethod
    def of(
        cls,
        points: np.ndarray,
        neighbours: np.ndarray,
        links: list[np.ndarray],
        patch_of: np.ndarray,
    ) -> "Merges":
        count = int(patch_of.max()) + 1
        cells = (patch_of[:, None] * count + patch_of[neighbours]).ravel()

        def between_patches(weights: np.ndarray) -> np.ndarray:
            one_way = np.bincount(cells, weights.ravel(), count * count).reshape(count, count)
            return one_way + one_way.T

        layers = np.array([between_patches(each) for each in links])
        volumes = layers.sum(axis=2)
        peaks = volumes[1] / volumes[0]
        faint = FAINT * _closeness(mean_by(patch_of, points).astype(float))
        layers[0] += faint
        layers[1] += faint * np.maximum.outer(peaks, peaks)
        layers[:2] /= volumes[0].sum()
        layers[2] /= volumes[2].sum()
        volumes[::2] /= volumes[::2].sum(axis=1, keepdims=True)
        volumes[1] = peaks
        log = np.empty((count - 1, 6))
        _agglomerate(layers, volumes, np.empty(count), np.zeros(count, np.int64), log)
        return cls(log[:, :2].astype(np.intp), log[:, 2], 2 * log[:, 3], log[:, 4:])

    def scores(self, scoring: Scoring) -> np.ndarray:
        """How well the tree stands to be cut into 2, 3, ... groups, up to one for each patch.

        A good level is one where the next split would have to break far more than those so far.
        """
        strengths, links, volumes = self.strengths[::-1], self.links[::-1], self.volumes[::-1]
        # The split after the last would run through a patch.
        strengths = np.append(strengths, INSIDE_PATCH)
        cut = np.cumsum(np.append(links, INSIDE_PATCH / 2 / (len(links) + 1)))
        joint = volumes.sum(axis=1)
        entropy = np.cumsum(joint * np.log(joint) - (volumes * np.log(volumes)).sum(axis=1))
        modularity = np.cumsum(2 * volumes.prod(axis=1)) - cut[:-1]
        smallest = np.minimum.accumulate(volumes.min(axis=1))
        rise = np.diff(np.log(np.maximum.accumulate(strengths) + scoring.no_strength))
        rise += CUT_WEIGHT * np.diff(np.log(cut + NO_CUT))
        quality = scoring.modularity_weight * modularity + SMALLEST_WEIGHT * np.log(smallest)
        return rise * np.sqrt(entropy.clip(0)) + quality


def link_layers(graph: Graph) -> list[np.ndarray]:
    """Each link's bond, that times the log sparseness at its ends, and its plain weight."""
    widths = graph.distances.mean(axis=1)
    bonds, sparseness = graph.bonds, np.log(widths + 1e-6 * widths.mean() + 1e-15)
    return [bonds, bonds * (sparseness[:, None] + sparseness[graph.neighbours]) / 2, graph.weights]


def _closeness(centres: np.ndarray) -> np.ndarray:
    """1 for adjacent patches, and falling so fast that two groups' closest pair decides."""
    lengths = np.square(centres).sum(axis=1)
    squares = (lengths[:, None] + lengths - 2 * centres @ centres.T).clip(1e-20)
    np.fill_diagonal(squares, np.inf)
    ratios = np.minimum(min(np.median(squares.min(axis=1)), 1e20) / squares, 1)
    return ratios * ratios * ratios + 1e-100


@inner_kernel
def _strength(layers: np.ndarray, groups: np.ndarray, first: int, second: int) -> float:
    """Between the link over the smaller volume, and over the product of both."""
    bond, small, large = layers[0, first, second], groups[0, first], groups[0, second]
    if small > large:
        small, large = large, small
    depth = layers[1, first, second] / bond - max(groups[1, first], groups[1, second])
    strength = bond / (small * np.sqrt(large))
    return strength * np.exp(-VALLEY * depth) if depth > 1e-9 else strength


@kernel
def _agglomerate(
    layers: np.ndarray, groups: np.ndarray, best: np.ndarray, partners: np.ndarray, log: np.ndarray
) -> None:
    """Log the pair, strength, plain link and plain volumes of each merge.

    `layers` holds, for each pair of groups, their bond, that times the border's log sparseness,
    and their plain link. `groups` holds bond volumes, least log sparseness, and plain volumes.
    Each group remembers its best partner, and seeks another only once that one has changed.
    """
    count = len(best)
    for group in range(count):
        best[group], partners[group] = np.inf, -1
    step = 0
    while step < count - 1:
        kept = 0
        for group in range(count):
            if best[group] > best[kept]:
                kept = group
        gone = partners[kept]
        if gone < 0:  # its strength was only an upper bound
            best[kept] = -1
            for other in range(count):
                if other != kept and best[other] >= 0:
                    strength = _strength(layers, groups, kept, other)
                    if strength > best[kept]:
                        best[kept], partners[kept] = strength, other
            continue
        log[step, 0], log[step, 1], log[step, 2] = kept, gone, best[kept]
        log[step, 3] = layers[2, kept, gone]
        log[step, 4], log[step, 5] = groups[2, kept], groups[2, gone]
        groups[0, kept] += groups[0, gone]
        groups[1, kept] = min(groups[1, kept], groups[1, gone])
        groups[2, kept] += groups[2, gone]
        best[kept], partners[kept], best[gone] = np.inf, -1, -1
        for other in range(count):
            if best[other] >= 0:
                for layer in range(3):
                    layers[layer, kept, other] += layers[layer, gone, other]
                    layers[layer, other, kept] = layers[layer, kept, other]
                if partners[other] == kept or partners[other] == gone:
                    partners[other] = -1
        step += 1
