"""Runs each export on a pandas frame, in the engine that it is meant for."""

import os
import re
import sqlite3
import tempfile
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from sqlglot import exp


def served(name):
    return pytest.param(name, marks=pytest.mark.servers)


# These have no server to test on. sqlglot parses their text, and DuckDB runs what it understood.
PARSED = ["snowflake", "tsql"]
RUN = ["sqlite", "duckdb", *map(served, ["postgres", "mysql", "spark", "bigquery"])]
SCORERS = ["pmml", "pypmml"]  # The first is JPMML.
ENGINES = [*RUN, "python", *map(served, SCORERS)]


def is_column_name(engine, name):
    """Whether a table of that engine can have such a column."""
    if engine == "mysql":
        return name == name.strip() and max(name) <= "\uffff"
    return engine != "bigquery" or not set(name) & set('!"$()*,./;?@[\\]^`{}~')


def exported(engine, requests, frame, types=None):
    """The values for each (model, output, label). A database gets one query for all."""
    if engine == "python":
        return [run_python(model.to_python(*asked), frame) for model, *asked in requests]
    if engine not in SCORERS:
        expressions = [model.to_sql(engine, *asked) for model, *asked in requests]
        return run_sql(engine, expressions, frame, types)
    run = run_jpmml if engine == "pmml" else run_pypmml
    score = cache(lambda document: run(document, frame))
    return [_pmml_output(score(model.to_pmml()), model, *asked) for model, *asked in requests]


def own_outputs(model, frame):
    """All that a list or scorecard can be asked for, by (output, label)."""
    outputs = {("label", None): model.predict(frame)}
    if not hasattr(model, "points"):
        outputs["rule", None] = model.apply(frame)
    elif (points := model.points(frame)).ndim == 1:
        outputs["points", None] = points
    else:
        outputs |= {("points", c): of for c, of in zip(model.classes, points.T, strict=True)}
    if model.classes:
        shares = model.predict_proba(frame).T
        outputs |= {("proba", c): of for c, of in zip(model.classes, shares, strict=True)}
    return outputs


def differing_rows(engine, models, frame):
    """The positions of the rows on which any output of any model's export is not its own."""
    cases = [(model, *case) for model in models for case in own_outputs(model, frame).items()]
    found = exported(engine, [(model, *asked) for model, asked, _ in cases], frame)
    differs = np.zeros(len(frame), bool)
    for (model, (output, _), own), values in zip(cases, found, strict=True):
        # Engines round powers differently, and the PMML scorer divides shares by their sum.
        if output == "proba" and (engine in SCORERS or hasattr(model, "points")):
            differs |= ~np.isclose(values, own, rtol=1e-12, atol=1e-140)
        elif getattr(model, "loss", None) == "poisson":
            differs |= ~np.isclose(values, own, rtol=1e-9, atol=0)
        else:
            differs |= np.array(values, dtype=object) != own.astype(object)
    return np.flatnonzero(differs).tolist()


def _pmml_output(results, model, output, label):
    """A result's name starts with its kind. Those of the classes come in their order."""
    kind = {"label": "prediction", "proba": "probability("}.get(output, output)
    named = [name for name in results if name.startswith(kind)]
    found = results[named[-1 if label is None else model.classes.index(label)]]
    return (found.astype(int) if output == "rule" else found).tolist()


def run_python(source, frame):
    module = {}
    exec(source.encode(), module)
    return [module["predict"](row) for row in frame.to_dict("records")]


def run_jpmml(document, frame):
    """JPMML's results, as a frame. It needs Java."""
    from jpmml_evaluator import make_evaluator

    evaluator = make_evaluator(document.encode()).verify()
    cells = {name: _cells(frame[name], _pmml_time) for name in frame}
    results, errors = evaluator.evaluateAll(
        pd.DataFrame(cells, dtype=object), nan_as_missing=False, error_col=None, parallelism=1
    )
    assert errors is None, errors.dropna().iloc[0]
    assert results.iloc[:, 0].equals(results.filter(regex="^prediction").iloc[:, -1])
    return results.iloc[:, 1:]


