"""A fitted model as the MessagePack record in the body of its file, and back."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from inspect import signature
from typing import Any, Literal
from uuid import UUID

import msgspec
import numpy as np

from coterie import methods
from coterie.base import Clusterer
from coterie.data.layout import Layout
from coterie.data.vocabulary import Vocabulary
from coterie.explain.explanation import Explanation
from coterie.hierarchy import Hierarchy
from coterie.state import State, require, require_array
from coterie.tally import Tally

MOST_ROWS = 1 << 53  # counts are summed as floats
MOST_EMPTY = 1 << 24  # an empty array's other sides take no bytes, so they need their own limit
MOST_RETIRED = 1 << 20  # cluster numbers that a stream may have left unused


class Record(State):
    method: Literal["CABOSFV", "EntropyTrend", "SetClusterer", "TableClusterer"]
    parameters: dict[str, Any]
    layout: Layout
    state: msgspec.Raw  # its type follows from the method
    counts: np.ndarray
    cluster_of_part: np.ndarray
    explanation: Explanation | None
    reading: dict[str, str | bool | list[str]]  # how the command read the rows


def _state_type(method: str) -> Any:
    module, name = {
        "CABOSFV": ("vector", "Vectors"),
        "EntropyTrend": ("grid", "Grid"),
        "SetClusterer": ("leaves", "SetLeaves"),
        "TableClusterer": ("leaves", "TableLeaves"),
    }[method]
    found = getattr(import_module(f"coterie.{methods.PACKAGES[method]}.{module}"), name)
    return Hierarchy[found] if module == "leaves" else found  # type: ignore[valid-type]


def encode(model: Clusterer) -> bytes:
    method: Any = next(c for c in type(model).__mro__ if c.__module__.startswith("coterie."))
    parameters = {name: getattr(model, name) for name in signature(method).parameters}
    encoder = msgspec.msgpack.Encoder(enc_hook=_pack_array)
    record = Record(
        method.__name__,
        {name: _pack_value(value) for name, value in parameters.items()},
        model._layout,
        msgspec.Raw(encoder.encode(model._state)),
        model._tally.counts,
        model._cluster_of[:-1],
        model._explanation_to_save(),
        model._reading,
    )
    return encoder.encode(record)


def decode(body: bytes, classes: methods.Classes) -> Clusterer:
    record = msgspec.msgpack.decode(body, type=Record, dec_hook=_unpack_array)
    kind = _state_type(record.method)
    state = msgspec.msgpack.decode(record.state, type=kind, dec_hook=_unpack_array)
    require_array(record.counts, np.int64, [state.n_parts + 1], low=0, high=MOST_ROWS)
    most = state.n_parts + MOST_RETIRED
    require_array(record.cluster_of_part, np.int32, [state.n_parts], low=-1, high=most)
    parameters = {name: _unpack_value(value) for name, value in record.parameters.items()}
    _require_distinct_items((state, record.explanation))
    model = classes(record.method)(**parameters)._blank_copy(record.layout)
    model._check_parameters()
    require((record.layout.form != "table") == model._takes_sets, "rows that suit the method")
    model._state, model._reading = state, record.reading
    require(set(model._needed_columns() or ()) <= set(record.layout.names), "known columns")
    model._settle(None, Tally(record.counts, None), record.cluster_of_part)
    if record.explanation is not None:
        record.explanation.require_fit(record.layout, len(model._sizes()))
    model._explanation = record.explanation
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


class _Array(msgspec.Struct, array_like=True):
    dtype: Literal["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "O"]
    shape: list[int]
    content: bytes | list[Any]


def _pack_array(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    if array.dtype == object:
        return _Array("O", list(array.shape), [_pack_value(value) for value in array])
    little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return _Array(array.dtype.str[1:], list(array.shape), little_endian.tobytes())


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    dtype, shape, content = msgspec.structs.astuple(msgspec.convert(packed, _Array))
    require(isinstance(content, list) == (dtype == "O"), "content that suits the array's type")
    require(all(0 <= side <= max(len(content), MOST_EMPTY) for side in shape), "a sound shape")
    if dtype == "O":
        return np.fromiter(map(_unpack_value, content), object, len(content)).reshape(shape)
    return np.frombuffer(content, f"<{dtype}").reshape(shape).astype(dtype)


# Values that MessagePack has no type for are a tag and text. A datetime is also a date.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "int": (int, hex, lambda text: int(text, 16)),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (
        timedelta,
        lambda span: str(span // timedelta.resolution),
        lambda text: int(text) * timedelta.resolution,
    ),
    "decimal": (Decimal, str, Decimal),
    "fraction": (
        Fraction,
        lambda value: f"{value.numerator}/{value.denominator}",
        lambda text: Fraction(*map(int, text.split("/"))),
    ),
    "uuid": (UUID, str, UUID),
}
_CONTAINERS = {"tuple": tuple, "frozenset": frozenset, "list": list}


def _pack_value(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (str, bytes, bool, float):
        return value
    if type(value) is int and abs(value) < 1 << 63:
        return value
    for tag, container in _CONTAINERS.items():
        if isinstance(value, container):
            return [tag, *map(_pack_value, value)]
    for tag, (kind, spell, _) in _AS_TEXT.items():
        if isinstance(value, kind):
            return [tag, spell(value)]
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "__iter__") and not _is_hashable(value):  # such as a frame's `columns`
        return _pack_value(list(value))
    raise ValueError(
        f"A model file cannot hold the {type(value).__name__} {value!r:.60}. "
        "Fit on items that are text, numbers, dates, or tuples of these."
    )


def _is_hashable(value: Any) -> bool:
    return type(value).__hash__ is not None


def _unpack_value(packed: Any) -> Any:
    match packed:
        case None | str() | bytes() | int() | float():
            return packed
        case [str(tag), *values] if tag in _CONTAINERS:
            return _CONTAINERS[tag](map(_unpack_value, values))
        case [str(tag), str(text)] if tag in _AS_TEXT:
            return _AS_TEXT[tag][2](text)
    raise ValueError("expected a known kind of value")
