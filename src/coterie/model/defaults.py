"""The stages of the defaults: sample, learn, assign, look again at the far rows, and cut."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from coterie.data import progress
from coterie.data.baskets import Rows
from coterie.data.batches import Batches, Labels
from coterie.data.sample import Sample
from coterie.data.schema import Schema
from coterie.data.tally import Tally
from coterie.errors import require_rows
from coterie.kernels.threads import serial_blas
from coterie.methods.engine import learning
from coterie.methods.engine.dendrogram import Dendrogram
from coterie.methods.engine.space import fewest_rows
from coterie.model import cutting, stand_ins
from coterie.model.model import Model, assign_rows
from coterie.model.numbering import by_size, continued
from coterie.model.spaces import look_type, space_maker

Fitted = Model[Dendrogram[Any]]

MOST_LOOKS = 3  # each later one costs a pass over the rows
FAR_ROWS = 2_000  # that a later look learns from


def record_type(settings: Any) -> Any:
    return Dendrogram[look_type(settings.kind)]  # type: ignore[misc]


def fit(settings: Any, schema: Schema, batches: Batches) -> Fitted:
    sample = batches.total("Sampling", Sample.of)
    require_rows(len(sample))
    dendrogram, assignments, tally = _learn_and_assign(settings, schema, sample, {}, batches)
    groups = cutting.cut(dendrogram, tally.counts, settings)
    return Model(settings, schema, dendrogram, by_size(groups, tally.counts), tally, assignments)


def update(model: Fitted, batches: Batches) -> Fitted:
    """Fit anew, on the new rows and on rows that stand in for the earlier ones."""
    sample = batches.total("Sampling", Sample.of)
    if model.is_pinned or not sample.weights.any():
        assignments, tally = assign_rows(model.micro_clusters, batches)
        return replace(model, tally=model.tally + tally, assignments=assignments)
    earlier = stand_ins.of(model, sample.weights.sum())
    both = stand_ins.pooled([earlier.sample(), stand_ins.head_beside(sample, earlier)])
    left_out = stand_ins.lasting_reasons(model)
    learned, assignments, tally = _learn_and_assign(
        model.settings, model.schema, both, left_out, batches
    )
    return _continued(model, learned, earlier, tally, assignments)


def merge(model: Fitted, other: Fitted) -> Fitted:
    """Fit anew, on rows that stand in for those of both models."""
    sides = [
        stand_ins.of(model, other.tally.counts.sum()),
        stand_ins.of(other, model.tally.counts.sum()),
    ]
    learned = model.micro_clusters
    if not model.is_pinned:
        both = stand_ins.pooled([side.sample() for side in sides])
        left_out = stand_ins.lasting_reasons(model) | stand_ins.lasting_reasons(other)
        learned = _learn_and_assign(model.settings, model.schema, both, left_out, None)[0]
    added = sides[1].recounted(learned)[0]
    if model.is_pinned:
        return replace(model, tally=model.tally + added, assignments=None)
    return _continued(model, learned, sides[0], added, None)


def recut(model: Fitted, n_clusters: int) -> Fitted:
    dendrogram, counts = model.micro_clusters, model.tally.counts
    if n_clusters > (most := np.count_nonzero(counts[:-1])):
        raise ValueError(
            f"The dendrogram has {most} micro-clusters, too few for {n_clusters} clusters. "
            f"Fit again with n_clusters={n_clusters}."
        )
    groups = cutting.cut(dendrogram, counts, model.settings, n_clusters)
    return replace(model, cluster_of=by_size(groups, counts))


def _learn_and_assign(
    settings: Any,
    schema: Schema,
    sample: Sample[Any],
    left_out: dict[str, str],
    batches: Batches | None,
) -> tuple[Dendrogram[Any], Any, Tally]:
    progress.report("Learning")
    asked = settings.n_clusters
    asked = asked if isinstance(asked, range | None) else int(asked)
    make_space, left_out = space_maker(settings, schema, sample, left_out)
    fewest = fewest_rows(sample.copies.sum(), asked if isinstance(asked, int) else 1)
    with serial_blas():
        dendrogram = learning.learn(partial(make_space, sample, fewest), asked)
    constants = stand_ins.constants_of(sample.rows, left_out)
    dendrogram = msgspec.structs.replace(dendrogram, left_out=left_out, constants=constants)
    while True:
        assignments, seen = _assign(dendrogram, batches, sample)
        far = seen.far
        if (
            isinstance(asked, int)
            or far is None
            or far.copies.sum() < fewest
            or len(dendrogram.looks) == MOST_LOOKS
        ):
            break
        far = far.head(FAR_ROWS)
        both = stand_ins.pooled([far, sample.head(max(len(far), 200))], evenly=True)
        with serial_blas():
            space = make_space(both, fewest, 2 * FAR_ROWS)
            wider = learning.second_look(dendrogram, space)
        if wider is dendrogram:
            break
        dendrogram = wider
    if settings.outliers == "assign":
        dendrogram = msgspec.structs.replace(dendrogram, keeps_far=True)
        if seen.far is not None:
            assignments, seen = _assign(dendrogram, batches, sample)
    return dendrogram, assignments, seen.tally


@dataclass(frozen=True)
class _Pass:
    """What the pass that assigns rows leaves behind. Those of batches add."""

    tally: Tally
    far: Sample[Any] | None  # of the rows in no cluster

    @classmethod
    def of(cls, n_micro_clusters: int, rows: Rows, assignments: np.ndarray) -> "_Pass":
        far = np.flatnonzero(assignments < 0)
        tally = Tally.of(rows, assignments, n_micro_clusters)
        return cls(tally, Sample.of(rows.take(far)) if len(far) else None)

    def __add__(self, other: "_Pass") -> "_Pass":
        both = self.far + other.far if self.far and other.far else self.far or other.far
        return _Pass(self.tally + other.tally, both)


def _assign(
    dendrogram: Dendrogram[Any], batches: Batches | None, sample: Sample[Any]
) -> tuple[Any, _Pass]:
    summarise = partial(_Pass.of, dendrogram.n_micro_clusters)
    if batches is None:
        return None, summarise(sample.rows, dendrogram.assign(sample.rows))
    return batches.assign(dendrogram.assign, summarise)


def _continued(
    model: Fitted,
    learned: Dendrogram[Any],
    rows: stand_ins.StandIns,
    added: Tally,
    assignments: Labels | None,
) -> Fitted:
    """The new model, whose clusters keep their numbers where most of their rows stay together."""
    tally, places = rows.recounted(learned)
    tally += added
    groups = by_size(cutting.cut(learned, tally.counts, model.settings), tally.counts)
    before, after = model.cluster_of[rows.owners], groups[places]
    cluster_of, overlap = continued(groups, before, after, rows.weights, len(model.sizes))
    return replace(
        model,
        micro_clusters=learned,
        cluster_of=cluster_of,
        tally=tally,
        assignments=assignments,
        overlap=overlap,
    )
