"""Telling layouts and separators apart, from the first lines or the first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import polars as pl

from coterie.errors import DataError
from coterie.files import header, quotes
from coterie.files.header import ENOUGH_ROWS, SOME, Row, filled, share
from coterie.files.options import SPACES, FileLayout, ReadOptions

SEPARATORS = "\t;|,"  # on a tie the first wins, since commas also stand in numbers and names
SEPARATOR_OF_SUFFIX = {".csv": ",", ".tsv": "\t"}

_MOST_ROWS, _MOST_CELLS = 2_000, 100_000  # looked at, in Python
_NEARLY_ALL = 0.9
_SORTED_ITEMS = 5  # fewer columns of a table may rise from left to right by their scales alone
_TELLING_REPEATS = 3  # where chance gives this many, it gives none once in twenty files
_PROSE_WORDS = 5  # more than the names of products have
_NARROW = 3  # columns; a table with more has things to cluster by besides an id and its items

_FRACTION = re.compile(r"[-+]?\d*[.,]0*[1-9]\d*([eE][-+]?\d+)?|-\d+")
_PUNCTUATED = re.compile(r"\w[.,:;!?)\]](\s|$)|\d:\d\d")
_BASKET_WORDS = re.compile(
    r"\b(invoice|order|transaction|basket|cart|receipt|bill|session|member|user|customer|tid)"
    r" ?(id|no|number|num|key)?$|^id$"
)
_ITEM_WORDS = re.compile(
    r"^(item|product|sku|stock|article|tag|movie|page)s? ?(id|no|code|name|description)?$"
)


@dataclass(frozen=True)
class Split:
    """The first records that are not blank, as one separator splits them."""

    separator: str
    rows: list[Row]
    ends: list[int]  # the count of lines up to the end of each row
    width: int  # the commonest
    agreement: float  # the share of rows that have that width

    @classmethod
    def of(cls, text: str, separator: str) -> "Split":
        records = quotes.records(text, separator, strict=False)
        rows, ends, n_cells = [], [], 0
        for fields in islice(records, _MOST_ROWS):
            rows.append([cell.strip() for cell in fields])
            ends.append(records.end)
            n_cells += len(fields)
            if n_cells > _MOST_CELLS * (1 if len(rows) > ENOUGH_ROWS else ENOUGH_ROWS):
                break
        widths = Counter(map(len, rows))
        width = max(widths, key=lambda each: (widths[each], each), default=0)
        return cls(separator, rows, ends, width, widths[width] / max(len(rows), 1))

    @property
    def reach(self) -> float:
        """The share of rows that hold the separator."""
        return sum(len(row) > 1 for row in self.rows) / max(len(self.rows), 1)


def find_layout(
    name: str, suffix: str, text: str, options: ReadOptions
) -> tuple[FileLayout, Split]:
    """The layout of a text file, and its first rows."""
    layout = "table" if options.named_columns else options.layout
    if layout == "text" or (not layout and suffix == ".log" and not options.separator):
        return "text", Split.of(text.replace('"', " "), SPACES)
    if options.separator:
        split = Split.of(text, options.separator)
    else:
        split = _find_separator(text, suffix, layout)
    if layout or not split.rows:
        return layout or "table", split
    if not options.separator and suffix not in SEPARATOR_OF_SUFFIX and _is_prose(split):
        return "text", Split.of(text.replace('"', " "), SPACES)
    return "baskets" if _is_baskets(name, split, options) else "table", split


def _find_separator(text: str, suffix: str, layout: FileLayout | None) -> Split:
    usual = SEPARATOR_OF_SUFFIX.get(suffix)
    splits = [Split.of(text, each) for each in SEPARATORS if each in text]
    splits = [s for s in splits if s.reach >= SOME or s.separator == usual or _joins_lines(s)]
    spaced = Split.of(text, SPACES)
    figures = share(spaced.rows[1:] or spaced.rows, header.is_figure)
    if not splits:
        is_uneven = layout == "table" and spaced.agreement < _NEARLY_ALL
        is_one_column = is_uneven or (usual and (figures < _NEARLY_ALL or spaced.reach < SOME))
        return Split.of(text, usual or ",") if is_one_column else spaced
    # A separator that is on every line beats one that is in some cells, and an even one wins.
    best = max(splits, key=lambda s: round(s.reach, 1) + s.agreement * (s.width > 1))
    if best.separator == "\t" and spaced.agreement == 1:  # tabs may only line the columns up
        if (best.agreement < 1 and figures == 1) or (
            spaced.width > 2 * best.width and figures > 0.5
        ):
            return spaced
    elif best.separator == "," and figures == 1 and ", " not in text:  # commas may be decimal
        if spaced.reach == 1 and not usual:
            return spaced
        if best.width == 2 and len(best.rows[0]) == 1 and not header.is_figure(best.rows[0][0]):
            return Split.of(text, ";") if "." not in text else best
    return best


def _joins_lines(split: Split) -> bool:
    """Whether a rare separator stands between things that also fill lines on their own."""
    alone = {row[0] for row in split.rows if len(row) == 1}
    return share([row for row in split.rows if len(row) > 1], alone.__contains__) > SOME


def _is_prose(split: Split) -> bool:
    rows = split.rows
    if (
        split.agreement > _NEARLY_ALL
        and split.width > 1
        and (header.names_figures(rows[0], rows[1:]) or share(rows, header.is_figure) > 0.5)
    ):
        return False
    if split.separator == SPACES:
        punctuated = sum(bool(_PUNCTUATED.search(" ".join(row))) for row in rows)
        return split.width > 1 and punctuated > SOME * len(rows)
    longest = [max(len(cell.split()) for cell in row) for row in rows]
    has_names = split.agreement == 1 and longest[0] < _PROSE_WORDS / 2
    is_few = sum(map(len, rows)) <= (_NARROW + 1) * len(rows)
    are_sentences = 2 * sum(row[-1].endswith((".", "!", "?")) for row in rows) > len(rows)
    enough_words = _PROSE_WORDS / (2 if are_sentences else 1)
    return is_few and not has_names and sum(longest) >= enough_words * len(rows)


def _is_baskets(name: str, split: Split, options: ReadOptions) -> bool:
    """In a table a value keeps to its column. In baskets it moves about, once to a row."""
    is_padded = split.agreement >= _NEARLY_ALL
    skipped = header.count_basket_titles(split.rows, split.ends, options)
    rows = [_trimmed(row) for row in split.rows[skipped:]]
    if not rows or max(map(len, rows)) == 1:
        return False
    if split.width == 1 and _joins_lines(split):
        return True
    if sum(any(map(_FRACTION.fullmatch, row)) for row in rows) > SOME * len(rows):
        return False
    lengths = Counter(map(len, rows))
    agreement = max(lengths.values()) / len(rows)
    once_each = sum(len(set(row)) == len(row) and all(row) for row in rows) / len(rows)
    moves = _items_move(rows)
    are_numbers = share(rows, str.isdecimal) == 1
    if skipped and header.has_numbered_names(split.rows[0]):
        names_items = header.ITEM_NAME.match(split.rows[0][-1]) is not None
        return (
            moves
            and once_each > _NEARLY_ALL
            and (names_items or (agreement < 1 and not are_numbers))
        )
    top = header.count_titles(split.rows, split.width, options) if split.agreement > 0.5 else 0
    first, rest = split.rows[top], split.rows[top + 1 :]
    is_full = len(first) > 1 and (split.agreement > 0.5 or len(first) >= max(lengths))
    if is_full and not any(map(header.is_figure, first)) and header.names_figures(first, rest):
        return False
    has_names = not {cell for row in rest for cell in row}.intersection(filled(first))
    n_distinct = len({cell for row in rows for cell in row})
    if agreement < _NEARLY_ALL:
        if is_padded:
            return moves and once_each > _NEARLY_ALL
        if split.agreement > 0.5 and has_names:
            return moves and once_each > 0.5
        has_categories = n_distinct < _NEARLY_ALL * sum(map(len, rows))
        return moves or not (is_full and has_names and has_categories and len(rows) >= ENOUGH_ROWS)
    # Answers on one scale, such as agree and disagree, also move. But there are few of them.
    is_catalogue = not are_numbers and n_distinct > ENOUGH_ROWS * split.width
    if once_each < (0.5 if is_catalogue else _NEARLY_ALL):
        return False
    if are_numbers:
        return _are_item_numbers(name, rows, moves, once_each == 1, agreement == 1)
    if moves and has_names and len(rows) >= ENOUGH_ROWS and split.width > 2:
        raise _either(name, "words that move between columns, under what may be a header")
    return moves and not has_names


def _are_item_numbers(name: str, rows: list[Row], moves: bool, once_each: bool, even: bool) -> bool:
    """Whole numbers, about as many on every line."""
    width = max(map(len, rows))
    keys = ([(len(cell), cell) for cell in row] for row in rows)
    are_sorted = len(rows) >= ENOUGH_ROWS and all(a < b for row in keys for a, b in pairwise(row))
    if are_sorted and (width >= _SORTED_ITEMS or (moves and width > 2)):
        return True
    if not (moves and once_each and width > _NARROW and len(rows) >= ENOUGH_ROWS):
        return False
    # Columns that are slid past each other show how often a table's row would repeat a number.
    slid = ([rows[(at + i) % len(rows)][i:][:1] for i in range(width)] for at in range(len(rows)))
    by_chance = sum(len({cell[0] for cell in row if cell}) < sum(map(len, row)) for row in slid)
    if by_chance >= _TELLING_REPEATS or not even:
        return True
    raise _either(name, f"{width} whole numbers on every line, and no header")


def _either(name: str, found: str) -> DataError:
    return DataError(f"{name} has {found}. Say what it is: --layout table or --layout baskets.")


def _trimmed(row: Row) -> Row:
    """Without the padding that a spreadsheet or R puts after a short row."""
    stop = len(row)
    while stop > 1 and row[stop - 1] in ("", "NA"):
        stop -= 1
    return row[:stop]


def _items_move(rows: Sequence[Row]) -> bool:
    """Whether values that come again often do so in another position."""
    position_of: dict[str, int] = {}
    again: Counter[bool] = Counter()
    for row in rows:
        for position, cell in enumerate(row):
            if cell in position_of:
                again[position_of[cell] != position] += 1
            if cell:
                position_of[cell] = position
    return again[True] > SOME * again.total()


def find_item_separator(cells: pl.Series) -> str:
    """What separates the items in a column of lists."""
    cells = cells.drop_nulls()
    for separator in "|;,":
        if cells.str.contains(separator, literal=True).sum() > SOME**2 * len(cells):
            n_items = cells.str.count_matches(separator, literal=True).sum() + len(cells)
            if separator == "|" or cells.str.count_matches(r"\S+").sum() < _PROSE_WORDS * n_items:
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
    few = head if head.width <= 2 * _NARROW else ()
    words = [cells.name for cells in few if cells.name not in ids and _has_letters(cells)]
    if pair := _long_pair(head, words, ids):
        raise DataError(
            f"{name} may have one item a line, since {pair[0]!r} repeats. For baskets add "
            f"--id {pair[0]!r} --item {pair[1]!r}, and for a row a line --layout table."
        )
    for column in words if head.width <= _NARROW + 1 else ():
        if holds_lists(head[column]):
            raise DataError(
                f"{name}: column {column!r} may hold lists. To cluster by their items add "
                f"--items {column!r}, and to take each cell whole --layout table."
            )


def _long_pair(head: pl.DataFrame, words: Sequence[str], ids: Sequence[str]) -> Sequence[str]:
    def spelled(name: str) -> str:
        return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()

    is_narrow = head.width <= _NARROW
    keys = list(ids) or [name for name in head.columns if _BASKET_WORDS.search(spelled(name))]
    first = head.to_series()
    is_in_runs = ENOUGH_ROWS <= first.n_unique() == len(first.rle()) < _NEARLY_ALL * len(first)
    if not keys and is_narrow and is_in_runs:
        keys = [first.name]
    items = [name for name in head.columns if _ITEM_WORDS.search(spelled(name))]
    if not items and (is_narrow or is_in_runs):
        items = list(words)
    if head.columns == ["x0", "x1"] and head["x1"].cast(pl.String).str.contains(r"^\d+$").all():
        items = ["x1"]  # pairs of numbers without a header
    for key in keys:
        for item in items:
            pairs = pl.DataFrame({"key": head[key], "item": head[item]}).drop_nulls()
            n_keys = pairs["key"].n_unique()
            if 1 < n_keys < _NEARLY_ALL * pairs.n_unique() and 2 * pairs.n_unique() > len(pairs):
                return key, item
    return ()
