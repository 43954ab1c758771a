"""Reading the files that people have, and writing labels beside their rows."""

from coterie.files.labels import write_labels
from coterie.files.options import ReadOptions
from coterie.files.source import Source, open_source

__all__ = ["ReadOptions", "Source", "open_source", "write_labels"]
