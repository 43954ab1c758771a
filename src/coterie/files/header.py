"""Where a file's rows start and stop, among titles, column names, units and totals."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from coterie.files import quotes
from coterie.files.cells import MISSING, NOT_A_NUMBER
from coterie.files.options import ReadOptions
from coterie.files.text import File

Row = list[str]

MOST_TITLE_ROWS = 30
ENOUGH_ROWS = 10  # for the lack of something to be evidence
SOME = 0.2  # a share that is more than accidents
_COMMON_ROW = 0.1  # a header comes again this often only if the files joined have under ten rows
_CELLS_TO_COMPARE = 2_000
_ROWS_TO_COMPARE = 200
_TAIL_BYTES = 1 << 16
_FIGURE = re.compile(r"[-+−($€£¥₹ ]*[.,]?\d[\d.,:/' \xa0\u202f+-]*([eET][-+]?[\d:.+Z-]+)?[%$€£)]?")  # noqa: RUF001
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_LIST_MARK = re.compile(r" *[,;|] *")
ITEM_NAME = re.compile(
    r"(items?|products?|baskets?|transactions?|tags|t?id)(\(s\))?", re.IGNORECASE
)
FENCE = "```"
_FOOTER = re.compile(rb'(|```|\(\d+ rows?\)|"?(sources?|notes?): [^,;\t]*)', re.IGNORECASE)


def is_figure(cell: str) -> bool:
    """Whether it is a number, a date or a time, however it is written."""
    return _FIGURE.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    return cell.lower() not in NOT_A_NUMBER and not is_figure(cell)


def filled(row: Row) -> Row:
    return [cell for cell in row if cell]


def share(rows: Sequence[Row], test: Callable[[str], bool]) -> float:
    """Of the first cells that are filled, how many pass a test."""
    cells = list(islice((cell for row in rows for cell in row if cell), _CELLS_TO_COMPARE))
    return sum(map(test, cells)) / max(len(cells), 1)


def figure_columns(rows: Sequence[Row], width: int) -> list[int]:
    """The positions of the columns that are mostly figures."""
    found = []
    for position in range(width):
        cells = [row[position] for row in rows[:_ROWS_TO_COMPARE] if position < len(row)]
        if sum(map(is_figure, cells)) > 2 * sum(map(_is_word, cells)):
            found.append(position)
    return found


def names_figures(first: Row, rest: Sequence[Row]) -> bool:
    """Whether a row has a word above a column of figures, as only a header does."""
    return any(_is_word(first[position]) for position in figure_columns(rest, len(first)))


def _counts_up(cells: Row) -> bool:
    """Whether these are numbered columns or years."""
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return False
    steps = {int(second) - int(first) for first, second in pairwise(cells)}
    years = all(1800 < int(cell) < 2200 for cell in cells)
    return min(steps) > 0 if years else steps == {1} and int(cells[0]) == 0


def is_header(first: Row, rest: Sequence[Row], options: ReadOptions) -> bool:
    if options.header is not None:
        return options.header
    known = {*options.named_columns, *options.kinds}
    if any(cell in known and not is_figure(cell) for cell in first) or names_figures(first, rest):
        return True
    if options.kinds and all(re.fullmatch(r"x\d+", name) for name in options.kinds):
        return _counts_up(first)  # the model was fitted on columns without names
    if not rest:
        return not any(map(is_figure, first))
    figures = figure_columns(rest, len(first))
    if above := filled([first[position] for position in figures]):
        below = [[row[at] for at in figures if at < len(row)] for row in rest[:3]]
        return _counts_up(above) and not any(map(_counts_up, below))
    # Among words, a name does not come again in its own column, and a category does.
    others = [row for row in rest if row != first]  # files that were joined repeat their header
    if len(rest) - len(others) > max(1, _COMMON_ROW * len(rest)):
        return False
    if len(first) == 1:  # the cells may be lists, and then it is their items that come again
        items = {item for row in others for item in _LIST_MARK.split(row[0])}
        return items.isdisjoint(_LIST_MARK.split(first[0]))
    again = [
        any(row[at : at + 1] == [cell] for row in others) for at, cell in enumerate(first) if cell
    ]
    return 3 * sum(again) < len(again)


@dataclass(frozen=True)
class Top:
    """Of a table's first rows: how many are titles, the names if any, and where the data starts."""

    n_titles: int
    names: Row | None
    data_from: int


def find_top(rows: Sequence[Row], width: int, options: ReadOptions) -> Top:
    """`width` is the usual count of fields in a row."""
    titles = count_titles(rows, width, options)
    first, rest = rows[titles], rows[titles + 1 :]
    if not is_header(first, rest, options):
        return Top(titles, None, titles)
    figures = figure_columns(rest[1:], min(len(first), len(rest[0]))) if rest else []
    below = [rest[0][position] for position in figures]
    marks = [cell for cell in below if cell not in MISSING]
    has_only_marks = len(first) > 1 and bool(marks) and marks == filled(rest[0])
    # Under a header, a row with no figure where figures belong holds more names, or units.
    if (len(set(filter(_is_word, below))) > 1 or has_only_marks) and not any(map(is_figure, below)):
        if len(set(filled(first))) >= len(set(filled(rest[0]))):
            return Top(titles, first, titles + 2)  # units
        return Top(titles + 1, rest[0], titles + 2)  # groups of columns
    return Top(titles, first, titles + 1)


