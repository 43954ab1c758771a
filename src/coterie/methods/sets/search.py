"""From a sample to its clusters: several descents, and the best level among them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coterie.data.baskets import Baskets
from coterie.data.sample import Sample
from coterie.kernels.threads import thread_map
from coterie.methods.sets.dependence import items_go_together
from coterie.methods.sets.levels import Descent, Level, agreement
from coterie.methods.sets.mixture import DISJOINT, Mixture
from coterie.methods.sets.neighbours import NEIGHBOURS, Neighbours, central_level
from coterie.methods.sets.smoothing import COUNTS, DENSE, SPARSE, Smoothing
from coterie.methods.sets.survey import Survey
from coterie.methods.sets.weighted import WeightedRows, entropy

FIRST_ROWS = 4096  # 20 rows for a cluster of 0.5%
FIRST_SEEDS = 64
GROWTH = 4  # of the seeds, while the best level has more than half as many groups
ROWS_PER_SEED = 32  # enough for a summary to show a cluster's items through the noise
MOST_SEEDS = 2048  # merging takes the square of this in memory
SEEDS_PER_CLUSTER = 3  # when the number is given
MANY_RUNS, FEW_RUNS = 4, 2  # even, so that two threads share them
FEW_CELLS = 1 << 15  # up to here a run costs little more than its calls
FINAL_PASSES = 3

PLAIN_AGREEMENT = 0.8  # clusters that every run finds...
PLAIN_GAIN = 1.5  # ...and that repay their entropy this many times need no test
NEAR = 1.1  # times as many groups
WHOLE_ROW = 0.85  # as do those of rows too short for that, if this share of their items repays it


@dataclass(frozen=True)
class Found:
    """The clusters of the first rows of a sample."""

    labels: np.ndarray
    descent: Descent  # that they came from
    scores: np.ndarray  # of its levels, as the cut weighed them
    smoothing: Smoothing  # that suits these rows
    bursty: bool = False


def find_clusters(sample: Sample[Baskets], n_clusters: int | None) -> Found:
    """At most `n_clusters`, if that is given. The caller makes up any shortfall with odd rows."""
    rows = learning_rows(sample, FIRST_ROWS)
    if not rows.n_items:  # no two rows share an item
        labels = np.full(len(rows), -1, np.int32)
        return Found(labels, [Level(labels, 1, 0.0)], np.zeros(1), DENSE)
    search = _Search(sample, rows, Survey.of(rows))
    if n_clusters is None:
        return search.best_cut()
    if search.survey.templated:
        # Rather than break a template over one of its variables, set the oddest rows apart.
        found = search.best_cut()
        if found.scores.max() > DISJOINT and found.labels.max() < n_clusters:
            return found
    return search.cut_at(n_clusters)


def learning_rows(sample: Sample[Baskets], count: int) -> WeightedRows:
    """The head of a sample, without the items that occur once and so cannot link two rows."""
    head = sample.head(count)
    return WeightedRows.of(head.rows.without_lone_items(head.copies), row_weights(head))


def row_weights(sample: Sample[Baskets]) -> np.ndarray:
    """The root of each row's count, so that common rows lead and do not drown the others."""
    return np.sqrt(np.maximum(sample.weights * -np.expm1(-sample.threshold), 1))


