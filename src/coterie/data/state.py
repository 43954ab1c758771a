"""What a model file can hold: records of flat arrays that check themselves."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike

# Subclasses inherit this, but mypy would have each repeat it if it saw it.
_FROZEN: dict[str, Any] = {"frozen": True}


class State(msgspec.Struct, eq=False, dict=True, forbid_unknown_fields=True, **_FROZEN):
    """A record whose fields are arrays, plain values and other records.

    Field names are part of the model format. Kernels do not check bounds, so a record that
    feeds one proves its arrays sound in `__post_init__`, which also runs on loading.
    """


def require(condition: object, claim: str) -> None:
    """Refuse a record for which `claim` does not hold."""
    if not condition:
        raise ValueError(f"expected {claim}")


def require_array(
    array: np.ndarray,
    dtype: DTypeLike,
    shape: Sequence[int | None],
    low: float | None = None,
    high: float | None = None,
) -> None:
    """Refuse any array but one of this type and shape, finite, and in `low <= value < high`."""
    require(array.dtype == dtype, f"an array of {np.dtype(dtype)}")
    require(array.ndim == len(shape), f"an array of {len(shape)} dimensions")
    sizes = zip(shape, array.shape, strict=True)
    require(all(want in (None, size) for want, size in sizes), f"an array of shape {shape}")
    if array.size:
        least, most = array.min(), array.max()
        require(np.isfinite(least) and np.isfinite(most), "finite values")
        require(low is None or least >= low, f"values from {low}")
        require(high is None or most < high, f"values under {high}")


def require_lists(starts: np.ndarray, n_lists: int | None, n_entries: int) -> None:
    """Refuse int64 offsets that do not split `n_entries` into `n_lists` runs, as in CSR."""
    require_array(starts, np.int64, [None if n_lists is None else n_lists + 1], low=0)
    require(len(starts) and starts[0] == 0 and starts[-1] == n_entries, "offsets over all entries")
    require((starts[1:] >= starts[:-1]).all(), "offsets that never fall")
