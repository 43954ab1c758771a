"""A model that is told its labels, and data for it, so that these tests rest on no method."""

import numpy as np
import pandas as pd

from coterie.data.schema import Schema
from coterie.data.tally import Tally
from coterie.estimators.base import Clusterer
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

    def fit(self, data):
        schema, rows = Schema.learn(data, kind=self._settings.kind, ignore=self.ignore)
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
