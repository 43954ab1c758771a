import numpy as np
import pandas as pd
import pytest

from coterie.data.schema import Schema
from coterie.methods.tables.columns import (
    CONSTANT,
    EMPTY,
    FREE_TEXT,
    IDENTIFIER,
    LONE_DATE,
    RESTATES_TIME,
    unhelpful,
)

random = np.random.default_rng(0)
repeating = random.integers(150, size=400)

CASES = {
    "shuffled": (random.permutation(400), IDENTIFIER),
    "gaps": (random.choice(900, 400, replace=False), IDENTIFIER),
    "tens": (np.arange(400) * 1000.0, IDENTIFIER),
    "sampled": (random.choice(10**6, 20_000, replace=False), IDENTIFIER),
    "drawn": (random.integers(10**12, size=400), None),
    "hourly": (pd.date_range("2024-01-01", periods=400, freq="h"), IDENTIFIER),
    "CustomerID": (repeating, IDENTIFIER),
    "Sample Number": (repeating + 5000, IDENTIFIER),
    "orders #": (random.normal(3e6, 1e6, 400).round(), None),
    "ticked": (["Yes", None, "Yes"], None),
    "names": ([f"person {n}" for n in range(400)], FREE_TEXT),
    "one number": ([2.5, 2.5, 2.5], CONSTANT),
    "one word": (["a", "a", "a"], CONSTANT),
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


def test_columns_that_restate_a_date_go_and_so_does_a_date_that_stands_alone():
    dates = pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(np.sort(repeating) * 7, "D"))
    frame = pd.DataFrame({"date": dates, "year": dates.dt.year, "month": dates.dt.month_name()})
    frame["order"], frame["price"] = 50_000 + np.sort(repeating), random.normal(size=400)
    reasons = unhelpful(Schema.learn(frame, kind="table")[1])
    assert reasons == {"date": LONE_DATE} | dict.fromkeys(["year", "month", "order"], RESTATES_TIME)
    frame["price"] += 5 * (dates.dt.year > 2021)
    assert "date" not in unhelpful(Schema.learn(frame, kind="table")[1])
