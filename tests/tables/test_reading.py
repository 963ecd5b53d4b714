import datetime as dt
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from cuboidrules.tables.reading import read_like, read_table
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.table import MISSING, UNLISTED

NAN = float("nan")
DAY = 86_400e6
NOON = dt.datetime(1970, 1, 2, 12)
LEVELS = ["small", "medium", "large"]


def as_table(column):
    if isinstance(column, pl.Series):
        return pl.DataFrame({"c": column})
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return pa.table({"c": column})
    return pd.DataFrame({"c": column})


def objects(*cells):
    return pd.Series(cells, dtype=object)


def assert_reads(column, field, values):
    X = as_table(column)
    table = read_table(X)
    assert table.fields == (field,)
    assert list(map(type, table.fields[0].symbols)) == list(map(type, field.symbols))
    np.testing.assert_array_equal(table.columns[0], values)
    np.testing.assert_array_equal(read_like(X, table.schema).columns[0], values)


@pytest.mark.parametrize(
    "column",
    [
        *(
            pd.Series([2, None, 1], dtype=t)
            for t in ("f8", "f4", "f2", "Int64", "UInt8", "Float32")
        ),
        pd.Series([2, None, 1], dtype="int64[pyarrow]"),
        pd.Series([2, NAN, 1], dtype="Sparse[float]"),
        *(objects(2, gap, 1.0) for gap in (None, NAN, pd.NA, pd.NaT)),
        objects(Decimal(2), None, np.int8(1)),
        pl.Series([2, None, 1]),
        pl.Series([2, NAN, 1], dtype=pl.Float32),
        pl.Series([2, None, 1], dtype=getattr(pl, "Int128", pl.Int64)),
        pl.Series([Decimal(2), None, Decimal(1)]),
        pa.chunked_array([[2], [None, 1]]),
        pa.array([2, NAN, 1]),
        pa.array([Decimal(2), None, Decimal(1)]),
    ],
)
def test_numbers(column):
    assert_reads(column, Field("c", Kind.NUMBER, had_missing=True, unit="plain"), [2, NAN, 1])


@pytest.mark.parametrize("make", [pd.Series, lambda cells: objects(*cells), pl.Series, pa.array])
def test_durations(make):
    column = make([dt.timedelta(seconds=2), None, dt.timedelta(seconds=1)])
    assert_reads(column, Field("c", Kind.NUMBER, had_missing=True, unit="seconds"), [2, NAN, 1])


@pytest.mark.parametrize(
    "column",
    [
        *(
            pd.Series(["b", None, "a"], dtype=dtype)
            for dtype in (object, "str", "string[python]", "string[pyarrow]", "category")
        ),
        pd.Categorical(["b", None, "a"], categories=["unused", "b", "a"]),
        objects(np.str_("b"), pd.NA, "a"),
        pl.Series(["b", None, "a"]),
        pl.Series(["b", None, "a"], dtype=pl.Categorical),
        pa.array(["b", None, "a"]),
        pa.array(["b", None, "a"], pa.string_view()),
        pa.array(["b", None, "a"]).dictionary_encode(),
        pa.array(["b", None, "a"]).dictionary_encode(null_encoding="encode"),
        pa.chunked_array([pa.array(c).dictionary_encode() for c in (["b", None], ["a"])]),
        pa.chunked_array([["b"], [], [None, "a"]]),
    ],
)
def test_text(column):
    assert_reads(column, Field("c", Kind.NOMINAL, ("a", "b"), had_missing=True), [1, MISSING, 0])


@pytest.mark.parametrize("make", [lambda c: pd.array(c, "boolean"), pd.Series, pl.Series, pa.array])
def test_booleans(make):
    assert_reads(make([True, False]), Field("c", Kind.NOMINAL, (False, True)), [1, 0])
    field = Field("c", Kind.NOMINAL, (True,), had_missing=True)
    assert_reads(make([True, None]), field, [0, MISSING])


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(["large", None, "small"], LEVELS, ordered=True),
        pl.Series(["large", None, "small"], dtype=pl.Enum(LEVELS)),
        pa.DictionaryArray.from_arrays([2, None, 0], LEVELS, ordered=True),
    ],
)
def test_ordered_categories_keep_every_level(column):
    assert_reads(column, Field("c", Kind.ORDINAL, tuple(LEVELS), had_missing=True), [2, NAN, 0])


@pytest.mark.parametrize(
    "make",
    [
        *(lambda c, u=unit: pd.Series(c, dtype=f"M8[{u}]") for unit in ("s", "ms", "us", "ns")),
        lambda cells: objects(*cells),
        lambda cells: pd.PeriodIndex(cells, freq="h"),
        pl.Series,
        pa.array,
    ],
)
def test_time_stamps(make):
    assert_reads(make([NOON, None]), Field("c", Kind.TIME, had_missing=True), [1.5 * DAY, NAN])


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_dates_and_zones(make):
    assert_reads(make([NOON.date()]), Field("c", Kind.TIME), [DAY])
    zoned = NOON.replace(tzinfo=dt.timezone(dt.timedelta(hours=6)))
    assert_reads(make([zoned]), Field("c", Kind.TIME, zoned=True), [1.25 * DAY])


