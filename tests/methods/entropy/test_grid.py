import numpy as np
import pytest
from msgspec.structs import asdict

from coterie import EntropyTrend, datasets
from coterie.methods.entropy.components import Components


@pytest.fixture(scope="module")
def model():
    return EntropyTrend().fit(datasets.make_boxes([[0, 0], [9, 9]], 1, 50)[0])


def changed(state, **fields):
    return type(state)(**asdict(state) | fields)


@pytest.mark.parametrize(
    "damage",
    [
        lambda grid: changed(grid, n_columns=1),
        lambda grid: changed(grid, step=grid.cuts.n_steps + 1),
        lambda grid: changed(grid, corners=grid.corners[:, :1]),
        lambda grid: changed(grid, corners=grid.corners[:0]),
        lambda grid: changed(grid, clusters=grid.clusters[::-1]),
        lambda grid: changed(grid, components=Components(np.zeros(3), np.eye(3))),
        lambda grid: changed(grid, components=Components(np.zeros(2), np.ones((2, 1)))),
        lambda grid: changed(grid.cuts, columns=grid.cuts.columns - 1),
        lambda grid: changed(grid.cuts, values=grid.cuts.values * np.nan),
        lambda grid: changed(grid.cuts, ends=grid.cuts.ends * 2),
    ],
)
def test_an_unsound_grid_is_refused(model, damage):
    with pytest.raises(ValueError, match="expected"):
        damage(model._model.micro_clusters)


def test_rows_narrower_than_the_grid_never_reach_a_kernel(model):
    with pytest.raises(ValueError, match="rows of 5 columns"):
        changed(model._model.micro_clusters, n_columns=5).assign(
            model._model.batches([[0, 0]]).first()
        )


def test_the_grid_does_not_grow_with_the_rows():
    X = np.random.default_rng(0).integers(2, size=(50_000, 30))
    assert EntropyTrend().fit(X)._model.micro_clusters.corners.shape == (256, 8)
