"""Tells data that comes in batches from data in memory."""

from typing import Any

from coterie.data.batches import Batches


def as_batches(data: Any) -> Batches | None:
    """The batches of a stream or a Dask collection. None for data in memory."""
    if hasattr(data, "__dask_graph__"):
        from coterie.data.distributed import DaskBatches

        return DaskBatches.of(data)
    return data if isinstance(data, Batches) else None
