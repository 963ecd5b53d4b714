"""Saved models, and `cuboidrules decide`, `scale` and `export`, which need no table.

A saved model is the rules, and the habits of the file that they were learned from.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple
lazy import json

import typer

from cuboidrules.cli import flags
from cuboidrules.cli.advice import in_flags
from cuboidrules.cli.display import note
from cuboidrules.cli.flags import option
from cuboidrules.cli.outputs import check_paths, save_text
from cuboidrules.export.dialects import DIALECTS
from cuboidrules.files.options import Habits
lazy from cuboidrules import ClusterRules, RuleList, Scorecard, from_json
lazy from cuboidrules.export.grammar import is_scorecard
lazy from cuboidrules.export.outputs import needs_label
lazy from cuboidrules.files.decoding import read_text
lazy from cuboidrules.models.literals import read_number
lazy from cuboidrules.models.printed import PrintedModel
lazy from cuboidrules.tables.words import find_name, listed

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".arff", ".dta", ".sas7bdat", ".xpt")
_SETTINGS = {"sql": ("dialect", "output", "label", "quote"), "python": ("output", "label")}


class SavedModel(NamedTuple):
    rules: Any
    habits: Habits = Habits()
    include_rows: bool = False  # Whether a nearest-cuboid model may give away training rows.

    def to_json(self) -> str:
        document = json.loads(self.rules.to_json(**self._settings()))
        if noted := {name: value for name, value in asdict(self.habits).items() if value}:
            document["file"] = noted
        return json.dumps(document, indent=1 if isinstance(self.rules, PrintedModel) else None)

    def to_text(self) -> str:
        lines = self.rules.to_text(**self._settings()).split("\n")
        return "\n".join(in_flags(line) if line.startswith("#") else line for line in lines)

    def require_printed(self, feature: str) -> None:
        if not isinstance(self.rules, PrintedModel):
            raise ValueError(f"{feature} needs a list or a scorecard, not a forest or clusters.")

    def require_scorecard(self, feature: str) -> None:
        if not isinstance(self.rules, Scorecard):
            raise ValueError(f"{feature} needs a scorecard. Fit one with --model scorecard.")

    def _settings(self) -> dict[str, bool]:
        return {"include_rows": self.include_rows} if isinstance(self.rules, ClusterRules) else {}


def load_model(path: str) -> SavedModel:
    """From JSON or text."""
    if path == "-":
        raise ValueError("The model must be a file. Only the table can come from standard input.")
    if path.lower().endswith(_TABLES):
        raise ValueError(f"{path} is a table. Name the model first, then the table.")
    try:
        text = read_text(Path(path))
        if text.lstrip().startswith("{") or path.lower().endswith(".json"):
            return SavedModel(from_json(text), Habits(**json.loads(text).get("file", {})))
        return SavedModel((Scorecard if is_scorecard(text) else RuleList).from_text(text))
    except UnicodeError:
        raise ValueError(f"{path} is no model: that is JSON or rules, as Unicode text.") from None
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).splitlines()[0]}") from error


def find_label(text: str, classes: tuple[Any, ...] | None, flag: str) -> Any:
    """The class that a flag spells."""
    if classes is None:
        raise ValueError(f"{flag} names a class, but the target is a number.")
    labels = {str(label): label for label in classes}
    try:
        return labels[find_name(text, list(labels), "label")]
    except ValueError as error:
        raise ValueError(f"{flag}: {error}") from None


def decide(model: flags.Model, decision: flags.Decision, out: flags.ModelOut = None) -> None:
    """Choose a model's cut-off, by a threshold, by costs or by a budget."""
    if decision == flags.Decision():
        raise ValueError("Pass one of --threshold, --costs and --budget.")
    check_paths({"JSON": out}, model)
    saved = load_model(model)
    saved.require_printed("decide")
    _show_and_save(SavedModel(decided(saved.rules, decision), saved.habits), out)


def scale(
    model: flags.Model,
    points: Annotated[float, option("X", "The total at --odds.")] = 600,
    odds: Annotated[float, option("X", "The odds against the event at --points.")] = 50,
    double: Annotated[float, option("X", "So many more points double the odds.")] = 20,
    out: flags.ModelOut = None,
) -> None:
    """Put a scorecard of two classes on a lender's scale, where higher is safer."""
    check_paths({"JSON": out}, model)
    saved = load_model(model)
    saved.require_scorecard("scale")
    _show_and_save(SavedModel(saved.rules.scaled(points, odds, double), saved.habits), out)


def _show_and_save(saved: SavedModel, out: str | None) -> None:
    if out != "-":
        print(saved.to_text())
    if out:
        save_text(saved.to_json(), out)


def decided(rules: Any, decision: flags.Decision) -> Any:
    """The model with the cut-off that the flags choose, if they choose one."""
    given = flags.given(vars(decision))
    if decision.costs:
        entries = flags.pairs(decision.costs, "--costs", "bad=5,good=1")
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
        option(None, "For SQL and Python: what to compute; label by default. where is for SQL."),
    ] = None,
    label: Annotated[str | None, option("CLASS", "The class whose share proba gives.")] = None,
    quote: Annotated[
        bool | None,
        option(None, "For SQL: quote all names (the default), or only those that need it."),
    ] = None,
    out: Annotated[str | None, option("FILE", "Write to a file.", "--out", "-o")] = None,
    include_rows: flags.IncludeRows = False,
) -> None:
    """Print a model as text, SQL, Python or PMML, or save its tables as a workbook."""
    settings = flags.given({"dialect": dialect, "output": output, "label": label, "quote": quote})
    for name in settings:
        if name not in _SETTINGS.get(to, ()):
            raise ValueError(f"--{name} does not apply to --to {to}.")
    if to == "excel" and out in (None, "-"):
        raise ValueError("--to excel writes a workbook, so it needs --out FILE.xlsx.")
    check_paths({"a workbook" if to == "excel" else "text": out}, model)
    saved = load_model(model)._replace(include_rows=include_rows)
    if to == "text":
        save_text(saved.to_text(), out)
        return
    saved.require_printed(f"--to {to}")
    rules, classes = saved.rules, saved.rules.classes or ()
    if to == "excel":
        rules.to_excel(out)
        note(f"Wrote {out}.")
        return
    if label is not None and classes:
        settings = {"output": "proba", **settings, "label": find_label(label, classes, "--label")}
    elif needs_label(rules) and (output == "proba" or (output == "points" and len(classes) > 2)):
        raise ValueError(f"--output {output} needs --label CLASS, one of {listed(classes)}.")
    save_text(getattr(rules, f"to_{to}")(**settings), out)
