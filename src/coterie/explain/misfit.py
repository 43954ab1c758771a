"""What to tell someone whose new rows are not like the fitted ones."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from coterie.data.batches import Labels
from coterie.data.sample import Examples
from coterie.data.tally import Tally
from coterie.errors import some_of
from coterie.explain.views import as_table
from coterie.explain.wording import counted, percent, value_text
from coterie.model.model import Model
from coterie.model.terms import FEWEST_ROWS

NOTABLE = 0.05  # the share of a column's cells that must be new, or out of range, to be told of
NEWLY_MISSING = 0.25  # the rise in the share of its missing cells
MOST_NOTES = 8


def predict_with_notes(model: Model[Any], data: Any) -> tuple[Labels, list[str]]:
    """The labels, and lines that say how many rows got -1 and what has changed in the columns."""
    batches = model.batches(data, model.micro_clusters.columns)
    labels, tally = batches.assign(model.labeller, partial(_tally, n_clusters=len(model.sizes)))
    n_rows, n_strays = tally.counts.sum(), tally.counts[-1]
    notes = [f"Assigned {counted(n_rows, 'row')}."]
    if n_strays:
        notes[0] += f" {n_strays:,.0f} ({percent(n_strays / n_rows)}) fit no cluster and got -1."
    if tally.examples is not None:
        notes += list(_changes(model, tally.examples))[:MOST_NOTES]
    if n_strays:
        notes.append("--explain gives each row's reason.")
    return labels, notes


def _tally(rows: Any, labels: np.ndarray, n_clusters: int) -> Tally:
    return Tally.of(rows.replace(weights=None, passthrough=None), labels, n_clusters)


def _changes(model: Model[Any], examples: Examples) -> Iterator[str]:
    table = None if model.schema.form == "vectors" else as_table(examples.rows, model.schema)
    facts = {fact.name: fact for fact in model.explanation.facts} if model.explanation else {}
    for name, column in table.columns.items() if table is not None else ():
        missing, fact = column.missing.mean(), facts.get(name)
        if missing == 1 and name not in model.micro_clusters.columns_left_out:
            yield f"Column {name!r} is empty."
        elif fact is None or len(column.values) < FEWEST_ROWS:
            continue
        elif missing > fact.missing + NEWLY_MISSING:
            yield f"Column {name!r} is {percent(missing)} missing, up from {percent(fact.missing)}."
        elif fact.categories is not None and column.kind == "category":
            new = column.values[~column.missing & (column.codes_in(fact.categories) < 0)]
            if (share := len(new) / len(column.values)) >= NOTABLE:
                codes, counts = np.unique(new, return_counts=True)
                values = column.categories.values[codes[np.argsort(-counts)]]
                named = some_of([value_text(value)[:40] for value in values], 3)
                yield f"Column {name!r} has new values in {percent(share)} of rows: {named}."
        elif fact.usual is not None and column.kind == "number":
            low, high = fact.usual
            reach = high - low
            share = ((column.values < low - reach) | (column.values > high + reach)).mean()
            if share >= NOTABLE:
                usual = f"{value_text(low)} to {value_text(high)}"
                yield f"Column {name!r} is far outside {usual} in {percent(share)} of rows."
