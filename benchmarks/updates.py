"""Models that are saved and loaded between batches, beside one fit of all the rows."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import clone

import coterie
from benchmarks import data, loads
from benchmarks.harness import best_of, duration, header, in_process, on_all_cores, row, scaled

EARLY, LATE = 10, 3  # groups in the long stream


def _updated(model, batches):
    """The last model, the seconds that each update took, and the size of the last file."""
    with tempfile.TemporaryDirectory() as folder:
        path, seconds = Path(folder, "model"), []
        for batch in batches:
            seconds.append(best_of(partial(model.partial_fit, batch), most=1)[0])
            model.save(path)
            model = coterie.load(path)
        return model, seconds, path.stat().st_size


def _in_ten_batches(family: str) -> list[list[float]]:
    scores = []
    for name in data.held_out(family):
        rows, truth = data.labelled(family, name)
        models = [coterie.cluster(rows)]
        for order in np.arange(len(truth)), np.argsort(truth, kind="stable"):
            batches = (data.take(rows, part) for part in np.array_split(order, 10))
            models.append(_updated(clone(models[0]), batches)[0])
        scores.append([data.score(truth, model.predict(rows)) for model in models])
    return scores


def families(threads):
    header("AMI", "Held-out sets", "One fit", "Ten shuffled batches", "Ten sorted by class")
    jobs = (partial(_in_ten_batches, family) for family in data.FAMILIES)
    for family, scores in zip(data.FAMILIES, on_all_cores(jobs), strict=True):
        row(f"`{family}`", len(scores), *(f"{mean:.3f}" for mean in np.mean(scores, axis=0)))


def _in_twenty_batches(make) -> list:
    rows, truth = make(scaled(2_000_000), n_clusters=EARLY + LATE)
    judged = slice(50_000)
    whole = coterie.cluster(rows)
    # The late groups arrive only in the last quarter of the stream's time.
    times = np.random.default_rng(0).uniform(0.75 * (truth >= EARLY), 1)
    batches = [rows[part] for part in np.array_split(np.argsort(times), 20)]
    updated, seconds, size = _updated(clone(whole), batches)
    fit = np.median([best_of(partial(clone(whole).fit, each), most=1)[0] for each in batches[1::4]])
    scores = (
        f"{data.score(truth[judged], model.predict(rows[judged])):.3f}, k = {model.n_clusters_}"
        for model in (whole, updated)
    )
    return [*scores, f"{size / 1e6:.2f} MB", duration(np.median(seconds[1:])), duration(fit)]


def long_stream(threads):
    title = f"{scaled(2_000_000):,} rows of {EARLY + LATE} groups, {LATE} of them late"
    header(title, "AMI, one fit", "Twenty batches", "File", "An update", "A fit of one batch")
    table = partial(loads.plain_groups, n_columns=12)
    for name, make in ("A table of 12 columns", table), ("Sets", loads.noisy_sets):
        row(name, *in_process(partial(_in_twenty_batches, make), threads))


PARTS = (families, long_stream)
