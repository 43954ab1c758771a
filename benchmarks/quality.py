"""How right and how steady `coterie.cluster` is on real data.

The order of rows or columns changes no result, so a draw is a random 90% of the rows. Scores are
means over three draws, and steadiness is the mean ARI between them on the rows that they share.
"""

import time
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, confusion_matrix

import coterie
from benchmarks import data, peers
from benchmarks.harness import QUICK, duration, header, on_all_cores, row

N_DRAWS = 3
BASKETS = ("groceries", "online_retail", "msweb")
MANY_CLASSES = 64
CONFIDENCES = ((0.55, 0.65), (0.75, 0.85), (0.925, 0.975))


def draws(n_rows: int) -> list[np.ndarray]:
    orders = (np.random.default_rng(seed).permutation(n_rows) for seed in range(N_DRAWS))
    return [np.sort(order[: round(0.9 * n_rows)]) for order in orders]


def steadiness(drawn, labels) -> float:
    return np.mean(
        [
            adjusted_rand_score(ours[np.isin(one, two)], theirs[np.isin(two, one)])
            for (one, ours), (two, theirs) in combinations(zip(drawn, labels, strict=True), 2)
        ]
    )


def _scores(family: str) -> pd.DataFrame:
    """A row for each set."""
    scores = {}
    for name in data.names(family):
        rows, truth = data.labelled(family, name)
        drawn, free, told, seconds = draws(len(truth)), [], [], []
        for kept in drawn:
            some, start = data.take(rows, kept), time.process_time()
            free.append(coterie.cluster(some).labels_)
            seconds.append(time.process_time() - start)
            told.append(coterie.cluster(some, data.n_classes(truth[kept])).labels_)
        truths = [truth[kept] for kept in drawn]
        scores[name] = {
            "free": np.mean(list(map(data.score, truths, free, strict=True))),
            "told": np.mean(list(map(data.score, truths, told, strict=True))),
            "steadiness": steadiness(drawn, free),
            "seconds": min(seconds),
            "classes": data.n_classes(truth),
            "clusters": ", ".join(str(labels.max() + 1) for labels in free),
        }
    return pd.DataFrame.from_dict(scores, orient="index")


