import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie.kernels.bending import Bending


@given(st.integers(0, 200), st.integers(1, 30), st.sampled_from("fd"), st.integers(0, 2**32))
def test_the_scale_is_linear_between_fences_and_logarithmic_beyond(n_rows, width, dtype, seed):
    random = np.random.default_rng(seed)
    centres, scales = random.normal(0, 10.0 ** (seed % 7), width), random.uniform(0.5, 9, width)
    low, high, bend = fences = random.uniform(0.1, 3, (3, width)) * [[-1], [1], [1]]
    values = (centres + random.standard_cauchy((n_rows, width)) ** 3).astype(dtype)
    values[random.random(values.shape) < 0.1] = np.nan
    straight = (values - centres) / scales
    beyond = straight - straight.clip(low, high)
    expected = straight.clip(low, high) + np.copysign(bend * np.log1p(abs(beyond) / bend), beyond)
    features, is_extreme = Bending.of(centres, scales, fences).in_float32()(values)
    np.testing.assert_allclose(features, expected, rtol=1e-5, atol=3e-5)
    assert not is_extreme


@pytest.mark.parametrize("value", [np.inf, -np.inf])
def test_an_infinite_value_is_told_of(value):
    assert Bending.of(np.zeros(1), np.ones(1), np.float64([[-1], [1], [1]]))(np.array([[value]]))[1]
