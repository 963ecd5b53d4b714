"""What differs between the format's versions, and the migrations from earlier ones."""

from collections.abc import Callable
from typing import Any

_LARGEST_PORTABLE = 2**53  # Most JSON readers hold every number as a float64.
_SCALAR_KEYS = {"classes", "symbols", "in", "not_in", "then", "event", "points_for"}


def with_portable_integers(node: Any) -> Any:
    """Wrap each label and symbol that readers would round, as `{"integer": "digits"}`."""

    def wrap(value: Any) -> Any:
        is_large = isinstance(value, int) and abs(value) > _LARGEST_PORTABLE
        return {"integer": str(value)} if is_large else value

    return _map_scalars(node, wrap)


def with_plain_integers(node: Any) -> Any:
    """The inverse of `with_portable_integers`, on a document that the schema has passed."""
    return _map_scalars(node, lambda v: int(v["integer"]) if isinstance(v, dict) else v)


def add_provenance(document: dict[str, Any]) -> None:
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


def mark_falling(document: dict[str, Any]) -> None:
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
