"""Why each row is in its cluster, how surely, and which cluster comes next."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from coterie.data.baskets import Rows
from coterie.data.table import Table
from coterie.explain.confidence import in_blocks
from coterie.explain.learning import names_of
from coterie.explain.matching import Matcher
from coterie.explain.recount import batches_of
from coterie.explain.views import as_table, readable
from coterie.explain.wording import Wording, encodable, value_text
from coterie.model.explanation import MOST_TRAITS, Description, Fact
from coterie.model.model import Model
from coterie.model.settings import DefaultSettings

MOST_MISSED = 2  # traits of the runner-up that a row's reasons name


def explain_rows(model: Model[Any], data: Any) -> pl.DataFrame:
    """A line for each row. The model needs its rules for the reasons to name traits."""
    return pl.concat(batches_of(model, data).total("Explaining", Explainer(model).blocks))


class Explainer:
    """It keeps none of the model's rows, so it is light to send to workers."""

    def __init__(self, model: Model[Any]) -> None:
        self.micro_clusters, self.cluster_of = model.micro_clusters, model.cluster_of
        self.schema, self.explanation, self.names = model.schema, model.explanation, names_of(model)
        self.is_alive = model.sizes > 0
        self.has_confidence = isinstance(model.settings, DefaultSettings)
        self.described: dict[int, Description] = {}
        if model.explanation is not None:
            descriptions = model.explanation.descriptions
            self.described = dict(zip(descriptions.clusters, descriptions.each, strict=True))
            self.wording = Wording(descriptions.items, self.schema)

    def blocks(self, rows: Rows) -> list[pl.DataFrame]:
        return [self.lines(some) for some in in_blocks(rows, len(self.is_alive))]

    def lines(self, rows: Rows) -> pl.DataFrame:
        labels, every = self.micro_clusters.label(rows, self.cluster_of), np.arange(len(rows))
        met = self._traits_met(rows)
        chances = np.zeros(met.shape, np.float32)  # the last column is for no cluster
        if self.has_confidence:
            chances[:, :-1] = self.micro_clusters.probabilities(rows, self.cluster_of)
        # Where no other cluster has any chance, the one whose traits the row meets comes next.
        ranks = chances + np.bitwise_count(met) * np.float32(1e-9)
        ranks[:, np.flatnonzero(~self.is_alive)] = ranks[every, labels] = -2
        ranks[:, -1] = -1
        seconds = ranks.argmax(axis=1)
        seconds[(labels < 0) | (seconds == len(self.is_alive))] = -1

        shape = (met.shape[1], 1 << MOST_TRAITS) * 2
        cases = labels, met[every, labels], seconds, met[every, seconds]
        keys, case_of = np.unique(np.ravel_multi_index(cases, shape, "wrap"), return_inverse=True)
        told = [self._why(*case) for case in np.transpose(np.unravel_index(keys, shape)).tolist()]
        reasons = _texts(told, case_of)
        if len(strays := np.flatnonzero(labels < 0)):
            reasons = reasons.scatter(strays, self.why_none(rows.take(strays)))
        names = [self.names.get(number) for number in range(met.shape[1])]
        confidence, next_confidence = (
            pl.Series(
                np.where(self.has_confidence, chances[every, each].astype(float).round(3), np.nan),
                nan_to_null=True,
            )
            for each in (labels, seconds)
        )
        return pl.DataFrame(
            {
                "cluster": labels,
                "name": _texts(names, labels),
                "confidence": confidence,
                "runner_up": seconds.astype(np.int32),
                "runner_up_confidence": next_confidence,
                "reasons": reasons,
            }
        )

    def _traits_met(self, rows: Rows) -> np.ndarray:
        """Rows by cluster numbers and none: a bit for each of the cluster's traits."""
        met = np.zeros((len(self.is_alive) + 1, len(rows)), np.uint8)
        if self.explanation is not None:
            matcher = Matcher(readable(rows, self.schema), self.explanation.descriptions.items)
            for cluster, description in self.described.items():
                for rank, term in enumerate(description.traits):
                    met[cluster] |= matcher.term(term).view(np.uint8) << rank
        return met.T

    def _why(self, cluster: int, met: int, second: int, met_of_second: int) -> str:
        shared, missed = self._traits(cluster, met), self._traits(second, ~met_of_second)
        reasons = [f"Like cluster {cluster}: {'; '.join(shared)}."] * bool(shared)
        if not shared:
            has_traits = bool(self._traits(cluster, ~0))
            reasons = [f"Nearest to cluster {cluster}{', with none of its traits' * has_traits}."]
        if missed:
            reasons.append(f"Unlike cluster {second}, it fails: {'; '.join(missed[:MOST_MISSED])}.")
        return " ".join(reasons)

    def _traits(self, cluster: int, bits: int) -> list[str]:
        traits = self.described[cluster].traits if cluster in self.described else ()
        return [self.wording.term(term) for rank, term in enumerate(traits) if bits >> rank & 1]

    def why_none(self, rows: Rows) -> pl.Series:
        """For rows in no cluster."""
        table = as_table(rows, self.schema) if self.schema.form != "vectors" else None
        if table is not None:
            return _odd_cells(table, self.explanation.facts if self.explanation else ())
        if isinstance(rows, Table):
            return _texts(["Far from every cluster."], np.zeros(len(rows), int))
        things = "words" if self.schema.text else "items"
        told = [f"It has no {things}.", f"It shares too few {things} with any cluster."]
        return _texts(told, np.sign(rows.lengths))


def _odd_cells(table: Table, facts: Sequence[Fact]) -> pl.Series:
    """The cell that lies farthest outside its column's usual range, or else a strange category."""
    told = ["Far from every cluster, though no single cell is unusual.", "It has no usable cell."]
    facts = [fact for fact in facts if fact.name in table.columns]
    are_empty = [table.columns[name].missing for name in [f.name for f in facts] or table.names]
    chosen, worst = np.all(are_empty, axis=0).astype(int), np.zeros(len(table))

    def note(oddness: np.ndarray, text: str) -> None:
        chosen[oddness > worst] = len(told)
        np.fmax(worst, oddness, out=worst)
        told.append(f"Far from every cluster: {text}.")

    for fact in facts:
        column = table.columns[fact.name]
        if fact.categories is not None and column.kind == "category":
            is_strange = ~column.missing & (column.codes_in(fact.categories) < 0)
            note(is_strange * 1.0, f"{fact.name} has a value that is rare or new")
        elif fact.usual is not None and column.kind != "category":
            (low, high), kind = fact.usual, "time" if column.is_time else column.kind
            usual = f"the usual {value_text(low, kind)} to {value_text(high, kind)}"
            with np.errstate(all="ignore"):
                note((column.values - high) / (high - low), f"{fact.name} is above {usual}")
                note((low - column.values) / (high - low), f"{fact.name} is below {usual}")
    return _texts(told, chosen)


def _texts(texts: Sequence[str | None], positions: np.ndarray) -> pl.Series:
    return pl.Series([text and encodable(text) for text in texts], dtype=pl.String).gather(
        positions
    )
