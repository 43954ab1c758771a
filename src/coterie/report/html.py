"""The summary as HTML: a whole page without scripts, or a table for a notebook."""

import os
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from coterie.explain.summary import Summary, rate_text
from coterie.explain.wording import counted, harmless, percent
from coterie.files.atomic import replacing
from coterie.model.explanation import GRID_CLUSTERS
from coterie.report.charts import map_chart, mark, trend_chart
from coterie.report.rowmap import colour, map_rows

# These bound the page's size, however many clusters there are and however long the texts.
MOST_CARDS = 48
MOST_LISTED = 200  # clusters in the table after the cards
MOST_BARS = 16
MOST_LEFT_OUT = 40
MOST_BREAKS = 8
MOST_IN_NOTEBOOK = 20

LONGEST_WORD = 20  # that fits a line of a card's title on a phone


def write_page(summary: Summary, path: str | os.PathLike[str]) -> None:
    page = as_page(summary).encode()
    with replacing(path) as file:
        file.write(page)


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
        left_out=list(summary.left_out.items())[:MOST_LEFT_OUT],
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
        number="{:,}".format,
        counted=counted,
        colour=colour,
        mark=mark,
        rate=rate_text,
    )
    return environment