def run_pypmml(document, frame):
    """The results of pypmml, as a frame. It needs Java."""
    from pypmml import Model

    scorer = Model.fromString(document)
    rows = zip(*(_cells(frame[name], _pmml_time) for name in frame), strict=True)
    results = [dict(scorer.predict(dict(zip(frame, row, strict=True)))) for row in rows]
    return pd.DataFrame(results, columns=scorer.outputNames)


def run_sql(dialect, expressions, frame, types=None):
    """Load the frame into a table, and give one list of values for each expression.

    `types` overrules columns' SQL types. NaN in a float column is stored as NaN in every other
    row, where the engine can, and otherwise as NULL.
    """
    engine = dialect
    if dialect in PARSED:
        engine, expressions = "duckdb", [_for_duckdb(text, dialect) for text in expressions]
    if dialect in ("spark", "databricks"):
        return _run_spark(expressions, frame, types or {})
    if dialect == "bigquery":
        return _run_zetasql(expressions, frame, types or {})
    mark = "`" if dialect == "mysql" else '"'
    names = [mark + name.replace(mark, mark * 2) + mark for name in frame]
    declared = [(types or {}).get(name) or _sql_type(frame[name], dialect) for name in frame]
    columns = [_sql_cells(frame[name], dialect) for name in frame]
    definitions = ", ".join(map(" ".join, zip(names, declared, strict=True)))
    rows = list(zip(range(len(frame)), *columns, strict=True))

    cursor = connection(engine).cursor()
    cursor.execute("DROP TABLE IF EXISTS scored")
    cursor.execute(f"CREATE TABLE scored (row_position INTEGER, {definitions})")
    if engine == "duckdb":  # Row by row it is very slow.
        arrays = [pa.array(column) for column in [range(len(frame)), *columns]]
        cursor.register("loaded", pa.table(arrays, [f"c{i}" for i in range(len(arrays))]))
        cursor.execute("INSERT INTO scored SELECT * FROM loaded")
    else:
        places = ", ".join(["?" if dialect == "sqlite" else "%s"] * (len(names) + 1))
        cursor.executemany(f"INSERT INTO scored VALUES ({places})", rows)
    cursor.execute(f"SELECT {', '.join(expressions)} FROM scored ORDER BY row_position")
    return [list(values) for values in zip(*cursor.fetchall(), strict=True)]


def _for_duckdb(text, dialect):
    def adapted(node):
        if isinstance(node, exp.Collate):
            return node.this.transform(adapted)
        if isinstance(node, exp.Anonymous) and node.name == "COLLATE":
            return node.expressions[0].transform(adapted)
        if isinstance(node, exp.Add) and isinstance(node.right, exp.National | exp.Anonymous):
            return exp.DPipe(
                this=node.left.transform(adapted), expression=node.right.transform(adapted)
            )
        if isinstance(node, exp.Anonymous) and node.name == "NCHAR":
            return exp.Literal.string(chr(node.expressions[0].to_py()))
        if isinstance(node, exp.Literal) and node.is_string and node.name.endswith(" +00:00"):
            return exp.Literal.string(node.name.replace(" +", "+"))
        if isinstance(node, exp.Anonymous) and node.name == "IS_VARCHAR":
            column = node.find(exp.Column).copy()
            return exp.paren(exp.func("TYPEOF", column).eq(exp.Literal.string("VARCHAR")))
        if isinstance(node, exp.National):
            return exp.Literal.string(node.name)
        if isinstance(node, exp.Trim) and not node.expression:  # DuckDB's takes off more.
            return exp.Trim(this=node.this.transform(adapted), expression=exp.Literal.string(" "))
        if isinstance(node, exp.DataType) and node.is_type("nvarchar"):
            return exp.DataType.build("text")
        if isinstance(node, exp.DataType) and node.is_type("bit"):
            return exp.DataType.build("boolean")
        if isinstance(node, exp.DataType) and node.is_type("float"):
            return exp.DataType.build("double")
        return node

    return sqlglot.parse_one(text, dialect).transform(adapted).sql("duckdb", comments=False)


