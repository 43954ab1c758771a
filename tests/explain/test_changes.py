from dataclasses import replace

import numpy as np

from coterie.explain.changes import Changes
from coterie.explain.learning import with_rules
from tests.explain.told import Banded, banded


def test_an_update_says_what_is_new_split_joined_and_grown():
    overlap = np.zeros((5, 7), int)  # the last of each side is for no cluster
    for (before, after), rows in {
        (0, 0): 60,
        (0, 4): 40,
        (1, 1): 50,
        (2, 1): 30,
        (3, 3): 19,
        (3, 0): 1,
        (-1, 5): 3,
    }.items():
        overlap[before, after] = rows
    assert Changes.of(overlap, np.array([70, 100, 0, 19, 40, 25])).sentences() == [
        "New: cluster 5 with 25 rows.",
        "Split: cluster 0 into 0 and 4.",
        "Joined: clusters 1 and 2 as 1.",
        "Grew: cluster 1 by 20; cluster 0 by 9.",
    ]
    assert Changes.of(np.diag([5, 0]), np.array([9])).sentences() == [
        "Grew: cluster 0 by 4.",
        "No cluster is new, split or joined.",
    ]


def test_rules_learned_anew_under_the_same_numbers_drop_the_earlier_counts():
    fitted = with_rules(Banded().fit(banded())._model)
    all_split = np.ones([len(fitted.sizes) + 1] * 2)
    updated = replace(
        fitted, explanation=None, earlier_explanation=fitted.explanation, overlap=all_split
    )
    seen = with_rules(updated).explanation.counts.seen
    assert seen.tolist() == fitted.explanation.counts.seen.tolist()
