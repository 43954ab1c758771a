"""Which spellings stand for one value: Male, male and MALE, or 1 and 1.0."""

import re
from collections.abc import Hashable, Sequence
from typing import Any
from unicodedata import normalize

# Invisible characters go, and the quotes that word processors curl are straight.
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "\0\u200b\ufeff")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+").fullmatch
# Case tells codes of one letter apart: a and A, the genotypes Aa and AA, the units 1m and 1M.
_ONE_LETTER = re.compile(r"[\W\d_]*([^\W\d_])(?:[\W\d_]|\1)*").fullmatch


def key_of(value: Any) -> Hashable:
    """What all spellings of a value share. It is "" for blank text, which is a missing value.

    It depends on the value alone, so that every batch and every later row agree.
    """
    if isinstance(value, str):
        is_plain = value.isascii() and "\0" not in value
        text = " ".join((value if is_plain else normalize("NFKC", value).translate(_PLAIN)).split())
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
