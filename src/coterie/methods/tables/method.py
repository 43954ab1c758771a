"""The default for numeric and mixed tables."""

from typing import Any

from coterie.data.sample import Sample
from coterie.data.table import Table
from coterie.methods.engine.dendrogram import Dendrogram
from coterie.methods.tables import learning
from coterie.methods.tables.columns import CONSTANT, EMPTY, IDENTIFIER, unhelpful
from coterie.methods.tables.leaves import TableLeaves

LEAVES = TableLeaves


def learn(
    sample: Sample[Table], n_clusters: int | None, columns: Any
) -> tuple[TableLeaves, Dendrogram, int]:
    reasons = unhelpful(sample.rows)
    overruled = set() if columns is None else set(reasons.values()) - {EMPTY, CONSTANT}
    if len(reasons) == len(sample.rows.names):
        overruled.add(IDENTIFIER)  # numbers with nothing beside them are the data
    left_out = {name: reason for name, reason in reasons.items() if reason not in overruled}
    return learning.learn(sample, left_out, n_clusters)
