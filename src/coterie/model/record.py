"""A model as the MessagePack record in the body of its file, and back."""

from typing import Any

import msgspec
import numpy as np

from coterie.data.schema import Schema
from coterie.data.state import State, require, require_array
from coterie.data.tally import Tally
from coterie.data.vocabulary import Vocabulary
from coterie.model.explanation import Explanation
from coterie.model.fitting import stages_of
from coterie.model.migration import MIGRATIONS
from coterie.model.model import Model, with_none
from coterie.model.settings import METHODS
from coterie.model.values import pack_array, pack_value, unpack_array, unpack_value

MOST_ROWS = 1 << 53  # counts are summed as floats
MOST_RETIRED = 1 << 20  # cluster numbers that a stream may have left unused


class Record(State):
    method: str
    parameters: dict[str, Any]
    schema: Schema
    micro_clusters: msgspec.Raw  # its type follows from the method
    counts: np.ndarray
    cluster_of: np.ndarray
    explanation: Explanation | None
    reading: dict[str, str | bool | int | list[str] | dict[str, list[str]]]  # how rows were read
    names: dict[int, str] = {}  # noqa: RUF012 (msgspec copies it)
    is_pinned: bool = False


def encode(model: Model[Any]) -> bytes:
    encoder = msgspec.msgpack.Encoder(enc_hook=pack_array)
    record = Record(
        model.settings.name,
        {name: pack_value(value) for name, value in vars(model.settings).items()},
        model.schema,
        msgspec.Raw(encoder.encode(model.micro_clusters)),
        model.tally.counts,
        model.cluster_of[:-1],
        model.explanation,
        dict(model.reading),
        dict(model.names),
        model.is_pinned,
    )
    return encoder.encode(record)


def decode(body: bytes, version: int) -> Model[Any]:
    while version in MIGRATIONS:
        migrated = MIGRATIONS[version](msgspec.msgpack.decode(body))
        body = msgspec.msgpack.encode(migrated, enc_hook=pack_array)
        version += 1
    record = msgspec.msgpack.decode(body, type=Record, dec_hook=unpack_array)
    require(record.method in METHODS, "a known method")
    parameters = {name: unpack_value(value) for name, value in record.parameters.items()}
    settings, schema = METHODS[record.method](**parameters), record.schema
    kind = stages_of(settings).record_type(settings)
    learned = msgspec.msgpack.decode(record.micro_clusters, type=kind, dec_hook=unpack_array)
    count = learned.n_micro_clusters
    dtype = np.int64 if record.counts.dtype == np.int64 else np.float64
    require_array(record.counts, dtype, [count + 1], low=0, high=MOST_ROWS)
    require_array(record.cluster_of, np.int32, [count], low=-1, high=count + MOST_RETIRED)
    require(schema.kind == settings.kind, "rows that suit the method")
    require(set(learned.columns or ()) <= set(schema.names), "known columns")
    _require_distinct_items((learned, record.explanation))
    model = Model(
        settings,
        schema,
        learned,
        with_none(record.cluster_of),
        Tally(record.counts, None),
        explanation=record.explanation,
        reading=record.reading,
        names=record.names,
        is_pinned=record.is_pinned,
    )
    if record.explanation is not None:
        record.explanation.require_fit(schema, len(model.sizes))
    return model


def _require_distinct_items(state: Any) -> None:
    """A fit makes every vocabulary distinct, so only loading pays for this check."""
    if isinstance(state, Vocabulary):
        require(len(set(state.values.tolist())) == len(state), "distinct items")
    elif isinstance(state, State):
        _require_distinct_items(msgspec.structs.astuple(state))
    elif isinstance(state, tuple | dict):
        for each in state.values() if isinstance(state, dict) else state:
            _require_distinct_items(each)
