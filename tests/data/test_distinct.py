from collections import Counter
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coterie.data import distinct
from coterie.data.hashing import splitmix


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9)), max_size=80))
def test_ranges_rise_and_count_each_hash_at_its_first_row(rows):
    numbers, copies = np.array(rows, np.int64).reshape(-1, 2).T.copy()
    hashes, expected = splitmix(numbers), Counter()
    for number, count in rows:
        expected[numbers.tolist().index(number)] += count
    with patch.multiple(distinct, RANGE_BITS=3, BLOCK_ROWS=16):
        ranges = distinct.distinct_by_range(hashes, copies)
        assert distinct.distinct(hashes).tolist() == sorted(expected)
    assert {f: t for each in ranges for f, t in zip(*each, strict=True)} == expected
    in_turn = [value for firsts, _ in ranges for value in sorted(hashes[firsts])]
    assert in_turn == sorted(in_turn)
