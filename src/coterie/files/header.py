"""Where a file's rows start, under titles, column names, questions and units."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from textwrap import shorten

from coterie.data.codes import MISSING, NOT_A_NUMBER
from coterie.files.cells import FLAG
from coterie.files.options import ReadOptions

Row = list[str]

MOST_TITLE_ROWS = 30
ENOUGH_ROWS = 10  # for the lack of something to be evidence
SOME = 0.2  # a share that is more than accidents
_COMMON_ROW = 0.1  # a header comes again this often only if the files joined have under ten rows
_CELLS_TO_COMPARE = 2_000
_ROWS_TO_COMPARE = 200
_MOST_HEADER_ROWS = 10
_FIGURE = re.compile(
    r"[-+−($€£¥₹ ]*[.,]?\d[\d.,:/' \xa0\u202f+-]*([eET][-+]?[\d:.+Z-]+)?[%$€£)]?"  # noqa: RUF001
    f"{FLAG}?"
)
_PERIOD = re.compile(r"\d{4}-\d\d(-\d\d)?|\d\d?[/.]\d\d?[/.]\d\d(\d\d)?")
# What SurveyMonkey and Qualtrics write under a question that needs no second name.
FILLER = re.compile(r"(Open-Ended )?Response|\{.ImportId.:.*")
_LIST_MARK = re.compile(r" *[,;|] *")
ITEM_NAME = re.compile(
    r"(items?|products?|baskets?|transactions?|tags|t?id)(\(s\))?", re.IGNORECASE
)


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
    return [position for position in range(width) if _holds_figures(rows, position)]


def _holds_figures(rows: Sequence[Row], position: int) -> bool:
    cells = [row[position] for row in rows[:_ROWS_TO_COMPARE] if position < len(row)]
    return sum(map(is_figure, cells)) > 2 * sum(map(_is_word, cells))


def names_figures(first: Row, rest: Sequence[Row]) -> bool:
    """Whether a row has a word above a column of figures, as only a header does."""
    return any(_is_word(cell) and _holds_figures(rest, at) for at, cell in enumerate(first))


def _counts_up(cells: Row) -> bool:
    """Whether these are numbered columns, years or dates."""
    if len(set(cells)) == len(cells) > 2 and all(map(_PERIOD.fullmatch, cells)):
        return True
    cells = [cell.removesuffix(".0") for cell in cells]
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return False
    steps = {int(second) - int(first) for first, second in pairwise(cells)}
    if all(1800 < int(cell) < 2200 for cell in cells):
        return min(steps) > 0 or max(steps) < 0
    return steps == {1} and int(cells[0]) == 0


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
    """The rows above a table's data."""

    titles: Sequence[Row]
    header: Sequence[Row]

    def __len__(self) -> int:
        return len(self.titles) + len(self.header)

    @property
    def remarks(self) -> list[str]:
        said = skipped("above", self.titles)
        if len(self.header) > 1:
            said.append(f"the header is {len(self.header)} rows")
        return said if self.header else [*said, "no header"]


def skipped(side: str, rows: Sequence[Row]) -> list[str]:
    """The remark that names some rows above or below the data."""
    if not (texts := [" ".join(filled(row)) for row in rows if any(row)]):
        return []
    more = f" and {len(texts) - 1} more" * (len(texts) > 1)
    return [f"skipped the line {shorten(texts[0][:200], 50, placeholder='...')!r}{more} {side}"]


def find_top(rows: Sequence[Row], width: int, options: ReadOptions) -> Top:
    """`width` is the usual count of fields in a row."""
    start, count = count_titles(rows, width, options), options.header_rows
    lone = next((at for at, row in enumerate(rows) if len(filled(row)) > 1), 0)
    if options.header is not False and _has_subquestions(rows[lone:]):
        start, count = min(start, lone) if options.skip_rows == 0 else lone, count or 2
    elif count is None:
        count = int(is_header(rows[start], rows[start + 1 :], options))
        while 0 < count < _MOST_HEADER_ROWS and _continues_header(rows[start + count :]):
            count += 1
        below = rows[start + count :][:1]
        # Under several levels of names, pandas gives the name of the index a row of its own.
        if start + count > 1 and not rows[start][0] and below and filled(below[0]) == below[0][:1]:
            count += 1
    elif count > 1 and options.skip_rows is None:  # a row of groups is as short as a title
        start = min(start, lone)
    return Top(rows[:start], rows[start : start + count])


def _continues_header(rows: Sequence[Row]) -> bool:
    """Whether the first row holds more names, or units, since it has words where figures belong."""
    if len(rows) < 2 or any(cell[:1] == "{" and FILLER.match(cell) for cell in rows[0] + rows[1]):
        return len(rows) > 1
    row, rest = rows[0], rows[1:_ROWS_TO_COMPARE]
    figures = figure_columns(
        rest[min(len(rest) // 2, _MOST_HEADER_ROWS) :][:MOST_TITLE_ROWS], len(row)
    )
    marks = [row[at] for at in figures if row[at] not in MISSING]
    if len(row) < 2 or not marks or any(map(is_figure, marks)):
        return False
    words = [(at, row[at]) for at in set(range(len(row))).difference(figures) if _is_word(row[at])]
    has_category = any(other[at : at + 1] == [cell] for at, cell in words for other in rest[1:])
    return marks == filled(row) or (len(set(filter(_is_word, marks))) > 1 and not has_category)


def _has_subquestions(rows: Sequence[Row]) -> bool:
    """Whether the second row names the tick boxes or the parts of questions in the first."""
    if len(rows) < 3 or len(rows[0]) != len(rows[1]) or any(map(is_figure, rows[0])):
        return False
    upper, lower, *rest = rows[:_ROWS_TO_COMPARE]
    fillers = [at for at, cell in enumerate(lower) if cell.endswith("Response")]
    if any(
        FILLER.match(lower[at]) and all(r[at:][:1] != lower[at:][:1] for r in rest)
        for at in fillers
    ):
        return not names_figures(lower, rest) or not all(lower)
    lacks_id = not lower[0] and bool(upper[0]) and all(row[0] for row in rest)
    has_gap = any(below and not above for above, below in zip(upper, lower, strict=True))
    return lacks_id and has_gap and not any(map(is_figure, lower))


def count_titles(rows: Sequence[Row], width: int, options: ReadOptions) -> int:
    """How many rows stand above the table: those too short for it, if a header follows them."""
    if options.skip_rows is not None:
        return 0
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


def has_numbered_names(row: Row) -> bool:
    """As in `Item 1, Item 2, Item 3`, perhaps after a column of counts or ids."""
    stems = {cell.rstrip("0123456789") for cell in row[1:]}
    numbers = [cell.removeprefix(min(stems)) for cell in row[1:]]
    counts_up = (list(map(str, range(first, first + len(numbers)))) for first in (0, 1, 2))
    return len(row) > 2 and len(stems) == 1 and numbers in counts_up


def count_basket_titles(rows: Sequence[Row], ends: Sequence[int], options: ReadOptions) -> int:
    """How many of the first rows are comments, a title or a header, and not baskets."""
    count = 0
    if options.header is False or options.skip_rows is not None or options.header_rows:
        return options.header_rows or int(bool(options.header))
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
