"""Which column holds free text, and whether that text is prose or a log."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from coterie.data.column import Column

GLANCE = 500  # cells that show what a column of text holds
MOST_CHARACTERS = 1_000  # of each are looked at
FEWEST_WORDS = 4  # in the mean; names, places and titles are mostly shorter
MANY_WORDS = 10  # no name is this long, so it is a sentence in any letter case
FEWEST_LOWER_CASE = 0.4  # of a sentence's words, even in German; of a name's, few

# A word, or two characters of a script without spaces: Thai to Myanmar, Khmer, kana and Han.
_WORDS = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{1,2}|[^\\W\\d_]+").findall
_HAS_TIME = re.compile(r".{0,40}?\d\d:\d\d:\d\d").match
_IS_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T]\d.{0,25})?").fullmatch
_NUMBERS = re.compile(r"\b[^\W\d]*+\d\w*")


@dataclass(frozen=True)
class Wordiness:
    """What some cells of a column show of its text."""

    n_words: float  # for each row, so that blank rows count against it
    is_sentences: bool

    @classmethod
    def of(cls, column: Column) -> Wordiness:
        texts, copies, n_rows = _glance(column)
        words = [_WORDS(text[:MOST_CHARACTERS]) for text in texts]
        if not (n_words := copies @ np.array([len(each) for each in words])) or column.is_ordered:
            return cls(0, False)
        length = n_words / copies.sum()
        if length < FEWEST_WORDS - 1:  # which a line of a log has beside its time
            return cls(n_words / n_rows, False)
        lower = np.mean([not word[0].isupper() for each in words for word in each])
        is_spaced = 2 * sum(" " in text or not text.isascii() for text in texts) > len(texts)
        is_sentences = length >= (FEWEST_WORDS if lower >= FEWEST_LOWER_CASE else MANY_WORDS)
        return cls(n_words / n_rows, (is_sentences and is_spaced) or _have_times(texts))


def wordiest(columns: Iterable[Column], *, sentences: bool) -> Column | None:
    """The column with the most text, or with `sentences` the most text that is not names."""
    found = [(Wordiness.of(column), column) for column in columns if column.kind == "category"]
    found = [pair for pair in found if (pair[0].is_sentences if sentences else pair[0].n_words)]
    return max(found, key=lambda pair: pair[0].n_words)[1] if found else None


def is_log(column: Column) -> bool:
    """Whether most lines start with a time, or differ from others only in their numbers."""
    texts = [text[:MOST_CHARACTERS] for text in _glance(column)[0]]
    templates = [_NUMBERS.sub("", text) for text in texts]
    # Where most words hold a digit they are codes, such as A12, and all that there is to go by.
    n_fixed, n_words = (sum(len(_WORDS(text)) for text in each) for each in (templates, texts))
    is_repetitive = 2 * len(set(templates)) <= len(texts) and 2 * n_fixed > n_words
    return _have_times(texts) or is_repetitive


def is_printed_date(column: Column) -> bool:
    """Whether it is dates that were left as text, as by `pandas.read_csv`."""
    values = column.categories.values[:GLANCE]
    return len(values) > 0 and all(isinstance(value, str) and _IS_DATE(value) for value in values)


def _have_times(texts: list[str]) -> bool:
    return 2 * sum(map(bool, map(_HAS_TIME, texts))) > len(texts)


def _glance(column: Column) -> tuple[list[str], np.ndarray, int]:
    """The distinct texts of rows from all over the column, their copies, and the count of rows."""
    codes = column.values
    if len(codes) > GLANCE:  # at random, since a stride could keep step with a cycle of lines
        codes = codes[np.random.default_rng(0).integers(len(codes), size=GLANCE)]
    used, copies = np.unique(codes[codes >= 0], return_counts=True)
    texts = [cell if isinstance(cell, str) else "" for cell in column.categories.values[used]]
    return texts, copies, len(codes)
