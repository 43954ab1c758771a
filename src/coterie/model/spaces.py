"""The engine's view of each kind of data. A kind's libraries load only when it is used."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from coterie.data.sample import Sample
from coterie.data.schema import Schema
from coterie.errors import DataError, some_of
from coterie.methods.engine.space import Space
from coterie.model.memory import Memory
from coterie.model.settings import DefaultSettings

SpaceMaker = Callable[[Sample[Any], int, int], Space]  # a sample, the fewest rows, the most drawn


def look_type(kind: str) -> Any:
    if kind == "sets":
        from coterie.methods.sets.profiles import Profiles

        return Profiles
    from coterie.methods.tables.centres import Centres
    from coterie.methods.tables.encoding import Encoding
    from coterie.methods.vectors.encoding import Directions

    return Centres[Encoding] if kind == "table" else Centres[Directions]


def space_maker(
    settings: DefaultSettings, schema: Schema, sample: Sample[Any], memory: Memory
) -> tuple[SpaceMaker, dict[str, str]]:
    """How to make spaces for this data, and the columns that are left out."""
    emphasis = _emphasis(settings, schema)
    if settings.kind == "vectors":
        from coterie.methods.vectors.space import VectorSpace

        return VectorSpace, {}
    if settings.kind == "sets":
        from coterie.methods.sets.space import SetSpace

        return partial(
            SetSpace,
            emphasis=emphasis,
            is_text=schema.form == "text",
            is_log=schema.is_log,
            admitted=memory.admitted,
            had_groups=memory.dendrogram is not None and memory.dendrogram.verdict == "groups",
        ), {}
    from coterie.methods.tables.space import TableSpace

    left_out = _left_out(sample, settings.columns is not None, emphasis) | memory.left_out
    names = [name for name in sample.rows.names if name not in left_out]
    if not names:
        reasons = [f"{name!r} {reason}" for name, reason in left_out.items()]
        if sample.copies.sum() == 1:
            reasons = ["there is only 1 sample"]
        more = ", and so on" * (len(reasons) > 3)
        raise DataError(f"No column can form clusters: {'; '.join(reasons[:3])}{more}.")
    scales = memory.dendrogram.looks[0].encoding if memory.dendrogram else None
    return partial(TableSpace, names=names, emphasis=emphasis, scales=scales), left_out


def _left_out(sample: Sample[Any], are_chosen: bool, emphasis: dict[str, float]) -> dict[str, str]:
    from coterie.methods.tables.columns import CONSTANT, EMPTY, IDENTIFIER, unhelpful

    rows = sample.rows
    if np.median(sample.copies) > 1:  # the sample holds each row once, so all would seem to differ
        rows = rows.take(np.repeat(np.arange(len(rows)), 2))
    reasons = unhelpful(rows)
    are_chosen |= list(reasons.values()) == [IDENTIFIER] * len(rows.names) and not rows.has_names
    kept = {
        n
        for n, why in reasons.items()
        if (are_chosen or n in emphasis) and why not in (EMPTY, CONSTANT)
    }
    left_out = {name: reason for name, reason in reasons.items() if name not in kept}
    return left_out | {name: "has a weight of 0" for name in emphasis if not emphasis[name]}


def _emphasis(settings: DefaultSettings, schema: Schema) -> dict[str, float]:
    """The user's weights by column name, or for rows of items by item."""
    emphasis = {}
    for key, weight in (settings.column_weights or {}).items():
        if settings.kind == "vectors":
            raise ValueError("column_weights has no meaning for vectors.")
        name = str(key)
        if schema.names and schema.form != "text" and name not in schema.names:
            every = schema.given or [f"x{place}" for place in range(schema.width or 0)]
            name = every[key] if isinstance(key, int) and 0 <= key < len(every) else name
            if name not in schema.names:
                raise DataError(
                    f"column_weights names {key!r}, which is not among the columns that form "
                    f"clusters: {some_of(schema.names)}."
                )
        is_number = settings.kind == "sets" and schema.form == "counts" and not schema.given
        emphasis[name.removeprefix("x") if is_number else name] = float(weight)
    return emphasis
