"""Telling layouts and separators apart, from the first lines or the first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from coterie.errors import DataError
from coterie.files import header, limits
from coterie.files.header import ENOUGH_ROWS, SOME, Row, filled, share
from coterie.files.options import SPACES, FileLayout, ReadOptions

SEPARATORS = "\t;|,"  # on a tie the first wins, since commas also stand in numbers and names
SEPARATOR_OF_SUFFIX = {".csv": ",", ".tsv": "\t"}

_MOST_ROWS, _MOST_CELLS = 1_000, 50_000  # looked at, in Python
NEARLY_ALL = 0.9
_SORTED_ITEMS = 5  # fewer columns of a table may rise from left to right by their scales alone
_SORTED_ROWS = 200  # far more than are ever in order by chance
_TELLING_REPEATS = 3  # where chance gives this many, it gives none once in twenty files
PROSE_WORDS = 5  # more than the names of products have
NARROW = 3  # columns; a table with more has things to cluster by besides an id and its items

_FRACTION = re.compile(r"[-+]?\d*[.,]0*[1-9]\d*([eE][-+]?\d+)?|-\d+")
_PUNCTUATED = re.compile(r"\w[.,:;!?)\]](\s|$)|\d:\d\d")
# Thai, Lao, Myanmar, Khmer, kana and Chinese put no spaces between words.
_UNSPACED_SENTENCE = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff0c]{10}")


def single_spaced(text: str) -> str:
    """One space between fields, and none at the ends of lines."""
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n").removeprefix(" ")


def records(text: str, separator: str, **dialect: Any) -> Any:
    """A reader from the standard library, which is slow, but gives ragged rows and their lines."""
    if separator == SPACES:
        text = single_spaced(text)
    elif '" ' in text:  # padding after a closing quote, which follows an odd run of quotes
        text = re.sub(f'(?<!")("(?:"")*) +(?=[{re.escape(separator)}\r\n])', r"\1", text)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)


def numbered_records(text: str, separator: str) -> Iterator[tuple[Row, int]]:
    """Each record, tidied, and the count of lines up to its end."""
    reader = records(text, separator)
    return ((list(map(str.strip, fields)), reader.line_num) for fields in reader)


@dataclass(frozen=True)
class Split:
    """The first records that are not blank, as one separator splits them."""

    separator: str
    rows: list[Row]
    ends: list[int]  # the count of lines up to the end of each row
    width: int  # the commonest
    agreement: float  # the share of rows that have that width

    @classmethod
    def of(cls, text: str, separator: str) -> Split:
        return cls.of_records(numbered_records(text, separator), separator)

    @classmethod
    def of_records(cls, numbered: Iterable[tuple[Row, int]], separator: str) -> Split:
        rows, ends, n_cells = [], [], 0
        for row, end in islice((each for each in numbered if any(each[0])), _MOST_ROWS):
            rows.append(row)
            ends.append(end)
            n_cells += len(row)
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
    layout = _told_layout(options)
    if layout == "text" or (not layout and suffix == ".log" and not options.separator):
        return "text", Split.of(text.replace('"', " "), SPACES)
    if options.separator:
        split = Split.of(text, options.separator)
    else:
        split = _find_separator(text, suffix, layout)
    may_be_text = not (layout or options.separator or suffix in SEPARATOR_OF_SUFFIX)
    if may_be_text and split.rows and _is_prose(split):
        return "text", Split.of(text.replace('"', " "), SPACES)
    return layout_of(name, split, options), split


def layout_of(name: str, split: Split, options: ReadOptions) -> FileLayout:
    """The layout of rows of fields."""
    told, (first, *rest) = _told_layout(options), split.rows or [[]]
    is_grid = split.agreement == 1 and split.width > 1 and len(rest) >= ENOUGH_ROWS
    is_assumed = told == "baskets" and options.is_layout_remembered
    has_names = is_assumed and is_grid and header.is_header(first, rest, options)
    if has_names and not _is_baskets(name, split, options):
        raise DataError(
            f"{name} is a table, and the model was fitted on baskets. "
            "If each line is a basket, add --layout baskets."
        )
    if told or not split.rows:
        return told or "table"
    return "baskets" if _is_baskets(name, split, options) else "table"


def _told_layout(options: ReadOptions) -> FileLayout | None:
    return "table" if options.named_columns or options.transpose else options.layout


def _find_separator(text: str, suffix: str, layout: FileLayout | None) -> Split:
    usual = SEPARATOR_OF_SUFFIX.get(suffix)
    splits = [Split.of(text, each) for each in SEPARATORS if each in text]
    splits = [s for s in splits if s.reach >= SOME or s.separator == usual or _joins_lines(s)]
    # A separator that is on every line beats one that is in some cells, and an even one wins.
    best = max(splits, key=lambda s: round(s.reach, 1) + s.agreement * (s.width > 1), default=None)
    if best and usual and best.separator != "\t" and best.rows and len(best.rows[0]) > 1:
        return best
    spaced = Split.of(text, SPACES)
    figures = share(spaced.rows[1:] or spaced.rows, header.is_figure)
    if not best:
        is_uneven = layout == "table" and spaced.agreement < NEARLY_ALL
        is_one_column = is_uneven or (usual and (figures < NEARLY_ALL or spaced.reach < SOME))
        return Split.of(text, usual or ",") if is_one_column else spaced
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
        split.agreement > NEARLY_ALL
        and split.width > 1
        and (header.names_figures(rows[0], rows[1:]) or share(rows, header.is_figure) > 0.5)
    ):
        return False
    if 2 * sum(any(map(_UNSPACED_SENTENCE.search, row)) for row in rows) > len(rows):
        return split.agreement < 1 or split.width == 1 or split.separator == SPACES
    if split.separator == SPACES:
        punctuated = sum(bool(_PUNCTUATED.search(" ".join(row))) for row in rows)
        return split.width > 1 and punctuated > SOME * len(rows)
    longest = [max(len(cell.split()) for cell in row) for row in rows]
    has_names = split.agreement == 1 and longest[0] < PROSE_WORDS / 2
    is_few = sum(map(len, rows)) <= (NARROW + 1) * len(rows)
    are_sentences = 2 * sum(row[-1].endswith((".", "!", "?")) for row in rows) > len(rows)
    enough_words = PROSE_WORDS / (2 if are_sentences else 1)
    return is_few and not has_names and sum(longest) >= enough_words * len(rows)


def _is_baskets(name: str, split: Split, options: ReadOptions) -> bool:
    """In a table a value keeps to its column. In baskets it moves about, once to a row."""
    is_padded = split.agreement >= NEARLY_ALL
    skipped = header.count_basket_titles(split.rows, split.ends, options)
    rows = [_trimmed(row) for row in split.rows[skipped:]]
    if not rows or max(map(len, rows)) == 1:
        return False
    if split.width == 1 and _joins_lines(split):
        return True
    if sum(any(map(_FRACTION.fullmatch, row)) for row in rows) > SOME * len(rows):
        return False
    if is_padded and len(header.find_top(split.rows, split.width, options).header) > 1:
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
            and once_each > NEARLY_ALL
            and (names_items or (agreement < 1 and not are_numbers))
        )
    top = header.count_titles(split.rows, split.width, options) if split.agreement > 0.5 else 0
    first, rest = split.rows[top], split.rows[top + 1 :]
    is_full = len(first) > 1 and (split.agreement > 0.5 or len(first) >= max(lengths))
    if is_full and not any(map(header.is_figure, first)) and header.names_figures(first, rest):
        return False
    has_names = not {cell for row in rest for cell in row}.intersection(filled(first))
    is_sorted = agreement >= NEARLY_ALL and min(lengths) >= _SORTED_ITEMS and not has_names
    if is_sorted and not share(rows, header.is_figure) and _are_sorted(rows):
        return True  # sorted items keep to their places if the baskets are few in kind
    n_distinct = len({cell for row in rows for cell in row})
    if agreement < NEARLY_ALL:
        if is_padded:
            return moves and once_each > NEARLY_ALL
        if split.agreement > 0.5 and has_names:
            return moves and once_each > 0.5
        has_categories = n_distinct < NEARLY_ALL * sum(map(len, rows))
        return moves or not (is_full and has_names and has_categories and len(rows) >= ENOUGH_ROWS)
    # Answers on one scale, such as agree and disagree, also move. But there are few of them.
    is_catalogue = not are_numbers and n_distinct > ENOUGH_ROWS * split.width
    if once_each < (0.5 if is_catalogue else NEARLY_ALL):
        return False
    if are_numbers:
        return _are_item_numbers(name, rows, moves, once_each == 1, agreement == 1)
    if moves and has_names and len(rows) >= ENOUGH_ROWS and split.width > 2:
        raise _either(name, "words that move between columns, under what may be a header")
    return moves and not has_names


def _are_item_numbers(name: str, rows: list[Row], moves: bool, once_each: bool, even: bool) -> bool:
    """Whole numbers, about as many on every line."""
    width = max(map(len, rows))
    if (width >= _SORTED_ITEMS or (moves and width > 2)) and _are_sorted(rows):
        return True
    if not (moves and once_each and width > NARROW and len(rows) >= ENOUGH_ROWS):
        return False
    # Columns that are slid past each other show how often a table's row would repeat a number.
    slid = ([rows[(at + i) % len(rows)][i:][:1] for i in range(width)] for at in range(len(rows)))
    by_chance = sum(len({cell[0] for cell in row if cell}) < sum(map(len, row)) for row in slid)
    if by_chance >= _TELLING_REPEATS or not even:
        return True
    raise _either(name, f"{width} whole numbers on every line, and no header")


def _are_sorted(rows: Sequence[Row]) -> bool:
    """Whether the cells of every row rise, by their numbers or as plain text."""
    keys = [natural_order] if share(rows, str.isdecimal) else [natural_order, str, str.casefold]
    return len(rows) >= ENOUGH_ROWS and any(
        all(a < b for row in rows[:_SORTED_ROWS] for a, b in pairwise(map(key, row)))
        for key in keys
    )


def natural_order(text: object) -> str:
    """So that part 2 comes before part 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(text))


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