@pytest.mark.parametrize(
    "column", [[NAN, NAN], objects(None, None), pl.Series([None, None]), pa.nulls(2)]
)
def test_an_empty_column_has_no_kind_to_change(column):
    assert_reads(column, Field("c", Kind.NOMINAL, had_missing=True), [MISSING, MISSING])
    later = read_like(as_table(["a", None]), read_table(as_table(column)).schema)
    assert later.columns[0].tolist() == [UNLISTED, MISSING]


def test_one_and_one_point_zero_are_one_symbol():
    assert_reads(objects(1.0, "a", 1, 2.5), Field("c", Kind.NOMINAL, (1, 2.5, "a")), [0, 2, 0, 1])
    schema = read_table(as_table([1, 2]), ["c"]).schema
    later = read_like(as_table([2.0, NAN, 3.0]), schema)
    assert later.columns[0].tolist() == [1, MISSING, UNLISTED]


@pytest.mark.parametrize("make", [lambda c: pd.array(c, "Int64"), pl.Series, pa.array])
def test_large_codes_with_gaps_stay_apart(make):
    table = read_table(as_table(make([2**60 + 1, None, 2**60])), categorical_features=["c"])
    assert table.fields[0].symbols == (2**60, 2**60 + 1)


@pytest.mark.parametrize("chosen", [["b"], "b", [1], [-1], [False, True], np.array([False, True])])
def test_categorical_features(chosen):
    table = read_table(pd.DataFrame({"a": [1, 2], "b": [3, 4]}), chosen)
    assert [field.kind for field in table.fields] == [Kind.NUMBER, Kind.NOMINAL]


@pytest.mark.parametrize(
    "X",
    [
        [[1.5, "b"], [NAN, "a"]],
        np.array([[1.5, "b"], [None, "a"]], dtype=object),
        np.ma.array([[1.5, "b"], [7, "a"]], mask=[[0, 0], [1, 0]], dtype=object),
        np.array([(1.5, "b"), (NAN, "a")], dtype=[("x0", ">f8"), ("x1", "U1")]),
        [{"x0": 1.5, "x1": "b"}, {"x1": "a"}],
        {"x0": [1.5, None], "x1": ["b", "a"]},
        pd.DataFrame([[1.5, "b"], [None, "a"]], index=[7, 7]),
        pa.record_batch({"x0": [1.5, None], "x1": ["b", "a"]}),
    ],
)
def test_containers(X):
    table = read_table(X)
    assert table.fields == (
        Field("x0", Kind.NUMBER, had_missing=True, unit="plain"),
        Field("x1", Kind.NOMINAL, ("a", "b")),
    )
    np.testing.assert_array_equal(table.columns, [[1.5, NAN], [1, 0]])


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_numbers_are_not_copied(wrap):
    X = wrap(np.ones((100_000, 10), dtype=np.float32))
    tracemalloc.start()
    table = read_table(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.columns[0].dtype == np.float32
    assert peak < 200_000


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (sparse.eye(2).tocsr(), TypeError, "sparse"),
        (np.ones((2, 2), complex), ValueError, "'x0'.*Complex data not supported"),
        (np.ones(3), ValueError, "Reshape your data"),
        (pd.Series([1, 2]), ValueError, "Reshape your data"),
        (np.ones((2, 2, 2)), ValueError, "3D"),
        ("table.csv", TypeError, "must be a table"),
        ([[1, 2], [3]], ValueError, "differ in length"),
        (np.ones((0, 3)), ValueError, r"0 sample\(s\)"),
        (np.ones((3, 0)), ValueError, r"0 feature\(s\) \(shape=\(3, 0\)\) while a minimum of 1"),
        (as_table([1, {"a": 1}]), TypeError, "'c'.*argument must be .* string.* number"),
        (as_table([(1, 2)]), TypeError, "'c' holds a tuple"),
        (as_table(pl.Series([[1]])), TypeError, "'c' holds"),
        (as_table(objects(NOON, NOON.replace(tzinfo=dt.UTC))), ValueError, "'c' mixes"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, "2 columns named 'a'"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect"),
    ],
)
def test_bad_tables(X, error, message):
    with pytest.raises(error, match=message):
        read_table(X)


