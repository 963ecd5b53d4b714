"""`cuboidrules evaluate`."""

from typing import Any

import pandas as pd

from cuboidrules.cli.display import (
    figure,
    fixed,
    frame_text,
    note,
    percent,
    progress,
    table_text,
    whole,
)
from cuboidrules.cli.examples import Examples, with_targets
from cuboidrules.cli.models import is_printed, load_model, model_json, require_printed
from cuboidrules.cli.new_rows import NewRows, read_new_rows
from cuboidrules.cli.outputs import check_outputs, save_text
from cuboidrules.cli.score_table import score_rows
from cuboidrules.files.options import ReadOptions
from cuboidrules.tables.words import counted, listed
from cuboidrules.views.scores import outcome_of
from cuboidrules.views.summary import Summary, summarize


def run(
    model: str,
    data: str,
    options: ReadOptions,
    target: str | None,
    weight: str | None,
    report: str | None,
    recount: str | None,
) -> None:
    check_outputs([report, recount], [model, data], ["HTML", "JSON"])
    rules, options = load_model(model, options)
    if report or recount:
        require_printed(rules, "--report" if report else "--recount")
    if not (target or rules.target):
        raise ValueError("These rules do not name their target. Pass --target COLUMN.")
    examples = _labelled(rules, read_new_rows(rules, data, options, target or rules.target, weight))
    X, y, weights = examples.X, examples.y, examples.weights

    if is_printed(rules):
        summary = summarize(rules, X, y, weights)
        assert summary.shown
        _print_scores("rules", summary.shown.outcome, examples, rules.event is not None)
        print(f"\n{_rule_table(summary, summary.shown.figures)}")
    else:
        classes = rules.classes and tuple(
            dict.fromkeys([*rules.classes, *(examples.classes or ())])
        )
        _print_scores("model", outcome_of(rules, X, y, weights, classes), examples, False)
    if recount:
        save_text(model_json(rules.recount(X, y, weights), options.habits), recount)
    if report:
        with progress("Drawing the report"):
            page = rules.to_html(X, y, sample_weight=weights)
        save_text(page, report)


def _labelled(rules: Any, rows: NewRows) -> Examples:
    """The rows that have a target."""
    assert rows.y is not None
    examples = with_targets(Examples(rows.X, rows.y, rows.weights, rules.classes is not None))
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


def _print_scores(name: str, outcome: Any, examples: Examples, has_event: bool) -> None:
    headings, rows = score_rows({name: [outcome]}, examples, has_event)
    print(table_text([counted(len(examples.y), "row"), *headings], rows))


def _rule_table(summary: Summary, frame: pd.DataFrame) -> str:
    frame, earlier = frame.reset_index(), summary.earlier_name
    rate = "rate"
    if summary.event is not None:
        rate = f"rate of {frame.pop('rate_of').iloc[0]}"
        # Beside a named event, or one THEN for all, precision would be about the wrong class.
        if summary.model.event is not None or ("then" in frame and frame["then"].nunique() == 1):
            frame = frame.drop(columns=["precision", "recall"], errors="ignore")
    for name in {"precision", "rate"} & set(frame):
        ends = zip(frame[f"{name}_low"], frame[f"{name}_high"], strict=True)
        frame[f"{name}_ends"] = [_interval(low, high) for low, high in ends]
    columns: Any = [
        ("rule", "rule", "{}".format),
        ("then", "then", str),
        *((name, name, figure) for name in frame if name.startswith("points")),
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
        *(
            [("rows alone", "rows_alone", whole), ("rate alone", "rate_alone", percent)]
            * ("then" in frame)
        ),
        ("conditions", "conditions", str),
    ]
    return frame_text(frame, columns)


def _interval(low: float, high: float) -> str:
    decimals = int(high < 0.1)
    return f"{low:.{decimals}%} to {high:.{decimals}%}" if high >= 0 else "-"
