"""`cuboidrules evaluate` and `by-column`, which judge a saved model on later rows."""

from dataclasses import dataclass, replace
from typing import Annotated

import typer

from cuboidrules.cli import flags
from cuboidrules.cli.display import note, table_text
from cuboidrules.cli.models import SavedModel, load_model
from cuboidrules.cli.outputs import check_paths, save_frame, save_report, save_text
lazy from cuboidrules.analysis.by_column import by_column_frame
lazy from cuboidrules.cli.inputs import Rows
lazy from cuboidrules.cli.new_rows import read_new_rows
lazy from cuboidrules.cli.scoring import score_frame
lazy from cuboidrules.models.printed import PrintedModel
lazy from cuboidrules.tables.words import counted, listed
lazy from cuboidrules.views.review import Review
lazy from cuboidrules.views.rule_figures import points_headings
lazy from cuboidrules.views.scores import outcome_of
lazy from cuboidrules.views.summary import Summary, summarize


def evaluate(
    model: flags.Model,
    table: flags.Labelled,
    report: flags.Report = None,
    recount: Annotated[
        str | None, flags.option("FILE", "Save the rules as JSON, with this table's counts.")
    ] = None,
) -> None:
    """Score a model, and each of its rules, on a table with known answers."""
    check_paths({"a report": report, "JSON": recount}, model, table.data)
    saved = load_model(model)
    if report or recount:
        saved.require_printed("--report" if report else "--recount")
    X, y, weights, _, classes = rows = _labelled(saved, table)
    rules, heading = saved.rules, counted(len(y), "row")
    if not isinstance(rules, PrintedModel):
        outcome = outcome_of(rules, X, y, weights, classes)
        print(table_text(score_frame({"model": [outcome]}, rows, False), name=heading))
        return
    summary = summarize(rules, X, y, weights)
    assert summary.shown
    scores = score_frame(
        {"rules": [summary.shown.outcome]}, rows, rules.event is not None, summary.policy
    )
    print(table_text(scores, name=heading), _rule_table(summary), sep="\n\n")
    if recount:
        save_text(SavedModel(rules.recount(X, y, weights), saved.habits).to_json(), recount)
    if report:
        save_report(Review(summary), report)


def _labelled(saved: SavedModel, table: flags.Labelled) -> Rows:
    """The rows that have a target, with the model's classes and any others that they have."""
    if not (target := table.target or saved.rules.target):
        raise ValueError("These rules do not name their target. Pass --target COLUMN.")
    rows = read_new_rows(saved, replace(table, target=target)).with_targets()
    if (classes := saved.rules.classes) is None:
        return rows
    new = rows.y[rows.y.cat.codes >= len(classes)]
    if len(new) == len(rows.y):
        raise ValueError(
            f"The target {new.name!r} holds {listed(new.unique(), 3)}, but the rules predict "
            f"{listed(classes)}. Is it the right column?"
        )
    if len(new):
        note(f"The rules never predict {listed(new.unique())}: {counted(len(new), 'row')}.")
    return rows._replace(classes=(*classes, *new.unique()))


def _rule_table(summary: Summary) -> str:
    assert summary.shown
    frame, model = summary.shown.figures.reset_index(), summary.model
    is_list, points = not summary.is_card, points_headings(model)
    headings = points | {"rate_of": "class", "mean": "actual mean", "mae": "mean absolute error"}
    headings |= {f"training_{name}": f"{summary.earlier_name} {name}" for name in ("rate", "mean")}
    if summary.event is not None:
        headings["rate"], frame = f"rate of {summary.event_name}", frame.drop(columns="rate_of")
        # Beside a named event, or one THEN for all, precision would be about the wrong class.
        if is_list and (model.event is not None or frame["then"].nunique() == 1):
            frame = frame.drop(columns=["precision", "recall"])
    names = ["rule", "then", *points, "rows", "precision", "recall", "rate_of", "rate", "lift"]
    names += ["mean", "mae", "training_rate", "training_mean"]
    table = frame.filter([*names, *(["rows_alone", "rate_alone"] if is_list else []), "conditions"])
    if model.classes:
        name = "precision" if "precision" in table else "rate"
        ends = map(_interval, frame[f"{name}_low"], frame[f"{name}_high"], strict=True)
        table.insert(table.columns.get_loc(name) + 1, "95% interval", list(ends))
    return table_text(table, **headings)


def _interval(low: float, high: float) -> str:
    decimals = int(high < 0.1)
    return f"{low:.{decimals}%} to {high:.{decimals}%}" if high >= 0 else "-"


@dataclass(frozen=True)
class _OptionalFile(flags.Labelled):
    data: Annotated[
        str,
        typer.Argument(metavar="[DATA]", help="A table with known answers; by default, training."),
    ] = ""


def by_column(model: flags.Model, table: _OptionalFile, out: flags.TableOut = None) -> None:
    """Show each column's bands in a scorecard, with their points, rows and evidence."""
    if not table.data and (table.target or table.weight):
        raise ValueError("--target and --weight name columns of a table. Give it after the model.")
    check_paths({"a table": out}, table.data, model)
    saved = load_model(model)
    saved.require_scorecard("by-column")
    if table.data:
        rows = _labelled(saved, table)
        frame = by_column_frame(saved.rules, rows.X, rows.y, rows.weights)
    else:
        frame = saved.rules.by_column()
    if out:
        save_frame(frame, out)
    if out != "-":
        print(table_text(frame))
