from math import log
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie.methods.entropy import motion, valleys
from coterie.methods.entropy.column import ColumnDendrogram
from tests.methods.entropy import reference


def assert_same_levels(values, tolerance, n_intervals=1000):
    tree = ColumnDendrogram(np.array(values, float), tolerance, n_intervals, 1)
    expected = reference.levels(values, tolerance)
    assert tree.n_levels == len(expected) or tree.ends[-1] + 1 >= n_intervals
    for level, (entropy, cuts) in enumerate(expected[: tree.n_levels]):
        assert sorted(tree.cuts[: tree.ends[level]]) == cuts
        assert tree.entropy(level) == pytest.approx(entropy, rel=1e-12, abs=1e-12)


@given(
    st.lists(st.integers(-40, 40).map(float), min_size=1, max_size=60),
    st.sampled_from([0, 0.5, 1, 1.5, 2, 7, 1e30]),
    st.sampled_from([1, 3, 1000]),
)
def test_tied_columns_have_the_reference_levels(values, tolerance, n_intervals):
    assert_same_levels(values, tolerance, n_intervals)


@pytest.mark.parametrize("seed", range(12))
def test_deep_trees_of_tenths_have_the_reference_levels(seed):
    """Tenths tie but for their last bits, so densities differ by less than a float shows."""
    random = np.random.default_rng(seed)
    values = np.repeat(random.integers(10, 150, 90) / 10, random.integers(1, 4, 90) * 50)
    assert_same_levels(values.tolist(), [0, 0.1, 0.2][seed % 3], [5, 1000][seed % 2])


def test_densities_are_compared_past_the_precision_of_floats():
    for nudge in (-1, 0, 1):
        values = [-(2.0**58), float(nudge), 2.0**58, 2.0**59]
        assert_same_levels(np.repeat(values, 1001).tolist(), 0)


@pytest.mark.parametrize("exponent", [-1070, -950, 950, 1015])
def test_the_ends_of_the_float_range_keep_their_tree(exponent):
    values = np.random.default_rng(0).integers(-100, 100, 40) * 2.0
    plain, scaled = (ColumnDendrogram(np.ldexp(values, e), 0, 100, 1) for e in (0, exponent))
    assert np.ldexp(scaled.cuts, -exponent).tolist() == plain.cuts.tolist()
    share = np.mean(values < plain.cuts[0])
    assert scaled.entropy(1) == pytest.approx(plain.entropy(1) + share * exponent * np.log(2))


def test_a_cut_parts_adjacent_floats():
    lower = np.nextafter(1.0, 2)
    upper = np.nextafter(lower, 2)
    assert ColumnDendrogram(np.array([lower, upper]), 0, 10, 1).cuts.tolist() == [lower]


@given(st.integers(0, 99), st.integers(1, 3000), st.sampled_from([1, 30, 1e6]))
def test_the_sweep_gives_the_dendrogram_of_the_heap(seed, n_rows, scale):
    values = (np.random.default_rng(seed).normal(size=n_rows) * scale).round()
    swept = ColumnDendrogram(values.copy(), None, 256, 1)
    with mock.patch.object(motion, "MOST_SWEPT", 0):
        heaped = ColumnDendrogram(values.copy(), None, 256, 1)
        entropies = [heaped.entropy(level) for level in range(swept.n_levels)]
    assert swept.ends[-1] >= min(255, heaped.ends[-1])
    assert swept.ends.tolist() == heaped.ends[: swept.n_levels].tolist()
    assert swept.cuts.tolist() == heaped.cuts[: len(swept.cuts)].tolist()
    assert [swept.entropy(level) for level in range(swept.n_levels)] == entropies


def slow_rises(side, across, evidence, depth, rounding):
    near = 0
    while near < len(side):
        near_length = (abs(side[0] - across) - rounding) / 2 + abs(side[near] - side[0])
        far = len(side) - near - 1
        while far and near_length > 0:
            far_length = abs(side[near + far] - side[near]) + rounding
            pooled = (near + far) / (near_length + far_length)
            ratio = far * log(far / far_length / pooled)
            ratio += near * log(near / near_length / pooled) if near else 0
            if far * near_length >= depth * near * far_length and ratio > evidence:
                return True
            far = far * 2 // 3
        near += near // 2 + 1
    return False


@pytest.mark.parametrize("n_columns", [1, 10, 10_000])
@pytest.mark.parametrize("seed", range(6))
def test_the_bounds_on_evidence_lose_no_clear_cut(seed, n_columns):
    random = np.random.default_rng(seed)
    values = (
        random.normal(size=600) + random.normal(0, 2 + 3 * seed, 5)[random.integers(5, size=600)]
    )
    positions = np.sort(values * [20, 1e6][seed % 2]).astype(np.int64)
    ranks = random.permutation(np.flatnonzero(np.diff(positions)) + 1)[:255]
    probes = positions[::10][positions[::10] < positions[-1]]
    steps = np.sort(positions[positions.searchsorted(probes, "right")] - probes)
    bar = valleys.MARGIN + log(600 * n_columns), 1 + n_columns, steps[len(steps) // 2].item()
    bounds, listed = [0, 600], positions.tolist()
    for rank in sorted(ranks.tolist(), key=lambda rank: listed[rank - 1] - listed[rank]):
        below = listed[max(each for each in bounds if each < rank) : rank][::-1]
        above = listed[rank : min(each for each in bounds if each > rank)]
        if slow_rises(below, above[0], *bar) and slow_rises(above, below[0], *bar):
            bounds.append(rank)
    merits, n_clear = valleys.merits(positions, ranks, n_columns)
    assert sorted(ranks[merits > 0]) == sorted(bounds[2:])
    assert n_clear == len(bounds) - 2


def test_a_long_column_keeps_only_the_top_of_its_tree():
    tree = ColumnDendrogram(np.random.default_rng(0).random(50_000), 0, 256, 1)
    assert 255 <= len(tree.cuts) < 512
