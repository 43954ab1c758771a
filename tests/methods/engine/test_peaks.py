import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from coterie.kernels.neighbours import nearest_neighbours
from coterie.methods.engine.peaks import Density

SEEDS = pytest.mark.parametrize("seed", range(3))


def density_of(points):
    return Density.of(*nearest_neighbours(points.astype(np.float32), 15))


@SEEDS
@pytest.mark.parametrize("n_axes", [1, 2, 10])
@pytest.mark.parametrize("law", ["uniform", "normal"])
def test_one_cloud_is_one_peak_and_has_no_clumps(law, n_axes, seed):
    density = density_of(getattr(np.random.default_rng(seed), law)(size=(1000, n_axes)))
    assert not density.peaks(10).any()
    assert density.clump_size(n_axes) is None
    assert density.islands(5).max() == -1


@SEEDS
def test_a_tight_few_are_an_island_outside_a_cloud_and_not_inside_it(seed):
    truth = np.repeat([0, 1, 2], [400, 8, 8])
    centres, spreads = np.array([[0, 0], [9, 0], [0, 0]]), np.array([[1], [0.1], [1e-4]])
    density = density_of(np.random.default_rng(seed).normal(centres[truth], spreads[truth]))
    assert density.islands(5).tolist() == np.where(truth == 1, 0, -1).tolist()


@SEEDS
def test_rings_are_parted(seed):
    random, ring = np.random.default_rng(seed), np.arange(1200) % 2
    turns = np.exp(2j * np.pi * random.random(1200)) * random.normal(1 + ring, 0.06)
    labels = density_of(np.column_stack([turns.real, turns.imag])).peaks(10)
    assert adjusted_rand_score(ring, labels) == 1


@SEEDS
def test_a_small_peak_joins_its_neighbour_and_a_far_point_is_a_stray(seed):
    truth = np.repeat([0, 1, 2], [400, 12, 1])
    centres, spreads = np.array([[0, 0], [9, 0], [0, 30]]), np.array([[1], [0.05], [0]])
    density = density_of(np.random.default_rng(seed).normal(centres[truth], spreads[truth]))
    assert density.peaks(20).max() == 0
    strays = density.strays(density.peaks(20))
    assert strays[-1]
    assert strays[:400].mean() < 0.1


@pytest.mark.parametrize("dimension", [1, 2, 4])
def test_the_dimension_is_that_of_the_surface(dimension):
    random = np.random.default_rng(0)
    points = (
        random.random((2000, dimension)) @ np.linalg.qr(random.normal(size=(9, 9)))[0][:dimension]
    )
    assert density_of(points).dimension == pytest.approx(dimension, rel=0.2)


def test_clumps_are_measured():
    random = np.random.default_rng(0)
    points = random.normal(np.repeat(random.random((100, 2)), 6, axis=0), 1e-4)
    assert density_of(points).clump_size(2) == pytest.approx(6, abs=1)
