"""The envelope that every kind of model shares in JSON: version, columns and labels.

To add a kind, describe its `model` in rules.schema.json, write it with `write_document`, and give
`cuboidrules.export.loading` a function that builds it from a `Document`.
"""

import dataclasses
import datetime
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
lazy import jsonschema_rs
lazy from jsonschema_rs import ValidationError

from cuboidrules.export.errors import excerpt
from cuboidrules.tables.schema import Field, Kind, Schema, Symbol

FORMAT = "cuboidrules"
VERSION = 3
MAX_LENGTH = 200_000_000

_PLAIN = {str, int, float, bool}

# Types that JSON lacks, by name: how each is written as text, and read back.
_AS_TEXT: dict[str, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    "date": (str, datetime.date.fromisoformat),
    "time": (str, datetime.time.fromisoformat),
    "datetime": (datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "timedelta": (str, lambda text: pd.Timedelta(text).to_pytimedelta()),
    "Timestamp": (pd.Timestamp.isoformat, pd.Timestamp),
    "Timedelta": (pd.Timedelta.isoformat, pd.Timedelta),
    "Decimal": (str, Decimal),
    "bytes": (bytes.hex, bytes.fromhex),
}
_LARGEST_PORTABLE = 2**53  # Most JSON readers hold every number as a float64.
_SCALAR_KEYS = {"classes", "symbols", "in", "not_in", "then", "event", "points_for"}


@dataclass(frozen=True)
class Document:
    """A file that has passed the schema. `model` is still as JSON had it."""

    kind: str
    schema: Schema
    target: str | None
    classes: tuple[Any, ...] | None
    labels: dict[Any, Any]  # From each class as JSON stores it to the class itself.
    model: dict[str, Any]


def json_schema() -> dict[str, Any]:
    """Give the JSON Schema that every `to_json` meets and `from_json` enforces.

    Returns
    -------
    dict
        A schema of draft 2020-12.
    """
    return json.loads(files(__package__).joinpath("rules.schema.json").read_text("utf-8"))


def write_document(
    kind: str,
    model: dict[str, Any],
    schema: Schema,
    target: str | None,
    classes: Sequence[Any] | None,
    indent: int | None = None,
) -> str:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "kind": kind,
        "target": target,
        **({"classes": None} if classes is None else _encode_classes(classes)),
        "model": model,
        "named": schema.named,
        "columns": [_encode_field(field) for field in schema.fields],
    }
    # ASCII, so that the text survives being saved and opened in any encoding.
    text = json.dumps(
        _with_portable_integers(document), indent=indent, allow_nan=False, default=np.generic.item
    )
    if len(text) > MAX_LENGTH:
        raise ValueError(f"This model's JSON is over the limit of {MAX_LENGTH:,} characters.")
    return text


def read_document(text: str | bytes) -> Document:
    """Parse and check the text. The error's message is a clause: the caller frames it."""
    document = _parse(text)
    require(
        isinstance(document, dict) and document.get("format") == FORMAT,
        "it was not written by to_json of cuboidrules",
    )
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"it has format version {excerpt(str(version))}, and this release reads up to "
            f"version {VERSION}. Upgrade cuboidrules"
        )
    is_earlier = type(version) is int and version >= 1
    # Each version only adds to the last, so one schema checks all.
    document = _with_portable_integers(document | ({"version": VERSION} if is_earlier else {}))
    _check_schema(document)
    document = _with_plain_integers(document)
    if version == 1:
        _add_provenance(document)
    if version == 2:
        _mark_falling(document)

    fields = tuple(map(_decode_field, document["columns"]))
    require(_distinct([field.name for field in fields]), "two columns have the same name")
    stored = document["classes"]
    classes = None if stored is None else _decode_classes(document)
    require(_distinct(classes or ()), "a class is listed twice")
    return Document(
        document["kind"],
        Schema(fields, document["named"]),
        document["target"],
        classes,
        dict(zip(stored or (), classes or (), strict=True)),
        document["model"],
    )


