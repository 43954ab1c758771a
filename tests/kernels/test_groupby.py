from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coterie.kernels import groupby as groups


@given(st.lists(st.integers(-1, 2), max_size=50))
def test_blocks_do_not_change_counts_or_look_ups(labels):
    array, table = np.array(labels, np.int32), np.array([10, 20, 30, -7])
    with patch.object(groups, "BLOCK_ROWS", 4):
        assert groups.count_by(array, 3).tolist() == [labels.count(n) for n in (0, 1, 2, -1)]
        weighted = groups.count_by(array, 3, np.arange(len(labels)))
        assert weighted[1] == sum(at for at, label in enumerate(labels) if label == 1)
        assert groups.looked_up(table, array).tolist() == [table[label] for label in labels]
