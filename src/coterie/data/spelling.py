"""Which spellings stand for one value: Male, male and MALE, or 1 and 1.0."""

import re
from collections.abc import Hashable, Sequence
from typing import Any
from unicodedata import normalize

_INVISIBLE = dict.fromkeys(map(ord, "\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"))
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+").fullmatch
# Case tells codes of one letter apart: a and A, the genotypes Aa and AA, the units 1m and 1M.
_ONE_LETTER = re.compile(r"[\W\d_]*([^\W\d_])(?:[\W\d_]|\1)*").fullmatch


def key_of(value: Any) -> Hashable:
    """What all spellings of a value share. It is "" for blank text, which is a missing value.

    It depends on the value alone, so that every batch and every later row agree.
    """
    if isinstance(value, str):
        text = _trimmed(value if value.isascii() else normalize("NFKC", value))
        folded = text.casefold()
        if folded != text and _ONE_LETTER(folded):
            return text
        whole = folded.endswith("0") and "." in folded and _WHOLE_NUMBER(folded)
        return whole[1] if whole else folded
    if isinstance(value, int | float):
        return str(value).lower()
    if isinstance(value, tuple) and len(value) == 2:  # a column's name and one of its categories
        return value[0], key_of(value[1])
    return value


def keys_of(values: Sequence[Any]) -> list[Hashable]:
    return list(map(key_of, values))


def _trimmed(text: str) -> str:
    """Without padding and invisible characters, and with single spaces."""
    return " ".join((text if text.isprintable() else text.translate(_INVISIBLE)).split())
