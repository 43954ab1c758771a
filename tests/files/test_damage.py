import os
import random

import numpy as np
import pytest

from coterie import DataError
from coterie.data.baskets import Baskets
from coterie.files.labels import write_labels
from coterie.files.options import ReadOptions
from coterie.files.source import open_source
from tests.files.samples import every_format

FORMATS = every_format()
TRIALS = int(os.environ.get("COTERIE_DAMAGE_TRIALS", "40"))  # for each format
TELLING_BYTES = b"\0\n\r\t \"',;:.-0159e{}[]@%\xff"


def damaged(content, chance):
    if chance.random() < 0.25:
        return content[: chance.randrange(len(content))]
    changed = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        byte = chance.choice(TELLING_BYTES) if chance.random() < 0.6 else chance.randrange(256)
        changed[chance.randrange(len(changed))] = byte
    return bytes(changed)


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_gives_one_line_or_sound_rows(save, name):
    content, options = FORMATS[name]
    assert len(open_source([save(content, name)], ReadOptions(**options)).whole())
    for seed in range(TRIALS):
        path = save(damaged(content, random.Random(seed)), name)
        try:
            source = open_source([path], ReadOptions(**options))
            rows = source.whole()
        except DataError as error:
            assert str(error).isprintable(), seed
            continue
        if isinstance(rows, Baskets):
            assert ((rows.indices >= 0) & (rows.indices < len(rows.items))).all(), seed
        else:
            assert {len(column.values) for column in rows.columns.values()} == {len(rows)}, seed
        write_labels(source, np.zeros(len(rows), int), os.devnull)  # which counts the rows again
