"""The envelope that every kind of model shares in JSON: version, columns and labels.

To add a kind, describe its `model` in rules.schema.json, write it with `write_document`, and give
`cuboidrules.export.loading` a function that builds it from a `Document`.
"""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
lazy import jsonschema_rs
lazy from jsonschema_rs import ValidationError

from cuboidrules.export.errors import excerpt
from cuboidrules.export.json_labels import decode_classes, encode_classes
from cuboidrules.export.json_versions import (
    add_provenance,
    mark_falling,
    with_plain_integers,
    with_portable_integers,
)
from cuboidrules.tables.schema import Field, Kind, Schema, Symbol

FORMAT = "cuboidrules"
VERSION = 3
MAX_LENGTH = 200_000_000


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
        **({"classes": None} if classes is None else encode_classes(classes)),
        "model": model,
        "named": schema.named,
        "columns": [_encode_field(field) for field in schema.fields],
    }
    # ASCII, so that the text survives being saved and opened in any encoding.
    text = json.dumps(
        with_portable_integers(document), indent=indent, allow_nan=False, default=np.generic.item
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
    try:
        # Each version only adds to the last, so one schema checks all.
        document = with_portable_integers(document | ({"version": VERSION} if is_earlier else {}))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    _check_schema(document)
    document = with_plain_integers(document)
    if version == 1:
        add_provenance(document)
    if version == 2:
        mark_falling(document)

    fields = tuple(map(_decode_field, document["columns"]))
    require(_distinct([field.name for field in fields]), "two columns have the same name")
    stored = document["classes"]
    classes = None if stored is None else decode_classes(document)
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
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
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
    if "extent" in stored:
        lowest, highest = typed["extent"] = tuple(map(float, stored["extent"]))
        require(lowest <= highest, "the extent of a column ends before it starts")
    return Field(**(stored | typed))
