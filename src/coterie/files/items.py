"""Whether the columns of a table hold items: in lists, or one on each of an id's lines."""

import re
from collections.abc import Sequence

import polars as pl

from coterie.data import dates
from coterie.errors import DataError
from coterie.files.header import ENOUGH_ROWS, SOME
from coterie.files.options import SPACES
from coterie.files.parts import pick
from coterie.files.sniff import NARROW, NEARLY_ALL, PROSE_WORDS

_BASKET_WORDS = re.compile(
    r"\b(invoice|order|transaction|basket|cart|receipt|bill|session|member|user|customer|tid)"
    r" ?(id|no|number|num|key)?$|^id$"
)
ITEM_WORDS = re.compile(
    r"^(item|product|sku|stock|article|tag|movie|page)s? ?(id|no|code|name|description)?$"
)


def find_item_separator(cells: pl.Series) -> str:
    """What separates the items in a column of lists."""
    cells = cells.drop_nulls()
    for separator in "|;,":
        if cells.str.contains(separator, literal=True).sum() > SOME**2 * len(cells):
            n_items = cells.str.count_matches(separator, literal=True).sum() + len(cells)
            if separator == "|" or cells.str.count_matches(r"\S+").sum() < PROSE_WORDS * n_items:
                return separator
    return SPACES if cells.str.contains(r"\S\s+\S").sum() > SOME * len(cells) else "|"


def holds_lists(cells: pl.Series) -> bool:
    """Whether text cells are lists of varying length, whose items repeat more than the cells."""
    if (separator := find_item_separator(cells)) == SPACES:
        return False
    lists = cells.drop_nulls().unique().str.split(separator)
    n_items = pl.Series(lists.explode()).str.strip_chars().n_unique() if len(lists) else 0
    return lists.list.len().n_unique() > 1 and n_items < len(lists)


def _has_letters(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and 2 * cells.str.contains(r"\p{L}{2}").sum() > cells.count()


def check_is_table(name: str, head: pl.DataFrame, ids: Sequence[str]) -> None:
    """Ask about a table that may be baskets, from its first rows."""
    few = head if head.width <= 2 * NARROW else ()
    words = [cells.name for cells in few if cells.name not in ids and _has_letters(cells)]
    if pair := _long_pair(head, words, ids):
        raise DataError(
            f"{name} may have one item a line, since {pair[0]!r} repeats. For baskets add "
            f"--id {pair[0]!r} --item {pair[1]!r}, and for a row a line --layout table."
        )
    for column in words if head.width <= NARROW + 1 else ():
        if holds_lists(head[column]):
            raise DataError(
                f"{name}: column {column!r} may hold lists. To cluster by their items add "
                f"--items {column!r}, and to take each cell whole --layout table."
            )


def in_words(name: str) -> str:
    """`InvoiceNo` and `invoice_no` are both `invoice no`."""
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()


def _long_pair(head: pl.DataFrame, words: Sequence[str], ids: Sequence[str]) -> Sequence[str]:
    """The columns of the basket and of the item, if it has many items for each basket."""
    few = head if head.width <= 2 * NARROW else ()
    undated = [c.name for c in few if not (c.dtype == pl.String and dates.styles_of(c, None))]
    if len(undated) > 1 and not ids:  # when a basket was bought does not make a table wide
        head, words = pick(head, undated), [name for name in words if name in undated]
    is_narrow = head.width <= NARROW
    keys = list(ids) or [name for name in head.columns if _BASKET_WORDS.search(in_words(name))]
    first = head.to_series()
    is_in_runs = ENOUGH_ROWS <= first.n_unique() == len(first.rle()) < NEARLY_ALL * len(first)
    if not keys and is_narrow and is_in_runs:
        keys = [first.name]
    items = [name for name in head.columns if ITEM_WORDS.search(in_words(name))]
    if not items and (is_narrow or is_in_runs):
        items = list(words)
    if head.columns == ["x0", "x1"] and head["x1"].cast(pl.String).str.contains(r"^\d+$").all():
        items = ["x1"]  # pairs of numbers without a header
    for key in keys:
        for item in items:
            pairs = pl.DataFrame({"key": head[key], "item": head[item]}).drop_nulls()
            n_keys = pairs["key"].n_unique()
            if 1 < n_keys < NEARLY_ALL * pairs.n_unique() and 2 * pairs.n_unique() > len(pairs):
                return key, item
    return ()
