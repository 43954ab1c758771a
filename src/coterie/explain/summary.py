"""The one plain summary from which the frame, the text, the JSON and the report are made."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from coterie.explain.evidence import Evidence
from coterie.explain.explanation import Account, Counts
from coterie.explain.portraits import Median, Portrait, Rate, share
from coterie.explain.study import Study
from coterie.explain.wording import Wording, counted, percent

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
    portrait: Portrait | None = None


@dataclass(frozen=True)
class Summary:
    method: str
    sizes: np.ndarray  # rows in each cluster, by number
    numbers: np.ndarray  # of the clusters, which may have gaps
    n_outliers: int
    left_out: dict[str, str]
    explained: list[Cluster]  # the largest clusters
    n_measured: int | None = None  # rows that rates were counted on. None if there are no rules.
    agreement: float | None = None  # of the rules with the labels
    grid: list[tuple[str, list[float | None]]] = field(default_factory=list)  # term, and its rates

    @property
    def n_rows(self) -> int:
        return int(self.sizes.sum()) + self.n_outliers

    @property
    def note(self) -> str:
        """Why the other clusters have no account."""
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
            "clusters": [
                asdict(each) if each.name else dict(vars(each))  # asdict is slow, and these flat
                for each in self.clusters(self.numbers)
            ],
        }


def summarise(evidence: Evidence, study: Study | None, recount: Counts | None = None) -> Summary:
    """Sizes and rates are those of the `recount`, if there is one."""
    sizes, n_outliers = evidence.sizes, evidence.n_outliers
    if recount is not None:
        sizes, n_outliers = recount.sizes[:-1], int(recount.sizes[-1])
    numbers = np.flatnonzero(evidence.sizes + sizes)
    facts = evidence.method, sizes, numbers, n_outliers, evidence.left_out
    if study is None:
        return Summary(*facts, [])
    accounts, counts = study.explanation.accounts, recount or study.explanation.counts
    wording = Wording(accounts.items, evidence.layout.form)
    n_rows, n_measured = int(sizes.sum()) + n_outliers, counts.n_rows

    def describe(place: int, account: Account) -> Cluster:
        portrait, (seen, n_seen) = study.portraits[place], counts.seen[place].tolist()
        medians = portrait.medians if portrait else {}
        traits = [
            Rate(
                wording.term(term),
                share(hits, seen),
                share(met - hits, n_seen - seen),
                medians.get(term.column) if term.is_range else None,
            )
            for term, (hits, met) in zip(
                account.traits, counts.traits[place].tolist(), strict=False
            )
        ]
        hits, met = counts.rules[place].tolist()
        size, clauses = int(sizes[account.cluster]), wording.clauses(account.rule)
        return Cluster(
            account.cluster,
            size,
            share(size, n_rows),
            account.name,
            traits,
            " and ".join(clauses),
            clauses,
            share(hits, met),
            share(hits, seen),
            n_seen,
            NO_FIT if hits < WEAKEST_FIT * max(met, seen) else None,
            portrait,
        )

    explained = [describe(*each) for each in enumerate(accounts.each)]
    seen = [counts.sizes[account.cluster] for account in accounts.each]
    grid = [
        (wording.term(term), list(map(share, hits, seen)))
        for term, hits in zip(accounts.telling, counts.grid, strict=True)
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


def row_text(portrait: Portrait) -> str:
    cells = [f"{name}={'missing' if v is None else v}" for name, v in portrait.cells.items()]
    more = [f"and {portrait.n_omitted:,} more"] if portrait.n_omitted else []
    return ", ".join(portrait.items + cells + more) or "no items"
