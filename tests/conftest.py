import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

# No deadline: the first example of a kernel pays for compiling it.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets. Tests that need it are skipped without it."""
    if "COTERIE_DATA" not in os.environ:
        pytest.skip("set COTERIE_DATA to the folder of data sets")
    return Path(os.environ["COTERIE_DATA"])


@pytest.fixture(scope="module")
def postgres():
    """A connection to a server of our own, which listens only on a socket in a private folder."""
    psycopg = pytest.importorskip("psycopg")
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not installed:
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [installed[-1].with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--auth=trust", "--username=test", "--no-sync", "--no-locale", "-E", "UTF8")
        options = f"-c listen_addresses= -c fsync=off -k {folder} -p 5432"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", options)
        try:
            address = {"host": folder, "port": 5432, "user": "test", "dbname": "postgres"}
            with psycopg.connect(**address, autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    """An empty database on each engine."""
    if request.param == "postgres":
        connection = request.getfixturevalue("postgres")
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        yield connection
        return
    engine = sqlite3 if request.param == "sqlite" else pytest.importorskip("duckdb")
    with closing(engine.connect(":memory:")) as connection:
        yield connection


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with (
        playwright.sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=chromium)) as launched,
    ):
        yield launched
