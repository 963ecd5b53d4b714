"""Saved models: the rules, and the habits of the file that they were learned from."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

import cuboidrules
from cuboidrules.cli.advice import in_flags
from cuboidrules.cli.inputs import require_file
from cuboidrules.export.loading import from_json, from_text
from cuboidrules.files.decoding import read_text
from cuboidrules.files.options import Habits, ReadOptions
from cuboidrules.models.figures import own_counts
from cuboidrules.models.printed import PrintedModel
from cuboidrules.tables.schema import Field
from cuboidrules.tables.words import find_name

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".arff", ".dta", ".sas7bdat", ".xpt")


def model_json(rules: Any, habits: Habits, include_rows: bool = False) -> str:
    document = json.loads(rules.to_json(**_row_setting(rules, include_rows)))
    if noted := {name: value for name, value in asdict(habits).items() if value}:
        document["file"] = noted
    return json.dumps(document, indent=1 if is_printed(rules) else None)


def model_text(rules: Any, include_rows: bool = False) -> str:
    lines = rules.to_text(**_row_setting(rules, include_rows)).split("\n")
    return "\n".join(in_flags(line) if line.startswith("#") else line for line in lines)


def _row_setting(rules: Any, include_rows: bool) -> dict[str, bool]:
    return {"include_rows": include_rows} if is_nearest(rules) else {}


def load_model(path: str, options: ReadOptions | None = None) -> tuple[Any, ReadOptions]:
    """The rules from JSON or text, and the options for reading a file as they knew it."""
    options = replace(options or ReadOptions(), scored=True)
    require_file(path)
    if path == "-":
        raise ValueError("The model must be a file. Only the table can come from standard input.")
    if path.lower().endswith(_TABLES):
        raise ValueError(f"{path} is a table. Name the model first, then the table.")
    try:
        text = read_text(Path(path))
    except UnicodeError:
        raise ValueError(f"{path} is no model: that is JSON or rules, as Unicode text.") from None
    try:
        if not (text.lstrip().startswith("{") or path.lower().endswith(".json")):
            return from_text(text), options
        rules = from_json(text)
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).splitlines()[0]}") from error
    return rules, replace(options, habits=Habits(**json.loads(text).get("file", {})))


def is_list(rules: Any) -> bool:
    return isinstance(rules, cuboidrules.RuleList)


def is_printed(rules: Any) -> bool:
    return isinstance(rules, PrintedModel)


def is_nearest(rules: Any) -> bool:
    return isinstance(rules, cuboidrules.ClusterRules)


def require_printed(rules: Any, feature: str) -> None:
    if not is_printed(rules):
        raise ValueError(f"{feature} needs a single list or a scorecard, not a forest or clusters.")


def used_fields(rules: Any) -> list[Field]:
    used = set(rules.columns)
    return [field for field in rules.schema.fields if field.name in used]


def find_label(text: str, classes: tuple[Any, ...] | None, flag: str) -> Any:
    """The class that a flag spells."""
    if classes is None:
        raise ValueError(f"{flag} names a class, but the target is a number.")
    labels = {str(label): label for label in classes}
    try:
        return labels[find_name(text, list(labels), "label")]
    except ValueError as error:
        raise ValueError(f"{flag}: {error}") from None


def event_position(rules: Any) -> int | None:
    """Of two classes, that of the event, or else of the rarer."""
    if len(rules.classes or ()) != 2:
        return None
    if is_nearest(rules):
        shares = np.eye(2)[rules.targets] if rules.shares is None else rules.shares
        totals = rules.n_rows @ shares
        return int(totals[1] <= totals[0])
    if not is_printed(rules):
        return event_position(rules[0])
    return rules.reported_class(own_counts(rules).sum(axis=0) if is_list(rules) else None)


def has_shares(rules: Any) -> bool:
    """Regression has none, and neither have rules from text until they are counted."""
    if rules.classes is None:
        return False
    return not is_list(rules) or all(rule.tally for rule in rules.all_rules)
