"""The summary as HTML: a page that reads without its one script, or a table for a notebook."""

import base64
import hashlib
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from coterie.explain.levels import joins, plausible_levels
from coterie.explain.oddities import odd_rows
from coterie.explain.summary import Summary, rate_text
from coterie.explain.wording import count_text, counted, harmless, percent
from coterie.model.explanation import GRID_CLUSTERS
from coterie.report.charts import dendrogram_chart, dots, map_chart, mark, trend_chart
from coterie.report.rowmap import RowMap, colour, map_rows

if TYPE_CHECKING:
    from coterie.explain.comparison import Comparison

# These bound the page's size, however many clusters there are and however long the texts.
MOST_CARDS = 48
MOST_LISTED = 200  # clusters in the table after the cards
MOST_BARS = 16
MOST_LEFT_OUT = 40
MOST_BRANCHES = 24
MOST_RANKED = 14  # columns or items
MOST_BREAKS = 8
MOST_IN_NOTEBOOK = 20

LONGEST_WORD = 20  # that fits a line of a card's title on a phone


def as_page(summary: Summary) -> str:
    listed = summary.largest(MOST_CARDS + MOST_LISTED)
    cards = [each for each in listed if each.name][:MOST_CARDS]
    carded = {each.cluster for each in cards}
    rowmap = map_rows(summary.model, summary.examples)
    return _render(
        "report.html",
        summary=summary,
        bars=listed[:MOST_BARS],
        cards=cards,
        carded=carded,
        listed=listed,
        columns=summary.explained[:GRID_CLUSTERS],
        map=rowmap and map_chart(rowmap, [each.cluster for each in listed]),
        trend=trend_chart(summary.model.micro_clusters.trend, summary.model.n_clusters),
        levels=_levels(summary, rowmap),
        importance=[fact for fact in summary.importance[:MOST_RANKED] if fact.importance],
        dendrogram=dendrogram_chart(
            joins(summary.model, [c.cluster for c in listed[:MOST_BRANCHES]])
        ),
        by_number={each.cluster: each for each in listed},
        odd=odd_rows(summary.model, summary.examples),
        left_out=list(summary.left_out.items())[:MOST_LEFT_OUT],
    )


def _levels(summary: Summary, rowmap: RowMap | None) -> list[tuple[Any, list[int], Any]]:
    """Each level, its largest clusters, and the map under its labels."""
    found = []
    for level in plausible_levels(summary.model, summary.examples and summary.examples.rows):  # type: ignore[arg-type]
        by_size = np.argsort(-level.model.sizes, kind="stable")[: level.model.n_clusters].tolist()
        drawn = rowmap and dots(rowmap, level.model.labeller(rowmap.rows), by_size[:MOST_LISTED])
        found.append((level, by_size[:MOST_BARS], drawn))
    return found


def as_comparison_page(comparison: Comparison) -> str:
    *drifted, overall = comparison.drifted()
    lines = list(zip(comparison.frame().to_dicts(), drifted, strict=True))
    clusters = comparison.clusters
    return _render(
        "comparison.html",
        comparison=comparison,
        lines=lines[:-1][:MOST_LISTED] + lines[-1:],
        largest=max(comparison.before.weight.max(), comparison.after.weight.max()),
        overall=overall,
        flows=comparison.flows(),
        grid=[*clusters[:-1][:GRID_CLUSTERS], -1, None],
    )


def as_notebook_table(summary: Summary) -> str:
    return _render("notebook.html", summary=summary, shown=summary.largest(MOST_IN_NOTEBOOK))


def _words(text: str, most: int) -> Markup:
    """Escaped, and if it has a very_long_column_name, with leave to break after an underscore."""
    text = harmless(text, most)
    is_long = any(len(word) > LONGEST_WORD for word in text.split())
    return Markup("_<wbr>").join(text.split("_", MOST_BREAKS if is_long else 0))


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("coterie.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        text=harmless,
        words=_words,
        percent=lambda share: "\N{EN DASH}" if share is None else percent(share),
        number=count_text,
        score="{:.2f}".format,
        counted=counted,
        colour=colour,
        mark=mark,
        rate=rate_text,
    )
    script = environment.get_template("levels.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(script=Markup(script), script_hash=digest)  # the only one allowed
    return environment
