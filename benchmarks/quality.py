"""Mean adjusted mutual information (AMI) with the true classes, and the time that it took."""

import time
import warnings
from collections import defaultdict

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

import coterie
from benchmarks import data, set_peers, table_peers
from benchmarks.harness import duration, header, in_process, row

DERIVED_SEED = 1000  # no setting was chosen on the sets that this seed derives
N_DRAWS = 8
DERIVED_ROWS = range(20, 10_001)  # what every peer can take


def score(truth, labels) -> float:
    scored = truth != data.NOISE
    return adjusted_mutual_info_score(truth[scored], np.asarray(labels)[scored])


def default(family):
    return coterie.SetClusterer if family in data.SET_FAMILIES else coterie.TableClusterer


def contestants(family):
    """By name: a function of the rows and k, and whether it is told k."""
    peers = set_peers if family in data.SET_FAMILIES else table_peers
    ours = lambda rows, k: default(family)(k).fit_predict(rows)  # noqa: E731
    return {
        "coterie": (ours, False),
        **{peer.__name__: (peer, False) for peer in peers.CHOOSING_K},
        "coterie, told k": (ours, True),
        **{f"{peer.__name__}, told k": (peer, True) for peer in peers.TOLD_K},
    }


def _run(family, derived):
    warnings.simplefilter("ignore")
    cases = [data.labelled(family, name) for name in data.names(family)]
    if derived:
        cases = [
            (rows, truth)
            for number, case in enumerate(cases)
            for _, rows, truth in data.derived(*case, DERIVED_SEED + number)
            if len(truth) in DERIVED_ROWS
        ]
    scores, seconds = defaultdict(list), defaultdict(float)
    for name, (fit, is_told) in contestants(family).items():
        for counted, (rows, truth) in [
            (False, cases[0]),
            (False, cases[-1]),
            *((True, c) for c in cases),
        ]:
            k = len(set(truth) - {data.NOISE}) if is_told else None
            start = time.perf_counter()
            labels = fit(rows, k)
            if counted:  # the others pay for imports and compiling
                seconds[name] += time.perf_counter() - start
                scores[name].append(score(truth, labels))
    return {name: (np.mean(each), seconds[name]) for name, each in scores.items()}, len(cases)


def _table(threads, derived):
    for families in data.SET_FAMILIES, data.TABLE_FAMILIES:
        runs = {each: in_process(lambda f=each: _run(f, derived), threads) for each in families}
        header("Method", *(f"`{family}` ({count})" for family, (_, count) in runs.items()))
        for name in contestants(families[0]):
            figures = (results[name] for results, _ in runs.values())
            row(name, *(f"{ami:.3f} in {duration(seconds)}" for ami, seconds in figures))


def real(threads):
    _table(threads, derived=False)


def derived(threads):
    _table(threads, derived=True)


def _redrawn(family):
    """The mean score for each order of the columns, not told k and told k."""
    warnings.simplefilter("ignore")
    scores = defaultdict(list)
    for name in data.names(family):
        rows, truth = data.labelled(family, name)
        for seed in range(N_DRAWS):
            order = np.random.default_rng(seed).permutation(rows.shape[1])
            moved = getattr(rows, "iloc", rows)[:, order]
            counts = None, len(set(truth) - {data.NOISE})
            scores[seed].append(
                [score(truth, default(family)(k).fit_predict(moved)) for k in counts]
            )
    return np.mean(list(scores.values()), axis=1).T


def draws(threads):
    """Rows are drawn by their content, so another order of the columns gives another draw."""
    header("Family", "Mean", "Least", "Most", "Mean, told k", "Least", "Most")
    for family in *data.SET_FAMILIES, *data.TABLE_FAMILIES:
        both = in_process(lambda f=family: _redrawn(f), threads)
        row(f"`{family}`", *(f"{f(means):.3f}" for means in both for f in (np.mean, min, max)))


PARTS = (real, draws, derived)