def _run_zetasql(expressions, frame, types):
    """ZetaSQL is the reference for BigQuery's dialect. It lacks COLLATE, and has no collations."""

    def literal(cell, declared):
        text = "NULL" if cell is None else exp.Literal.string(str(cell)).sql("bigquery")
        return f"CAST({text} AS {declared})"

    columns = []
    for name in frame:
        declared = types.get(name) or _sql_type(frame[name], "bigquery")
        declared = re.sub(r"DECIMAL\(.*", "NUMERIC", declared)
        columns.append([literal(cell, declared) for cell in _sql_cells(frame[name], "bigquery")])
    rows = ", ".join(f"STRUCT({', '.join(cells)})" for cells in zip(*columns, strict=True))
    names = [exp.to_identifier(name, quoted=True).sql("bigquery") for name in frame]
    first = ", ".join(f"{cells[0]} AS {name}" for name, cells in zip(names, columns, strict=True))
    plain = [text.replace("COLLATE(CAST(", "CONCAT(CAST(") for text in expressions]
    table = f"UNNEST([STRUCT({first}), {rows}]) WITH OFFSET AS row_position"
    found = _zetasql()(sql=f"SELECT {', '.join(plain)} FROM {table} ORDER BY row_position")
    values = [row.cell for row in found.content.table_data.row[1:]]
    return [[_zetasql_cell(cell) for cell in cells] for cells in zip(*values, strict=True)]


def _zetasql_cell(cell):
    held = (cell.string_value, cell.int64_value, cell.double_value, cell.bool_value)
    return next((value for value in held if value is not None), None)


@cache
def _zetasql():
    from zetasql import types
    from zetasql.api import CatalogBuilder
    from zetasql.core.local_service import ZetaSqlLocalService

    language = types.LanguageOptions.maximum_features()
    language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
    functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
    return partial(
        ZetaSqlLocalService.get_instance().evaluate_query,
        simple_catalog=CatalogBuilder("tests").with_builtin_functions(functions).build(),
        options=types.AnalyzerOptions(language_options=language),
    )


def _run_spark(expressions, frame, types):
    arrays = [pa.array(_sql_cells(frame[name], "spark")) for name in frame]
    loaded = _spark().createDataFrame(pa.table(arrays, [f"c{i}" for i in range(len(arrays))]))
    declared = [types.get(name) or _sql_type(frame[name], "spark") for name in frame]
    typed = loaded.selectExpr(*(f"CAST(c{i} AS {type_})" for i, type_ in enumerate(declared)))
    typed.toDF(*frame).createOrReplaceTempView("scored")
    named = (f"{text} AS result{i}" for i, text in enumerate(expressions))
    rows = _spark().sql(f"SELECT {', '.join(named)} FROM scored").collect()
    return [list(values) for values in zip(*rows, strict=True)]


@cache
def _spark():
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.warehouse.dir": os.path.join(tempfile.gettempdir(), "cuboidrules-warehouse"),
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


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
        spark = "TIMESTAMP" if is_zoned else "TIMESTAMP_NTZ"
        bigquery = "TIMESTAMP" if is_zoned else "DATETIME"
        own = {"sqlite": "TEXT", "mysql": "DATETIME(6)", "spark": spark, "bigquery": bigquery}
        return own.get(dialect, standard)
    if dialect == "bigquery":
        return {"f": "FLOAT64", "i": "INT64", "u": "INT64", "b": "BOOL"}.get(dtype.kind, "STRING")
    if dtype == np.float32:
        return "FLOAT" if dialect == "mysql" else "REAL"
    double, text = ("DOUBLE", "STRING") if dialect == "spark" else ("DOUBLE PRECISION", "TEXT")
    return {"f": double, "i": "BIGINT", "u": "BIGINT", "b": "BOOLEAN"}.get(dtype.kind, text)


def _sql_cells(column, dialect):
    cells = _cells(column, lambda stamp: _sql_time(stamp, dialect))
    if column.dtype.kind == "f" and dialect not in ("mysql", "tsql"):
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
