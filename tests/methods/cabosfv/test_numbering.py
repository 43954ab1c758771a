import json
import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coterie import CABOSFV, load

FIRST = [["nails", "glue"], ["tea", "milk"], ["tea", "milk"], ["soap"]]
SECOND = [["nails", "glue"], ["tea", "milk"], ["nails", "glue"]]

rows = st.lists(st.sets(st.integers(0, 7), max_size=4), min_size=1, max_size=20)


def test_an_older_cluster_that_becomes_large_enough_takes_the_next_number(tmp_path):
    model = CABOSFV().fit(FIRST)
    assert model.partial_fit(SECOND).labels_.tolist() == [1, 0, 1]
    model.save(tmp_path / "model")
    for each in model, load(tmp_path / "model"), CABOSFV().fit(FIRST).merge(CABOSFV().fit(SECOND)):
        assert each.predict(FIRST).tolist() == [1, 0, 0, -1]
        assert [set(v.shared_items) for v in each.vectors_] == [{"tea", "milk"}, {"nails", "glue"}]


@given(st.lists(rows, min_size=2, max_size=4), st.integers(1, 3), st.booleans())
def test_each_number_keeps_its_vector_as_rows_arrive(batches, min_size, by_merging):
    model = CABOSFV(0.5, min_size).fit(batches[0])
    for batch in batches[1:]:
        before = list(model.vectors_)
        if by_merging:
            model.merge(CABOSFV(0.5, min_size).fit(batch))
        else:
            model.partial_fit(batch)
            for row, label in zip(batch, model.labels_, strict=True):
                assert label < 0 or model.vectors_[label].shared_items <= row
        for old, new in zip(before, model.vectors_[: len(before)], strict=True):
            assert new.size >= old.size
            assert new.shared_items <= old.shared_items <= new.shared_items | new.varying_items
        assert np.array_equal([v.size for v in model.vectors_], model._model.sizes)


def test_the_command_says_what_grew_and_what_is_new(tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "coterie", *words]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)

    for name, baskets in ("first", FIRST), ("second", SECOND):
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(b) + "\n" for b in baskets))
    run("fit", "first.jsonl", "--method", "cabosfv", "--model", "model")
    told = run("update", "model", "second.jsonl").stdout
    assert "New: cluster 1 with 3 rows." in told
    assert "Grew: cluster 0 by 1." in told
    run("show", "model", "--combine", "0,1", "--model", "combined")
    assert [vector.size for vector in load(tmp_path / "combined").vectors_] == [6]
