"""What each SQL engine needs so that it reads columns and constants as `predict` does."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal


def is_short_and_exact(value: float) -> bool:
    """Whether the spelling is the number itself, like 50 or 2.5, so that no reader can round it."""
    text = repr(value)
    return len(text) <= 15 and "e" not in text and Decimal(text) == Decimal(value)


def _with_exponent(value: float) -> str:
    """Without an exponent, 0.1 would be a decimal."""
    text = repr(value).removesuffix(".0")
    return text if "e" in text else f"{text}e0"


def _for_sqlite(value: float) -> str:
    """SQLite misreads a few short spellings by one bit, so 2.3 is written 23 / 10.0.

    Both of those are exact, and their quotient is the nearest float. Long numbers are read right
    if given 18 digits.
    """
    text = repr(value)
    if is_short_and_exact(value):
        return text
    if abs(value) < 1e-250:  # Even 18 digits fail near 1e-300. Powers of two scale exactly.
        return f"({value * 2.0**500:.17e} / {2.0**500:.17e})"
    if "e" in text or len(text) > 15:
        return f"{value:.17e}"
    whole, _, decimals = text.partition(".")
    return f"({int(whole + decimals)} / {10 ** len(decimals)}.0)"


@dataclass(frozen=True)
class Dialect:
    """One engine's spellings. The defaults are those that most engines share."""

    title: str
    quoting: str  # The sqlglot dialect that quotes text.
    name_quoting: str | None = None  # The one that quotes names, if it differs.
    ignores_name_case: bool = True
    unwritable_in_names: str = r"\0"

    # Text. `{0}` is a column or an expression, and `{trimmed}` is `trimmed` of it.
    text: str = "CAST({0} AS TEXT)"  # Compared exactly, whatever the column's collation.
    trimmed: str = "TRIM(CAST({0} AS TEXT))"  # The same, without outer spaces.
    lowers_only_ascii: bool = False
    has_translate: bool = True
    is_text: str = ""  # Whether the column's type is text.
    # Whether text holds infinity or a digit from `{1}` up, unlike the marks of missing values.
    holds_value: str = "REGEXP_INSTR({0}, '^[^#]*[{1}-9]|^[-+]?[Ii][Nn][Ff]') > 0"
    rewrite: str | None = "REGEXP_REPLACE({0}, {1}, {2})"
    group_sign: str = "\\"
    # Without `rewrite`: whether text, between spaces, has a run of the character classes `{1}`.
    has_run: str = ""

    # Each reads `{0}`, and gives NULL for whatever is missing.
    filled: str = "CASE WHEN {trimmed} <> '' THEN {0} END"  # Blank text, which no cast takes.
    number: str = "NULLIF(CAST({0} AS DOUBLE), 'NaN')"  # NaN is not NULL, and exceeds all numbers.
    code: str | None = None  # A number that is a symbol, if not read as `number`.
    # Of any type but text, and without an error where it is no number.
    typed_code: str = "TRY_CAST({0} AS DOUBLE)"
    boolean: str = "CAST(CASE WHEN LOWER({trimmed}) NOT IN ('', 'nan') THEN {0} END AS BOOLEAN)"
    time: str = "{0}"
    zoned_time: str = "{0}"
    # These read text that has been made plain, and fail on any other.
    parsed_number: str | None = None  # If not `number`. `{1}` is the text as it was.
    parsed_time: str = "CAST({0} AS TIMESTAMP)"
    parsed_zoned_time: str = "CAST({0} AS TIMESTAMPTZ)"
    # Rules read from text may not know a column's kind, so the database is asked.
    is_nan: str = "1 = 0"
    imports_text: bool = False  # Whether loading a file stores empty cells and `inf` as text.

    # Constants. A time has the parts that `export.sql` names.
    real: Callable[[float], str] = _with_exponent
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    string: str = "{0}"
    string_repairs: tuple[tuple[str, str], ...] = ()  # Replacements within the quoted text.
    text_end: str = ""  # What `text` appends to each value.
    time_constant: str = "TIMESTAMP '{time}'"
    zoned_constant: str = "TIMESTAMP '{time}+00:00'"

    # Arithmetic
    floor: str = "CAST(FLOOR({0}) AS BIGINT)"  # Only ever of a number that is not negative.
    greatest: str = "GREATEST"
    least: str = "LEAST"
    # A score, a rank and a label, for engines that would work out `CASE x WHEN` anew for each WHEN.
    contender: str | None = None
    has_subqueries: bool = False  # Whether a subquery of the row's own cells runs well.


