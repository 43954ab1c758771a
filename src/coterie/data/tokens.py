"""Text as baskets of tokens. The patterns are in the syntax that Polars and `regex` share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from coterie.data.baskets import Baskets
from coterie.data.column import Column
from coterie.data.frames import factorize_text
from coterie.data.vocabulary import Vocabulary

_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
_OF_SCRIPTS = "".join(rf"\p{{{script}}}" for script in _SCRIPTS) + "\u30fc"  # and the long vowel
# A letter, with its marks, of a script that puts no spaces between words.
UNSPACED = rf"(?:[[{_OF_SCRIPTS}]&&\p{{L}}]\p{{M}}*)"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_OF_SCRIPTS}]]"
_WORD = rf"{_LETTER}(?:{_LETTER}|\p{{M}}|'{_LETTER})*"

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DAY = "(?:mon|tue|wed|thu|fri|sat|sun)"
# Values that span punctuation. Split there, some of their pieces would pass for words. The
# repeats before :// and @ are bounded, or each word of a long dotted line would scan all of it.
_COMPOUND = "|".join(
    [
        r"[a-z][a-z0-9+]{0,15}://[^\s\"'<>|]+",
        r"[a-z0-9][a-z0-9._%+\-]{0,63}@[a-z0-9\-]+(?:\.[a-z0-9\-]+)+",
        r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        r"[0-9a-f]{2,4}(?:::?[0-9a-f]{1,4}){3,}",
        rf"(?:{_DAY},? +)?[0-9]{{1,2}}[/\-]{_MONTH}[/\-][0-9]{{4}}(?::[0-9]+)*",
        rf"(?:{_DAY},? +)?(?:[0-9]+ {_MONTH}|{_MONTH} +[0-9]+,?)(?: [0-9]+)? [0-9]+(?::[0-9]+)+",
    ]
)
_LONG_HEX = "[0-9a-f]{8,}"
# What a log template shows as a wildcard.
VARYING = rf"(?i:{_COMPOUND}|\b{_LONG_HEX}\b|[a-z]*[0-9][a-z0-9]*(?:[.,:/\-][0-9][a-z0-9]*)*)"

_TOKEN = rf"{_COMPOUND}|{_WORD}|{UNSPACED}|\p{{Emoji_Presentation}}"
_VALUE_IN_LOGS = rf"[\p{{N}}:@\-]|^{_LONG_HEX}$"
# In prose, mp3 and b2b are words.
_VALUE_IN_PROSE = rf"[:@/\-]|^0x|^\p{{N}}+$|^{_LONG_HEX}$"


def tokenize(text: Column, is_log: bool = False) -> Baskets:
    """Each row's tokens with their counts. Unspaced scripts give characters and their pairs."""
    texts = _prepared([*text.categories.values, ""])
    lists = texts.str.extract_all(_TOKEN)
    if texts.str.contains(UNSPACED).any():
        shifted = texts.str.replace_all(f"{UNSPACED}({UNSPACED}*)", " $1")
        for start in texts, shifted:  # the pairs from even places in a run, and from odd ones
            lists = lists.list.concat(start.str.extract_all(f"{UNSPACED}{{2}}"))
    distinct = Baskets.from_entries(*_numbered(lists, is_log)).folded()
    return distinct.take(text.values % len(distinct))


def token_sequences(
    texts: Sequence[str], is_log: bool = False
) -> tuple[np.ndarray, np.ndarray, Vocabulary]:
    """Text `t` is the tokens at `indices[starts[t]:starts[t + 1]]`, in order and with repeats.

    Unspaced scripts give single characters.
    """
    starts, indices, tokens = _numbered(_prepared(texts).str.extract_all(_TOKEN), is_log)
    is_kept = indices >= 0
    return np.append(0, np.cumsum(is_kept))[starts], indices[is_kept], tokens


def _prepared(texts: Sequence[Any]) -> pl.Series:
    try:
        series = pl.Series(texts, dtype=pl.String)
    except TypeError, UnicodeError:  # a number among the texts, or half of a surrogate pair
        series = pl.Series([str(text).encode(errors="replace").decode() for text in texts])
    if (series.str.len_bytes() != series.str.len_chars()).any():
        series = series.str.normalize("NFKC").str.replace_all("\u2019", "'", literal=True)
    return series.str.to_lowercase()


def _numbered(lists: pl.Series, is_log: bool) -> tuple[np.ndarray, np.ndarray, Vocabulary]:
    """The start of each list, and each token's position among the distinct ones, or -1."""
    lengths = lists.list.len().to_numpy()
    tokens = lists.filter(lengths > 0).explode()
    is_value = tokens.str.contains(_VALUE_IN_LOGS if is_log else _VALUE_IN_PROSE)
    indices, words = factorize_text(tokens.set(is_value, None))
    return np.append(0, np.cumsum(lengths, dtype=np.int64)), indices, Vocabulary.of(words)
