import numpy as np
import pytest
from scipy.spatial.distance import cdist

from coterie.kernels.kmeans import inertia, lloyd, nearest_centre, seeded_centres


def seeded(points, count, seed):
    return seeded_centres(points, count, np.random.default_rng([1, seed]).random(len(points)))


def cloud(seed, count=150):
    return np.random.default_rng(seed).standard_normal((count, 1 + 3 * seed), np.float32)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rounds", [1, 3, 50])
def test_rounds_are_those_of_the_textbook(seed, rounds):
    points = cloud(seed)
    seeds = np.vstack([points[:5], points[:1] + 100])  # the last stays empty
    means = seeds.copy()
    for _ in range(rounds):
        expected = cdist(points, means).argmin(axis=1)
        for group in set(expected):
            means[group] = points[expected == group].mean(axis=0)
    labels, centres = lloyd(points, seeds, rounds)
    np.testing.assert_array_equal(labels, expected)
    np.testing.assert_allclose(centres, means, atol=1e-5)
    np.testing.assert_array_equal(nearest_centre(points, seeds), cdist(points, seeds).argmin(1))
    scatter = np.square(points - centres[labels]).sum()
    assert inertia(labels, centres) + np.square(points).sum() == pytest.approx(scatter, rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_seeds_are_distinct_points_and_every_head_is_a_seeding(seed):
    points = np.repeat(cloud(seed, 7), 9, axis=0)
    seeds = seeded(points, 20, seed)
    assert sorted(seeds.tolist()) == sorted(points[::9].tolist())
    np.testing.assert_array_equal(seeded(points, 3, seed), seeds[:3])


def test_a_seed_is_drawn_by_its_squared_distance():
    points = np.float32([[0], [1], [3]])
    pairs = np.array([seeded(points, 2, seed)[:, 0] for seed in range(1500)])
    assert np.mean(pairs[pairs[:, 0] == 0, 1] == 3) == pytest.approx(9 / 10, abs=0.04)


@pytest.mark.parametrize("seed", range(5))
def test_a_point_that_is_no_seed_can_go_unmissed(seed):
    points, draws = cloud(seed), np.random.default_rng(seed).random(150)
    seeds = seeded_centres(points, 6, draws)
    gone = np.flatnonzero(cdist(points, seeds).min(axis=1) > 0)[0]
    fewer = seeded_centres(np.delete(points, gone, axis=0), 6, np.delete(draws, gone))
    np.testing.assert_array_equal(fewer, seeds)