# SQLite's date functions stop at milliseconds, and take no offset but the form +02:00.
_ZONE = "LTRIM(SUBSTR({0}, 11), ' T:.0123456789')"
_LOCAL = f"RTRIM(SUBSTR({{0}}, 1, LENGTH({{0}}) - LENGTH({_ZONE})))"
_HHMM = f"CAST(SUBSTR(REPLACE({_ZONE}, ':', '') || '00', 1, 5) AS INTEGER)"
_TO_UTC = f"({_HHMM} / 100 * 40 - {_HHMM}) || ' minutes'"
# The casts of SQLite and MySQL never fail. These calls do, and show the text.
SQLITE_FAILURE = "JSON_EXTRACT('0', 'cannot read ' || {0})"
_MYSQL_FAILURE = "UUID_TO_BIN(CONCAT('cannot read ', {0}))"
_SQLITE_HOLDS_VALUE = "({0} GLOB '*[{1}-9]*' AND {0} NOT GLOB '#*' OR {0} GLOB '*[Ii][Nn][Ff]*')"
_MYSQL_TIME = (
    "CAST(IF({0} REGEXP '^[0-9]{{4}}-(0?[1-9]|1[0-2])-[0-9][0-9]?([ T][-+:. 0-9]+)?$', "
    f"{{0}}, {_MYSQL_FAILURE}) AS DATETIME(6))"
)

