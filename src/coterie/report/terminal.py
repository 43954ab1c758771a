"""The summary as plain text."""

import shutil
import textwrap
from typing import TYPE_CHECKING, Any

from coterie.explain.levels import other_levels
from coterie.explain.summary import Cluster, Summary, profile_text, rate_text
from coterie.explain.wording import count_text, harmless, percent, rough_text

if TYPE_CHECKING:
    import polars as pl

    from coterie.explain.comparison import Comparison

MOST_DETAILED = 10  # clusters. Each smaller one gets a single line.
MOST_LISTED = 30
MOST_TRAITS = 4
MOST_PROFILES = 3
MOST_TEXTS = 2
MOST_MOVES = 8
LONGEST_NAME = 80  # that is not cut short on a terminal of 80 columns
LONGEST_CELL = 40
MOST_LEFT_OUT = 8
LONGEST_TEXT = 400  # characters in a rule or a trait
NARROWEST, WIDEST = 40, 110  # columns. Longer lines are hard to follow.
LABEL_WIDTH = 8


def as_text(summary: Summary, width: int | None = None) -> str:
    width = max(width or min(shutil.get_terminal_size().columns, WIDEST), NARROWEST)
    shown = summary.largest(MOST_LISTED)
    size_width = max(len(count_text(summary.n_rows)), len("rows"))

    def line(number: object, size: str, share: str, stability: str, name: str) -> str:
        start = f"{number:>7}  {size:>{size_width}}  {share:>5}  "
        start += f"{stability:>9}  " * (summary.model.stability is not None)
        return "\n".join(
            _wrap(harmless(name, 2 * (width - len(start))), width, start) or [start]
        ).rstrip()

    def sized(number: object, size: float, name: str, stability: float | None = None) -> str:
        steady = "" if stability is None else f"{stability:.2f}"
        return line(number, count_text(size), percent(size / (summary.n_rows or 1)), steady, name)

    verdict = f". {summary.verdict}" if summary.verdict else ""
    lines = [*_wrap(f"{summary.method}: {summary.headline}{verdict}", width), ""]
    if changes := summary.changes:
        lines += [*(line for each in changes.sentences() for line in _wrap(each, width)), ""]
    lines.append(line("cluster", "rows", "share", "stability", "name" if summary.explained else ""))
    for place, each in enumerate(shown):
        name = each.name or (summary.note if summary.explained else "")
        lines.append(sized(each.cluster, each.size, name, each.stability))
        if place < MOST_DETAILED and (details := _details(each)):
            for label, text in details:
                lines += _wrap(harmless(text, LONGEST_TEXT), width, f"{'':9}{label:{LABEL_WIDTH}}")
            lines.append("")
    lines += [sized("", size, what) for what, size in summary.remainder(shown)]
    if lines[-1]:
        lines.append("")
    for note in _notes(summary):
        lines += _wrap(note, width)
    return "\n".join(lines).rstrip()


def _details(cluster: Cluster) -> list[tuple[str, str]]:
    details, exemplar = [], cluster.exemplar
    if exemplar and exemplar.template:
        is_name = exemplar.template == cluster.name and len(exemplar.template) < LONGEST_NAME
        details.append(("example", exemplar.texts[0]) if is_name else ("lines", exemplar.template))
    elif exemplar and exemplar.texts:
        details += [
            ("" if at else "texts", text) for at, text in enumerate(exemplar.texts[:MOST_TEXTS])
        ]
    for rank, trait in enumerate(cluster.traits[: 0 if details else MOST_TRAITS]):
        details.append(("" if rank else "traits", rate_text(trait)))
    if cluster.rule is not None:
        rule = f"{cluster.note}; closest: {cluster.rule}" if cluster.note else cluster.rule
        if cluster.precision is not None and cluster.recall is not None:
            rule += f" (precision {percent(cluster.precision)}, recall {percent(cluster.recall)})"
        details.append(("rule", rule))
    if exemplar:
        for name, profile in list(exemplar.profiles.items())[:MOST_PROFILES]:
            text = profile_text(profile)  # the items of order lines are no column that was ignored
            details.append((name, text) if name == "items" else ("ignored", f"{name}: {text}"))
    return details


def _notes(summary: Summary) -> list[str]:
    notes = []
    if summary.n_measured is None:
        notes.append("These clusters have no rules yet: describe or report them with data.")
    if summary.model.stability is not None:
        notes.append("Stability is how well a cluster returns in resamples, from 0 to 1.")
    if others := other_levels(summary.model):
        notes.append(f"Other plausible numbers of clusters: {', '.join(map(str, others))}.")
    if any(each.traits for each in summary.explained):
        notes.append(f"Rates are in the cluster vs in all other rows, counted on {summary.basis}.")
    if len(summary.explained) > MOST_DETAILED:
        notes.append("The report has the traits and rules of the smaller clusters.")
    if summary.left_out:
        named = [f"{name} ({reason})" for name, reason in summary.left_out.items()]
        more = f", and {len(named) - MOST_LEFT_OUT:,} more" * (len(named) > MOST_LEFT_OUT)
        notes.append(harmless(f"Left out: {', '.join(named[:MOST_LEFT_OUT])}{more}.", LONGEST_TEXT))
    return notes


def as_table(frame: pl.DataFrame) -> str:
    """Every line and column, with text to the left and numbers to the right."""

    def cell(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" * value
        return "" if value is None else harmless(rough_text(value), LONGEST_CELL)

    columns = []
    for column in frame:
        cells = [column.name, *map(cell, column)]
        pad = str.rjust if column.dtype.is_numeric() else str.ljust
        width = max(map(len, cells))
        columns.append([pad(each, width) for each in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def comparison_text(comparison: Comparison) -> str:
    width = max(min(shutil.get_terminal_size().columns, WIDEST), NARROWEST)
    frame, (*drifted, overall) = comparison.frame(), comparison.drifted()
    shown = [
        name
        for name in ("cluster", "before", "after", "change", "stayed", "new", "gone", "name")
        if name in frame
    ]
    lines = [*_wrap(comparison.headline, width), "", as_table(frame[shown]), ""]
    drifts = [
        ("all rows", overall),
        *((f"cluster {n}", each) for n, each in zip(frame["cluster"], drifted, strict=True)),
    ]
    for where, columns in [each for each in drifts if each[1]][:MOST_DETAILED]:
        lines += _wrap(harmless(f"Drift in {where}: {'; '.join(columns)}."), width)
    if not any(columns for _, columns in drifts):
        lines.append("No column has drifted.")
    if moves := comparison.largest_moves()[:MOST_MOVES]:
        told = ", ".join(f"{count:,} from {old} to {new}" for old, new, count in moves)
        lines += _wrap(f"The largest moves: {told}.", width)
    return "\n".join(lines)


def _wrap(text: str, width: int, label: str = "") -> list[str]:
    indent = " " * len(label)
    return textwrap.wrap(
        text, width, initial_indent=label, subsequent_indent=indent, break_on_hyphens=False
    )
