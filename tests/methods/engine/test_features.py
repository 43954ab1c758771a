import numpy as np
import pytest
from scipy import stats

from coterie.data.hashing import splitmix
from coterie.methods.tables.features import (
    Margins,
    cell_noise,
    completed,
    dequantised,
    have_modes,
    indicators,
)

KEYS = splitmix(np.arange(1000, dtype=np.uint64))


class Unbent:
    """The encoding of one number column whose tails are left as they are."""

    def __init__(self):
        self.numbers, self.flags = ["x"], {}
        self.bent = self.unbent = np.asarray


def margins_of(values):
    return Margins.of(np.float32(values)[:, None], cell_noise(KEYS, 1), Unbent())


def test_noise_is_uniform_unrelated_between_columns_and_follows_its_row():
    noise = cell_noise(KEYS, 6)
    assert min(stats.kstest(column + 0.5, "uniform").pvalue for column in noise.T) > 0.001
    assert abs(np.corrcoef(noise.T) - np.eye(6)).max() < 0.15
    np.testing.assert_array_equal(cell_noise(KEYS[::-3], 6), noise[::-3])


@pytest.mark.parametrize("step", [0.1, 0.5, 1])
def test_rounding_is_measured_and_is_no_second_mode(step):
    values = np.round(np.random.default_rng(0).normal(size=1000) / step) * step
    margins = margins_of(values)
    assert margins.steps == pytest.approx([step], rel=0.05)
    assert margins.ties == pytest.approx([stats.mode(values).count / 1000])
    assert not margins.has_modes.any()
    smooth = dequantised(np.float32(values)[:, None], margins.steps, cell_noise(KEYS, 1), Unbent())
    assert len(np.unique(smooth)) > 990
    assert abs(smooth[:, 0] - values).max() == pytest.approx(step / 2, rel=0.05)


def test_a_spike_at_zero_is_no_second_mode_but_a_gap_in_a_grid_is():
    random = np.random.default_rng(0)
    assert not margins_of(random.normal(9, 1, 1000) * (KEYS % 3 > 0)).has_modes.any()
    assert margins_of(np.round(random.normal(KEYS % 2 * 12))).has_modes.all()


def test_the_spread_of_a_line_with_modes_is_that_within_them():
    lines = np.random.default_rng(0).normal(np.outer([0, 30, 0], KEYS % 2), 2)
    lines[1, ::5] = lines[2] = np.nan
    has_modes, spreads = have_modes(lines)
    assert has_modes.tolist() == [False, True, False]
    assert spreads[1] == pytest.approx(2, rel=0.1)


def test_missing_cells_are_lent_by_rows_of_the_same_group():
    random = np.random.default_rng(0)
    whole = random.normal((KEYS % 2 * 2.0 - 1)[:, None], 0.1, (1000, 6)).astype(np.float32)
    is_missing = random.random(whole.shape) < 0.2
    filled = completed(np.where(is_missing, np.nan, whole), KEYS, Unbent())
    np.testing.assert_array_equal(filled[~is_missing], whole[~is_missing])
    assert abs(filled - whole).max() < 1
    assert np.std(abs(filled[is_missing])) > 0.05


def test_each_present_number_has_one_bin_and_a_rare_flag_has_its_own():
    random = np.random.default_rng(0)
    numbers, no_flags = random.lognormal(size=(900, 1)), np.empty((900, 0))
    numbers[:100] = np.nan
    bins = indicators(numbers, no_flags)
    np.testing.assert_array_equal(bins.sum(axis=1), numbers[:, 0] > 0)
    assert np.ptp(bins.sum(axis=0)) <= 1
    assert (np.diff(bins.argmax(axis=1)[np.argsort(numbers[:, 0])[:800]]) >= 0).all()
    for ones in 30, 870:
        sizes = indicators((np.arange(900) < ones)[:, None] * 1.0, no_flags).sum(axis=0)
        assert sorted(sizes[sizes > 0]) == [30, 870]