def _family_row(title: str, ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
    """A peer is shown only if it has a score for each of these sets."""
    cells = []
    for is_told, column in enumerate(["free", "told"]):
        by_set = theirs[theirs["told_k"] == is_told].pivot(
            index="name", columns="peer", values="ami"
        )
        means = by_set.reindex(ours.index).mean(skipna=False).dropna()
        best = f"{means.max():.3f}, {means.idxmax()}" if len(means) else ""
        cells += [f"{ours[column].mean():.3f}", best]
    row(
        title,
        len(ours),
        *cells,
        f"{ours['steadiness'].mean():.2f}",
        duration(ours["seconds"].sum()),
    )


def families(threads):
    jobs = (partial(_scores, family) for family in data.FAMILIES)
    scores = dict(zip(data.FAMILIES, on_all_cores(jobs), strict=True))
    for title, names in ("Held-out half", data.held_out), ("All sets", data.names):
        header(title, "Sets", "AMI", "Best peer", "Told k", "Best peer", "Steadiness", "CPU time")
        for family in data.FAMILIES:
            ours, theirs = scores[family].loc[names(family)], data.peer_scores(family)
            _family_row(f"`{family}`", ours, theirs)
            if not (has_peers := ours.index.isin(theirs["name"])).all():
                _family_row(f"`{family}` that the peers ran", ours[has_peers], theirs)
    header("Vectors", "Classes", "Clusters in each draw")
    for name, each in scores["vectors"].iterrows():
        if each["classes"] >= MANY_CLASSES:
            row(f"`{name}`", each["classes"], each["clusters"])


def _segments(family: str, names) -> pd.DataFrame:
    found = {}
    for name in names:
        rows = data.baskets(name) if family == "baskets" else data.table(family, name)
        labels, everyone = coterie.cluster(rows).labels_, np.arange(rows.shape[0])
        drawn, removed = draws(len(labels)), np.random.default_rng(0).choice(everyone, N_DRAWS)
        others = [*drawn, *(np.delete(everyone, each) for each in removed)]
        refits = [coterie.cluster(data.take(rows, kept)).labels_ for kept in others]
        found[f"`{name}`"] = {
            "clusters": labels.max() + 1,
            "largest": np.bincount(labels[labels >= 0]).max() / len(labels),
            "outliers": np.mean(labels < 0),
            "steadiness": steadiness(drawn, refits[:N_DRAWS]),
            "same": np.mean([each.max() == labels.max() for each in refits[N_DRAWS:]]),
        }
    found = pd.DataFrame.from_dict(found, orient="index")
    found.loc["Mean"] = found.mean()
    return found


def segments(threads):
    """Data with no classes."""
    sets = {"customers": data.names("customers"), "baskets": BASKETS[: 1 if QUICK else None]}
    jobs = (partial(_segments, *each) for each in sets.items())
    for family, found in zip(sets, on_all_cores(jobs), strict=True):
        same_count = f"As many clusters with one row less, in {N_DRAWS} tries"
        header(f"`{family}`", "Clusters", "Largest", "Given -1", "Steadiness", same_count)
        for name, clusters, largest, outliers, steady, same in found.itertuples():
            shares = f"{largest:.0%}", f"{outliers:.1%}"
            row(name, f"{clusters:.3g}", *shares, f"{steady:.2f}", f"{same:.0%}")


def _confidence_and_staying(is_bootstrap: bool) -> np.ndarray:
    """For each row and refit. The refit's clusters are matched one to one with the model's."""
    pairs, random = [], np.random.default_rng(0)
    for name in data.names("customers"):
        rows = data.table("customers", name)
        model, count = coterie.cluster(rows), len(rows)
        confidence = model.predict_proba(rows).max(axis=1)
        for kept in random.integers(count, size=(N_DRAWS, count)) if is_bootstrap else draws(count):
            again = coterie.cluster(data.take(rows, kept)).predict(rows)
            clusters = np.arange(max(again.max() + 1, model.n_clusters_))
            overlap = confusion_matrix(model.labels_, again, labels=clusters)
            match = linear_sum_assignment(overlap, maximize=True)[1]
            pairs.append([confidence, match[model.labels_] == again])
    return np.hstack(pairs)


def calibration(threads):
    """Of the customers with some confidence, the share that keep their cluster in a refit."""
    results = list(on_all_cores(partial(_confidence_and_staying, each) for each in (False, True)))
    header("Confidence", "Rows", "Kept, on 90% of the rows", "Kept, on a bootstrap sample")
    for low, high in CONFIDENCES:
        chosen = (low <= results[0][0]) & (results[0][0] < high)
        shares = (f"{stays[chosen].mean():.2f}" for _, stays in results)
        row(f"{low} to {high}", f"{chosen.sum() // N_DRAWS:,}", *shares)


def novelty(threads):
    header("A model of 80% of `banking77`", "-1 on the other 20%", "-1 on `biomedical`")
    for family in "vectors", "texts":
        banking, other = (data.labelled(family, name)[0] for name in ("banking77", "biomedical"))
        model = coterie.cluster(banking[: (seen := len(banking) * 4 // 5)])
        shares = (np.mean(model.predict(rows) < 0) for rows in (banking[seen:], other))
        row(f"as `{family}`", *(f"{share:.1%}" for share in shares))


def logs(threads):
    """The data holds each line's set of tokens, so Drain3 lacks the order that it relies on."""
    scores = pd.DataFrame(columns=["coterie", "Drain3, without word order"], dtype=float)
    for name in data.names("logs"):
        rows, truth = data.labelled("logs", name)
        both = coterie.cluster(rows).labels_, peers.drain3(rows)
        scores.loc[name] = [data.score(truth, labels) for labels in both]
    header("AMI on `logs`", *scores)
    for title, names in ("Held-out half", data.held_out), ("All sets", data.names):
        row(title, *(f"{mean:.3f}" for mean in scores.loc[names("logs")].mean()))


PARTS = (families, segments, calibration, novelty, logs)