@dataclass(frozen=True)
class _Search:
    sample: Sample[Baskets]
    rows: WeightedRows
    survey: Survey

    def best_cut(self) -> Found:
        if graph := self._graph():
            descents = self._descents(graph, 1)
            if not graph.is_crisp(descents[0][0]):
                level, descent = central_level(descents)
                return self._tested(level, descent, _scores(descent), is_plain=False)
        search, n_seeds = self, FIRST_SEEDS * (GROWTH if self.survey.templated else 1)
        while True:
            mixture = search._mixture(n_seeds, weak_first=True)
            descents = search._descents(mixture, 1)
            level, descent, scores = _most_agreed(descents)
            repays = search._repays(level)
            if level.count <= n_seeds // 2 or n_seeds == MOST_SEEDS or not repays:
                is_plain = repays and scores.max() >= PLAIN_AGREEMENT * level.score
                if is_plain:
                    level, descent, scores = _best_around(level, descents, descent, scores)
                    level = mixture.best_near(level, descent)
                return search._tested(level, descent, scores, is_plain)
            n_seeds = min(GROWTH * n_seeds, MOST_SEEDS)
            search = search._with_rows_for(n_seeds)

    def cut_at(self, n_clusters: int) -> Found:
        n_seeds = min(max(FIRST_SEEDS, SEEDS_PER_CLUSTER * n_clusters), 2 * MOST_SEEDS)
        search = self._with_rows_for(n_seeds)
        # A graph cannot see clusters much smaller than a neighbourhood.
        are_large = search is self and n_clusters * NEIGHBOURS <= 2 * len(self.rows)
        graph = self._graph() if are_large else None
        descents = [] if graph is None else self._descents(graph, n_clusters)
        if graph is None or graph.is_crisp(descents[0][0]):
            descents = search._descents(search._mixture(n_seeds, self.survey.sparse), n_clusters)
        descent = max(descents, key=lambda levels: (levels[-1].count, levels[-1].score))
        labels = np.minimum(descent[-1].labels, 0) if n_clusters == 1 else descent[-1].labels
        return search._found(labels, descent, _scores(descent))

    def _graph(self) -> Neighbours | None:
        graph = Neighbours.of(self.rows, SPARSE) if self.survey.bursty else None
        return graph if graph and graph.links.degrees.any() else None

    @property
    def _smoothings(self) -> tuple[Smoothing, Smoothing]:
        """To move rows by, and to judge and assign them by."""
        return (SPARSE, SPARSE) if self.survey.sparse else (COUNTS, DENSE)

    def _mixture(self, n_seeds: int, weak_first: bool) -> Mixture:
        return Mixture(self.rows, n_seeds, *self._smoothings, weak_first)

    def _with_rows_for(self, n_seeds: int) -> Self:
        count = min(ROWS_PER_SEED * n_seeds, len(self.sample))
        if count <= len(self.rows):
            return self
        return replace(self, rows=learning_rows(self.sample, count))

    def _descents(self, method: Mixture | Neighbours, stop_at: int) -> list[Descent]:
        # Runs on templates hardly differ. Given a number, only the choice of run is left to gain.
        is_small = len(self.rows.indices) <= FEW_CELLS and not self.survey.templated
        is_worth_it = (is_small or stop_at > 1) and len(self.sample) <= FIRST_ROWS
        runs = MANY_RUNS if is_worth_it else FEW_RUNS
        return thread_map(lambda seed: method.descend(seed, stop_at), range(runs))

    def _repays(self, level: Level) -> bool:
        """Whether the groups say more about a row than that it holds some one item."""
        spread = entropy(self.rows.sizes(level.labels))
        return level.score * (spread + 1) >= spread * min(PLAIN_GAIN / self.rows.length, WHOLE_ROW)

    def _tested(self, level: Level, descent: Descent, scores: np.ndarray, is_plain: bool) -> Found:
        if is_plain or items_go_together(self.rows, self.rows.weights**2):
            return self._found(level.labels, descent, scores)
        return self._found(np.minimum(level.labels, 0), descent, np.zeros_like(scores))

    def _found(self, labels: np.ndarray, descent: Descent, scores: np.ndarray) -> Found:
        moving, judging = self._smoothings
        moved = self.rows.moved(labels, moving, FINAL_PASSES)
        labels = moved if moved.max() == labels.max() else labels
        return Found(labels, descent, scores, judging, self.survey.bursty)


def _best_around(
    agreed: Level, descents: list[Descent], own: Descent, scores: np.ndarray
) -> tuple[Level, Descent, np.ndarray]:
    """Agreement shows where the clusters are, but prefers a level to which all runs have fallen."""
    near = [
        (level, descent)
        for descent in descents
        for level in descent
        if agreed.count <= level.count <= NEAR * agreed.count
    ]
    level, descent = max(near, key=lambda pair: pair[0].score)
    return level, descent, scores if descent is own else _scores(descent)


def _scores(descent: Descent) -> np.ndarray:
    return np.array([level.score for level in descent])


def _most_agreed(descents: list[Descent]) -> tuple[Level, Descent, np.ndarray]:
    """The best level, where a score counts as far as the other descents found the same groups."""
    # Each descent is checked against the next. Agreement is at most 1, so most levels need none.
    witnesses = [*descents[1:], descents[0]]
    candidates = [(level, run) for run, descent in enumerate(descents) for level in descent]
    top, (best, best_run) = 0.0, (descents[0][-1], 0)
    for level, run in sorted(candidates, key=lambda each: (-each[0].score, each[0].count)):
        if level.score > top and (score := level.score * agreement(level, witnesses[run])) > top:
            top, best, best_run = score, level, run
    descent = descents[best_run]
    agreements = [agreement(level, witnesses[best_run]) for level in descent]
    return best, descent, np.maximum(_scores(descent), 0) * agreements
