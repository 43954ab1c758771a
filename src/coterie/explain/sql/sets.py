"""A set model's own assignment as SQL: join a row's items to their votes, and add those up."""

from functools import reduce
from typing import Any

import numpy as np

from coterie.data.vocabulary import Vocabulary
from coterie.errors import DataError
from coterie.explain.sql.syntax import (
    MOST_COLUMNS,
    Cells,
    attempts,
    column,
    constants,
    double,
    is_any,
    quoted_text,
)
from coterie.explain.wording import item_text
from coterie.model.model import Model


class Voting:
    """`tables` are the model's constants. `steps` lead from `coterie_held` to `coterie_labels`.

    `coterie_held` has a line for each `id` and `item`, which is -1 if unknown, and its `amount`.
    """

    def __init__(self, model: Model[Any]) -> None:
        dendrogram, self.model = model.micro_clusters, model
        if any(look.fixed is not None for look in dendrogram.looks):
            raise ValueError("A model of format 1 has no exact SQL. Update it, or fit it again.")
        vocabularies = (look.items for look in dendrogram.looks)
        self.items: Vocabulary = reduce(lambda first, second: first.union(second)[0], vocabularies)
        self.tables: list[str] = []
        self.steps: list[str] = []
        for number, look in enumerate(dendrogram.looks):
            self._add(look, number, model.cluster_of[dendrogram.offsets[number] :][: len(look)])
        labels = [
            f"b{number}.cluster"
            if keeps_far
            else f"CASE WHEN b{number}.is_near THEN b{number}.cluster END"
            for number, keeps_far in attempts(dendrogram)
        ]
        labels += [str(model.cluster_of[0])] * dendrogram.keeps_far
        joins = (
            f"\n  LEFT JOIN coterie_best_{n} AS b{n} ON b{n}.id = r.id"
            for n in range(len(dendrogram.looks))
        )
        self.steps.append(
            f"coterie_labels AS (\n  SELECT r.id, COALESCE({', '.join(labels)}, -1) AS cluster\n"
            f"  FROM (SELECT DISTINCT id FROM coterie_held) AS r{''.join(joins)}\n)"
        )

    def _add(self, look: Any, number: int, clusters: np.ndarray) -> None:
        places = self.items.find(look.items)
        idf = np.full(len(self.items) + 1, look.idf[-1])
        idf[places + 1] = look.idf[:-1]
        of_hub, (for_hubs, for_parts) = (
            clusters[look.starts[:-1]],
            (each.tocoo() for each in look.votes),
        )
        # Only where the cut parts a hub's micro-clusters need they be told apart.
        is_parted = np.isin(look.hub_of, look.hub_of[clusters != of_hub[look.hub_of]])[
            for_parts.col
        ]
        parts = for_parts.col[is_parted]
        idfs, hubs, votes, finer = (
            f"coterie_{name}_{number}" for name in ("idf", "hubs", "votes", "finer")
        )
        self.tables += [
            constants(idfs, ["item", "idf"], [np.arange(-1, len(self.items)), idf]),
            constants(
                hubs, ["hub", "cluster", "least"], [np.arange(look.n_hubs), of_hub, look.floors]
            ),
            constants(
                votes, ["item", "hub", "vote"], [places[for_hubs.row], for_hubs.col, for_hubs.data]
            ),
        ]
        self.steps.append(f"""coterie_hub_{number} AS (
  SELECT h.id, v.hub, SUM(v.vote * h.amount) AS score,
    ROW_NUMBER() OVER (PARTITION BY h.id ORDER BY SUM(v.vote * h.amount) DESC, v.hub) AS place
  FROM coterie_held AS h JOIN {votes} AS v ON v.item = h.item
  GROUP BY h.id, v.hub
)""")
        cluster, join = "c.cluster", ""
        if len(parts):
            entries = [
                places[for_parts.row[is_parted]],
                look.hub_of[parts],
                parts,
                clusters[parts],
                for_parts.data[is_parted],
            ]
            self.tables.append(
                constants(finer, ["item", "hub", "part", "cluster", "vote"], entries)
            )
            cluster, join = (
                "COALESCE(f.cluster, c.cluster)",
                f"""
  LEFT JOIN (
    SELECT h.id, v.cluster,
      ROW_NUMBER() OVER (PARTITION BY h.id ORDER BY SUM(v.vote * h.amount) DESC, v.part) AS place
    FROM coterie_hub_{number} AS b JOIN coterie_held AS h ON h.id = b.id
    JOIN {finer} AS v ON v.item = h.item AND v.hub = b.hub
    WHERE b.place = 1 GROUP BY h.id, v.part, v.cluster
  ) AS f ON f.id = b.id AND f.place = 1""",
            )
        self.steps.append(f"""coterie_best_{number} AS (
  SELECT b.id, {cluster} AS cluster, b.score >= c.least * n.norm AS is_near
  FROM coterie_hub_{number} AS b JOIN {hubs} AS c ON c.hub = b.hub
  JOIN (
    SELECT h.id, SQRT(SUM(w.idf * w.idf * h.amount * h.amount)) AS norm
    FROM coterie_held AS h JOIN {idfs} AS w ON w.item = h.item GROUP BY h.id
  ) AS n ON n.id = b.id{join}
  WHERE b.place = 1 AND b.score > 0
)""")

    def of_long_table(self, source: str, id: str, item: str) -> tuple[list[str], str, str]:
        """The tables, the label of the id `t`, and the source of those ids."""
        pairs = [
            (quoted_text(spelling), place)
            for place, value in enumerate(self.items.values.tolist())
            for spelling in self.items.spellings(value)
        ]
        spellings, places = zip(*dict(pairs).items(), strict=True) if pairs else ((), ())
        text = f"CAST({column(item)} AS TEXT)"
        held = f"""coterie_held AS MATERIALIZED (
  SELECT {column(id)} AS id, COALESCE(s.item, -1) AS item, {_damped("COUNT(*)")} AS amount
  FROM {source} AS t LEFT JOIN coterie_items AS s ON s.spelling = {text}
  WHERE TRIM({text}) <> ''
  GROUP BY {column(id)}, s.item, CASE WHEN s.item IS NULL THEN {text} END
)"""
        items = constants(
            "coterie_items",
            ["spelling", "item"],
            [np.array(spellings, object), np.array(places, int)],
        )
        ids = f"(SELECT DISTINCT {column(id)} FROM {source} AS t) AS t"
        ids += f"\nLEFT JOIN coterie_labels AS l ON l.id = {column(id)}"
        return [*self.tables, items, held, *self.steps], "COALESCE(l.cluster, -1)", ids

    def of_columns(self) -> tuple[list[str], str]:
        """The tables, and the label of the row `t`, each of whose cells may be an item."""
        schema, cells = self.model.schema, Cells(self.model)
        by_name = {
            item_text(item, "counts"): place
            for place, item in enumerate(self.items.values.tolist())
        }
        names = [
            name
            for name in schema.names or by_name
            if name not in self.model.micro_clusters.columns_left_out
        ]
        if len(names) > MOST_COLUMNS:
            raise DataError(
                "This model has too many columns for SQL. Name id and item of a long table."
            )
        items, amounts = [], []
        for name in names:
            if schema.form == "cells":
                items.append(f"COALESCE({self._item_of(name)}, -1)")
                amounts.append(f"CASE WHEN {cells.is_blank(name)} THEN 0 ELSE 1 END")
            else:
                is_flag = cells.kinds.get(name) == "category"
                items.append(str(by_name.get(name, -1)))
                amounts.append(
                    f"CASE WHEN {column(name)} = TRUE THEN 1 END" if is_flag else cells.number(name)
                )

        def by_cell(expressions: list[str]) -> str:
            whens = (f"\n      WHEN {place} THEN {each}" for place, each in enumerate(expressions))
            return f"CASE c.cell{''.join(whens)} END"

        held = f"""coterie_held AS MATERIALIZED (
  SELECT 0 AS id, r.item, {_damped("r.copies")} AS amount FROM (
    SELECT {by_cell(items)} AS item,
    {by_cell(amounts)} AS copies
    FROM coterie_cells AS c
  ) AS r WHERE r.copies > 0
)"""
        steps = ",\n".join([held, *self.steps])
        label = f"COALESCE((WITH {steps}\n  SELECT cluster FROM coterie_labels), -1)"
        return [*self.tables, constants("coterie_cells", ["cell"], [np.arange(len(names))])], label

    def _item_of(self, name: str) -> str:
        whens = ""
        for place, item in enumerate(self.items.values.tolist()):
            if item[0] == name:
                pairs: Any = self.items.spellings(item)
                whens += f" WHEN {is_any(column(name), [value for _, value in pairs])} THEN {place}"
        return f"CASE{whens} END" if whens else "NULL"


def _damped(count: str) -> str:
    return f"LN(1 + ABS({double(count)})) / LN({double('2')})"
