import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from coterie.methods.engine.consensus import consensus


def noisy_votes(truth, noise, count=12):
    random, k = np.random.default_rng(0), truth.max() + 1
    shape = count, len(truth)
    votes = np.where(random.random(shape) < noise, random.integers(k, size=shape), truth)
    return [random.permutation(k).astype(np.int32)[each] for each in votes]


@pytest.mark.parametrize("k", [1, 2, 7, 700])
def test_members_that_agree_are_the_consensus(k):
    truth = np.arange(1400) % k
    assert adjusted_rand_score(truth, consensus(noisy_votes(truth, 0))) == 1


@pytest.mark.parametrize("count", [200, 3000])
@pytest.mark.parametrize("is_told", [False, True])
def test_the_consensus_is_better_than_any_member(count, is_told):
    truth = np.arange(count) % 5
    labels = consensus(noisy_votes(truth, 0.2), 5 if is_told else None)
    assert adjusted_rand_score(truth, labels) > 0.98


def test_the_level_is_that_of_most_members_unless_it_is_given():
    nodes = np.arange(160, dtype=np.int32)
    members = [nodes // 80, *[nodes // 40] * 5, nodes // 20]
    assert adjusted_rand_score(nodes // 40, consensus(members)) == 1
    assert adjusted_rand_score(nodes // 80, consensus(members, 2)) == 1
    assert set(consensus(members, 6)) == set(range(6))
