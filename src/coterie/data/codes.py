"""The codes that people write for a missing value."""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from coterie.errors import some_of

_SHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "<NA>", "\\N", *_SHEET_ERRORS)
# In any case, among numbers or dates. Among words, "none" and "unknown" are answers.
NOT_A_NUMBER = frozenset(map(str.lower, MISSING)).union(
    ("-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "..", ":", "none", "nat", "missing", "unknown")
)

NINES = (-9, *(sign * (10**digits - 1) for digits in range(2, 7) for sign in (-1, 1)))
_SCALE = 10  # the highest point of a short scale
ON_A_SCALE = frozenset([*range(-_SCALE, _SCALE + 1), *NINES])
_GLANCE = 16  # rows, which rule out most columns


def find_nines(
    columns: Mapping[str, np.ndarray], kept: Collection[str] = ()
) -> dict[str, list[str]]:
    """Each column's codes such as -99 that the table repeats, and that are not `kept`."""
    counts = {name: _count_nines(values) for name, values in columns.items()}
    totals = sum(filter(None, counts.values()), Counter[str]())
    found = {n: [c for c in own if totals[c] > 1 and c not in kept] for n, own in counts.items()}
    return {name: codes for name, codes in found.items() if codes}


def may_be_scale(values: np.ndarray) -> bool:
    """Whether the first numbers are all points of a short scale, nines or NaN."""
    return len(values) > 0 and all(v != v or v in ON_A_SCALE for v in values[:_GLANCE].tolist())


def _count_nines(values: np.ndarray) -> Counter[str]:
    """The count of each run of nines, if all other values are on a short scale of whole numbers."""
    if not may_be_scale(values):
        return Counter()
    if np.fmin.reduce(values).item() not in NINES and np.fmax.reduce(values).item() not in NINES:
        return Counter()
    distinct, counts = np.unique(values[values == values], return_counts=True)
    count_of = dict(zip(distinct.tolist(), counts.tolist(), strict=True))
    points = [value for value in count_of if value not in NINES]
    is_scale = ON_A_SCALE.issuperset(points) and len(points) > 1
    if not is_scale or 2 * sum(count_of[each] for each in points) <= counts.sum():
        return Counter()
    # -9 is far only from a scale that starts near 0, and 99 beside 1, 2 and 5 may be a price.
    is_near = {-9: points[0] < -2, 99: points[-1] - points[0] >= len(points)}
    return Counter({str(c): count_of[c] for c in NINES if c in count_of and not is_near.get(c)})


def nines_remark(nines: Mapping[str, Collection[str]]) -> str:
    codes = " and ".join(dict.fromkeys(code for each in nines.values() for code in each))
    return f"{codes} is missing in {some_of(list(nines), 3)}"
