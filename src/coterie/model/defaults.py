"""The stages of the defaults: sample, learn, assign, look again at the far rows, and cut."""

from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from coterie.data import progress
from coterie.data.batches import Batches, InMemory, Labels
from coterie.data.sample import Sample
from coterie.data.schema import Schema
from coterie.data.tally import Tally
from coterie.errors import require_rows
from coterie.kernels.threads import serial_blas
from coterie.methods.engine import learning
from coterie.methods.engine.dendrogram import Dendrogram
from coterie.methods.engine.found import Found
from coterie.methods.engine.space import CONVINCING_ROWS, fewest_rows
from coterie.model import cutting, stand_ins
from coterie.model.memory import Memory, constants_of
from coterie.model.model import Model, assign_rows
from coterie.model.numbering import by_size, continued
from coterie.model.passes import Pass, with_far_groups
from coterie.model.spaces import look_type, space_maker

Fitted = Model[Dendrogram[Any]]


def record_type(settings: Any) -> Any:
    return Dendrogram[look_type(settings.kind)]  # type: ignore[misc]


def fit(settings: Any, schema: Schema, batches: Batches) -> Fitted:
    sample = batches.total("Sampling", Sample.of)
    require_rows(len(sample))
    dendrogram, assignments, tally, _ = _learn(
        settings, schema, sample, Memory.of().after(sample), batches
    )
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
    memory = Memory.of(model).after(sample)
    learned, assignments, tally, _ = _learn(model.settings, model.schema, both, memory, batches)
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
        memory = Memory.of(model, other)
        learned = _learn(model.settings, model.schema, both, memory, InMemory(both.rows))[0]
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


def _learn(
    settings: Any, schema: Schema, sample: Sample[Any], memory: Memory, batches: Batches
) -> Pass:
    """Search the sample, assign all rows, and look again at those that are far from all."""
    progress.report("Learning")
    asked = settings.n_clusters
    wanted = asked if isinstance(asked, range | None) else range(asked, asked + 1)
    make_space, left_out = space_maker(settings, schema, sample, memory)
    fewest = fewest_rows(sample.copies.sum(), min(wanted or [1]))
    facts: dict[str, Any] = {"left_out": left_out, "constants": constants_of(sample.rows, left_out)}
    facts |= {"fewest": fewest, "rare_items": memory.sketch}

    def assigned(found: Found) -> Pass:
        with serial_blas():
            dendrogram = learning.dendrogram_of(search.space, found)
        return Pass.over(batches, msgspec.structs.replace(dendrogram, **facts))

    with serial_blas():
        search = learning.first_search(partial(make_space, sample, fewest), min(wanted or [1]))
        earlier = memory.dendrogram
        if earlier and earlier.has_segments and search.space.count >= CONVINCING_ROWS:
            search.space.continue_segments(earlier.looks[0])
        found = search.beyond_doubt if wanted and len(wanted) == 1 else search.clusters()
    # A far group counts towards a requested number only once no other group is left to part.
    seen = None
    if found and (
        not wanted
        or (len(wanted) > 1 and found.n_clusters in wanted)
        or (found.is_settled and found.n_clusters < max(wanted))
    ):
        seen = with_far_groups(assigned(found), batches, sample, make_space, fewest)
    if wanted and not (seen and seen.dendrogram.n_found in wanted):
        n_found = seen.dendrogram.n_found if seen else found.n_clusters if found else 1
        with serial_blas():
            found = search.exactly(min(wanted, key=lambda count: abs(count - n_found)))
        seen = assigned(found)
    assert seen is not None
    if settings.outliers == "assign":
        lenient = msgspec.structs.replace(seen.dendrogram, keeps_far=True)
        return Pass.over(batches, lenient) if seen.far else seen._replace(dendrogram=lenient)
    return seen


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
