import datetime
import json
import random
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import jsonschema_rs
import numpy as np
import pandas as pd
import pytest
from awkward_rules import examples, seeded
from hypothesis import given

from cuboidrules import RuleList, from_json, json_schema
from cuboidrules.export import json_document
from cuboidrules.models.forest import RuleForest
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule import Rule
from cuboidrules.tables.schema import Schema

ROWS = pd.DataFrame(
    {
        "age": [60, 60, 20, 20],
        "plan": ["basic", "gold", "new", "gold"],
        "size": ["small", "large", "small", None],
        "seen": pd.to_datetime(["2024-01-01"] * 2 + ["2024-06-01", "2023-01-01"], utc=True),
    }
)


def stored(name, version=1):
    """A file as that version wrote it. None is ever regenerated: every release must open them."""
    return (Path(__file__).with_name(f"version{version}") / f"{name}.json").read_text()


def with_labels(classes):
    return RuleList((), Rule((), classes[-1]), Schema(()), tuple(classes))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("list", ["churn", "churn", "stay", "churn"]),
        ("regression", [7.5, 7.5, 1.25, 1.25]),
        ("forest", [True, True, False, False]),
    ],
)
def test_version_1_files_open(name, expected):
    assert from_json(stored(name)).predict(ROWS).tolist() == expected


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("list", [0.9084507042253521, 0.7916666666666666, 0.04045092838196287, 0.8636363636363636]),
        ("forest", [0.13701923076923078, 0.3305921052631579, *[0.7469227504244482] * 2]),
    ],
)
def test_stored_files_keep_their_probabilities(name, expected, version):
    model = from_json(stored(name, version))
    for each in (model, from_json(model.to_json())):
        assert each.predict_proba(ROWS.to_numpy())[:, 0].tolist() == expected


def test_version_2_files_keep_their_fit():
    rules, card = (from_json(stored(name, 2)) for name in ("list", "scorecard"))
    assert (rules.event, rules.class_weights) == ("churn", (2, 0.5))
    note = "A limit cut the list short."
    assert rules.provenance == Provenance(True, (note,), 10, (("age", 1),), 1, is_falling=True)
    assert card.points(ROWS).tolist() == [15, -10, -30, -30]
    assert card.predict(ROWS).tolist() == ["churn", "churn", "stay", "stay"]
    assert card.counts.bands.sums.weights.tolist() == [[0, 6], [0, 3], [3, 0]]


def test_typed_rules_of_version_1_stay_typed_and_large_numbers_become_portable():
    rows = {"code": pd.Series([2**53 + 1, 2**53 + 2, 2**70], dtype=object), "x": [30] * 3}
    old = from_json(stored("typed"))
    # As a reader that holds every number as a float64 would pass it on.
    passed_on = json.loads(old.to_json(), parse_int=lambda digits: int(float(digits)))
    for rules in (old, from_json(json.dumps(passed_on))):
        assert rules.predict(rows).tolist() == [2**60 + 1, 0, 2**60 + 1]
        with pytest.raises(ValueError, match="do not record an order"):
            rules.predict([[7, 30]])


@pytest.mark.slow
def test_a_new_process_predicts_and_prints_without_scikit_learn():
    script = (
        "import sys, cuboidrules; rules = cuboidrules.from_json(sys.stdin.read()); print(rules); "
        "print(rules.predict([[60, 'basic', 'small', None]])[0], 'sklearn' in sys.modules)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=stored("list"), text=True
    )
    assert printed == f"{from_json(stored('list'))}\nchurn False\n"


@seeded
@given(examples())
def test_lists_and_forests_come_back_equal(example):
    rules = example.ordered
    again = from_json(rules.to_json())
    assert again == rules
    assert again.to_text() == rules.to_text()
    assert again.apply(example.frame).tolist() == example.deciding
    forest = RuleForest((rules, replace(rules, rules=rules.rules[1:])))
    assert from_json(forest.to_json()) == forest


@pytest.mark.parametrize(
    "classes",
    [
        (False, True),
        (0.0, 1.0),
        (1, "1", 2**70),
        ("\ud800", "\0"),
        *(np.array([0, 1], dtype) for dtype in ("bool", "int8", "uint64", "float32", "str")),
        np.array(["2020-01-01", "2021-01-01T00:00:00.000000001"], "datetime64[ns]"),
        np.array([1, 2], "timedelta64[us]"),
        (datetime.date(2020, 1, 1),),
        (datetime.datetime(2020, 1, 1, 8, 30),),
        (datetime.timedelta(days=1, microseconds=1),),
        (pd.Timedelta(1, "h"),),
        pd.date_range("2020-01-01", periods=2, freq="200D", tz="Europe/Paris"),
        (Decimal("1.00"),),
        (b"\xff",),
    ],
    ids=lambda classes: type(classes[0]).__name__,
)
def test_labels_keep_their_type(classes):
    assert repr(from_json(with_labels(classes).to_json()).classes) == repr(tuple(classes))


