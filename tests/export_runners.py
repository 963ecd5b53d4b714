"""Runs each export on a pandas frame, in the engine that it is meant for."""

import os
import sqlite3
from functools import cache

import numpy as np
import pandas as pd


def run_python(source, frame):
    module = {}
    exec(source, module)
    return [module["predict"](row) for row in frame.to_dict("records")]


def run_pmml(document, frame):
    """JPMML's results, as a frame. It needs Java."""
    from jpmml_evaluator import make_evaluator

    evaluator = make_evaluator(document.encode()).verify()
    cells = {name: _cells(frame[name], _pmml_time) for name in frame}
    results, errors = evaluator.evaluateAll(
        pd.DataFrame(cells, dtype=object), nan_as_missing=False, error_col=None, parallelism=1
    )
    assert errors is None, errors.dropna().iloc[0]
    return results


def run_sql(dialect, expressions, frame, types=None):
    """Load the frame into a table, and give one list of values for each expression.

    `types` overrules columns' SQL types. NaN in a float column is stored as NaN in every other
    row, where the engine can, and otherwise as NULL.
    """
    mark = "`" if dialect == "mysql" else '"'
    names = [mark + name.replace(mark, mark * 2) + mark for name in frame]
    declared = [(types or {}).get(name) or _sql_type(frame[name], dialect) for name in frame]
    columns = [_sql_cells(frame[name], dialect) for name in frame]
    definitions = ", ".join(map(" ".join, zip(names, declared, strict=True)))
    rows = list(zip(range(len(frame)), *columns, strict=True))

    cursor = connection(dialect).cursor()
    cursor.execute("DROP TABLE IF EXISTS scored")
    cursor.execute(f"CREATE TABLE scored (row_position INTEGER, {definitions})")
    if dialect == "duckdb":  # Row by row it is very slow.
        import pyarrow as pa

        arrays = [pa.array(column) for column in [range(len(frame)), *columns]]
        cursor.register("loaded", pa.table(arrays, [f"c{i}" for i in range(len(arrays))]))
        cursor.execute("INSERT INTO scored SELECT * FROM loaded")
    else:
        places = ", ".join(["?" if dialect == "sqlite" else "%s"] * (len(names) + 1))
        cursor.executemany(f"INSERT INTO scored VALUES ({places})", rows)
    cursor.execute(f"SELECT {', '.join(expressions)} FROM scored ORDER BY row_position")
    return [list(values) for values in zip(*cursor.fetchall(), strict=True)]


@cache
def connection(dialect):
    """The servers are those that .ci/servers starts. Sessions are not in UTC, on purpose."""
    if dialect == "sqlite":
        return sqlite3.connect(":memory:")
    if dialect == "duckdb":
        import duckdb

        database = duckdb.connect()
        database.execute("SET GLOBAL TimeZone = 'America/New_York'")
        return database
    port = int(os.environ[f"CUBOIDRULES_{dialect.upper()}_PORT"])
    server = {"host": "127.0.0.1", "port": port, "autocommit": True}
    if dialect == "postgres":
        import psycopg

        zone = "-c TimeZone=America/New_York"
        return psycopg.connect(user="postgres", options=zone, prepare_threshold=None, **server)
    import pymysql

    database = pymysql.connect(user="root", **server)
    for statement in ("CREATE DATABASE IF NOT EXISTS tests", "USE tests", "SET time_zone='-05:00'"):
        database.cursor().execute(statement)
    return database


def _sql_type(column, dialect):
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = dtype.categories.dtype
    if dtype.kind == "M":
        is_zoned = isinstance(dtype, pd.DatetimeTZDtype)
        standard = "TIMESTAMPTZ" if is_zoned else "TIMESTAMP"
        return {"sqlite": "TEXT", "mysql": "DATETIME(6)"}.get(dialect, standard)
    if dtype == np.float32:
        return "FLOAT" if dialect == "mysql" else "REAL"
    kinds = {"f": "DOUBLE PRECISION", "i": "BIGINT", "u": "BIGINT", "b": "BOOLEAN"}
    return kinds.get(dtype.kind, "TEXT")


def _sql_cells(column, dialect):
    cells = _cells(column, lambda stamp: _sql_time(stamp, dialect))
    if column.dtype.kind == "f" and dialect != "mysql":
        return [np.nan if cell is None and row % 2 else cell for row, cell in enumerate(cells)]
    return cells


def _sql_time(stamp, dialect):
    if dialect == "sqlite":
        return stamp.isoformat(" ")
    if dialect == "mysql" and stamp.tz:  # A DATETIME holds the session's time.
        stamp = stamp.tz_convert("-05:00").tz_localize(None)
    return stamp.to_pydatetime()


def _pmml_time(stamp):
    return (stamp.tz_convert(None) if stamp.tz else stamp).isoformat()


def _cells(column, convert_time):
    return [
        None if pd.isna(cell) else convert_time(cell) if isinstance(cell, pd.Timestamp) else cell
        for cell in column.astype(object)
    ]
