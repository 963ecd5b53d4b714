"""`cuboidrules fit`."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import typer
lazy import pandas as pd

import cuboidrules
from cuboidrules.cli import flags
from cuboidrules.cli.flags import Decision, Learning, option, table_flags, with_flags
from cuboidrules.files.options import ReadOptions
lazy from cuboidrules.cli import scoring
lazy from cuboidrules.cli.display import fixed, frame_text, note, percent, progress, table_text
lazy from cuboidrules.cli.inputs import LabelledRows, read_examples
lazy from cuboidrules.cli.learners import cuboid_learner, fixed_rules_file
lazy from cuboidrules.cli.models import decided, model_json, model_text
lazy from cuboidrules.cli.outputs import check_outputs, save_report, save_text
lazy from cuboidrules.estimators.folds import Fold, fit_on, quietly
lazy from cuboidrules.tables.words import counted
lazy from cuboidrules.views.plots import named_importances
lazy from cuboidrules.views.scores import Outcome, Validation


@dataclass(frozen=True)
class Request:
    """The model to fit, and what to make of it."""

    out: flags.ModelOut = None
    report: flags.Report = None
    cv: flags.Folds = None
    model: Annotated[
        Literal["list", "scorecard", "nearest", "forest"],
        option("KIND", "list (of rules), scorecard, nearest or forest."),
    ] = "list"
    lists: Annotated[int | None, option("N", "The number of lists in a forest.", min=1)] = None
    size_path: Annotated[
        bool, typer.Option("--size-path", help="Also score shorter and longer models.")
    ] = False
    importances: Annotated[
        bool, typer.Option("--importances", help="Also print each column's importance.")
    ] = False
    stability: Annotated[
        bool, typer.Option("--stability", help="Also tell how often each rule recurs in refits.")
    ] = False
    include_rows: flags.IncludeRows = False

    def check(self, decision: Decision) -> None:
        of_printed = {"report": self.report, "stability": self.stability, **decision.given}
        for flag, value in of_printed.items():
            if value is not None and value is not False and self.model not in ("list", "scorecard"):
                raise ValueError(f"--{flag} needs --model list or scorecard.")
        for flag, value in {"size-path": self.size_path, "importances": self.importances}.items():
            if value and self.model == "nearest":
                raise ValueError(f"--{flag} needs --model list, scorecard or forest.")
        if self.size_path and self.cv == 0:
            raise ValueError("--size-path scores on unseen rows, so it cannot go with --cv 0.")
        if "-" in (self.out, self.report):
            raise ValueError("fit prints its rules, so --out and --report need a file name.")


@with_flags(learning=Learning, request=Request, decision=Decision, options=table_flags)
def fit(
    data: flags.Data,
    *,
    learning: Learning,
    request: Request,
    decision: Decision,
    options: ReadOptions,
) -> None:
    """Learn rules, and print them with their scores on unseen rows."""
    request.check(decision)
    inputs = [data, *filter(None, [fixed_rules_file(learning)])]
    check_outputs([request.out, request.report], inputs, ["JSON", "a report"])
    examples, habits = read_examples(data, options, learning)
    estimator, unused = cuboid_learner(request.model, examples, learning, request.lists)
    if unused:
        raise ValueError(f"{unused[0]} does not apply to {type(estimator).__name__}.")
    if request.model == "list" and decision.budget not in (None, 0, 1):
        # A list is learned for its budget. Other models only choose their cut-off by it.
        estimator, decision = estimator.set_params(budget=decision.budget), Decision()

    start = time.perf_counter()
    with progress("Fitting"):
        fitted = fit_on(estimator, examples.X, examples.y, examples.weights, examples.groups)
    rules = decided(fitted.rules_, decision)
    seconds = time.perf_counter() - start
    note(f"Fitted {counted(rules.n_conditions, 'condition')} in {seconds:.1f} s.")
    saved = request.out and model_json(rules, habits, request.include_rows)
    print(model_text(rules, request.include_rows), flush=True)
    if saved:
        save_text(saved, request.out)

    found: dict[str, Any] = {}
    if request.cv != 0 and len(examples.y) > 1:
        folds, method = scoring.choose_folds(examples, request.cv, learning.seed)
        if outcomes := _fold_outcomes(estimator, examples, folds, decision):
            name = "rules" if request.model == "list" else request.model
            has_event = bool(learning.pos_label)
            headings, rows = scoring.score_rows({name: outcomes}, examples, has_event)
            _print_comment(table_text([method, *headings], rows))
            found["validation"] = Validation(method, outcomes)
        if request.size_path:
            found["size_path"] = _size_path(estimator, examples, folds)
            if decision.given:
                print("# These accuracies are without the cut-off.")
    if request.importances:
        shares = named_importances(fitted).sort_values(ascending=False, kind="stable")
        rows = [[str(name), percent(share)] for name, share in shares.items()]
        _print_comment(table_text(["column", "importance"], rows))
    if request.stability:
        found["stability"] = _stability(fitted, examples, learning.seed)
    if request.report:
        found |= {"sample_weight": examples.weights, "settings": list(_settings(learning))}
        save_report(rules, request.report, examples.X, examples.y, held_out=False, **found)


def _print_comment(text: str) -> None:
    """As comments, so that the whole output reads back as rules."""
    print("", *(f"# {line}" for line in text.splitlines()), sep="\n", flush=True)


def _fold_outcomes(
    estimator: Any, examples: LabelledRows, folds: list[Fold], decision: Decision
) -> list[Outcome]:
    """Each fold chooses its cut-off afresh, from its own training rows."""
    try:
        with progress("Scoring", len(folds)) as advance:
            trials = scoring.trials(
                estimator, examples, folds, advance, lambda f: decided(f.rules_, decision)
            )
            return [trial.outcome for trial in trials]
    except ValueError as error:  # Settings that suit the table may not suit a part of it.
        note(f"No scores, as a fold could not be fitted: {error}")
        return []


def _size_path(estimator: Any, examples: LabelledRows, folds: list[Fold]) -> pd.DataFrame:
    with progress("Scoring other sizes"):
        path = cuboidrules.size_path(estimator, examples.X, examples.y, cv=folds)
    heading, form = ("accuracy", percent) if examples.classifying else ("R²", fixed)
    columns: Any = [
        ("--penalty", "penalty", "{:<9g}".format),
        ("rules", "n_rules", "{:,.1f}".format),
        ("conditions", "n_conditions", "{:,.1f}".format),
        (heading, "score", form),
        ("std", "score_std", form),
        ("AUC", "auc", fixed),
    ]
    _print_comment(frame_text(path, columns))
    return path


def _stability(fitted: Any, examples: LabelledRows, seed: int) -> pd.DataFrame:
    X, y, weights, groups = examples.X, examples.y, examples.weights, examples.groups
    refit = partial(
        cuboidrules.rule_stability, sample_weight=weights, groups=groups, random_state=seed
    )
    with progress("Refitting on resamples"):
        frame = quietly(refit, fitted, X, y)
    columns: Any = [
        ("rule", "rule", str),
        ("recurs", "stability", percent),
        ("conditions", "conditions", str),
    ]
    _print_comment(frame_text(frame.reset_index(), columns))
    return frame


def _settings(learning: Learning) -> Iterator[str]:
    """What the command knows, and the model does not."""
    if learning.weight:
        yield f"The sample weights are the column {learning.weight}."
    limits = {
        "max-rules": learning.max_rules,
        "max-conditions": learning.max_conditions,
        "penalty": learning.penalty,
    }
    if given := [f"--{flag} {value:g}" for flag, value in limits.items() if value is not None]:
        yield f"The size was set by {' '.join(given)}."
