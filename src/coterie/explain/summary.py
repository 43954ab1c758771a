"""The one plain summary from which the frame, the text, the JSON and the report are made."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from math import isclose
from typing import Any, Self

import numpy as np

from coterie.data.sample import Examples
from coterie.explain.changes import Changes
from coterie.explain.exemplars import Exemplar, Median, Rate, find_exemplars, share
from coterie.explain.learning import features_of, names_of, rules_of, with_rules
from coterie.explain.levels import levels_of
from coterie.explain.recount import recount
from coterie.explain.verdict import VERDICTS
from coterie.explain.wording import Wording, amounts, counted, percent
from coterie.model.explanation import Description, Fact
from coterie.model.model import Model

WEAKEST_FIT = 0.5  # a rule of less precision is mostly wrong, and one of less recall misses most
NO_FIT = "no short rule fits"
UNEXPLAINED = "too few rows in the sample"
NO_ROWS = "rules need data"
NO_WORDS = "vectors without text have no rule"


@dataclass(frozen=True)
class Cluster:
    cluster: int
    size: float  # whole, unless weights are not
    share: float | None
    name: str | None = None
    traits: list[Rate] = field(default_factory=list)
    rule: str | None = None
    clauses: list[str] = field(default_factory=list)  # the rule, split at each "and"
    precision: float | None = None
    recall: float | None = None
    measured_on: float | None = None  # rows
    note: str | None = None
    exemplar: Exemplar | None = None
    stability: float | None = None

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
    n_outliers: float
    explained: list[Cluster]  # the largest clusters
    n_measured: float | None = None  # rows that rates were counted on. None if there are no rules.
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
    def n_rows(self) -> float:
        return self.sizes.sum().item() + self.n_outliers

    @property
    def verdict(self) -> str | None:
        structure = self.model.structure
        return structure and VERDICTS[structure][self.model.n_clusters < 2]

    @property
    def changes(self) -> Changes | None:
        """What the last update did, if the model has just had one."""
        overlap = self.model.overlap
        return None if overlap is None else Changes.of(overlap, self.model.sizes)

    @property
    def importance(self) -> list[Fact]:
        """From the most important column or item."""
        facts = self.model.explanation.facts if self.model.explanation else ()
        return sorted(facts, key=lambda fact: -fact.importance)

    @cached_property
    def stabilities(self) -> list[float | None]:
        """By cluster number."""
        stability = self.model.stability
        return (
            [None] * len(self.sizes)
            if stability is None
            else np.round(stability.astype(float), 3).tolist()
        )

    @property
    def note(self) -> str:
        """Why the other clusters have no description."""
        explanation = self.model.explanation
        return UNEXPLAINED if explanation and not explanation.descriptions.is_combined else NO_ROWS

    @property
    def headline(self) -> str:
        return f"{counted(len(self.numbers), 'cluster')} in {counted(self.n_rows, self.unit)}"

    @property
    def unit(self) -> str:
        examples = self.examples
        is_weighted = examples.rows.weights is not None if examples else self.model.schema.weight
        return "weighted row" if is_weighted else "row"

    @property
    def basis(self) -> str:
        """The rows that rates were counted on."""
        if any(not isclose(each.measured_on or 0, self.n_measured or 0) for each in self.explained):
            return "the rows that each rule has seen"
        rows = counted(self.n_measured or 0, self.unit)
        return (
            f"all {rows}" if isclose(self.n_measured or 0, self.n_rows) else f"a sample of {rows}"
        )

    def clusters(self, numbers: np.ndarray) -> list[Cluster]:
        explained, n_rows = {each.cluster: each for each in self.explained}, self.n_rows
        return [
            explained.get(number)
            or Cluster(
                number,
                size,
                share(size, n_rows),
                self.model.names.get(number),
                note=self.note,
                stability=self.stabilities[number],
            )
            for number, size in zip(numbers.tolist(), self.sizes[numbers].tolist(), strict=True)
        ]

    def largest(self, count: int) -> list[Cluster]:
        by_size = np.argsort(-self.sizes[self.numbers], kind="stable")
        return self.clusters(self.numbers[by_size[:count]])

    def remainder(self, shown: list[Cluster]) -> list[tuple[str, float]]:
        """The rows that are in none of these clusters: what they are, and how many."""
        rest = []
        if more := len(self.numbers) - len(shown):
            rows = self.sizes.sum().item() - sum(each.size for each in shown)
            rest.append((counted(more, "smaller cluster"), rows))
        return [*rest, ("no cluster", self.n_outliers)] if self.n_outliers else rest

    def as_json(self) -> dict[str, Any]:
        return {
            "structure": self.model.structure,
            "verdict": self.verdict,
            "method": self.method,
            "n_rows": self.n_rows,
            "n_clusters": len(self.numbers),
            "n_outliers": self.n_outliers,
            "measured_on": self.n_measured,
            "agreement": self.agreement,
            "left_out": dict(self.left_out),
            "levels": [{"n_clusters": k, "stability": s} for k, s in levels_of(self.model).items()],
            "importance": {fact.name: fact.importance for fact in self.importance},
            **({"changes": asdict(changes)} if (changes := self.changes) else {}),
            "clusters": [each.as_json() for each in self.clusters(self.numbers)],
        }


def with_rules_from(model: Model[Any], data: Any = None, sample_weight: Any = None) -> Model[Any]:
    """The model with its rules. Where it has no rows to learn them from, `data` serves."""
    model = with_rules(model)
    if data is None or (model.explanation and not model.explanation.descriptions.is_combined):
        return model
    bare = replace(model, explanation=None, earlier_explanation=None)
    return with_rules(bare, recount(bare, data, sample_weight)[0])


def summarise(model: Model[Any], data: Any = None, sample_weight: Any = None) -> Summary:
    """Explain a model. Sizes and rates are counted on `data`, or else on its own rows."""
    model = with_rules_from(model, data, sample_weight)
    examples, counts = (
        (model.examples, None) if data is None else recount(model, data, sample_weight)
    )
    own = np.append(model.sizes, model.tally.counts[model.cluster_of < 0].sum())
    sizes = amounts(own if counts is None else counts.sizes)
    described = model.explanation.descriptions.clusters if model.explanation else []
    numbers = np.union1d(np.flatnonzero(model.sizes + sizes[:-1]), np.array(described, int))
    bare = Summary(model, examples, sizes[:-1], numbers, sizes[-1].item(), [])
    if model.explanation is None:
        return bare
    descriptions, counts = model.explanation.descriptions, counts or model.explanation.counts
    exemplars: list[Exemplar | None] = [None] * len(descriptions.each)
    if examples is not None and exemplars:
        exemplars = find_exemplars(
            features_of(model, examples, descriptions.clusters), descriptions
        )
    wording, names = Wording(descriptions.items, model.schema), names_of(model)
    n_rows, n_measured = bare.n_rows, counts.n_rows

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
        number, clauses = description.cluster, wording.clauses(description.rule)
        size, stability = sizes[number].item(), bare.stabilities[number]
        named = Cluster(
            number,
            size,
            share(size, n_rows),
            names[number],
            traits,
            measured_on=n_seen,
            exemplar=exemplar,
            stability=stability,
        )
        if model.schema.form == "vectors" and not model.schema.text:
            return replace(named, note=NO_WORDS)
        return replace(
            named,
            rule=" and ".join(clauses),
            clauses=clauses,
            precision=share(hits, met),
            recall=share(hits, seen),
            note=NO_FIT if hits < WEAKEST_FIT * max(met, seen) else None,
        )

    explained = [describe(*each) for each in enumerate(descriptions.each)]
    seen = [counts.sizes[description.cluster] for description in descriptions.each]
    grid = [
        (wording.term(term), list(map(share, hits, seen, strict=False)))
        for term, hits in zip(descriptions.discriminative, counts.grid, strict=True)
    ]
    if descriptions.is_combined:  # its counts are of the clusters as they were
        grid = []
    agreement = None if model.schema.form == "vectors" else share(counts.agreed, n_measured)
    return replace(bare, explained=explained, n_measured=n_measured, agreement=agreement, grid=grid)


def rate_text(rate: Rate) -> str:
    if rate.inside is None:
        return rate.text
    others = "" if rate.outside is None else f" vs {percent(rate.outside)}"
    return f"{rate.text} ({percent(rate.inside)}{others})"


def profile_text(profile: Median | list[Rate]) -> str:
    if isinstance(profile, Median):
        return f"median {profile.inside} (all rows {profile.overall})"
    return ", ".join(map(rate_text, profile))


def row_text(items: list[str], cells: dict[str, str | None], n_omitted: int) -> str:
    named = [f"{name}={'missing' if value is None else value}" for name, value in cells.items()]
    return ", ".join(items + named + [f"and {n_omitted:,} more"] * bool(n_omitted)) or "no items"
