"""The summary as plain text."""

import shutil
import textwrap

from coterie.explain.summary import Cluster, Summary, profile_text, rate_text
from coterie.explain.wording import harmless, percent

MOST_DETAILED = 10  # clusters. Each smaller one gets a single line.
MOST_LISTED = 30
MOST_TRAITS = 4
MOST_PROFILES = 3
MOST_LEFT_OUT = 8
LONGEST_TEXT = 400  # characters in a rule or a trait
NARROWEST, WIDEST = 40, 110  # columns. Longer lines are hard to follow.
LABEL_WIDTH = 8


def as_text(summary: Summary, width: int | None = None) -> str:
    width = max(width or min(shutil.get_terminal_size().columns, WIDEST), NARROWEST)
    shown = summary.largest(MOST_LISTED)
    size_width = max(len(f"{summary.n_rows:,}"), len("rows"))

    def line(number: object, size: str, share: str, name: str) -> str:
        start = f"{number:>7}  {size:>{size_width}}  {share:>5}  "
        return (start + harmless(name, width - len(start))).rstrip()

    def sized(number: object, size: int, name: str) -> str:
        return line(number, f"{size:,}", percent(size / summary.n_rows), name)

    lines = [*_wrap(f"{summary.method}: {summary.headline}", width), ""]
    lines.append(line("cluster", "rows", "share", "name" if summary.explained else ""))
    for place, each in enumerate(shown):
        name = each.name or (summary.note if summary.explained else "")
        lines.append(sized(each.cluster, each.size, name))
        if place < MOST_DETAILED and each.name:
            for label, text in _details(each):
                lines += _wrap(harmless(text, LONGEST_TEXT), width, f"{'':9}{label:{LABEL_WIDTH}}")
            lines.append("")
    lines += [sized("", size, what) for what, size in summary.remainder(shown)]
    if lines[-1]:
        lines.append("")
    for note in _notes(summary):
        lines += _wrap(note, width)
    return "\n".join(lines).rstrip()


def _details(cluster: Cluster) -> list[tuple[str, str]]:
    details = []
    for rank, trait in enumerate(cluster.traits[:MOST_TRAITS]):
        details.append(("" if rank else "traits", rate_text(trait)))
    rule = f"{cluster.note}; closest: {cluster.rule}" if cluster.note else f"{cluster.rule}"
    if cluster.precision is not None and cluster.recall is not None:
        rule += f" (precision {percent(cluster.precision)}, recall {percent(cluster.recall)})"
    details.append(("rule", rule))
    if exemplar := cluster.exemplar:
        for name, profile in list(exemplar.profiles.items())[:MOST_PROFILES]:
            details.append(("ignored", f"{name}: {profile_text(profile)}"))
    return details


def _notes(summary: Summary) -> list[str]:
    notes = []
    if summary.n_measured is None:
        notes.append("These clusters have no rules yet: describe or report them with data.")
    if summary.explained:
        notes.append(f"Rates are in the cluster vs in all other rows, counted on {summary.basis}.")
    if len(summary.explained) > MOST_DETAILED:
        notes.append("The report has the traits and rules of the smaller clusters.")
    if summary.left_out:
        named = [f"{name} ({reason})" for name, reason in summary.left_out.items()]
        more = f", and {len(named) - MOST_LEFT_OUT:,} more" * (len(named) > MOST_LEFT_OUT)
        notes.append(harmless(f"Left out: {', '.join(named[:MOST_LEFT_OUT])}{more}.", LONGEST_TEXT))
    return notes


def _wrap(text: str, width: int, label: str = "") -> list[str]:
    indent = " " * len(label)
    return textwrap.wrap(
        text, width, initial_indent=label, subsequent_indent=indent, break_on_hyphens=False
    )
