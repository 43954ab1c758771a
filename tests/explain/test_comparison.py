import numpy as np
import pandas as pd
import polars as pl
import pytest

import coterie
from tests.explain.told import Banded, banded


@pytest.fixture
def periods():
    before = banded(900).assign(id=[f"c{n}" for n in range(900)])
    after = before[100:].assign(x=lambda f: f.x + 3, noise=lambda f: f.noise + 1)
    newcomers = before[:30].assign(id=lambda f: f.id.str.upper(), x=500.0)
    return Banded(ignore="id").fit(before), before, pd.concat([after, newcomers])[::-1]


def test_sizes_and_moves_equal_a_merge_in_pandas(periods):
    model, before, after = periods
    changes = model.compare(before, after, id="id").set_index("cluster")
    old, new = (each[["id"]].assign(c=model.predict(each)) for each in (before, after))
    both = old.merge(new, on="id", how="outer", suffixes=["0", "1"])
    assert list(changes.index) == [0, 1, 2, 3, -1]
    for cluster, line in changes.iterrows():
        was, is_now = both.c0 == cluster, both.c1 == cluster
        assert (line.before, line.after, line.stayed) == (
            was.sum(),
            is_now.sum(),
            (was & is_now).sum(),
        )
        assert (line.gone, line.new) == (
            (was & both.c1.isna()).sum(),
            (is_now & both.c0.isna()).sum(),
        )
        assert line.change == line.new + line.moved_in - line.gone - line.moved_out
        assert line.to_2 == (was & (both.c1 == 2)).sum()
    moves = model.moves(before.set_index("id"), after, "id").sort_values("id")
    assert np.array_equal(moves[["before", "after"]], both[["c0", "c1"]], equal_nan=True)


def test_only_columns_that_moved_have_drifted(periods):
    model, before, after = periods
    changes = model.compare(before, after)
    assert changes["drifted"][1].startswith("mean noise")
    assert "mean x" in changes["drifted_overall"][0] and "plan" not in changes["drifted_overall"][0]
    steady = model.compare(before, banded(900, seed=1))
    assert steady[["drifted", "drifted_overall"]].isna().all(axis=None)
    renamed = model.compare(before, before.replace("gold", "Premium"))
    assert "plan is Premium 0% to" in renamed["drifted_overall"][0]


def test_ids_match_across_types_and_must_be_there_once(periods):
    model, before, _ = periods
    numbered = before.assign(id=range(900))
    changes = model.compare(numbered, pl.from_pandas(numbered.astype({"id": float})), id="id")
    assert changes["stayed"].sum() == 900
    with pytest.raises(coterie.DataError, match="'c0' stands on several rows after"):
        model.compare(before, pd.concat([before, before]), id="id")
    with pytest.raises(coterie.DataError, match="no column 'key'"):
        model.compare(before, before, id="key")
