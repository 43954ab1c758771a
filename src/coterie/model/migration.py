"""From the record of each released format to that of the next, as plain maps and lists."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from coterie.model.values import unpack_value

Record = dict[str, Any]


def _from_version_1(record: Record) -> Record:
    state, parameters = record.pop("state"), record["parameters"]
    if record["method"] == "CABOSFV":
        threshold = str(Fraction(str(unpack_value(parameters["threshold"]))))
        size = parameters["min_cluster_size"]
        state = {"vectors": state, "threshold": threshold, "min_cluster_size": size}
    if explanation := record["explanation"]:
        explanation["descriptions"] = explanation.pop("accounts")
    record["schema"], record["cluster_of"] = record.pop("layout"), record.pop("cluster_of_part")
    return record | {"micro_clusters": state}


MIGRATIONS: dict[int, Callable[[Record], Record]] = {1: _from_version_1}
