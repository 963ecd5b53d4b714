"""What a fitted model does with a Dask DataFrame. `Model` hands such tables to this module."""

from typing import Any

from cuboidrules.distributed.partitions import map_rows, narrowed

__all__ = ["map_rows", "narrowed", "no_rows"]


def no_rows(X: Any) -> Any:
    """An empty pandas frame with the columns and dtypes of X."""
    return X._meta
