import numpy as np
import pytest

from coterie.data.sample import Sample
from coterie.methods.sets.building import _Draft
from coterie.methods.sets.search import find_clusters
from tests.methods.sets.rows import noisy, to_rows


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_labelled", [0, 10, 200])
def test_the_summaries_of_few_rows_are_those_of_a_pass_over_all(n_labelled):
    sample = Sample.of(to_rows(noisy(200, 3)[0]))
    draft, rows = _Draft(sample, find_clusters(sample, None)), np.arange(len(sample))
    labels = np.where(rows < n_labelled, rows % 3, -1).astype(np.int32)[::-1].copy()
    found, (expected, _) = draft._summaries(labels), draft.rows.summarise(labels)
    assert np.array_equal(found.matrix.toarray(), expected.matrix.toarray())
    assert np.array_equal(found.sizes, expected.sizes)
