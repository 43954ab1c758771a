"""Telling layouts and separators apart, from the first lines or the first rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import polars as pl

from coterie.errors import DataError
from coterie.files import header, quotes
from coterie.files.header import Row, filled
from coterie.files.options import SPACES, FileLayout, ReadOptions

SEPARATORS = "\t;|,"  # on a tie the first wins, since commas also stand in numbers and names
SEPARATOR_OF_SUFFIX = {".csv": ",", ".tsv": "\t"}

_MOST_ROWS, _MOST_CELLS = 2_000, 100_000  # looked at, in Python
_NEARLY_ALL = 0.9
_SOME = 0.2
_ENOUGH_ROWS = 10  # for the lack of something to be evidence
_SORTED_ITEMS = 5  # fewer columns of a table may rise from left to right by their scales alone
_PROSE_WORDS = 5  # more than the names of products have
_NARROW = 3  # columns; a table with more has things to cluster by besides an id and its items

_FRACTION = re.compile(r"[-+]?\d*[.,]0*[1-9]\d*([eE][-+]?\d+)?|-\d+")
_PUNCTUATED = re.compile(r"\w[.,:;!?)\]](\s|$)|\d:\d\d")
_ITEM_HEADER = re.compile(r"(items?|products?|baskets?|transactions?|tags)(\(s\))?", re.IGNORECASE)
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
            if n_cells > _MOST_CELLS * (1 if len(rows) > _ENOUGH_ROWS else _ENOUGH_ROWS):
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
    splits = [split for split in splits if split.reach >= _SOME or split.separator == usual]
    spaced = Split.of(text, SPACES)
    if splits:
        # A separator that is on every line beats one that is in some cells, and an even one wins.
        best = max(splits, key=lambda s: round(s.reach, 1) + s.agreement * (s.width > 1))
        is_aligned = best.separator == "\t" and spaced.agreement == 1 > best.agreement
        is_decimal = best.separator == "," and not usual and ", " not in text and spaced.reach == 1
        if (is_aligned or is_decimal) and _share(spaced.rows[1:], header.is_figure) == 1:
            return spaced
        if best.reach >= _SOME or layout == "baskets":
            return best
    holds_words = _share(spaced.rows[1:] or spaced.rows, header.is_figure) < _NEARLY_ALL
    is_one_column = layout == "table" and spaced.agreement < _NEARLY_ALL
    is_one_column |= (
        bool(spaced.rows)
        and len(spaced.rows[0]) == 1 < spaced.width
        and (spaced.agreement > _NEARLY_ALL and bool(usual))
    )
    if (usual and (holds_words or spaced.reach < _SOME)) or is_one_column:
        return Split.of(text, usual or ",")
    return spaced


def _share(rows: Sequence[Row], test: Callable[[str], bool]) -> float:
    cells = [cell for row in rows for cell in row if cell][:_MOST_ROWS]
    return sum(map(test, cells)) / max(len(cells), 1)


def _is_prose(split: Split) -> bool:
    rows = split.rows
    if (
        split.agreement > _NEARLY_ALL
        and split.width > 1
        and (header.names_figures(rows[0], rows[1:]) or _share(rows, header.is_figure) > 0.5)
    ):
        return False
    if split.separator == SPACES:
        punctuated = sum(bool(_PUNCTUATED.search(" ".join(row))) for row in rows)
        return split.width > 1 and punctuated > _SOME * len(rows)
    longest = [max(len(cell.split()) for cell in row) for row in rows]
    has_names = split.agreement == 1 and longest[0] < _PROSE_WORDS / 2
    is_few = sum(map(len, rows)) <= (_NARROW + 1) * len(rows)
    are_sentences = 2 * sum(row[-1].endswith((".", "!", "?")) for row in rows) > len(rows)
    enough_words = _PROSE_WORDS / (2 if are_sentences else 1)
    return is_few and not has_names and sum(longest) >= enough_words * len(rows)


def _is_baskets(name: str, split: Split, options: ReadOptions) -> bool:
    """In a table a value keeps to its column. In baskets it moves about, once to a row."""
    is_padded = split.agreement >= _NEARLY_ALL
    skipped = count_basket_titles(split, options)
    rows = [_trimmed(row) for row in split.rows[skipped:]]
    if not rows or max(map(len, rows)) == 1:
        return False
    if sum(any(map(_FRACTION.fullmatch, row)) for row in rows) > _SOME * len(rows):
        return False
    lengths = Counter(map(len, rows))
    agreement = max(lengths.values()) / len(rows)
    once_each = sum(len(set(row)) == len(row) and all(row) for row in rows) / len(rows)
    moves = _items_move(rows)
    if _has_numbered_names(split.rows[0]) and skipped:
        return (
            moves and once_each > _NEARLY_ALL and (agreement < 1 or _share(rows, str.isdecimal) < 1)
        )
    top = header.count_titles(split.rows, split.width, options) if split.agreement > 0.5 else 0
    first, rest = split.rows[top], split.rows[top + 1 :]
    is_full = len(first) > 1 and (split.agreement > 0.5 or len(first) >= max(lengths))
    if is_full and not any(map(header.is_figure, first)) and header.names_figures(first, rest):
        return False
    has_names = not {cell for row in rest for cell in row}.intersection(filled(first))
    if agreement < _NEARLY_ALL:
        if is_padded:
            return moves and once_each > _NEARLY_ALL
        if split.agreement > 0.5 and has_names:
            return moves and once_each > 0.5
        return moves or not (is_full and has_names and len(rows) >= _ENOUGH_ROWS)
    if once_each < _NEARLY_ALL:
        return False
    if _share(rows, str.isdecimal) == 1:
        return _are_item_numbers(name, rows, moves, once_each == 1, agreement == 1)
    if moves and has_names and len(rows) >= _ENOUGH_ROWS and split.width > 2:
        raise _either(name, "words that move between columns, under what may be a header")
    return moves and not has_names


def _are_item_numbers(name: str, rows: list[Row], moves: bool, once_each: bool, even: bool) -> bool:
    """Whole numbers, about as many on every line."""
    width = max(map(len, rows))
    keys = ([(len(cell), cell) for cell in row] for row in rows)
    are_sorted = len(rows) >= _ENOUGH_ROWS and all(a < b for row in keys for a, b in pairwise(row))
    if are_sorted and (width >= _SORTED_ITEMS or (moves and width > 2)):
        return True
    if not (moves and once_each and width > _NARROW and len(rows) >= _ENOUGH_ROWS):
        return False
    # Columns that are slid past each other show how often a table's row would repeat a number.
    slid = ([rows[(at + i) % len(rows)][i:][:1] for i in range(width)] for at in range(len(rows)))
    by_chance = sum(len({cell[0] for cell in row if cell}) < sum(map(len, row)) for row in slid)
    if by_chance >= _ENOUGH_ROWS or not even:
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
    return again[True] > _SOME * again.total()


def _has_numbered_names(row: Row) -> bool:
    """As in `Item 1, Item 2, Item 3`, perhaps after a column of counts or ids."""
    stems = {cell.rstrip("0123456789") for cell in row[1:]}
    numbers = [cell.removeprefix(min(stems)) for cell in row[1:]]
    counts_up = (list(map(str, range(first, first + len(numbers)))) for first in (0, 1, 2))
    return len(row) > 2 and len(stems) == 1 and numbers in counts_up


def count_basket_titles(split: Split, options: ReadOptions) -> int:
    """How many of the first rows are comments, a title or a header, and not baskets."""
    rows, count = split.rows, 0
    if options.header is False:
        return 0
    gaps = [at for at, (a, b) in enumerate(pairwise(split.ends), 1) if b - a > 1]
    if len(gaps) == 1 and gaps[0] < min(len(rows) / 2, _ENOUGH_ROWS):  # set apart by a blank line
        later = {cell for row in rows[gaps[0] :] for cell in row}
        above = [cell for row in rows[: gaps[0]] for cell in filled(row)]
        if later.isdisjoint(above) and not all(map(str.isdecimal, above)):
            count = gaps[0]
    while count < len(rows) and re.match(r"#( |$)|```|@[A-Z_]+(=|$)", rows[count][0]):
        count += 1
    if count >= len(rows) - 1:
        return count + bool(options.header)
    first, later = filled(rows[count]), {cell for row in rows[count + 1 :] for cell in row}
    is_names = _has_numbered_names(first) or all(map(_ITEM_HEADER.fullmatch, first))
    is_title = len(first) == 1 and not first[0].isdecimal() and all(map(str.isdecimal, later))
    is_new = later.isdisjoint(first) or (
        first[0] == "0" and _share(rows[count + 1 :], str.isdecimal) < 0.5
    )
    is_numbers = first[0].isdecimal() and all(map(str.isdecimal, later))
    return count + bool(options.header or ((is_names or is_title) and is_new and not is_numbers))


def leads_with_numbers(rows: Sequence[Row]) -> bool:
    """Whether each basket of words starts with a number, which is its id or its size."""
    numbered = len(rows) >= _ENOUGH_ROWS and all(row[0].isdecimal() for row in rows)
    return numbered and _share([row[1:] for row in rows], str.isdecimal) < _SOME


def find_item_separator(cells: pl.Series) -> str:
    """What separates the items in a column of lists."""
    cells = cells.drop_nulls()
    for separator in "|;,":
        if cells.str.contains(separator, literal=True).sum() > _SOME**2 * len(cells):
            n_items = cells.str.count_matches(separator, literal=True).sum() + len(cells)
            if separator == "|" or cells.str.count_matches(r"\S+").sum() < _PROSE_WORDS * n_items:
                return separator
    return SPACES if cells.str.contains(r"\S\s+\S").sum() > _SOME * len(cells) else "|"


def holds_lists(cells: pl.Series) -> bool:
    """Whether text cells are lists of varying length, whose items repeat more than the cells."""
    if (separator := find_item_separator(cells)) == SPACES:
        return False
    lists = cells.drop_nulls().unique().str.split(separator)
    n_items = pl.Series(lists.explode()).str.strip_chars().n_unique() if len(lists) else 0
    return lists.list.len().n_unique() > 1 and n_items < len(lists)


def check_is_table(name: str, head: pl.DataFrame, words: Sequence[str], ids: Sequence[str]) -> None:
    """Ask about a table that may be baskets. `words` are its columns of text."""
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
    if not keys and is_narrow and _ENOUGH_ROWS <= first.n_unique() == len(first.rle()):
        keys = [first.name]
    items = [name for name in head.columns if _ITEM_WORDS.search(spelled(name))]
    for key in keys:
        for item in items or (words if is_narrow else ()):
            pairs = pl.DataFrame({"key": head[key], "item": head[item]}).drop_nulls()
            n_keys = pairs["key"].n_unique()
            if 1 < n_keys < _NEARLY_ALL * pairs.n_unique() and 2 * pairs.n_unique() > len(pairs):
                return key, item
    return ()