def test_labels_that_json_cannot_hold_are_refused():
    with pytest.raises(TypeError, match="labels of type tuple"):
        with_labels([(1, 2)]).to_json()


def test_the_published_schema_is_a_schema():
    assert jsonschema_rs.meta.is_valid(json_schema())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(encoding):
    text = stored("list")
    assert from_json(text.replace("\n", "\r\n").encode(encoding)) == from_json("\ufeff" + text)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("version", 4, "version 4.*Upgrade"),
        ("version", "1", "/version"),
        ("kind", "os.system", "/kind"),
        ("format", "other", "not written by"),
        ("extra", 1, "extra"),
        ("model/event", "other", "event is not one of"),
        ("classes", ["stay", {"integer": "1e9"}], "/classes/1"),
        ("label_type", "object", "/label_type"),
        ("label_type", "int8", "labels of type int8"),
        ("classes", ["stay", "stay"], "listed twice"),
        ("classes", None, "rule 0.*must be a number"),
        ("columns/0/name", "plan", "same name"),
        ("columns/0/kind", "nominal", "takes no bounds"),
        ("columns/2/symbols", [], "no levels"),
        ("model/rules/0/then", "other", "rule 0.*not one of the classes"),
        ("model/rules/0/if", [], "/model/rules/0/if"),
        ("model/rules/0/if/0/column", "agee", "'agee' is not among"),
        ("model/rules/0/if/0/>", "50", "/model/rules/0/if/0"),
        ("model/rules/0/if/0/>", 10**400, "/model/rules/0/if/0"),
        ("model/rules/0/if/0/>", float("nan"), "NaN"),
        ("model/rules/0/if/0/>=", 1, "/model/rules/0/if/0"),
        ("model/rules/0/if/1/column", "age", "cannot hold"),
        ("model/rules/2/if/0/<", 1e300, "beyond any date"),
        ("model/else/counts", [1], "ELSE.*each class"),
        ("model/else/counts", [1, -1], "/model/else/counts/1"),
        ("model/else/shares", [0.9, 0.9], "sum to 1"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_damage_is_named(path, value, message):
    part = document = json.loads(stored("list"))
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("/"))
    for key in parents:
        part = part[key]
    part[last] = value
    with pytest.raises(ValueError, match=message):
        from_json(json.dumps(document))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        (b"\x80\x04pickle", "not valid JSON"),
        ("[]", "not written by"),
        ("[" * 100_000, "nested too deeply"),
        ('{"a": 1, "a": 2}', "same key twice"),
        (stored("list")[:500], r"line \d+ column \d+"),
        (stored("list").replace("50.0", "1e999"), "/model/rules/0"),
        (stored("list").replace('"basic"', "1e999"), "/symbols|/in"),
        (stored("list").replace("50.0", "[" * 500 + "]" * 500), "cannot be loaded"),
        (stored("list").replace("50.0", json.dumps("x" * 100_000)), "number"),
    ],
    ids=range(10),
)
def test_other_files_are_refused_briefly(text, message):
    with pytest.raises(ValueError, match=message) as caught:
        from_json(text)
    assert len(str(caught.value)) < 400


def test_oversized_json_is_neither_read_nor_written(monkeypatch):
    rules = from_json(stored("list"))
    monkeypatch.setattr(json_document, "MAX_LENGTH", 100)
    for call in (rules.to_json, lambda: from_json(" " * 101)):
        with pytest.raises(ValueError, match="over the limit"):
            call()


def slots(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from slots(child)


@pytest.mark.parametrize("name", ["list", "regression", "forest"])
def test_damaged_json_is_refused_or_still_works(name):
    rng, text, n_loaded = random.Random(0), stored(name), 0
    spare = [None, True, -1, 0, 0.5, 1e308, 10**400, "", "time", "ordinal", "age", [], {}, [[]]]
    for _ in range(1000):
        document = json.loads(text)
        (node, key), (other, other_key) = rng.sample(list(slots(document)), 2)
        node[key] = rng.choice([json.loads(json.dumps(other[other_key])), rng.choice(spare)])
        if rng.random() < 0.2:
            del node[key]
        try:
            rules = from_json(json.dumps(document))
        except ValueError as error:
            assert str(error).startswith("This JSON cannot be loaded")
            continue
        n_loaded += 1
        assert from_json(rules.to_json()).to_text() == rules.to_text()
        try:
            assert len(rules.predict(ROWS)) == len(ROWS)
        except ValueError as error:
            assert "column" in str(error).lower()
    assert 20 < n_loaded < 500


def test_a_file_name_is_not_taken_for_json():
    with pytest.raises(ValueError, match="read_text"):
        from_json("model.json")
