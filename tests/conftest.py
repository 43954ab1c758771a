import os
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