def count_titles(rows: Sequence[Row], width: int, options: ReadOptions) -> int:
    """How many rows stand above the table: those too short for it, if a header follows them."""
    body = rows[min(len(rows) // 2, MOST_TITLE_ROWS) :][:_ROWS_TO_COMPARE]
    used = len({position for row in body for position, cell in enumerate(row[:width]) if cell})
    for count, row in enumerate(rows[:MOST_TITLE_ROWS]):
        cells = filled(row)
        is_comment = row[0].startswith("#") and len(row) != width
        if is_comment or 2 * len(cells) <= used:
            continue
        # A short row is a title only above a full header. Otherwise it is a header that is short.
        after = rows[count + 1 : count + 2]
        is_short = bool(after) and len(cells) < len(filled(after[0]))
        if is_short and not any(map(is_figure, after[0])) and names_figures(after[0], body):
            continue
        if count and not is_header(row, rows[count + 1 :], options):
            break
        return count
    for count, row in enumerate(rows[:MOST_TITLE_ROWS]):  # no header, so keep all that may be data
        if not (len(row) < width and _is_word(row[0]) and (len(row) == 1 or row[0][0] == "#")):
            return count
    return 0


def find_end(file: File, start: int, separator: str, head: Sequence[Row]) -> tuple[int, bool]:
    """Where the data stops, and whether a row of totals follows. `head` is its first rows."""
    stop = file.size
    tail_start = max(start, stop - _TAIL_BYTES)
    lines = file.read(tail_start, stop).splitlines(keepends=True)[tail_start > start :]
    padding = f" \t\r\n\x1a{separator}".encode()
    while lines and _FOOTER.fullmatch(lines[-1].strip(padding)):
        stop -= len(lines.pop())
    last_rows = [
        filled([cell.strip() for cell in row])
        for line in lines[-2:]
        for row in quotes.records(line.decode(errors="replace"), separator, strict=False)
    ]
    if len(last_rows) < 2 or not _TOTAL.fullmatch(word := last_rows[-1][0]):
        return stop, False
    is_category = any(word in row for row in (*head[:-1], last_rows[0]))
    if is_category or not last_rows[-1][1:] or any(map(_is_word, last_rows[-1][1:])):
        return stop, False
    return stop - len(lines[-1]), True


def has_numbered_names(row: Row) -> bool:
    """As in `Item 1, Item 2, Item 3`, perhaps after a column of counts or ids."""
    stems = {cell.rstrip("0123456789") for cell in row[1:]}
    numbers = [cell.removeprefix(min(stems)) for cell in row[1:]]
    counts_up = (list(map(str, range(first, first + len(numbers)))) for first in (0, 1, 2))
    return len(row) > 2 and len(stems) == 1 and numbers in counts_up


def count_basket_titles(rows: Sequence[Row], ends: Sequence[int], options: ReadOptions) -> int:
    """How many of the first rows are comments, a title or a header, and not baskets."""
    count = 0
    if options.header is False:
        return 0
    gaps = [at for at, (a, b) in enumerate(pairwise(ends), 1) if b - a > 1]
    if len(gaps) == 1 and gaps[0] < min(len(rows) / 2, ENOUGH_ROWS):  # set apart by a blank line
        later = {cell for row in rows[gaps[0] :] for cell in row}
        above = [cell for row in rows[: gaps[0]] for cell in filled(row)]
        if later.isdisjoint(above) and not all(map(str.isdecimal, above)):
            count = gaps[0]
    while count < len(rows) and re.match(r"#( |$)|```|@[A-Z_]+(=|$)", rows[count][0]):
        count += 1
    if count >= len(rows) - 1:
        return count + bool(options.header)
    first, later = filled(rows[count]), {cell for row in rows[count + 1 :] for cell in row}
    is_names = has_numbered_names(first) or all(map(ITEM_NAME.fullmatch, first))
    is_title = len(first) == 1 and not first[0].isdecimal() and all(map(str.isdecimal, later))
    is_new = later.isdisjoint(first) or (
        first[0] == "0" and share(rows[count + 1 :], str.isdecimal) < 0.5
    )
    is_numbers = first[0].isdecimal() and all(map(str.isdecimal, later))
    return count + bool(options.header or ((is_names or is_title) and is_new and not is_numbers))


def leads_with_numbers(rows: Sequence[Row]) -> bool:
    """Whether each basket of words starts with a number, which is its id or its size."""
    numbered = len(rows) >= ENOUGH_ROWS and all(row[0].isdecimal() for row in rows)
    return numbered and share([row[1:] for row in rows], str.isdecimal) < SOME
