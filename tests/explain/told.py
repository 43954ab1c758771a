"""A model that is told its labels, and data for it, so that these tests rest on no method."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from coterie.data.schema import Schema
from coterie.data.tally import Tally
from coterie.estimators.base import Clusterer
from coterie.estimators.probabilistic import Probabilistic
from coterie.estimators.steering import Steerable
from coterie.methods.interface import MicroClusters
from coterie.model.model import Model, with_none
from coterie.model.settings import SetSettings, TableSettings


class Told(MicroClusters):
    """Gives each row the label that it, or its last copy, was fitted with. Others get -1."""

    label_of: dict
    left_out: dict
    given_trend: object

    def keys(self, rows):
        if self.left_out:
            rows = rows.select([name for name in rows.names if name not in self.left_out])
        return rows.hashes().tolist()

    def assign(self, rows):
        return np.array([self.label_of.get(key, -1) for key in self.keys(rows)], np.int32)

    @property
    def columns_left_out(self):
        return self.left_out

    @property
    def trend(self):
        return self.given_trend


class ToldTable(Clusterer):
    _settings_type = TableSettings

    def __init__(self, labels=None, ignore=None, left_out=None, trend=None):
        self.labels, self.ignore, self.left_out, self.trend = labels, ignore, left_out, trend

    def fit(self, data, y=None, sample_weight=None, **reading):
        kind = reading.pop("kind", self._settings.kind)
        schema, rows = Schema.learn(
            data, kind=kind, ignore=self.ignore, sample_weight=sample_weight, **reading
        )
        told = Told({}, self.left_out or {}, self.trend)
        told.label_of.update(zip(told.keys(rows), self.labels, strict=True))
        count, found = max(told.label_of.values()) + 1, told.assign(rows)
        tally = Tally.of(rows, found, count)
        self._fitted = Model(
            self._settings, schema, told, with_none(np.arange(count)), tally, found
        )
        return self


class ToldSets(ToldTable):
    _settings_type = SetSettings


class Bands(MicroClusters):
    """Cuts column `x` at 10, 20 and 30, with soft borders, and has all that a default has."""

    verdict: str = "continuum"
    n_micro_clusters = property(lambda self: 4)
    merges = property(lambda self: np.array([[2, 3], [0, 1], [1, 2]]))

    def _nearness(self, rows):
        return np.abs(rows.columns["x"].values[:, None] - np.array([5, 15, 25, 35]))

    def assign(self, rows):
        distances = self._nearness(rows)
        return np.where(distances.min(axis=1) < 20, distances.argmin(axis=1), -1).astype(np.int32)

    def probabilities(self, rows, cluster_of):
        chances = softmax(-np.nan_to_num(self._nearness(rows)), axis=1)
        by_cluster = chances @ (cluster_of[:-1, None] == np.arange(cluster_of.max() + 1))
        return (by_cluster * (self.assign(rows) >= 0)[:, None]).astype(np.float32)

    def structure(self, cluster_of):
        return self.verdict

    def stability(self, cluster_of):
        return 0.9 - 0.1 * np.arange(cluster_of.max() + 1)


class Banded(Probabilistic, Steerable, Clusterer):
    _settings_type = TableSettings

    def __init__(self, verdict="continuum", ignore=None, **settings):
        self.verdict, self.ignore = verdict, ignore

    def fit(self, data, y=None, sample_weight=None):
        schema, rows = Schema.learn(data, ignore=self.ignore, sample_weight=sample_weight)
        bands = Bands(self.verdict)
        tally = Tally.of(rows, found := bands.assign(rows), 4)
        self._fitted = Model(self._settings, schema, bands, with_none(np.arange(4)), tally, found)
        return self


def banded(n_rows=400, seed=0):
    """A frame for `Banded`, in which `plan` goes with `x` and `noise` with nothing."""
    random = np.random.default_rng(seed)
    x = np.round(random.uniform(0, 40, n_rows), 2)
    plan = np.where(x + random.normal(0, 6, n_rows) > 20, "gold", "free")
    return pd.DataFrame({"x": x, "plan": plan, "noise": random.normal(size=n_rows).round(3)})


def customers(n_rows=400, seed=0):
    """Four overlapping groups in columns of every kind, with gaps, and a few rows in no group."""
    random = np.random.default_rng(seed)
    labels = random.integers(4, size=n_rows)
    frame = pd.DataFrame(
        {
            "spend": np.round(random.normal(100 + 150 * (labels == 0), 40), 2),
            "visits": random.poisson(2 + 6 * (labels == 1)),
            "ratio": np.round(random.normal(0.3 * (labels == 1), 0.15), 1).astype(np.float32),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.normal(900 * (labels == 2), 250).round(), "D"),
            "plan": np.where(
                random.random(n_rows) < np.where(labels == 3, 0.9, 0.1),
                random.choice(["gold", "silver"], n_rows),
                random.choice(["free", "trial"], n_rows),
            ),
            "member": random.random(n_rows) < np.where(labels == 2, 0.9, 0.3),
            "churned": (random.random(n_rows) < np.where(labels == 3, 0.05, 0.6)).astype(int),
        }
    )
    for name in "spend", "ratio", "joined", "plan":
        frame[name] = frame[name].mask(random.random(n_rows) < 0.06)
    return frame, np.where(random.random(n_rows) < 0.03, -1, labels)


def baskets(n_rows=400, n_groups=4, seed=0):
    """Each group favours five items of its own, and the first has short rows."""
    random = np.random.default_rng(seed)
    labels = random.integers(n_groups, size=n_rows)
    own = np.arange(5 * n_groups) // 5 == labels[:, None]
    chances = np.where(own, 0.65, 0.4 / n_groups) * np.where(labels == 0, 0.3, 1)[:, None]
    held = random.random(own.shape) < chances
    return [[f"item{number}" for number in np.flatnonzero(row)] for row in held], labels
