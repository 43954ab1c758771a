import numpy as np
import pytest

from coterie.methods.engine.modes import valley_evidence


@pytest.mark.parametrize("count", [12, 100, 2000])
@pytest.mark.parametrize("law", ["uniform", "normal", "exponential", "lognormal", "laplace"])
def test_one_mode_seldom_passes(law, count):
    lines = np.sort(getattr(np.random.default_rng(count), law)(size=(200, count)))
    assert np.mean([valley_evidence(line)[0] > 1 for line in lines]) <= 0.02


@pytest.mark.parametrize(("sizes", "gap"), [((15, 15), 20), ((500, 500), 5), ((1000, 20), 15)])
def test_a_valley_is_found_between_two_modes(sizes, gap):
    for seed in range(10):
        values = np.random.default_rng(seed).normal(np.repeat([0, gap], sizes))
        evidence, place = valley_evidence(np.sort(values))
        assert evidence > 1
        assert 1 < place < gap - 1


def test_units_and_direction_do_not_matter():
    values = np.sort(np.random.default_rng(0).normal(np.repeat([0, 7], [200, 100])))
    evidence, place = valley_evidence(values)
    assert valley_evidence(values * 1e-6 + 3) == pytest.approx((evidence, place * 1e-6 + 3))
    assert valley_evidence(-values[::-1]) == pytest.approx((evidence, -place), rel=0.01)


@pytest.mark.parametrize("values", [[], [1], [1, 2, 90], [7] * 50, [*range(50), 1e6]], ids=len)
def test_too_few_values_a_constant_and_one_outlier_are_no_evidence(values):
    assert valley_evidence(np.array(values, float))[0] < 1
