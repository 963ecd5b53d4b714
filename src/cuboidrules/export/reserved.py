"""The column names that an engine takes only in quotes."""

import re

from sqlglot import Dialect as Grammar

from cuboidrules.export.dialects import Dialect

_EVERYWHERE = """all and any as case cast check column constraint create cross current_date
    current_time current_timestamp current_user distinct else false for from full grant group having
    ilike in inner intersect into is join lateral left like localtime localtimestamp natural not
    null on or order right select some table tablesample then to true union unique using when where
    with"""
# Exact where quotes fix a name's case. Elsewhere they do no harm, and sqlglot knows further words.
_WORDS = {
    "postgres": """analyse analyze array asc asymmetric authorization binary both collate collation
        concurrently current_catalog current_role current_schema default deferrable desc do end
        except fetch foreign freeze initially isnull leading limit notnull offset only outer
        overlaps placing primary references returning session_user similar symmetric system_user
        trailing user variadic verbose window""",
    "snowflake": """alter between by connect current delete drop exists following increment insert
        minus of qualify regexp revoke rlike row rows sample set start trigger try_cast update
        values whenever""",
    "sqlite": """add alter autoincrement between collate commit default deferrable delete drop
        escape except exists foreign index insert isnull limit nothing notnull primary raise
        references returning set transaction update values""",
    "mysql": "external library manual parallel qualify sets sql_buffer_result sql_no_cache",
    "spark": "current_path end interval session_user user",
    "databricks": "anti current_path default end except interval minus semi session_user user",
    "tsql": """add alter asc authorization backup begin between break browse bulk by cascade
        checkpoint close clustered coalesce collate commit compute contains containstable continue
        convert current cursor database dbcc deallocate declare default delete deny desc disk
        distributed double drop dump end errlvl escape except exec execute exists exit external
        fetch file fillfactor foreign freetext freetexttable function goto holdlock identity
        identity_insert identitycol if index insert key kill lineno load merge national nocheck
        nonclustered nullif of off offsets open opendatasource openquery openrowset openxml option
        outer over percent pivot plan precision primary print proc procedure public raiserror read
        readtext reconfigure references replication restore restrict return revert revoke rollback
        rowcount rowguidcol rule save schema session_user set setuser shutdown statistics
        system_user textsize top tran transaction trigger truncate try_convert tsequal unpivot
        update updatetext use user values varying view waitfor while writetext""",
}


def needs_quotes(name: str, dialect: Dialect) -> bool:
    """Whether the name is more than a plain word, or is reserved."""
    reserved = {*_EVERYWHERE.split(), *_WORDS.get(dialect.quoting, "").split()}
    reserved |= Grammar.get_or_raise(dialect.quoting).generator_class.RESERVED_KEYWORDS
    return not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or name.lower() in reserved
