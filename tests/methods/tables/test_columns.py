import numpy as np
import pandas as pd
import pytest

from coterie.data.schema import Schema
from coterie.methods.tables.columns import CONSTANT, EMPTY, FREE_TEXT, IDENTIFIER, unhelpful

random = np.random.default_rng(0)
repeating = random.integers(150, size=400)

CASES = {
    "shuffled": (random.permutation(400), IDENTIFIER),
    "gaps": (random.choice(900, 400, replace=False), IDENTIFIER),
    "tens": (np.arange(400) * 1000.0, IDENTIFIER),
    "sampled": (random.choice(10**6, 20_000, replace=False), IDENTIFIER),
    "drawn": (random.integers(10**12, size=400), IDENTIFIER),
    "hourly": (pd.date_range("2024-01-01", periods=400, freq="h"), IDENTIFIER),
    "CustomerID": (repeating, IDENTIFIER),
    "Sample Number": (repeating, IDENTIFIER),
    "names": ([f"person {n}" for n in range(400)], FREE_TEXT),
    "one number": ([2.5, np.nan, 2.5], CONSTANT),
    "one word": (["a", "a", None], CONSTANT),
    "nothing": ([np.nan] * 3, EMPTY),
    "paid": (repeating, None),
    "S4(NO2)": (repeating, None),
    "NO": (repeating, None),
    "class_id": (repeating % 4, None),
    "salary": (random.lognormal(12, 1, 200).round(), None),
    "measured": (random.random(400), None),
    "town": ([f"town {n % 40}" for n in repeating], None),
}


@pytest.mark.parametrize("name", CASES)
def test_a_column_is_judged_alike_in_any_order(name):
    values, reason = CASES[name]
    frame = pd.DataFrame({name: values})
    for rows in frame, frame[::-1]:
        assert unhelpful(Schema.learn(rows, kind="table")[1]).get(name) == reason
