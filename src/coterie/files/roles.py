"""Which columns name the rows, form the clusters or describe them."""

from dataclasses import replace

import polars as pl

from coterie.data import nested
from coterie.errors import DataError, some_of
from coterie.files import items
from coterie.files.options import ReadOptions
from coterie.files.parts import ITEMS, Contents, is_vector, pick
from coterie.files.plan import Plan, first_rows

_SNIFFED_ROWS = 20_000  # enough for the ids of a shuffled long table to repeat


def make_plan(contents: Contents, options: ReadOptions) -> Plan:
    """`options` are resolved. The plan's own also hold what was found."""
    first, head = first_rows(contents.parts)
    ids = {*options.id, *set(contents.index).difference(options.columns)}
    beside = set(contents.passthrough).difference(options.columns).union(options.ignore)
    chosen = set(options.columns or contents.names) - beside - ids - {options.weight}
    vectors = {c.name for c in head if c.name in chosen and (is_vector(c) or _prints_vectors(c))}
    lists = [column.name for column in head if column.dtype.is_nested()]
    listed, text = options.items, options.text
    if contents.layout != "table":
        listed = ITEMS
    elif not (listed or text or options.layout == "table" or (vectors and not options.layout)):
        listed = _find_items(first.name, head, chosen, options)
    if listed and contents.layout == "table":
        options = _with_items(options, head[listed])
    if listed and "text" in (contents.layout, options.layout) and listed not in lists:
        listed, text = None, listed
    if listed or text:
        chosen = set() if listed else {text, *(chosen if options.columns else vectors)}  # type: ignore[arg-type]
    unread = [name for name in lists if name not in {*ids, listed, *(vectors & chosen)}]
    apart = {*unread, *ids, listed}
    names = [name for name in contents.names if name not in apart]
    forming = [name for name in names if name in chosen]
    is_matrix = forming == list(contents.matrix) and not (options.missing or options.categorical)
    told = dict.fromkeys(filter(None, [*options.categorical, text]), "category")
    told |= dict.fromkeys(filter(None, [options.weight]), "number")
    passthrough = [name for name in names if name not in chosen]
    matrix = contents.matrix if listed or is_matrix else ()
    unread = [name for name in unread if name not in (*options.ignore, options.item)]
    if forming and not (text or vectors or options.layout or options.kinds):
        wanted = {*forming, *options.id}
        sample = pick(head, [name for name in contents.names if name in wanted])
        items.check_is_table(first.name, sample.head(_SNIFFED_ROWS), options.id)
    plan = Plan(options, forming, passthrough, listed, text, matrix, unread)
    plan = plan.learnt(contents, {**told, **options.kinds}, first, head)
    if not listed and not plan.with_values(forming):
        raise DataError(f"{first.name} has no column with values to form clusters from.")
    layout = options.layout if options.items else contents.layout
    return replace(plan, options=replace(options, layout=layout))


def _prints_vectors(column: pl.Series) -> bool:
    if column.dtype != pl.String or not nested.is_printed_vector(column[0]):
        return False
    return nested.are_vectors(map(nested.parse_vector, column.head(nested.GLANCE)))


def _find_items(
    name: str, head: pl.DataFrame, chosen: set[str], options: ReadOptions
) -> str | None:
    """The column of items, if no option names it and there is no doubt."""
    flat = (
        c for c in head if isinstance(c.dtype, pl.List | pl.Array) and not c.dtype.inner.is_nested()
    )
    if len(lists := [column.name for column in flat if column.name in chosen]) == 1:
        return lists[0]
    only = next(iter(chosen)) if len(chosen) == 1 else None
    if only and head[only].dtype == pl.String and (options.layout or items.holds_lists(head[only])):
        return only
    if lists:
        raise DataError(
            f"{name} has lists in {some_of(lists)}. Choose one with --items, "
            "or leave them out with --layout table."
        )
    if options.layout and not options.kinds:
        flag = "--text" if options.layout == "text" else "--items"
        raise DataError(f"{name} has columns. Name the one to cluster by with {flag}.")
    return None


def _with_items(options: ReadOptions, lists: pl.Series) -> ReadOptions:
    separator, layout = options.item_separator, options.layout
    if not (separator or lists.dtype.is_nested() or layout == "text"):
        separator = items.find_item_separator(lists.cast(pl.String))
    layout = "text" if layout == "text" else "baskets"
    return replace(options, items=lists.name, item_separator=separator, layout=layout)