def require(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def decode_symbols(stored: list[Symbol]) -> tuple[Symbol, ...]:
    require(_distinct(stored), "a symbol is listed twice")
    return tuple(stored)


def _distinct(items: Sequence[Any]) -> bool:
    return len(set(items)) == len(items)


def _parse(text: str | bytes) -> Any:
    if not isinstance(text, str | bytes):
        raise TypeError(
            f"Pass the JSON itself as str or bytes, not {type(text).__name__}. "
            "For a file, use Path(name).read_text()."
        )
    require(len(text) <= MAX_LENGTH, f"it is over the limit of {MAX_LENGTH:,} characters")
    try:
        return json.loads(
            text.removeprefix("\ufeff") if isinstance(text, str) else text,
            parse_constant=_refuse_constant,
            object_pairs_hook=_unambiguous_object,
        )
    except ValueError as error:
        if isinstance(text, str) and text[-5:].lower() == ".json":
            raise ValueError("it is a file's name. Pass Path(name).read_text()") from None
        raise ValueError(f"it is not valid JSON ({error})") from None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _unambiguous_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Readers differ on which of two equal keys wins, so a reviewer might see another model.
    entries = dict(pairs)
    require(len(entries) == len(pairs), "an object has the same key twice")
    return entries


@cache
def _validator() -> Any:
    return jsonschema_rs.Draft202012Validator(json_schema())


def _check_schema(document: dict[str, Any]) -> None:
    try:
        _validator().validate(document)
    except ValidationError as error:
        place = excerpt("/".join(map(str, error.instance_path)))
        raise ValueError(f"at /{place}, {excerpt(error.message, 160)}") from None


def _encode_field(field: Field) -> dict[str, Any]:
    """Every property that is not at its default, so a new one needs only a line in the schema."""
    values = ((each, getattr(field, each.name)) for each in dataclasses.fields(Field))
    return {each.name: value for each, value in values if value != each.default}


def _decode_field(stored: dict[str, Any]) -> Field:
    typed: dict[str, Any] = {"kind": Kind(stored["kind"])}
    typed["symbols"] = decode_symbols(stored.get("symbols", []))
    typed["spellings"] = tuple(stored.get("spellings", ()))
    typed["special_values"] = special = tuple(map(float, stored.get("special_values", ())))
    require(typed["kind"] is Kind.NUMBER or not special, "only numbers have special values")
    if "extent" in stored:
        lowest, highest = typed["extent"] = tuple(map(float, stored["extent"]))
        require(lowest <= highest, "the extent of a column ends before it starts")
    return Field(**(stored | typed))


def _encode_classes(classes: Sequence[Any]) -> dict[str, Any]:
    """The document's `classes`, and its `label_type` and `label_zone` where they are needed."""
    types = {type(label) for label in classes}
    first = classes[0]
    if len(types) == 1 and isinstance(first, np.generic) and first.dtype.kind in "biufUMm":
        kind = first.dtype.kind
        array = np.array(classes)
        stored = array.astype({"M": str, "m": np.int64}.get(kind, array.dtype)).tolist()
        return {"classes": stored, "label_type": "str" if kind == "U" else array.dtype.name}

    labels = [label.item() if isinstance(label, np.generic) else label for label in classes]
    names = {type(label).__name__ for label in labels}
    if all(isinstance(label, tuple(_PLAIN)) for label in labels):
        return {"classes": labels}
    if len(names) > 1 or not names <= _AS_TEXT.keys():
        raise TypeError(
            f"JSON cannot hold labels of type {', '.join(sorted(names))}. "
            "Fit on labels that are text, numbers, booleans or dates."
        )
    name = names.pop()
    entries = {"classes": [_AS_TEXT[name][0](label) for label in labels], "label_type": name}
    zone = getattr(first, "tzinfo", None)
    key = getattr(zone, "key", None) or getattr(zone, "zone", None)  # zoneinfo or pytz.
    return entries | {"label_zone": key} if key else entries


def _decode_classes(document: dict[str, Any]) -> tuple[Any, ...]:
    """The inverse of `_encode_classes`, on a document that the schema has passed."""
    stored, name = document["classes"], document.get("label_type")
    if name is None:
        return tuple(stored)
    try:
        if name in _AS_TEXT:
            labels = [_AS_TEXT[name][1](text) for text in stored]
        else:
            with np.errstate(all="raise"):
                labels = list(np.array(stored, dtype=name))
        if "label_zone" in document:
            labels = [label.astimezone(ZoneInfo(document["label_zone"])) for label in labels]
        # Conversions are lenient: 1.5 would become 1, and "today" a date.
        faithful = _encode_classes(labels)["classes"] == stored and not pd.isna(labels).any()
    except ValueError, TypeError, ArithmeticError, AttributeError, LookupError, OSError:
        faithful = False
    if not faithful:
        raise ValueError(f"its classes are not all labels of type {name}")
    return tuple(labels)


def stored_labels(classes: tuple[Any, ...] | None) -> dict[Any, Any]:
    """From each class to what JSON holds for it."""
    return dict(zip(classes, _encode_classes(classes)["classes"], strict=True)) if classes else {}


def _with_portable_integers(node: Any) -> Any:
    """Wrap each label and symbol that readers would round, as `{"integer": "digits"}`."""

    def wrap(value: Any) -> Any:
        is_large = isinstance(value, int) and abs(value) > _LARGEST_PORTABLE
        return {"integer": str(value)} if is_large else value

    return _map_scalars(node, wrap)


def _with_plain_integers(node: Any) -> Any:
    """The inverse of `_with_portable_integers`, on a document that the schema has passed."""
    return _map_scalars(node, lambda v: int(v["integer"]) if isinstance(v, dict) else v)


def _add_provenance(document: dict[str, Any]) -> None:
    """Version 1 did not say whether a list was learned, so this goes by the traces of training.

    Text names only the columns that it tests, has no clusters, and cannot say that a column had
    no missing values. A forest has no text to be typed in.
    """
    if document["kind"] == "list":
        rules, columns = document["model"]["rules"], document["columns"]
        tested = {condition["column"] for rule in rules for condition in rule["if"]}
        document["model"]["provenance"] = {
            "learned": any("cluster" in rule for rule in rules)
            or not all(column.get("had_missing") for column in columns)
            or len(tested) < len(columns)
        }


def _mark_falling(document: dict[str, Any]) -> None:
    """In version 2, a list fell if it was learned with an event, and not edited or recounted."""
    model = document["model"]
    if document["kind"] == "list" and "event" in model and not model.get("recounted"):
        facts = model.setdefault("provenance", {})
        facts["is_falling"] = facts.get("learned", True) and "shares" in model["else"]


def _map_scalars(node: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(node, list) and node and isinstance(node[0], dict):
        return [_map_scalars(child, convert) for child in node]
    if not isinstance(node, dict):
        return node
    mapped = {}
    for key, child in node.items():
        if key not in _SCALAR_KEYS:
            mapped[key] = _map_scalars(child, convert)
        elif isinstance(child, list | tuple):
            mapped[key] = list(map(convert, child))
        else:
            mapped[key] = convert(child)
    return mapped
