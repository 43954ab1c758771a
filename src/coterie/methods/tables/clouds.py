"""Whether rows are one featureless cloud, a Gaussian or a box, which no cut should split."""

import numpy as np
from scipy.special import ndtr

from coterie.methods.tables.graph import nearest
from coterie.methods.tables.metric import MOST_AXES, principal_axes

TESTED_ROWS = 1_000
FALSE_ALARM = 1e-4  # how often the columns of a true cloud may fail
LEAST_RANGE = 1e-12  # below this a feature is constant, and its square is lost in float32
FITTED = 0.8  # a law fitted to the values lies closer to them than the true law does
FIRST_COLUMNS = 8  # most groups that are no cloud show it in these, which spares the rest
DEGREE = 5  # neighbours that measure the entropy
DEFICIT = 1.6  # x sqrt(axes / rows): three deviations of a true cloud's shortfall in entropy


def is_cloud(features: np.ndarray) -> bool:
    """Each column is normal or uniform, and the rows are no more crowded than a cloud's."""
    if len(features) <= DEGREE or not (varies := np.ptp(features, axis=0) > LEAST_RANGE).any():
        return True
    columns = np.flatnonzero(varies)
    # Dvoretzky, Kiefer and Wolfowitz's bound on Kolmogorov's statistic, for this many columns.
    bound = FITTED * np.sqrt(np.log(2 * len(columns) / FALSE_ALARM) / (2 * len(features)))
    if _misfit(_standard(features[:, columns[:FIRST_COLUMNS]])) >= bound:
        return False
    standard = _standard(features[:, columns])
    return _misfit(standard[:, FIRST_COLUMNS:]) < bound and _rows_are_spread(standard)


def _standard(features: np.ndarray) -> np.ndarray:
    centred = features - features.mean(axis=0)
    return centred / centred.std(axis=0)


def _misfit(standard: np.ndarray) -> float:
    """Kolmogorov's statistic of the column that is least like either law."""
    ordered, shares = np.sort(standard.T, axis=1), (np.arange(len(standard)) + 0.5) / len(standard)
    as_normal = np.abs(ndtr(ordered) - shares).max(axis=1)
    as_uniform = np.abs(ordered / np.sqrt(12) + 0.5 - shares).max(axis=1)
    return float(np.minimum(as_normal, as_uniform).max(initial=0))


def _rows_are_spread(standard: np.ndarray) -> bool:
    """Compare with a Gaussian of the same covariance, and with a box of the same ranges."""
    random, count = np.random.default_rng(0), len(standard)
    axes = principal_axes(standard, MOST_AXES)
    variances, turn = np.linalg.eigh((standard @ axes).T @ (standard @ axes) / count)
    axes = (axes @ turn)[:, 1 - count :]  # the largest last
    points = standard @ axes
    noise = random.standard_normal(points.shape, np.float32)
    references = [np.linalg.qr(noise - noise.mean(axis=0))[0] * np.linalg.norm(points, axis=0)]
    # A box has independent columns, whose largest variance lies near Marchenko and Pastur's edge.
    if variances[-1] < (1 + np.sqrt(standard.shape[1] / count) + 2 / np.sqrt(count)) ** 2:
        box = random.random(standard.shape, np.float32) * np.ptp(standard, axis=0)
        references.append(box @ axes)
    views = {min(2, points.shape[1]), points.shape[1]}  # a few clusters show in the first axes
    entropies = {n_axes: _entropy(points[:, -n_axes:]) for n_axes in views}

    def matches(reference: np.ndarray) -> bool:
        return all(
            _entropy(reference[:, -n_axes:]) - entropy < DEFICIT * np.sqrt(n_axes / count)
            for n_axes, entropy in entropies.items()
        )

    return any(map(matches, references))


def _entropy(points: np.ndarray) -> float:
    """Kozachenko and Leonenko's estimate, but for a constant."""
    distances = nearest(np.ascontiguousarray(points), DEGREE)[1]
    return points.shape[1] * float(np.log(distances[:, DEGREE // 2 :].mean(axis=1) + 1e-9).mean())
