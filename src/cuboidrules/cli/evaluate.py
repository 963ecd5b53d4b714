"""`cuboidrules evaluate` and `by-column`, which judge a saved model on later rows."""

from typing import Annotated, Any

import typer
lazy import pandas as pd

from cuboidrules.cli import flags
from cuboidrules.cli.flags import file_flags, option, with_flags
from cuboidrules.files.options import ReadOptions
lazy from cuboidrules.analysis.by_column import by_column_frame
lazy from cuboidrules.cli.display import (
    figure,
    fixed,
    frame_text,
    note,
    percent,
    table_text,
    whole,
)
lazy from cuboidrules.cli.inputs import LabelledRows, with_targets
lazy from cuboidrules.cli.models import load_model, model_json, require_printed, require_scorecard
lazy from cuboidrules.cli.new_rows import read_new_rows
lazy from cuboidrules.cli.outputs import (
    check_outputs,
    check_table_output,
    save_frame,
    save_report,
    save_text,
)
lazy from cuboidrules.cli.scoring import score_rows
lazy from cuboidrules.models.printed import PrintedModel
lazy from cuboidrules.models.scorecard import Scorecard
lazy from cuboidrules.tables.words import counted, listed
lazy from cuboidrules.views.rule_figures import points_headings
lazy from cuboidrules.views.scores import outcome_of
lazy from cuboidrules.views.summary import Summary, summarize


@with_flags(options=file_flags)
def evaluate(
    model: flags.Model,
    data: flags.Data,
    target: flags.Target = None,
    weight: flags.Weight = None,
    report: flags.Report = None,
    recount: Annotated[
        str | None, option("FILE", "Save the rules as JSON, with this table's counts.")
    ] = None,
    *,
    options: ReadOptions,
) -> None:
    """Score a model, and each of its rules, on a table with known answers."""
    check_outputs([report, recount], [model, data], ["a report", "JSON"])
    rules, options = load_model(model, options)
    if report or recount:
        require_printed(rules, "--report" if report else "--recount")
    examples = _labelled(rules, data, options, target, weight)
    X, y, weights = examples.X, examples.y, examples.weights

    if isinstance(rules, PrintedModel):
        summary = summarize(rules, X, y, weights)
        assert summary.shown
        _print_scores("rules", summary.shown.outcome, examples, rules.event is not None)
        print(f"\n{_rule_table(summary, summary.shown.figures)}")
    else:
        labels = [*(rules.classes or ()), *(examples.classes or ())]
        classes = tuple(dict.fromkeys(labels)) or None
        _print_scores("model", outcome_of(rules, X, y, weights, classes), examples, False)
    if recount:
        save_text(model_json(rules.recount(X, y, weights), options.habits), recount)
    if report:
        save_report(rules, report, X, y, sample_weight=weights)


def _labelled(
    rules: Any, data: str, options: ReadOptions, target: str | None, weight: str | None
) -> LabelledRows:
    """The rows that have a target."""
    if not (target or rules.target):
        raise ValueError("These rules do not name their target. Pass --target COLUMN.")
    rows = read_new_rows(rules, data, options, target or rules.target, weight)
    assert rows.y is not None
    examples = with_targets(LabelledRows(rows.X, rows.y, rows.weights, rules.classes is not None))
    if examples.classifying:
        new = examples.y[examples.y.cat.codes >= len(rules.classes)]
        if len(new) == len(examples.y):
            raise ValueError(
                f"The target {new.name!r} holds {listed(new.unique(), 3)}, but the rules predict "
                f"{listed(rules.classes)}. Is it the right column?"
            )
        if len(new):
            note(f"The rules never predict {listed(new.unique())}: {counted(len(new), 'row')}.")
    return examples


def _print_scores(name: str, outcome: Any, examples: LabelledRows, has_event: bool) -> None:
    headings, rows = score_rows({name: [outcome]}, examples, has_event)
    print(table_text([counted(len(examples.y), "row"), *headings], rows))


def _rule_table(summary: Summary, frame: pd.DataFrame) -> str:
    frame, earlier = frame.reset_index(), summary.earlier_name
    rate, is_list = "rate", not isinstance(summary.model, Scorecard)
    if "then" in frame:  # A scorecard has one only for its knock-outs.
        frame["then"] = frame["then"].astype(object).fillna("")
    if summary.event is not None:
        rate, frame = f"rate of {summary.event_name}", frame.drop(columns="rate_of")
        # Beside a named event, or one THEN for all, precision would be about the wrong class.
        if summary.model.event is not None or (is_list and frame["then"].nunique() == 1):
            frame = frame.drop(columns=["precision", "recall"], errors="ignore")
    for name in {"precision", "rate"} & set(frame):
        ends = zip(frame[f"{name}_low"], frame[f"{name}_high"], strict=True)
        frame[f"{name}_ends"] = [_interval(low, high) for low, high in ends]
    alone = [("rows alone", "rows_alone", whole), ("rate alone", "rate_alone", percent)]
    columns: Any = [
        ("rule", "rule", "{}".format),
        ("then", "then", str),
        *((heading, name, figure) for name, heading in points_headings(summary.model).items()),
        ("rows", "rows", whole),
        ("precision", "precision", percent),
        ("95% interval", "precision_ends", "{}".format),
        ("recall", "recall", percent),
        ("class", "rate_of", str),
        (rate, "rate", percent),
        *([] if "precision" in frame else [("95% interval", "rate_ends", "{}".format)]),
        ("lift", "lift", lambda lift: fixed(lift, 2)),
        ("actual mean", "mean", figure),
        ("mean absolute error", "mae", figure),
        (f"{earlier} rate", "training_rate", percent),
        (f"{earlier} mean", "training_mean", figure),
        *(alone if is_list else []),
        ("conditions", "conditions", str),
    ]
    return frame_text(frame, columns)


def _interval(low: float, high: float) -> str:
    decimals = int(high < 0.1)
    return f"{low:.{decimals}%} to {high:.{decimals}%}" if high >= 0 else "-"


@with_flags(options=file_flags)
def by_column(
    model: flags.Model,
    data: Annotated[
        str | None,
        typer.Argument(metavar="[DATA]", help="A table with known answers; by default, training."),
    ] = None,
    target: flags.Target = None,
    weight: flags.Weight = None,
    out: flags.TableOut = None,
    *,
    options: ReadOptions,
) -> None:
    """Show each column's bands in a scorecard, with their points, rows and evidence."""
    if data is None and (target or weight):
        raise ValueError("--target and --weight name columns of a table. Give it after the model.")
    check_table_output(out, data or model, model)
    card, options = load_model(model, options)
    require_scorecard(card, "by-column")
    if data is None:
        frame = card.by_column()
    else:
        examples = _labelled(card, data, options, target, weight)
        frame = by_column_frame(card, examples.X, examples.y, examples.weights)
    if out:
        save_frame(frame, out)
    if out != "-":
        spellings: Any = {"column": str, "band": str, "points": figure, "rows": whole}
        spellings |= {"rate": percent, "woe": fixed, "iv": fixed, "mean": figure}
        print(frame_text(frame, [(name, name, spell) for name, spell in spellings.items()]))
