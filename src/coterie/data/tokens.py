"""Text as baskets of tokens."""

from collections.abc import Sequence

import numpy as np

from coterie.data.baskets import Baskets
from coterie.data.column import Column
from coterie.data.vocabulary import Vocabulary


def tokenize(text: Column) -> Baskets:
    """Each row's tokens with their counts, in order of first occurrence."""
    starts, indices, tokens = token_sequences([*text.categories.values, ""])
    return Baskets.from_entries(starts, indices, tokens).take(text.values % (len(starts) - 1))


def token_sequences(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, Vocabulary]:
    """Text `t` is the tokens at `indices[starts[t]:starts[t + 1]]`, in order and with repeats."""
    import polars as pl

    from coterie.data.frames import factorize_text

    lists = pl.Series(texts, dtype=pl.String).str.to_lowercase().str.extract_all(r"\w+")
    lengths = lists.list.len().to_numpy()
    indices, tokens = factorize_text(lists.filter(lengths > 0).explode())
    return np.append(0, np.cumsum(lengths, dtype=np.int64)), indices, Vocabulary.of(tokens)
