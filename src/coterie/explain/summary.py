"""The one plain summary from which the frame, the text, the JSON and the report are made."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from coterie.data.sample import Examples
from coterie.explain.exemplars import Exemplar, Median, Rate, find_exemplars, share
from coterie.explain.learning import features_of, rules_of, with_rules
from coterie.explain.recount import recount
from coterie.explain.wording import Wording, counted, percent
from coterie.model.explanation import Description
from coterie.model.model import Model

WEAKEST_FIT = 0.5  # a rule of less precision is mostly wrong, and one of less recall misses most
NO_FIT = "no short rule fits"
UNEXPLAINED = "too few rows in the sample"
NO_ROWS = "rules need data"


@dataclass(frozen=True)
class Cluster:
    cluster: int
    size: int
    share: float | None
    name: str | None = None
    traits: list[Rate] = field(default_factory=list)
    rule: str | None = None
    clauses: list[str] = field(default_factory=list)  # the rule, split at each "and"
    precision: float | None = None
    recall: float | None = None
    measured_on: int | None = None  # rows
    note: str | None = None
    exemplar: Exemplar | None = None

    def as_json(self) -> dict[str, Any]:
        fields = asdict(self) if self.name else dict(vars(self))  # asdict is slow, and these flat
        fields["portrait"] = fields.pop("exemplar")
        return fields


@dataclass(frozen=True)
class Summary:
    """All that is said of a model and some rows."""

    model: Model[Any]  # with its rules, if any could be learned
    examples: Examples | None  # a labelled sample of the rows
    sizes: np.ndarray  # rows in each cluster, by number
    numbers: np.ndarray  # of the clusters, which may have gaps
    n_outliers: int
    explained: list[Cluster]  # the largest clusters
    n_measured: int | None = None  # rows that rates were counted on. None if there are no rules.
    agreement: float | None = None  # of the rules with the labels
    grid: list[tuple[str, list[float | None]]] = field(default_factory=list)  # term, and its rates

    @property
    def method(self) -> str:
        return self.model.settings.name

    @property
    def left_out(self) -> dict[str, str]:
        return self.model.micro_clusters.columns_left_out

    def require_rules(self) -> Self:
        rules_of(self.model)
        return self

    @property
    def n_rows(self) -> int:
        return int(self.sizes.sum()) + self.n_outliers

    @property
    def note(self) -> str:
        """Why the other clusters have no description."""
        return NO_ROWS if self.n_measured is None else UNEXPLAINED

    @property
    def headline(self) -> str:
        return f"{counted(len(self.numbers), 'cluster')} in {counted(self.n_rows, 'row')}"

    @property
    def basis(self) -> str:
        """The rows that rates were counted on."""
        if any(each.measured_on != self.n_measured for each in self.explained):
            return "the rows that each rule has seen"
        rows = counted(self.n_measured or 0, "row")
        return f"all {rows}" if self.n_measured == self.n_rows else f"a sample of {rows}"

    def clusters(self, numbers: np.ndarray) -> list[Cluster]:
        explained, n_rows = {each.cluster: each for each in self.explained}, self.n_rows
        return [
            explained.get(number) or Cluster(number, size, share(size, n_rows), note=self.note)
            for number, size in zip(numbers.tolist(), self.sizes[numbers].tolist(), strict=True)
        ]

    def largest(self, count: int) -> list[Cluster]:
        by_size = np.argsort(-self.sizes[self.numbers], kind="stable")
        return self.clusters(self.numbers[by_size[:count]])

    def remainder(self, shown: list[Cluster]) -> list[tuple[str, int]]:
        """The rows that are in none of these clusters: what they are, and how many."""
        rest = []
        if more := len(self.numbers) - len(shown):
            rows = int(self.sizes.sum()) - sum(each.size for each in shown)
            rest.append((counted(more, "smaller cluster"), rows))
        return [*rest, ("no cluster", self.n_outliers)] if self.n_outliers else rest

    def as_json(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "n_rows": self.n_rows,
            "n_clusters": len(self.numbers),
            "n_outliers": self.n_outliers,
            "measured_on": self.n_measured,
            "agreement": self.agreement,
            "left_out": dict(self.left_out),
            "clusters": [each.as_json() for each in self.clusters(self.numbers)],
        }


def summarise(model: Model[Any], data: Any = None) -> Summary:
    """Explain a model. Sizes and rates are counted on `data`, or else on its own rows."""
    model = with_rules(model)
    examples, counts, sizes, n_outliers = model.examples, None, model.sizes, model.n_outliers
    if data is not None:
        if model.explanation is None:
            model = with_rules(model, recount(model, data)[0])
        examples, counts = recount(model, data)
    if counts is not None:
        sizes, n_outliers = counts.sizes[:-1], int(counts.sizes[-1])
    facts = model, examples, sizes, np.flatnonzero(model.sizes + sizes), n_outliers
    if model.explanation is None:
        return Summary(*facts, [])
    descriptions, counts = model.explanation.descriptions, counts or model.explanation.counts
    exemplars: list[Exemplar | None] = [None] * len(descriptions.each)
    if examples is not None and exemplars:
        features = features_of(model, examples, descriptions.clusters)
        exemplars = find_exemplars(examples.rows, features, descriptions)
    wording = Wording(descriptions.items, model.schema.form)
    n_rows, n_measured = int(sizes.sum()) + n_outliers, counts.n_rows

    def describe(place: int, description: Description) -> Cluster:
        exemplar, (seen, n_seen) = exemplars[place], counts.seen[place].tolist()
        medians = exemplar.medians if exemplar else {}
        traits = [
            Rate(
                wording.term(term),
                share(hits, seen),
                share(met - hits, n_seen - seen),
                medians.get(term.column) if term.is_range else None,
            )
            for term, (hits, met) in zip(
                description.traits, counts.traits[place].tolist(), strict=False
            )
        ]
        hits, met = counts.rules[place].tolist()
        size, clauses = int(sizes[description.cluster]), wording.clauses(description.rule)
        return Cluster(
            description.cluster,
            size,
            share(size, n_rows),
            description.name,
            traits,
            " and ".join(clauses),
            clauses,
            share(hits, met),
            share(hits, seen),
            n_seen,
            NO_FIT if hits < WEAKEST_FIT * max(met, seen) else None,
            exemplar,
        )

    explained = [describe(*each) for each in enumerate(descriptions.each)]
    seen = [counts.sizes[description.cluster] for description in descriptions.each]
    grid = [
        (wording.term(term), list(map(share, hits, seen)))
        for term, hits in zip(descriptions.discriminative, counts.grid, strict=True)
    ]
    return Summary(*facts, explained, n_measured, share(counts.agreed, n_measured), grid)


def rate_text(rate: Rate) -> str:
    if rate.inside is None:
        return rate.text
    others = "" if rate.outside is None else f" vs {percent(rate.outside)}"
    return f"{rate.text} ({percent(rate.inside)}{others})"


def profile_text(profile: Median | list[Rate]) -> str:
    if isinstance(profile, Median):
        return f"median {profile.inside} (all rows {profile.overall})"
    return ", ".join(map(rate_text, profile))


def row_text(exemplar: Exemplar) -> str:
    cells = [f"{name}={'missing' if v is None else v}" for name, v in exemplar.cells.items()]
    more = [f"and {exemplar.n_omitted:,} more"] if exemplar.n_omitted else []
    return ", ".join(exemplar.items + cells + more) or "no items"
