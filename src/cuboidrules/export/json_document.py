"""The envelope that every kind of model shares in JSON: version, columns and labels.

To add a kind, describe its `model` in rules.schema.json, write it with `write_document`, and give
`cuboidrules.export.loading` a function that builds it from a `Document` and its `model`.
"""

import dataclasses
import datetime
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
lazy import jsonschema_rs
lazy from jsonschema_rs import ValidationError

from cuboidrules.export.errors import excerpt, require
from cuboidrules.export.json_versions import upgrade
from cuboidrules.models.model import Model
from cuboidrules.tables.schema import Field, Kind, Schema, Symbol

FORMAT = "cuboidrules"
VERSION = 3
MAX_LENGTH = 200_000_000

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


class Document:
    """A file that has passed the schema. `model` is as JSON had it, with tuples for arrays."""

    def __init__(self, stored: dict[str, Any]) -> None:
        self.kind, self.target, self.model = stored["kind"], stored["target"], stored["model"]
        self.schema = Schema(tuple(map(_decode_field, stored["columns"])), stored["named"])
        self._fields = {field.name: field for field in self.schema.fields}
        require(len(self._fields) == len(self.schema.fields), "two columns have the same name")
        self.symbols = {name: set(field.symbols) for name, field in self._fields.items()}
        self.classes = stored["classes"] and distinct(_decode_classes(stored), "class")
        self._labels = dict(zip(stored["classes"] or (), self.classes or (), strict=True))

    def field(self, name: str) -> Field:
        if name not in self._fields:
            raise ValueError(f"column {excerpt(name)!r} is not among the columns")
        return self._fields[name]

    def label(self, stored: Any, subject: str) -> Any:
        """The class that JSON holds in this way. None stays None."""
        require(stored is None or stored in self._labels, f"{subject} is not one of the classes")
        return self._labels.get(stored)

    def output(self, stored: Any) -> Any:
        """A THEN: one of the classes, or a number."""
        if self.classes:
            return self.label(stored, "the output")
        require(is_float(stored), "the output of a regression must be a number")
        return float(stored)

    def per_class(self, stored: Sequence[float], name: str) -> tuple[float, ...]:
        fits = self.classes and len(stored) == len(self.classes)
        require(fits, f"{name} must have one number for each class")
        return tuple(map(float, stored))


def json_schema() -> dict[str, Any]:
    """Give the JSON Schema that every `to_json` meets and `from_json` enforces.

    Returns
    -------
    dict
        A schema of draft 2020-12.
    """
    return json.loads(files(__package__).joinpath("rules.schema.json").read_text("utf-8"))


def write_document(kind: str, stored: dict[str, Any], model: Model) -> str:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "kind": kind,
        "target": model.target,
        **(_encode_classes(model.classes) if model.classes else {"classes": None}),
        "model": stored,
        "named": model.schema.named,
        "columns": [_encode_field(field) for field in model.schema.fields],
    }
    indent = 2 if kind in ("list", "scorecard") else None  # The others are too long to read.
    # ASCII, so that the text survives being saved and opened in any encoding.
    text = json.dumps(document, indent=indent, allow_nan=False, default=lambda x: x.tolist())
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
    if type(version) is int and version >= 1:
        document["version"] = VERSION  # Each version only adds to the last: one schema checks all.
    try:
        _validator().validate(document)
    except ValidationError as error:
        place = excerpt("/".join(map(str, error.instance_path)))
        raise ValueError(f"at /{place}, {excerpt(error.message, 160)}") from None
    document = _native(document)
    upgrade(document, version)
    return Document(document)


def distinct(items: tuple[Any, ...], noun: str) -> tuple[Any, ...]:
    require(len(set(items)) == len(items), f"a {noun} is listed twice")
    return items


def is_float(stored: Any) -> bool:
    return type(stored) in (int, float) and abs(stored) <= sys.float_info.max


def without_none(entries: dict[str, Any]) -> dict[str, Any]:
    return {name: entry for name, entry in entries.items() if entry is not None}


def portable(scalars: Iterable[Any]) -> list[Any]:
    """Labels or symbols, with each that readers would round as `{"integer": "digits"}`."""
    return [
        {"integer": str(each)} if isinstance(each, int) and abs(each) > _LARGEST_PORTABLE else each
        for each in scalars
    ]


def _native(node: list[Any] | dict[str, Any]) -> Any:
    """The same with tuples, as models hold them, and with what `portable` wrapped as numbers."""
    if isinstance(node, list):
        return tuple([_native(each) if type(each) in (list, dict) else each for each in node])
    if isinstance(node.get("integer"), str):
        return int(node["integer"])
    return {key: _native(own) if type(own) in (list, dict) else own for key, own in node.items()}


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


def _encode_field(field: Field) -> dict[str, Any]:
    """Every property that is not at its default, so a new one needs only a line in the schema."""
    values = ((each, getattr(field, each.name)) for each in dataclasses.fields(Field))
    stored = {each.name: value for each, value in values if value != each.default}
    return stored | {"symbols": portable(field.symbols)} if field.symbols else stored


def _decode_field(stored: dict[str, Any]) -> Field:
    numbers = stored.keys() & {"special_values", "extent"}
    typed: dict[str, Any] = {name: tuple(map(float, stored[name])) for name in numbers}
    typed["kind"] = Kind(stored["kind"])
    field = Field(**stored | typed)
    distinct(field.symbols, "symbol")
    if field.special_values and field.kind is not Kind.NUMBER:
        raise ValueError("only numbers have special values")
    if field.extent and field.extent[0] > field.extent[1]:
        raise ValueError("the extent of a column ends before it starts")
    return field


def _encode_classes(classes: Sequence[Any]) -> dict[str, Any]:
    """The document's `classes`, and its `label_type` and `label_zone` where they are needed."""
    types = {type(label) for label in classes}
    first = classes[0]
    if len(types) == 1 and isinstance(first, np.generic) and first.dtype.kind in "biufUMm":
        kind = first.dtype.kind
        array = np.array(classes)
        stored = portable(array.astype({"M": str, "m": np.int64}.get(kind, array.dtype)).tolist())
        return {"classes": stored, "label_type": "str" if kind == "U" else array.dtype.name}

    labels = [label.item() if isinstance(label, np.generic) else label for label in classes]
    names = {type(label).__name__ for label in labels}
    if all(isinstance(label, Symbol) for label in labels):
        return {"classes": portable(labels)}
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
        return stored
    try:
        if name in _AS_TEXT:
            labels = [_AS_TEXT[name][1](text) for text in stored]
        else:
            with np.errstate(all="raise"):
                labels = list(np.array(stored, dtype=name))
        if "label_zone" in document:
            labels = [label.astimezone(ZoneInfo(document["label_zone"])) for label in labels]
        # Conversions are lenient: 1.5 would become 1, and "today" a date.
        faithful = _encode_classes(labels)["classes"] == portable(stored)
        faithful &= not pd.isna(labels).any()
    except ValueError, TypeError, ArithmeticError, AttributeError, LookupError, OSError:
        faithful = False
    require(faithful, f"its classes are not all labels of type {name}")
    return tuple(labels)


def stored_labels(classes: tuple[Any, ...] | None) -> dict[Any, Any]:
    """From each class to what JSON holds for it."""
    return dict(zip(classes, _encode_classes(classes)["classes"], strict=True)) if classes else {}
