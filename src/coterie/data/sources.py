"""Tells data that comes in batches from data in memory."""

from typing import Any

from coterie.data.batches import Batches
from coterie.data.convert import is_from


def as_batches(data: Any) -> Batches | None:
    """The batches of a stream or a Dask collection. None for data in memory."""
    if is_from("xarray", data, "DataArray"):  # it has Dask's methods even around a NumPy array
        data = data.data
    if hasattr(data, "__dask_graph__") and not is_from("xarray", data, "Dataset"):
        from coterie.data.distributed import DaskBatches

        return DaskBatches.of(data)
    return data if isinstance(data, Batches) else None
