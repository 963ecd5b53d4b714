"""Fits rule lists to tables larger than memory, on Dask."""
