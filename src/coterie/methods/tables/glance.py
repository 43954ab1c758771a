"""A cheap first look for round groups that lie far apart, so that plain data skips the search."""

import numpy as np

from coterie.kernels.agglomeration import components
from coterie.kernels.groupby import mean_by, renumbered
from coterie.kernels.kmeans import nearest_centre
from coterie.kernels.neighbours import nearest_neighbours
from coterie.methods.tables.features import have_modes

LINKED_ROWS, LINKS = 384, 4  # rows whose nearest neighbours propose the groups
FEWEST_ROWS = 20  # in a group, for its shape to be judged
APART = 7.0  # deviations between two means: one row in 4,000 lies beyond the middle
ERRORS = 4.5  # standard errors that a round group's statistics may be off by
JUDGED_ROWS, JUDGED_COLUMNS, JUDGED_CELLS = 256, 64, 8_000  # of a group; of all groups together
FAR_CELL = 5.7  # deviations, which one cell in a hundred million passes
MOST_FAR = 2  # rows beyond the reach of a Gaussian; more may be a group of their own


def round_groups(features: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Each row's group, and each feature's deviation within groups. None in any doubt."""
    head = features[:LINKED_ROWS]
    if len(head) < 2 * FEWEST_ROWS or head.shape[1] < 2:
        return None
    links = nearest_neighbours(head, LINKS)[0]
    pairs = np.column_stack([np.arange(links.size) // LINKS, links.ravel()])
    if not (proposed := components(pairs, len(head))).any():
        return None
    labels = renumbered(nearest_centre(features, mean_by(proposed, head)))
    sizes, means = np.bincount(labels), mean_by(labels, features)
    if len(sizes) < 2 or sizes.min() < FEWEST_ROWS:
        return None
    residuals = features - means[labels]
    deviations = np.sqrt(np.einsum("rf,rf->f", residuals, residuals) / len(labels))
    if deviations.min() < 1e-4:  # float32 would blur such groups
        return None
    residuals /= deviations
    squares = np.einsum("rf,rf->r", residuals, residuals) / len(deviations)
    variances = np.bincount(labels, squares) / (sizes - 1)
    if not (variances.min() > 0 and _are_apart(means / deviations, variances, sizes)):
        return None
    # Wilson and Hilferty's cube root makes a chi-square nearly Gaussian.
    is_far = np.cbrt(squares / variances[labels]) > 1 + ERRORS * np.sqrt(2 / 9 / len(deviations))
    residuals /= np.sqrt(variances, dtype=np.float32)[labels, None]
    is_far[np.flatnonzero(np.abs(residuals) > FAR_CELL) // len(deviations)] = True
    if is_far.sum() > MOST_FAR or not _are_round(residuals[~is_far], labels[~is_far]):
        return None
    return labels, deviations


def _are_apart(means: np.ndarray, variances: np.ndarray, sizes: np.ndarray) -> bool:
    """The error of the means is taken off their distance, since in many columns it adds up."""
    means, errors = means.astype(float), variances * means.shape[1] / sizes
    lengths = np.square(means).sum(axis=1) - errors
    squares = lengths[:, None] + lengths - 2 * means @ means.T
    np.fill_diagonal(squares, np.inf)
    return bool((squares > APART**2 * np.maximum.outer(variances, variances)).all())


def _are_round(residuals: np.ndarray, labels: np.ndarray) -> bool:
    """Each group passes John's (1971) test of sphericity, and no column has two modes."""
    width = residuals.shape[1]
    order, ends = np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels)).tolist()
    for start, stop in zip([0, *ends], ends, strict=False):
        own = residuals[order[start:stop][: max(JUDGED_ROWS, JUDGED_CELLS // width)]]
        own -= own.mean(axis=0)
        gram, freedom = own.T @ own if width < len(own) else own @ own.T, len(own) - 1
        excess = width * np.vdot(gram, gram) / gram.trace() ** 2 - 1
        n_terms = (width - 1) * (width + 2) / 2
        if np.cbrt(freedom * width * excess / 2 / n_terms) > 1 + ERRORS * np.sqrt(2 / 9 / n_terms):
            return False
    some = residuals[:, :JUDGED_COLUMNS]
    return not have_modes(some[: JUDGED_CELLS // some.shape[1]].T)[0].any()