@pytest.mark.parametrize(
    "cell",
    [
        2,
        2**60 + 1,
        np.float32(0.1),
        True,
        "a",
        NOON,
        NOON.date(),
        pd.Period("2024Q1"),
        None,
        pd.NaT,
    ],
)
def test_a_dict_is_read_as_a_frame_of_one_row(cell):
    table = read_table(pd.DataFrame([{"c": cell}]))
    assert read_table({"c": cell}).schema == table.schema
    np.testing.assert_array_equal(read_like({"c": cell}, table.schema).columns, table.columns)


def test_a_mistyped_categorical_feature_gets_the_nearest_name():
    with pytest.raises(ValueError, match="Did you mean 'colour'"):
        read_table({"colour": [1]}, ["color"])


@pytest.mark.parametrize(
    ("trained", "given", "message"),
    [
        ([1.5], [NOON], "expects numbers, but it holds dates"),
        (["a"], [1.5], "expects text"),
        ([True], ["yes"], "expects booleans"),
        ([True, False], [0.25], "expects booleans"),
        ([NOON], [20240131], "expects dates.*to_datetime"),
        ([NOON], [NOON.replace(tzinfo=dt.UTC)], "has a time zone"),
        ([NOON.replace(tzinfo=dt.UTC)], [NOON], "has no time zone"),
    ],
)
def test_a_column_that_changed_kind(trained, given, message):
    with pytest.raises(ValueError, match=f"Column 'c' .*{message}"):
        read_like(as_table(given), read_table(as_table(trained)).schema)


@pytest.mark.parametrize("trained", [[1.5], ["a"], [True], [NOON]])
@pytest.mark.parametrize("gap", [[None], [NAN], [pd.NaT], pd.Series([None], dtype="str")])
def test_a_lone_gap_fits_any_kind(trained, gap):
    table = read_like(as_table(gap), read_table(as_table(trained)).schema)
    np.testing.assert_array_equal(table.columns[0], MISSING if table.fields[0].symbols else NAN)


def test_levels_are_matched_by_name_and_not_by_rank():
    schema = read_table(as_table(pd.Categorical(["small"], LEVELS, ordered=True))).schema
    for later in (["large", "huge"], pd.Categorical(["large", "huge"], ordered=True)):
        assert read_like(as_table(later), schema).columns[0].tolist() == [2, UNLISTED]


def test_columns_are_found_by_name_or_else_by_position():
    schema = read_table({"age": [1], "size": [2]}).schema
    shuffled = pd.DataFrame([[{}, {}, 5]], columns=["z", "z", "size"])
    for X in (shuffled, [[4, 5]], pd.DataFrame([[4, 5]]), {"size": 5}):
        assert read_like(X, schema, ["size"]).columns[0].tolist() == [5]
    with pytest.raises(ValueError, match=r"no column 'age'. Did you mean 'Age'"):
        read_like({"Age": [1], "size": [2]}, schema)
    with pytest.raises(ValueError, match="X has 3 features, but the model is expecting 2"):
        read_like([[1, 2, 3]], schema)


@pytest.mark.parametrize("labels", [[0, 1], [2010, 2011], [("a", 1), ("a", 2)]])
def test_labels_that_are_not_text_survive_reordering(labels):
    X = pd.DataFrame([[4, 5]], columns=labels)
    table = read_like(X.iloc[:, ::-1], read_table(X).schema)
    np.testing.assert_array_equal(table.columns, [[4], [5]])


def test_a_table_is_recoded_only_where_its_symbols_differ():
    table = read_table({"c": ["a", "b", None]})
    assert read_table(table) is table
    assert read_like(table, table.schema).columns[0] is table.columns[0]
    other = read_table({"c": ["b", "z"]}).schema
    assert read_like(table, other).columns[0].tolist() == [UNLISTED, 0, MISSING]


@pytest.mark.parametrize("n_symbols", [3, 300_000])  # Among so many, some hashes collide.
def test_long_arrays_of_fixed_width_text(n_symbols):
    rng = np.random.default_rng(0)
    cells = rng.choice(rng.integers(10**12, size=n_symbols).astype("U12"), max(n_symbols, 10_000))
    table = read_table(np.column_stack([cells, cells])[:, :1])
    assert (np.array(table.fields[0].symbols)[table.columns[0]] == cells).all()


@pytest.mark.parametrize("odd", ["\U0001f600", "\ud800", 7])
def test_a_column_of_very_many_symbols_is_sorted_and_coded(odd):
    cells = [f"id{n * 7919 % 40_000}" for n in range(40_000)] + ["\uffff", "", "id5", odd, None]
    table = read_table(pd.DataFrame({"id": cells}, dtype=object))
    [field], [codes] = table.fields, table.columns
    assert list(field.symbols) == sorted(
        set(cells) - {None, ""}, key=lambda s: (isinstance(s, str), s)
    )
    assert [None if code == MISSING else field.symbols[code] for code in codes] == [
        cell or None for cell in cells
    ]
