"""The rows that fit the clusters worst."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from coterie.data.sample import Examples
from coterie.explain.exemplars import quote
from coterie.explain.learning import features_of, rules_of
from coterie.explain.reasons import Explainer
from coterie.explain.summary import row_text
from coterie.model.model import Model

MOST_ROWS, MOST_UNSURE = 8, 3
CANDIDATES = 2_000
UNSURE = 0.6  # a confidence under which a row is about as likely to be elsewhere


@dataclass(frozen=True)
class OddRow:
    cluster: int
    text: str  # by the columns that formed the clusters
    reason: str


def odd_rows(model: Model[Any], examples: Examples | None) -> list[OddRow]:
    """Rows in no cluster, for as many reasons as there are, and then the least sure ones."""
    if examples is None or (model.schema.form == "vectors" and not model.schema.text):
        return []
    strays = np.flatnonzero(examples.groups < 0)[:CANDIDATES]
    others = np.flatnonzero(examples.groups >= 0)
    rows = examples.rows.take(
        np.append(strays, others[:: max(len(others) // CANDIDATES, 1)])
    ).replace(weights=None)
    lines = Explainer(model).lines(rows).with_row_index()
    far = lines.filter(pl.col("cluster") < 0).sort(pl.int_range(pl.len()).over("reasons"), "index")
    unsure = lines.filter(pl.col("cluster") >= 0, pl.col("confidence") < UNSURE).sort(
        "confidence", "index"
    )
    chosen = pl.concat([far, unsure.head(MOST_UNSURE)]).head(4 * MOST_ROWS)
    if chosen.is_empty():
        return []
    some = Examples(
        rows.take(chosen["index"].to_numpy().astype(int)), chosen["cluster"].to_numpy(), len(chosen)
    )
    features, found = features_of(model, some, []), {}
    for row, line in enumerate(chosen.iter_rows(named=True)):
        text = row_text(*quote(row, features, rules_of(model).descriptions))
        between = f"Between clusters {line['cluster']} and {line['runner_up']}."
        found[text] = OddRow(
            line["cluster"], text, line["reasons"] if line["cluster"] < 0 else between
        )
    return list(found.values())[:MOST_ROWS]