_SQLITE = Dialect(
    "SQLite",
    "sqlite",
    name_quoting="mysql",  # In backticks: an unknown "name" would be taken for a string.
    text="CAST({0} AS TEXT) COLLATE BINARY",
    trimmed="TRIM({0})",
    lowers_only_ascii=True,
    is_text="TYPEOF({0}) = 'text'",
    holds_value=_SQLITE_HOLDS_VALUE,
    rewrite=None,
    has_run="' ' || {0} || ' ' GLOB '*{1}*'",
    filled="{0}",
    # Any column may hold text, and a cast alone would turn '' and '?' into 0.
    number=(
        "(CASE WHEN {0} = CAST({0} AS NUMERIC) THEN CAST({0} AS REAL) "
        f"WHEN {_SQLITE_HOLDS_VALUE.format('{0}', 0)} THEN {SQLITE_FAILURE} END)"
    ),
    code=(
        "(CASE WHEN {0} = CAST({0} AS NUMERIC) THEN CAST({0} AS REAL) "
        "WHEN NOT {is_mark} THEN TRIM({0}) END)"
    ),
    typed_code="{0}",
    boolean=(
        "(CASE WHEN LOWER({trimmed}) IN ('1', '1.0', 'true') THEN 1 "
        "WHEN LOWER({trimmed}) IN ('0', '0.0', 'false') THEN 0 END)"
    ),
    time="(CASE WHEN {0} GLOB '[0-9]*' THEN REPLACE({0}, 'T', ' ') END)",
    zoned_time=f"(DATETIME(SUBSTR({_LOCAL}, 1, 19), {_TO_UTC}) || SUBSTR({_LOCAL}, 20))",
    parsed_number=(
        "CASE WHEN {0} = CAST({0} AS NUMERIC) THEN CAST({0} AS REAL) "
        "WHEN LOWER({1}) IN ('inf', 'infinity') THEN 9e999 "
        "WHEN LOWER({1}) IN ('-inf', '-infinity') THEN -9e999 "
        f"ELSE {SQLITE_FAILURE.format('{1}')} END"
    ),
    imports_text=True,
    real=_for_sqlite,
    booleans=("0", "1"),  # Where a column is called "true", TRUE means that column.
    time_constant="'{shortest}'",
    zoned_constant="'{shortest}'",
    floor="CAST({0} AS INTEGER)",
    greatest="MAX",
    least="MIN",
    has_subqueries=True,
)
_DUCKDB = Dialect(
    "DuckDB",
    "duckdb",
    text='CAST({0} AS TEXT) COLLATE "binary"',
    trimmed="""TRIM(CAST({0} AS TEXT) COLLATE "binary", ' ')""",
    is_text="TYPEOF({0}) = 'VARCHAR'",
    holds_value="REGEXP_MATCHES({0}, '^[^#]*[{1}-9]|^[-+]?[Ii][Nn][Ff]')",
    # Asking for the type first spares a column of numbers from being written out.
    filled="IF(TYPEOF({0}) = 'VARCHAR' AND TRIM(CAST({0} AS TEXT)) = '', NULL, {0})",
    is_nan="TYPEOF({0}) IN ('FLOAT', 'DOUBLE') AND CAST({0} AS TEXT) IN ('nan', '-nan')",
    zoned_constant="TIMESTAMPTZ '{time}+00:00'",
    contender="STRUCT_PACK(score := CAST({0} AS DOUBLE), rank := {1}, label := {2})",
    has_subqueries=True,
)
_POSTGRES = Dialect(
    "PostgreSQL",
    "postgres",
    ignores_name_case=False,
    # A cast would drop the spaces that pad a CHAR(n).
    text='(CASE WHEN {0} IS NOT NULL THEN CONCAT({0}) END) COLLATE "C"',
    trimmed='TRIM(CAST({0} AS TEXT) COLLATE "C")',
    lowers_only_ascii=True,
    is_text="CAST(PG_TYPEOF({0}) AS TEXT) ~ 'text|char'",
    holds_value="{0} ~* '^[^#]*[{1}-9]|^[-+]?inf'",
    filled="CASE WHEN TRIM(CAST({0} AS TEXT)) <> '' THEN {0} END",
    number="NULLIF(CAST({0} AS FLOAT8), 'NaN')",
    typed_code="CAST(SUBSTRING(CAST({0} AS TEXT) FROM '^-?[0-9.]+(?:e.[0-9]+)?$') AS FLOAT8)",
    boolean="CAST(NULLIF(NULLIF(SPLIT_PART({trimmed}, '.', 1), ''), 'NaN') AS BOOLEAN)",
    is_nan=(
        "CAST(PG_TYPEOF({0}) AS TEXT) IN ('real', 'double precision', 'numeric') "
        "AND CAST({0} AS TEXT) = 'NaN'"
    ),
    real="CAST({0!r} AS FLOAT8)".format,  # Even with an exponent, a bare constant is a decimal.
    zoned_constant="TIMESTAMPTZ '{time}+00:00'",
    has_subqueries=True,
)
_MYSQL = Dialect(
    "MySQL",
    "mysql",
    text="CONVERT({0} USING utf8mb4) COLLATE utf8mb4_0900_bin",
    trimmed="TRIM(CONVERT({0} USING utf8mb4) COLLATE utf8mb4_0900_bin)",
    has_translate=False,
    is_text="CHARSET({0}) <> 'binary'",
    group_sign="$",
    filled="IF({0} REGEXP '^[^#]*[0-9]', {0}, NULL)",  # Its cast would also take '?' for 0.
    number="CAST({0} AS DOUBLE)",
    typed_code="CAST({0} AS DOUBLE)",
    boolean=(
        "(CASE LOWER({trimmed}) WHEN 'true' THEN 1 WHEN 'false' THEN 0 "
        "ELSE IF(CHARSET({0}) = 'binary' OR {trimmed} REGEXP '^[-+.]*[0-9]', {0} + 0, NULL) END)"
    ),
    time="CAST({filled} AS DATETIME(6))",  # Text would otherwise be compared letter by letter.
    parsed_number=(
        "CAST(IF({0} REGEXP '^[-+]?[0-9]*[.]?[0-9]*([eE][-+]?[0-9]+)?$', {0}, "
        f"{_MYSQL_FAILURE.format('{1}')}) AS DOUBLE)"
    ),
    parsed_time=_MYSQL_TIME,
    parsed_zoned_time=_MYSQL_TIME,
    time_constant="'{time}'",
    # A comparison ignores a bare constant's offset. A cast turns it into the session's zone, but
    # only within the range of TIMESTAMP.
    zoned_constant="TIMESTAMPADD(MICROSECOND, {beyond}, CAST('{within}+00:00' AS DATETIME(6)))",
    floor="CAST(FLOOR({0}) AS SIGNED)",
)
_SPARK = Dialect(
    "Spark",
    "spark",
    # Spark puts a setting in the place of ${name}, even inside quotes.
    unwritable_in_names=r"\$\{",
    string_repairs=(("${", r"$\{"),),
    text="CAST({0} AS STRING)",  # The cast drops a collation.
    trimmed="TRIM(CAST({0} AS STRING))",
    is_text="TYPEOF({0}) RLIKE 'string|char'",
    group_sign="$",
    filled="IF(TYPEOF({0}) RLIKE 'string|char' AND TRIM({0}) = '', NULL, {0})",
    number="NANVL(CAST({0} AS DOUBLE), NULL)",
    typed_code="TRY_CAST(CAST({0} AS STRING) AS DOUBLE)",
    time="CAST({filled} AS TIMESTAMP_NTZ)",
    parsed_time="CAST({0} AS TIMESTAMP_NTZ)",
    parsed_zoned_time="CAST({0} AS TIMESTAMP)",
    is_nan="TYPEOF({0}) IN ('float', 'double') AND CAST({0} AS STRING) = 'NaN'",
    time_constant="TIMESTAMP_NTZ '{time}'",
    contender="NAMED_STRUCT('score', CAST({0} AS DOUBLE), 'rank', {1}, 'label', {2})",
)
_DATABRICKS = replace(
    _SPARK,
    title="Databricks",
    quoting="databricks",
    # There, STRING may take the default collation of a view or table.
    text="CAST({0} AS STRING) COLLATE UTF8_BINARY",
    trimmed="TRIM(CAST({0} AS STRING) COLLATE UTF8_BINARY)",
)
_SNOWFLAKE = Dialect(
    "Snowflake",
    "snowflake",
    ignores_name_case=False,
    # The empty collation is the plain one, and the only one that every function takes.
    text="COLLATE(CAST({0} AS VARCHAR), '')",
    trimmed="TRIM(COLLATE(CAST({0} AS VARCHAR), ''), ' ')",
    is_text="IS_VARCHAR(TO_VARIANT({0}))",
    filled="IFF(TRIM(CAST({0} AS VARCHAR)) = '', NULL, {0})",
    number="NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))",
    typed_code="TRY_CAST(CAST({0} AS VARCHAR) AS DOUBLE)",
    time="CAST({filled} AS TIMESTAMP_NTZ)",
    parsed_time="CAST({0} AS TIMESTAMP_NTZ)",
    parsed_zoned_time="CAST({0} AS TIMESTAMP_TZ)",
    is_nan="NOT IS_VARCHAR(TO_VARIANT({0})) AND CAST({0} AS VARCHAR) = 'NaN'",
    real="CAST('{0!r}' AS DOUBLE)".format,  # A bare constant may be fixed-point.
    time_constant="CAST('{time}' AS TIMESTAMP_NTZ)",
    zoned_constant="CAST('{time} +00:00' AS TIMESTAMP_TZ)",
)
_BIGQUERY = Dialect(
    "BigQuery",
    "bigquery",
    unwritable_in_names=(
        r"""[!"$()*,./;?@[\\\]^`{}~]|(?<=^[\s\S]{300})[\s\S]"""
        "|^(?i:_TABLE_|_FILE_|_PARTITION|_ROW_TIMESTAMP|__ROOT__|_COLIDENTIFIER)"
    ),
    text="COLLATE(CAST({0} AS STRING), '')",
    trimmed="TRIM(COLLATE(CAST({0} AS STRING), ''), ' ')",
    is_text=r"""REGEXP_CONTAINS(FORMAT('%T', {0}), '^["\']')""",
    holds_value="REGEXP_CONTAINS({0}, '^[^#]*[{1}-9]|^[-+]?[Ii][Nn][Ff]')",
    filled="{0}",
    number="IF(LOWER(TRIM(CAST({0} AS STRING))) IN ('', 'nan'), NULL, CAST({0} AS FLOAT64))",
    parsed_number="CAST({0} AS FLOAT64)",
    typed_code="SAFE_CAST(CAST({0} AS STRING) AS FLOAT64)",
    # No cast leads from FLOAT64 or NUMERIC to BOOL, and one to INT64 refuses the text 'true'.
    boolean=_SQLITE.boolean.replace("THEN 1", "THEN TRUE").replace("THEN 0", "THEN FALSE"),
    time="IF(TRIM(CAST({0} AS STRING)) = '', NULL, CAST({0} AS DATETIME))",
    parsed_time="CAST({0} AS DATETIME)",
    parsed_zoned_time="CAST({0} AS TIMESTAMP)",
    is_nan="{0} != {0}",
    time_constant="DATETIME '{time}'",
    floor="CAST(FLOOR({0}) AS INT64)",
)
_SQL_SERVER = Dialect(
    "SQL Server",
    "tsql",
    # Every collation ignores spaces at the end, so each value gets another ending.
    text="(CAST({0} AS NVARCHAR(MAX)) + N'|') COLLATE Latin1_General_100_BIN2",
    text_end="|",
    trimmed="TRIM(CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2)",
    # It cannot be asked of every type, so text that is a plain number passes for a number.
    is_text="(TRY_CAST({0} AS FLOAT) IS NULL OR {trimmed} = '')",
    holds_value="({0} LIKE '%[{1}-9]%' AND {0} NOT LIKE '#%')",
    rewrite=None,
    has_run="CONCAT(' ', {0}, ' ') LIKE '%{1}%'",
    filled="IIF(TRIM(CAST({0} AS NVARCHAR(MAX))) = '', NULL, {0})",
    number="CAST({0} AS FLOAT)",
    typed_code="TRY_CAST({0} AS FLOAT)",
    boolean="CAST({filled} AS BIT)",
    time="CAST({filled} AS DATETIME2)",
    parsed_time="CAST({0} AS DATETIME2)",
    parsed_zoned_time="CAST({0} AS DATETIMEOFFSET)",
    booleans=("0", "1"),
    string="N{0}",
    # A backslash before a line break would join the lines, and a line "GO" would end the batch.
    string_repairs=(("\n", "' + NCHAR(10) + N'"), ("\r", "' + NCHAR(13) + N'")),
    time_constant="CAST('{time}' AS DATETIME2)",
    zoned_constant="CAST('{time} +00:00' AS DATETIMEOFFSET)",
)

DIALECTS = {
    "sqlite": _SQLITE,
    "duckdb": _DUCKDB,
    "postgres": _POSTGRES,
    "mysql": _MYSQL,
    "spark": _SPARK,
    "databricks": _DATABRICKS,
    "snowflake": _SNOWFLAKE,
    "bigquery": _BIGQUERY,
    "tsql": _SQL_SERVER,
}
_ALIASES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql"}


def find_dialect(name: str) -> Dialect:
    """The dialect of that name, in any case."""
    key = str(name).lower()
    if dialect := DIALECTS.get(_ALIASES.get(key, key)):
        return dialect
    raise ValueError(f"dialect must be one of {', '.join(DIALECTS)}, not {name!r}.")
