import numpy as np
import pandas as pd
import pytest

from coterie import TableClusterer
from coterie.data.schema import Schema
from tests.methods.tables.planted import blobs


def leaves_of(rows):
    return TableClusterer().fit(rows)._model.micro_clusters.leaves


def table(rows):
    return Schema.learn(rows, kind="table")[1]


@pytest.mark.parametrize("width", [2, 10, 60])
def test_absorb_adds_known_rows_and_marks_new_kinds(width):
    rows, truth = blobs(3000, width, 3)
    leaves = leaves_of(rows[:1500][truth[:1500] < 2])
    grown, is_new = leaves.absorb(table(rows[1500:]))
    assert np.mean(is_new == (truth[1500:] == 2)) > 0.995
    assert grown.counts.sum() == leaves.counts.sum() + np.sum(~is_new)


@pytest.mark.parametrize("width", [2, 10, 60])
def test_join_tells_known_leaves_from_new_across_scalings(width):
    rows, truth = blobs(2400, width, 4)
    first = leaves_of(rows[:1200][truth[:1200] == 0])
    second = leaves_of(rows[1200:])
    joined, places = first.join(second)
    is_new = places[second.assign(table(rows[1200:]))] >= len(first)
    assert (is_new == (truth[1200:] > 0)).all()
    found = joined.assign(table(rows))
    assert found.min() >= 0
    assert len(set(zip(joined.kinds[found], truth, strict=True))) == 4
    assert joined.counts.sum() == first.counts.sum() + second.counts.sum()


def test_new_leaves_are_reached_along_a_direction_that_was_dropped():
    rows, _ = blobs(900, 4, 3)
    rows = np.hstack([rows, np.random.default_rng(0).normal(size=(900, 80))])
    shifted = rows + 40 * np.eye(84)[-1]
    first = leaves_of(rows)
    joined, _ = first.join(leaves_of(shifted))
    assert set(joined.assign(table(rows))) <= set(range(len(first)))
    assert joined.assign(table(shifted)).min() >= len(first)


def test_new_leaves_bring_their_categories():
    rows, truth = blobs(800, 2, 4)
    frame = pd.DataFrame(rows).assign(kind=np.array(list("abcd"))[truth])
    joined, _ = leaves_of(frame[truth < 2]).join(leaves_of(frame[truth >= 2]))
    assert set(joined.encoding.categories["kind"].values) == set("abcd")
    assert len(set(zip(joined.kinds[joined.assign(table(frame))], truth, strict=True))) == 4


@pytest.mark.parametrize("field", ["projection", "counts", "means", "kinds", "reaches", "limits"])
def test_arrays_that_disagree_are_refused(field):
    leaves = leaves_of(blobs(60, 3, 2)[0])
    fields = {name: getattr(leaves, name) for name in leaves.__struct_fields__}
    with pytest.raises(ValueError, match="expected"):
        type(leaves)(**fields | {field: fields[field][:-1]})
