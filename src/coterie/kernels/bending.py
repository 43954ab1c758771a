"""Numbers on a scale that is linear between two fences and logarithmic beyond them."""

from typing import NamedTuple

import numpy as np

from coterie.kernels.jit import inner_kernel, summing_kernel

SPAN = 512  # cells in one sweep, over which the columns' terms repeat
LARGEST_FEATURE = 1e6  # keeps squared distances far inside float32
_FARTHEST = np.float32(1e30)  # in bends
_ROOT_HALF = np.float32(0.5**0.5).view(np.int32)


class Bending(NamedTuple):
    terms: np.ndarray  # by cell of a sweep: the centre, 1 / scale, two fences, the bend, 1 / bend

    @classmethod
    def of(cls, centres: np.ndarray, scales: np.ndarray, fences: np.ndarray) -> Bending:
        terms = np.vstack([centres, 1 / scales.clip(1e-308), fences, 1 / fences[2].clip(1e-30)])
        return cls(np.tile(terms, -(-SPAN // max(len(centres), 1))))

    def in_float32(self) -> Bending:
        """Twice as quick on float32 values. It stays in float64 if a centre would lose digits."""
        centres, gains = self.terms[:2]
        is_tame = ((gains > 1e-15) & (gains < 1e15) & (np.abs(centres) < 100 / gains)).all()
        return Bending(self.terms.astype(np.float32)) if is_tame else self

    def __call__(self, values: np.ndarray) -> tuple[np.ndarray, bool]:
        """The float32 features of a block, and whether it may hold an infinite value."""
        features = np.empty(values.shape, np.float32)
        if not values.size:
            return features, False
        terms = self.terms if values.dtype == self.terms.dtype else self.terms.astype(float)
        return features, _bend(np.asarray(values, terms.dtype).ravel(), terms, features.ravel())


@inner_kernel
def _log(value: np.float32) -> np.float32:
    """To float32's precision, by a series for the mantissa. A library call would not vectorise."""
    exponent = np.int32(np.float32(value).view(np.int32) - _ROOT_HALF) >> np.int32(23)
    bits = np.int32(np.float32(value).view(np.int32) - (exponent << np.int32(23)))
    mantissa, one = np.int32(bits).view(np.float32), np.float32(1)
    ratio = (mantissa - one) / (mantissa + one)
    square = ratio * ratio
    series = np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(2 / 7))
    whole = np.float32(np.int32(exponent)) * np.float32(np.log(2))
    return whole + ratio * (one + one + square * series)


@summing_kernel
def _bend(values: np.ndarray, terms: np.ndarray, features: np.ndarray) -> bool:
    """Neither loop has a branch, so both vectorise."""
    span, is_extreme = terms.shape[1], False
    centres, gains, lows, highs = terms[0], terms[1], terms[2], terms[3]
    bends, steepness = terms[4], terms[5]
    for start in range(0, len(values), span):
        given, out = values[start : start + span], features[start : start + span]
        is_bent = False
        for cell in range(len(given)):
            value = (given[cell] - centres[cell]) * gains[cell]
            out[cell] = value
            is_bent |= (value < lows[cell]) | (value > highs[cell])
        for cell in range(len(given) if is_bent else 0):
            straight, low, high = out[cell], np.float32(lows[cell]), np.float32(highs[cell])
            inside = low if straight < low else high if straight > high else straight
            beyond = abs(straight - inside) * np.float32(steepness[cell])
            is_extreme |= beyond > _FARTHEST
            tail = np.float32(bends[cell]) * _log(np.float32(1) + min(beyond, _FARTHEST))
            tail = min(tail, np.float32(LARGEST_FEATURE))
            out[cell] = inside + (-tail if straight < low else tail)
    return is_extreme
