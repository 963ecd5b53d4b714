"""Brings files of format versions 1 and 2 up to the present one."""

from collections.abc import Sequence
from typing import Any

from cuboidrules.export.errors import excerpt, require
lazy from cuboidrules.models.nearest import MOST_ROWS_IN_RECORD


def upgrade(document: dict[str, Any], version: int) -> None:
    """Add what that version left unsaid, to a document that has passed the schema."""
    model, columns, is_list = document["model"], document["columns"], document["kind"] == "list"
    if version == 1 and is_list:
        model["provenance"] = {"learned": _looks_learned(model["rules"], columns)}
    # In version 2, a list fell if it was learned with an event, and not edited or recounted.
    if version == 2 and is_list and "event" in model and not model.get("recounted"):
        facts = model.setdefault("provenance", {})
        facts["is_falling"] = facts.get("learned", True) and "shares" in model["else"]
    for cluster in model.get("clusters", ()):
        if (cuboid := cluster.get("cuboid")) is not None:
            require(len(cuboid) == len(columns), "a cuboid needs one component for each column")
            cluster["if"] = tuple(map(_condition, columns, cuboid, strict=True))
            if cluster["rows"] <= MOST_ROWS_IN_RECORD:
                cluster["record"] = True


def _looks_learned(rules: Sequence[dict[str, Any]], columns: Sequence[dict[str, Any]]) -> bool:
    """Text has no clusters, names only the columns that it tests, and cannot rule out gaps."""
    tested = {condition["column"] for rule in rules for condition in rule["if"]}
    return (
        any("cluster" in rule for rule in rules)
        or not all(column.get("had_missing") for column in columns)
        or len(tested) < len(columns)
    )


def _condition(column: dict[str, Any], component: tuple[Any, ...]) -> dict[str, Any]:
    """Version 1 stored two bounds or the positions of symbols, and a last null for missing."""
    subject = f"a component of column {excerpt(column['name'])!r}"
    has_gap, symbols = component[-1] is None, column.get("symbols", ())
    numbers = component[:-1] if has_gap else component
    require(None not in numbers, f"{subject} has null before its end")
    if not numbers:
        return {"column": column["name"], "missing": True}
    condition = {"column": column["name"]} | ({"or_missing": True} if has_gap else {})
    if column["kind"] != "nominal":
        is_pair = len(numbers) == 2 and numbers[0] <= numbers[1]
        require(is_pair, f"{subject} is not a lower and an upper bound")
        return condition | {">=": numbers[0], "<=": numbers[1]}
    codes, n_codes = set(numbers), len(symbols) + column.get("has_unlisted", False)
    require(codes <= set(range(n_codes)), f"{subject} has an unknown symbol")
    is_open = len(symbols) in codes  # That code stands for all unlisted symbols.
    listed = tuple(symbol for code, symbol in enumerate(symbols) if (code in codes) != is_open)
    return condition | {"not_in" if is_open else "in": listed}
