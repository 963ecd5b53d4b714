"""Saved models, and `cuboidrules decide`, `scale` and `export`, which need no table.

A saved model is the rules, and the habits of the file that they were learned from.
"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal
lazy import json

import typer

from cuboidrules.cli import flags
from cuboidrules.cli.advice import in_flags
from cuboidrules.cli.flags import Decision, option, pairs, with_flags
from cuboidrules.export.dialects import DIALECTS
from cuboidrules.files.options import Habits, ReadOptions
lazy from cuboidrules.cli.inputs import require_file
lazy from cuboidrules.cli.outputs import check_outputs, note_written, save_text
lazy from cuboidrules.export.grammar import is_scorecard
lazy from cuboidrules.export.loading import from_json
lazy from cuboidrules.export.outputs import needs_label
lazy from cuboidrules.files.decoding import read_text
lazy from cuboidrules.models.literals import read_number
lazy from cuboidrules.models.nearest import ClusterRules
lazy from cuboidrules.models.printed import PrintedModel
lazy from cuboidrules.models.rule_list import RuleList
lazy from cuboidrules.models.scorecard import Scorecard
lazy from cuboidrules.tables.schema import Field
lazy from cuboidrules.tables.words import find_name, listed

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".arff", ".dta", ".sas7bdat", ".xpt")
_SETTINGS = {"sql": ("dialect", "output", "label", "quote"), "python": ("output", "label")}


def model_json(rules: Any, habits: Habits, include_rows: bool = False) -> str:
    document = json.loads(rules.to_json(**_row_setting(rules, include_rows)))
    if noted := {name: value for name, value in asdict(habits).items() if value}:
        document["file"] = noted
    return json.dumps(document, indent=1 if isinstance(rules, PrintedModel) else None)


def model_text(rules: Any, include_rows: bool = False) -> str:
    lines = rules.to_text(**_row_setting(rules, include_rows)).split("\n")
    return "\n".join(in_flags(line) if line.startswith("#") else line for line in lines)


def _row_setting(rules: Any, include_rows: bool) -> dict[str, bool]:
    return {"include_rows": include_rows} if isinstance(rules, ClusterRules) else {}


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
            return (Scorecard if is_scorecard(text) else RuleList).from_text(text), options
        rules = from_json(text)
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).splitlines()[0]}") from error
    return rules, replace(options, habits=Habits(**json.loads(text).get("file", {})))


def require_printed(rules: Any, feature: str) -> None:
    if not isinstance(rules, PrintedModel):
        raise ValueError(f"{feature} needs a single list or a scorecard, not a forest or clusters.")


def require_scorecard(rules: Any, feature: str) -> None:
    if not isinstance(rules, Scorecard):
        raise ValueError(f"{feature} needs a scorecard. Fit one with --model scorecard.")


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


@with_flags(decision=Decision)
def decide(model: flags.Model, out: flags.ModelOut = None, *, decision: Decision) -> None:
    """Choose a model's cut-off, by a threshold, by costs or by a budget."""
    if not decision.given:
        raise ValueError("Pass one of --threshold, --costs and --budget.")
    check_outputs([out], [model], ["JSON"])
    rules, options = load_model(model)
    require_printed(rules, "decide")
    _show_and_save(decided(rules, decision), options.habits, out)


def scale(
    model: flags.Model,
    points: Annotated[float, option("X", "The total at --odds.")] = 600,
    odds: Annotated[float, option("X", "The odds against the event at --points.")] = 50,
    double: Annotated[float, option("X", "So many more points double the odds.")] = 20,
    out: flags.ModelOut = None,
) -> None:
    """Put a scorecard of two classes on a lender's scale, where higher is safer."""
    check_outputs([out], [model], ["JSON"])
    card, options = load_model(model)
    require_scorecard(card, "scale")
    _show_and_save(card.scaled(points, odds, double), options.habits, out)


def _show_and_save(rules: Any, habits: Habits, out: str | None) -> None:
    if out != "-":
        print(model_text(rules))
    if out:
        save_text(model_json(rules, habits), out)


def decided(rules: Any, decision: Decision) -> Any:
    """The model with the cut-off that the flags choose, if they choose one."""
    given = decision.given
    if "costs" in given:
        entries = pairs(given["costs"], "--costs", "bad=5,good=1")
        given["costs"] = {_mistake(key, rules.classes): _cost(cost) for key, cost in entries}
    return rules.decide(**given) if given else rules


def _mistake(text: str, classes: tuple[Any, ...] | None) -> Any:
    """A true class, or `TRUE:PREDICTED`."""
    true, colon, predicted = text.partition(":")
    if not colon or text in (classes or ()):
        return find_label(text, classes, "--costs")
    return find_label(true, classes, "--costs"), find_label(predicted, classes, "--costs")


def _cost(text: str) -> float:
    if (cost := read_number(text)) is None:
        raise ValueError(f"--costs takes numbers, as in bad=5,good=1, not {text!r}.")
    return cost


def export(
    model: flags.Model,
    to: Annotated[
        Literal["text", "sql", "python", "pmml", "excel"], typer.Option(help="The form.")
    ] = "text",
    dialect: Annotated[
        str | None, option("NAME", f"For SQL: {', '.join(DIALECTS)}. By default sqlite.")
    ] = None,
    output: Annotated[
        Literal["label", "proba", "rule", "points", "where"] | None,
        typer.Option(
            help="For SQL and Python: what to compute; label by default. where is for SQL."
        ),
    ] = None,
    label: Annotated[str | None, option("CLASS", "The class whose share proba gives.")] = None,
    quote: Annotated[
        bool | None,
        typer.Option(
            "--quote/--no-quote",
            help="For SQL: quote all names (the default), or only those that need it.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[str | None, option("FILE", "Write to a file.", "--out", "-o")] = None,
    include_rows: flags.IncludeRows = False,
) -> None:
    """Print a model as text, SQL, Python or PMML, or save its tables as a workbook."""
    given = {"dialect": dialect, "output": output, "label": label, "quote": quote}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    for name in settings:
        if name not in _SETTINGS.get(to, ()):
            raise ValueError(f"--{name} does not apply to --to {to}.")
    if to == "excel" and out in (None, "-"):
        raise ValueError("--to excel writes a workbook, so it needs --out FILE.xlsx.")
    check_outputs([out], [model], ["a workbook" if to == "excel" else "text"])
    rules, _ = load_model(model)
    if to == "text":
        save_text(model_text(rules, include_rows), out)
        return
    require_printed(rules, f"--to {to}")
    if to == "excel":
        rules.to_excel(out)
        note_written(out)
        return
    classes = rules.classes or ()
    if label is not None and classes:
        settings["label"] = find_label(label, classes, "--label")
        settings.setdefault("output", "proba")
    elif needs_label(rules) and (output == "proba" or (output == "points" and len(classes) > 2)):
        raise ValueError(f"--output {output} needs --label CLASS, one of {listed(classes)}.")
    save_text(getattr(rules, f"to_{to}")(**settings), out)
