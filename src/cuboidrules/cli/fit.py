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
from cuboidrules.cli.display import note, progress, table_text
from cuboidrules.cli.flags import Decision, Learning, option
from cuboidrules.cli.models import SavedModel, decided
from cuboidrules.cli.outputs import check_paths, save_report, save_text
lazy from cuboidrules.cli import scoring
lazy from cuboidrules.cli.inputs import Rows, read_examples
lazy from cuboidrules.cli.learners import cuboid_learner, fixed_rules_file
lazy from cuboidrules.estimators.folds import Fold, fit_on, quietly
lazy from cuboidrules.tables.words import counted
lazy from cuboidrules.views.plots import named_importances
lazy from cuboidrules.views.review import Review
lazy from cuboidrules.views.scores import Outcome, Validation
lazy from cuboidrules.views.summary import summarize

_PRINTED = ("list", "scorecard")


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
        of_printed = {"report": self.report, "stability": self.stability, **vars(decision)}
        for flag, value in of_printed.items():
            if value is not None and value is not False and self.model not in _PRINTED:
                raise ValueError(f"--{flag} needs --model list or scorecard.")
        for flag, value in {"size-path": self.size_path, "importances": self.importances}.items():
            if value and self.model == "nearest":
                raise ValueError(f"--{flag} needs --model list, scorecard or forest.")
        if self.size_path and self.cv == 0:
            raise ValueError("--size-path scores on unseen rows, so it cannot go with --cv 0.")
        if "-" in (self.out, self.report):
            raise ValueError("fit prints its rules, so --out and --report need a file name.")


def fit(learning: Learning, request: Request, decision: Decision, table: flags.Table) -> None:
    """Learn rules, and print them with their scores on unseen rows."""
    request.check(decision)
    outputs = {"JSON": request.out, "a report": request.report}
    check_paths(outputs, table.data, fixed_rules_file(learning))
    rows, habits = read_examples(table, learning)
    estimator, unused = cuboid_learner(request.model, rows, learning, request.lists)
    if unused:
        raise ValueError(f"{unused[0]} does not apply to {type(estimator).__name__}.")
    if request.model == "list" and decision.budget not in (None, 0, 1):
        # A list is learned for its budget. Other models only choose their cut-off by it.
        estimator, decision = estimator.set_params(budget=decision.budget), Decision()

    start = time.perf_counter()
    with progress("Fitting"):
        fitted = fit_on(estimator, rows.X, rows.y, rows.weights, rows.groups)
    rules = decided(fitted.rules_, decision)
    seconds = time.perf_counter() - start
    note(f"Fitted {counted(rules.n_conditions, 'condition')} in {seconds:.1f} s.")
    saved = SavedModel(rules, habits, request.include_rows)
    document = request.out and saved.to_json()  # It may be refused, and then nothing is printed.
    print(saved.to_text(), flush=True)
    if document:
        save_text(document, request.out)

    rows = rows._replace(classes=rules.classes)  # Not those that only rows of no weight have.
    validation = path = None
    if request.cv != 0 and len(rows.y) > 1:
        folds, method = scoring.choose_folds(rows, request.cv, learning.seed)
        if outcomes := _fold_outcomes(estimator, rows, folds, decision):
            name = "rules" if request.model == "list" else request.model
            policy = summarize(rules).policy if request.model in _PRINTED else None
            scores = scoring.score_frame({name: outcomes}, rows, bool(learning.pos_label), policy)
            _print_comment(scores, name=method)
            validation = Validation(method, outcomes)
        if request.size_path:
            path = _size_path(estimator, rows, folds)
            if decision != Decision():
                print("# These accuracies are without the cut-off.")
    if request.importances:
        shares = named_importances(fitted).sort_values(ascending=False, kind="stable")
        _print_comment(pd.DataFrame({"column": shares.index, "importance": shares.array}))
    stability = _stability(fitted, rows, learning.seed) if request.stability else None
    if request.report:
        summary = summarize(rules, rows.X, rows.y, rows.weights, held_out=False)
        review = Review(summary, stability, validation, _settings(learning))
        save_report(review, request.report, path)


def _print_comment(frame: pd.DataFrame, **headings: str) -> None:
    """As comments, so that the whole output reads back as rules."""
    lines = table_text(frame, **headings).splitlines()
    print("", *(f"# {line}" for line in lines), sep="\n", flush=True)


def _fold_outcomes(
    estimator: Any, rows: Rows, folds: list[Fold], decision: Decision
) -> list[Outcome]:
    """Each fold chooses its cut-off afresh, from its own training rows."""
    try:
        with progress("Scoring", len(folds)) as advance:
            trials = scoring.trials(
                estimator, rows, folds, advance, lambda fitted: decided(fitted.rules_, decision)
            )
            return [trial.outcome for trial in trials]
    except ValueError as error:  # Settings that suit the table may not suit a part of it.
        note(f"No scores, as a fold could not be fitted: {error}")
        return []


def _size_path(estimator: Any, rows: Rows, folds: list[Fold]) -> pd.DataFrame:
    with progress("Scoring other sizes"):
        path = cuboidrules.size_path(estimator, rows.X, rows.y, cv=folds)
    score, std = ("accuracy", "accuracy_std") if rows.classes else ("R²", "R²_std")
    names = {"penalty": "name", "n_rules": "rules", "n_conditions": "size"}
    names |= {"score": score, "score_std": std, "auc": "AUC"}
    shown = path.assign(penalty=path["penalty"].map("{:g}".format)).filter(names)
    _print_comment(shown.rename(columns=names), name="--penalty", size="conditions", **{std: "std"})
    return path


def _stability(fitted: Any, rows: Rows, seed: int) -> pd.DataFrame:
    X, y, weights, groups, _ = rows
    refit = partial(
        cuboidrules.rule_stability, sample_weight=weights, groups=groups, random_state=seed
    )
    with progress("Refitting on resamples"):
        frame = quietly(refit, fitted, X, y)
    shown = frame[["stability", "conditions"]].reset_index(names="name")
    _print_comment(shown, name="rule", stability="recurs")
    return frame


def _settings(learning: Learning) -> Iterator[str]:
    """What the command knows, and the model does not."""
    if learning.weight:
        yield f"The sample weights are the column {learning.weight}."
    limits = {name: getattr(learning, name) for name in ("max_rules", "max_conditions", "penalty")}
    if given := [f"--{name} {value:g}" for name, value in flags.given(limits).items()]:
        yield f"The size was set by {' '.join(given).replace('_', '-')}."
