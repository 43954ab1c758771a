"""A test of unimodality for values along one line."""

import numpy as np

from coterie.kernels.jit import lean_kernel

# Uniform values, the hardest case of one mode, pass a deviance of 4 + 2.2 ln n in one line of a
# thousand. That was fitted by simulation, from 10 to 4,000 values.
CHANCE, CHANCE_BY_LOG_COUNT = 4.0, 2.2
SEARCH = 2.0  # times the squared log of the number of windows: what the choice among them gains


def valley_evidence(ordered: np.ndarray) -> tuple[float, float]:
    """How far the deepest valley among sorted values passes chance, and where it lies.

    The spacings in a window are compared with those of the densest window on either side, by the
    likelihood ratio of two exponential laws, at every scale. Over 1 is evidence of two modes.
    """
    deviance, place = _deepest(ordered.astype(float), np.empty((2, len(ordered))))
    return deviance / (CHANCE + CHANCE_BY_LOG_COUNT * np.log(len(ordered) + 1)), place


@lean_kernel
def _deepest(values: np.ndarray, densest: np.ndarray) -> tuple[float, float]:
    count, best, place, side = len(values), 0.0, 0.0, 2
    before, after = densest[0], densest[1]  # the least span of `side` spacings on each side
    while 2 * side + 1 < count:
        least_before = least_after = np.inf
        for at in range(side, count):
            before[at] = least_before = min(least_before, values[at] - values[at - side])
            back = count - 1 - at
            after[back] = least_after = min(least_after, values[back + side] - values[back])
        for width in (1, max(side // 4, 2), side):
            ratio, middle = 1.0, 0.0
            for at in range(side, count - side - width):
                span = max(before[at], after[at + width]) * width + 1e-30
                if (values[at + width] - values[at]) * side > ratio * span:
                    ratio = (values[at + width] - values[at]) * side / span
                    middle = (values[at + width] + values[at]) / 2
            pooled = (width * ratio + 2 * side) / (width + 2 * side)
            deviance = 2 * ((width + 2 * side) * np.log(pooled) - width * np.log(ratio))
            deviance -= SEARCH * np.log(count / side) ** 2
            if deviance > best:
                best, place = deviance, middle
        side *= 2
    return best, place
