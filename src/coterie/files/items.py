"""The items in a column of lists, and the one spelling that each is known by."""

import numpy as np
import polars as pl

from coterie.files.cells import MISSING, nulled, tidy
from coterie.files.options import SPACES, ReadOptions


def as_lists(items: pl.Series, lengths: np.ndarray) -> pl.Series:
    """The items in lists of these lengths, or null for a length of 0."""
    rows = pl.Series(np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)).set_sorted()
    entries = pl.DataFrame({"row": rows, "item": items})
    lists = entries.group_by("row", maintain_order=True).agg("item")["item"]
    if not lengths.all():
        lists = lists.gather(
            pl.Series(np.cumsum(lengths > 0) - 1).set(pl.Series(lengths == 0), None)
        )
    return lists


def flattened(column: pl.Series, separator: str | None) -> tuple[pl.Series, pl.Series]:
    """The length of each row's list, and all their items."""
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if not column.dtype.is_nested():
        column = column.cast(pl.String)
        if separator == SPACES:
            column = column.str.extract_all(r"\S+")
        else:
            column = column.str.split(separator or "|")
            column = _without_brackets(column) if separator == "," else column
    lengths = column.list.len().fill_null(0)
    if not lengths.sum():
        return lengths, pl.Series(dtype=pl.String)
    return lengths, column.filter(lengths > 0).explode()


def _without_brackets(lists: pl.Series) -> pl.Series:
    """Lists that were printed by Python or a database, such as ['a', 'b'] and {a,b}."""
    firsts = lists.list.first().drop_nulls()
    if not firsts.str.contains(r"^\s*[\[{]").all():
        return lists
    edges = r"""^\s*[\[{]?\s*['"]?|['"]?\s*[\]}]?\s*$"""
    return lists.list.eval(pl.element().str.replace_all(edges, ""))


def unquoted(tokens: pl.Series) -> pl.Series:
    tokens = tidy(tokens)
    inner = tokens.str.extract(r'^"(.*)"$').str.replace_all('""', '"', literal=True)
    return inner.zip_with(inner.is_not_null(), tokens)


def spelled(items: pl.Series, options: ReadOptions) -> pl.Series:
    """Each item as text, or null if it is none."""
    items = tidy(items)
    if options.layout == "text":
        words = items.str.to_lowercase().str.replace_all(r"^\p{P}+|\p{P}+$", "")
        return nulled(words, ("", *map(str.lower, options.missing)))
    # A column of numbers with a gap comes out of pandas as 17850.0.
    return nulled(items.str.replace(r"^(-?\d+)\.0$", "${1}"), (*MISSING, *options.missing))
