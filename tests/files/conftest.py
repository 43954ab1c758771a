import pytest

from coterie.files import limits


@pytest.fixture
def save(tmp_path):
    """Write text or bytes exactly as given, and return the path."""

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def small_parts(monkeypatch):
    """Cut small files into many parts."""
    monkeypatch.setattr(limits, "HEAD_BYTES", 1024)
    monkeypatch.setattr(limits, "LINE_BYTES", 2048)


@pytest.fixture
def little_memory(small_parts, monkeypatch):
    """Stream small files as large ones are."""
    monkeypatch.setattr(limits, "BATCH_BYTES", 8000)
    monkeypatch.setattr(limits, "MEMORY_BYTES", 8000)
