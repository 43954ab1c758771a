"""From the record of each released format to that of the next, as plain maps and lists."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from coterie.model.values import unpack_array, unpack_value

Record = dict[str, Any]


def _from_version_1(record: Record) -> Record:
    state, parameters = record.pop("state"), record["parameters"]
    if record["method"] == "CABOSFV":
        threshold = str(Fraction(str(unpack_value(parameters["threshold"]))))
        size = parameters["min_cluster_size"]
        state = {"vectors": state, "threshold": threshold, "min_cluster_size": size}
    elif record["method"] != "EntropyTrend":
        n_found = len(set(unpack_array(np.ndarray, record["cluster_of_part"]).tolist()))
        state = _dendrogram(state, n_found, record["method"] == "SetClusterer")
    if explanation := record["explanation"]:
        explanation["descriptions"] = explanation.pop("accounts")
    record["schema"], record["cluster_of"] = record.pop("layout"), record.pop("cluster_of_part")
    return record | {"micro_clusters": state}


def _dendrogram(state: Record, n_found: int, of_sets: bool) -> Record:
    """Format 1 had one look, whose micro-clusters were all hubs, and no verdict."""
    leaves, tree = state["leaves"], state["tree"]
    return {
        "looks": [_profiles(leaves) if of_sets else _centres(leaves)],
        "pairs": tree["merges"],
        "n_found": n_found,
        "verdict": None,
        "node_stability": None,
        "temperature": None,
        "score": tree["trend"],
        "left_out": leaves.get("left_out", {}),
    }


def _arrays(record: Record, names: str) -> list[np.ndarray]:
    return [unpack_array(np.ndarray, record[name]) for name in names.split()]


def _centres(leaves: Record) -> Record:
    """It kept no spreads. A leaf's reach was about four times its rows' distance from it."""
    means, projection, reaches = _arrays(leaves, "means projection reaches")
    spreads = reaches[:, None] / np.float32(4 * np.sqrt(max(means.shape[1], 1))) + 0 * means
    return {
        "starts": np.arange(len(means) + 1),
        "encoding": leaves["encoding"] | {"wild": (6.0, 6.0)},
        "projection": projection,
        "hubs": means @ projection,
        "means": means,
        "radii": leaves["limits"],
        "spreads": spreads,
        "slants": 0 * means,
        "loadings": means[:0],
    }


def _profiles(leaves: Record) -> Record:
    """An item's vote was the whole number 1 + unit ln(1 + its share over the background's)."""
    summaries, smoothing = leaves["summaries"], leaves["smoothing"]
    starts, owners, masses, sizes, grains = _arrays(summaries, "starts groups masses sizes grains")
    n_items = len(starts) - 1
    items = np.repeat(np.arange(n_items), np.diff(starts.clip(0, len(owners))))
    background = np.maximum(np.bincount(items, masses, n_items) / sizes.sum(), 1e-18)
    ratios = masses * (1 / background)[items] * (1 / (smoothing["amount"] * sizes))[owners]
    unit, nats = min(4096, 2**25 / max(n_items, 1)), np.log((1 + ratios).astype(np.float32))
    bias = np.log(sizes) * (smoothing["by_size"] * grains.sum() / sizes.sum())
    return {
        "starts": np.arange(len(sizes) + 1),
        "items": leaves["items"],
        "idf": np.ones(n_items + 1, np.float32),
        "item_starts": starts,
        "owners": owners,
        "masses": masses,
        "rates": np.minimum(masses / grains[owners], 1).astype(np.float32),
        "counts": None,
        "floors": np.zeros(len(sizes), np.float32),
        "fixed": {
            "votes": np.trunc(1 + unit * np.minimum(nats, 32, dtype=float)).astype(np.float32),
            "bias": np.trunc(np.maximum(bias - bias.max(), -32) * unit).astype(np.float32),
            "pins": leaves["pins"],
            "pinned": leaves["pinned"],
        },
    }


MIGRATIONS: dict[int, Callable[[Record], Record]] = {1: _from_version_1}
