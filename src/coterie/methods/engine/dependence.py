"""Whether columns or items depend on each other, against a null that keeps every margin."""

import numpy as np

from coterie.methods.engine.agreement import xlogy

FALSE_ALARMS = 1e-2  # the chance that some pair of independent indicators passes
AMPLE_ROWS = 400  # more have power to spare, so that chance falls with their number
MOST_INDICATORS = 256  # the commonest: rarer ones add little power and much time
FIRST_TESTED = 48  # of those, which show most dependence at a fraction of the cost
MOST_ROWS = 2_000  # a dependence that this many rows hide is too weak to cluster by
EDGE = 1.5  # times the largest eigenvalue that independent indicators reach (Marchenko, Pastur)
WIDE_EDGE = 1.15  # the same for hundreds of columns, where it hardly varies
POWER_STEPS = 12
EXCLUSIVE = 5  # two indicators that should have met this often and never did are one column's


def dependent_pairs(indicators: np.ndarray, crowding: float = 1.0, among: int = 0) -> np.ndarray:
    """Which pairs of 0/1 columns meet more often than chance allows, by a one-sided G-test.

    They may be some `among` more columns, all of whose pairs have their chance.
    """
    count, width = indicators.shape
    met, held = indicators.T @ indicators, indicators.sum(axis=0, dtype=float)
    needed = np.log(max(width, among) ** 2 / 2 / _false_alarms(count) + 1)
    first, second = np.nonzero(np.triu(_residuals(met, held, count, crowding), 1) > np.sqrt(needed))
    both, ones, twos = met[first, second], held[first], held[second]

    def table(both: np.ndarray) -> np.ndarray:
        return np.maximum([both, ones - both, twos - both, count - ones - twos + both], 1e-9)

    pairs = np.zeros((width, width), bool)
    seen, expected = table(both), table(ones * twos * crowding / count)
    pairs[first, second] = xlogy(seen, seen / expected).sum(axis=0) > needed
    return pairs | pairs.T


def is_independent(indicators: np.ndarray, crowding: float = 1.0) -> bool:
    """Of float32 0/1 columns: no pair is dependent, and no weak dependence runs through many.

    Where some rows are far fuller than others, any two meet `crowding` times as often.
    """
    indicators = indicators[:MOST_ROWS]
    count, held = len(indicators), indicators.sum(axis=0, dtype=float)
    balance = np.minimum(held, count - held)
    kept = np.argsort(-balance, kind="stable")[: min(MOST_INDICATORS, np.sum(balance >= 2))]
    if len(kept) < 2:
        return True
    if (
        len(kept) > 2 * FIRST_TESTED
        and dependent_pairs(indicators[:, kept[:FIRST_TESTED]], crowding, len(kept)).any()
    ):
        return False
    indicators, held = indicators[:, kept], held[kept]
    if dependent_pairs(indicators, crowding).any():
        return False
    indicators, held = indicators[:, held >= np.sqrt(count)], held[held >= np.sqrt(count)]
    residuals, width = _residuals(indicators.T @ indicators, held, count, crowding), len(held)
    edge = 2 * np.sqrt(width) + width / np.sqrt(count) + 2
    return width < 2 or _top_eigenvalue(residuals, edge) < EDGE * edge


def have_related_pair(bins: np.ndarray) -> bool:
    """Of 0/1 (rows, bins, columns): whether two columns fail Pearson's test of their whole table.

    It sees cells that are too empty, and a weak dependence that many cells share.
    """
    count, n_bins, width = bins.shape
    flat = bins.reshape(count, -1)
    held = flat.sum(axis=0, dtype=float)
    held[held * held < EXCLUSIVE * count] = np.nan  # too rare for the test's law to hold
    expected = np.outer(held, held / count)
    terms = (np.square(flat.T @ flat - expected) / expected).reshape(n_bins, width, n_bins, width)
    freedom = np.nansum(1 - held.reshape(n_bins, width) / count, axis=0)
    pairs = np.triu(np.outer(freedom, freedom) > 0.5, 1)
    squares, freedom = np.nansum(terms, axis=(0, 2))[pairs], np.outer(freedom, freedom)[pairs]
    # Wilson and Hilferty's cube root makes a chi-square nearly Gaussian.
    scores = (np.cbrt(squares / freedom) - 1 + 2 / 9 / freedom) * np.sqrt(4.5 * freedom)
    return bool((scores > np.sqrt(2 * np.log(len(scores) / _false_alarms(count) + 1))).any())


def share_a_factor(values: np.ndarray) -> bool:
    """For many columns and few rows, where no pair stands out and all of them together do."""
    means = (np.nanmean if np.isnan(values.min()) else np.mean)(values, axis=0)
    signs = np.subtract(values > means, values < means, dtype=np.float32)
    signs -= signs.mean(axis=0)
    variances = np.einsum("rc,rc->c", signs, signs) / len(signs)
    gram = signs @ signs.T if len(signs) < signs.shape[1] else signs.T @ signs
    top = _top_eigenvalue(gram, 0) / len(signs)
    edge = np.square(np.sqrt(variances.max()) + np.sqrt(variances.sum() / len(signs)))
    return bool(top > WIDE_EDGE * edge)


def _false_alarms(n_rows: int) -> float:
    return FALSE_ALARMS * AMPLE_ROWS / max(n_rows, AMPLE_ROWS)


def _top_eigenvalue(matrix: np.ndarray, edge: float) -> float:
    """By power iteration, which is quick to find one that stands well clear of the `edge`."""
    vector = matrix[np.square(matrix).sum(axis=1).argmax()]
    for _ in range(POWER_STEPS):
        vector = matrix @ vector + np.float32(edge / 2) * vector  # so that a negative one loses
        vector /= np.linalg.norm(vector) + 1e-30
    return float(vector @ matrix @ vector)


def _residuals(met: np.ndarray, held: np.ndarray, count: int, crowding: float) -> np.ndarray:
    """How many deviations more often than chance each pair has met."""
    expected = np.outer(held, held * crowding / count).astype(np.float32)
    scales = (1 / np.sqrt(held * (1 - held / count) + 1e-9)).astype(np.float32)
    residuals = (met - expected) * scales * scales[:, None] * np.float32(np.sqrt(count))
    residuals[(met == 0) & (expected >= EXCLUSIVE)] = 0
    np.fill_diagonal(residuals, 0)
    return residuals
