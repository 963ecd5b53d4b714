"""Compiled loops of the classical methods. Points come as (n_columns, n_rows) arrays."""
