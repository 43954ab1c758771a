"""Damages model files behind a valid checksum, and uses whichever load.

Run as a program, with numba checking bounds: `python -m tests.model.crafted FOLDER COUNT`.
"""

import hashlib
import resource
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

import coterie
from coterie.model.file import HEADER, MAGIC, VERSION
from tests.samples import METHODS, pick

MEMORY_CAP = 4 << 30
ODD_VALUES = [None, -1, 0, 1, 2**31 - 1, 2**62, 1e308, float("nan"), "", "a", [], True]


def places(node):
    """Each (container, key) of a decoded record."""
    for key in node if isinstance(node, dict) else range(min(len(node), 4)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def damaged(body, random):
    """One byte changed, or one field changed, emptied or shortened."""
    if random.random() < 0.3:
        changed = bytearray(body)
        changed[random.integers(len(body))] = random.integers(256)
        return bytes(changed)
    record = msgspec.msgpack.decode(body)
    options = list(places(record if random.random() < 0.4 else record["micro_clusters"]))
    node, key = options[random.integers(len(options))]
    match node[key]:
        case [str(dtype), list(shape), bytes(content)] if content:
            array = np.frombuffer(content, dtype).reshape(shape).copy()
            if random.random() < 0.3:
                array = array[: random.integers(len(array))]
            else:
                odd = random.choice([-1, 0, 1, 2, 255, array.max(), 2.0**31 - 1, 2.0**40, 1e300])
                array.flat[random.integers(array.size)] = np.array(odd).astype(dtype)
            node[key] = [dtype, array.shape, array.tobytes()]
        case [_, *rest] if random.random() < 0.5:
            node[key] = rest
        case _:
            node[key] = ODD_VALUES[random.integers(len(ODD_VALUES))]
    return msgspec.msgpack.encode(record)


def use(model, rows):
    steps = [lambda: model.predict(rows), model.describe, model.to_sql, model.__str__]
    steps += [lambda: model.recut(2).predict(rows)] * hasattr(model, "recut")
    steps += [lambda: model.partial_fit(rows)] * hasattr(model, "partial_fit")
    for step in steps:
        with suppress(ValueError):
            step()


def main(path, count):
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    for method, make in METHODS:
        rows, random, n_loaded = make(120, 3)[0], np.random.default_rng(0), 0
        if method is coterie.TableClusterer:
            rows["text"] = np.where(rows["a"] > 5, "high", "low")
        method().fit(rows).save(path)
        body = path.read_bytes()[HEADER.size :]
        for _ in range(count):
            crafted = damaged(body, random)
            digest = hashlib.sha256(crafted).digest()
            path.write_bytes(HEADER.pack(MAGIC, VERSION, len(crafted), digest) + crafted)
            with suppress(coterie.ModelFileError):
                use(coterie.load(path), pick(rows, range(30)))
                n_loaded += 1
        print(method.__name__, n_loaded)


if __name__ == "__main__":
    main(Path(sys.argv[1], "model"), int(sys.argv[2]))
