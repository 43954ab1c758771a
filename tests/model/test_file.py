import json
import os
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import pytest

import coterie
from coterie import CABOSFV, ModelFileError
from coterie.model import file as modelfile
from tests.models import write
from tests.samples import DEFAULTS, METHODS, noisy_sets, sets

each_method = pytest.mark.parametrize(("method", "make"), METHODS)
ROOT = Path(__file__).parents[2]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved"


@each_method
def test_a_loaded_model_predicts_explains_and_saves_the_same(method, make, path):
    rows, _ = make()
    model = method().fit(rows)
    model.save(path)
    loaded, first_bytes = coterie.load(path), path.read_bytes()
    assert (type(loaded), loaded.get_params()) == (method, model.get_params())
    assert loaded.predict(rows).tolist() == model.predict(rows).tolist()
    assert loaded.to_sql() == model.to_sql()
    loaded.save(path)
    assert path.read_bytes() == first_bytes
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(("method", "make"), DEFAULTS)
def test_the_size_follows_the_summaries_and_not_the_rows(method, make, path):
    sizes = []
    for n_rows in 20_000, 100_000:
        method().fit(make(n_rows)[0]).save(path)
        sizes.append(path.stat().st_size)
    assert sizes[1] < 1.5 * sizes[0] < 400_000


def test_the_file_holds_no_identifier(path):
    frame = METHODS[1][1]()[0]
    frame["email"] = frame["ignored"] = [f"secret{number}" for number in range(len(frame))]
    coterie.TableClusterer(ignore="ignored").fit(frame).save(path)
    assert b"secret" not in path.read_bytes()
    rows = [[*row, f"secret{number}"] for number, row in enumerate(noisy_sets()[0])]
    coterie.SetClusterer().fit(rows).save(path)
    assert b"secret" not in path.read_bytes()


def test_items_of_every_plain_type_come_back(path):
    items = {"é", b"x", 2**70, -1, 0.5, ("a", (1,)), frozenset("ab"), Decimal("1.10"), UUID(int=1)}
    items |= {date(2020, 1, 2), datetime(2020, 1, 2, 3), time(4), timedelta(5), Fraction(1, 3)}
    CABOSFV(Fraction(1, 3)).fit([items, items]).save(path)
    loaded = coterie.load(path)
    assert (loaded.threshold, loaded.vectors_[0].shared_items) == (Fraction(1, 3), items)


def test_an_item_that_cannot_be_saved_is_named_and_nothing_is_written(path):
    with pytest.raises(ValueError, match="cannot hold the object"):
        CABOSFV().fit([[object()]]).save(path)
    assert not list(path.parent.iterdir())


def test_files_of_the_current_version_are_kept():
    assert len(list(write.FOLDER.glob(f"{modelfile.VERSION}/*.model"))) == 5


@pytest.mark.parametrize(
    "path", sorted(write.FOLDER.glob("*/*.model")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_file_of_each_version_behaves_as_when_it_was_saved(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    rows = write.inputs()[expected.pop("input")]
    assert write.behaviour(coterie.load(path), rows) == expected


def test_foreign_and_newer_files_say_what_they_are(path):
    path.write_text("a,b\n1,2\n")
    with pytest.raises(ModelFileError, match="not a coterie model"):
        coterie.load(path)
    path.write_bytes(modelfile.HEADER.pack(modelfile.MAGIC, modelfile.VERSION + 1, 0, b""))
    with pytest.raises(ModelFileError, match="Upgrade coterie"):
        coterie.load(path)


def test_every_truncation_and_changed_byte_is_refused(path):
    CABOSFV().fit(sets(20, 2)[0]).save(path)
    whole = path.read_bytes()
    for position in range(len(whole)):
        changed = bytearray(whole)
        changed[position] ^= 1 << position % 8
        for damaged in whole[:position], changed:
            path.write_bytes(damaged)
            with pytest.raises(ModelFileError):
                coterie.load(path)


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_a_crafted_file_cannot_make_a_kernel_read_out_of_bounds(tmp_path, request):
    cache = request.config.cache.mkdir("kernels_that_check_bounds")
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-m", "tests.model.crafted", tmp_path, "750"]
    done = subprocess.run(
        command, cwd=ROOT, env=checked, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr
    assert [0 < int(line.split()[1]) < 750 for line in done.stdout.splitlines()] == [True] * 4
