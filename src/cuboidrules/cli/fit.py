"""`cuboidrules fit`."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

import cuboidrules
from cuboidrules.cli import scoring
from cuboidrules.cli.deciding import decided
from cuboidrules.cli.display import fixed, frame_text, note, percent, progress, table_text
from cuboidrules.cli.examples import Examples, read_examples
from cuboidrules.cli.flags import Decision, Learning
from cuboidrules.cli.learners import cuboid_learner, fixed_rules_file
from cuboidrules.cli.models import model_json, model_text
from cuboidrules.cli.outputs import check_outputs, save_text
from cuboidrules.cli.score_table import score_rows
from cuboidrules.estimators.folds import Fold, fit_on, quietly
from cuboidrules.files.options import ReadOptions
from cuboidrules.tables.words import counted
from cuboidrules.views.plots import named_importances
from cuboidrules.views.scores import Validation
lazy from cuboidrules.views.report import report_html


@dataclass(frozen=True)
class Wanted:
    """The model to fit, and what to make of it."""

    model: str
    lists: int | None
    cv: int | None
    size_path: bool
    importances: bool
    stability: bool
    out: str | None
    report: str | None
    include_rows: bool
    decision: Decision

    def check(self) -> None:
        of_printed = {"report": self.report, "stability": self.stability, **self.decision.given}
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


def run(data: str, options: ReadOptions, learning: Learning, wanted: Wanted) -> None:
    wanted.check()
    check_outputs(
        [wanted.out, wanted.report],
        [data, *filter(None, [fixed_rules_file(learning)])],
        ["JSON", "HTML"],
    )
    examples, habits = read_examples(data, options, learning)
    estimator, unused = cuboid_learner(wanted.model, examples, learning, wanted.lists)
    if unused:
        raise ValueError(f"{unused[0]} does not apply to {type(estimator).__name__}.")

    start = time.perf_counter()
    with progress("Fitting"):
        fitted = fit_on(estimator, examples.X, examples.y, examples.weights, examples.groups)
    rules = decided(fitted.rules_, wanted.decision)
    note(
        f"Fitted {counted(rules.n_conditions, 'condition')} in {time.perf_counter() - start:.1f} s."
    )
    saved = wanted.out and model_json(rules, habits, wanted.include_rows)
    print(model_text(rules, wanted.include_rows), flush=True)
    if saved:
        save_text(saved, wanted.out)

    found: dict[str, Any] = {}
    if wanted.cv != 0 and len(examples.y) > 1:
        folds, method = scoring.choose_folds(examples, wanted.cv, learning.seed)
        found["validation"] = _validate(estimator, examples, folds, method, wanted)
        if wanted.size_path:
            found["size_path"] = _size_path(estimator, examples, folds)
            if wanted.decision.given:
                print("# These accuracies are without the cut-off.")
    if wanted.importances:
        shares = named_importances(fitted).sort_values(ascending=False, kind="stable")
        rows = [(str(name), percent(share)) for name, share in shares.items()]
        _print_comment(table_text(["column", "importance"], rows))
    if wanted.stability:
        found["stability"] = _stability(fitted, examples, learning)
    if wanted.report:
        with progress("Drawing the report"):
            page = report_html(
                rules,
                examples.X,
                examples.y,
                sample_weight=examples.weights,
                held_out=False,
                settings=list(_settings(learning)),
                **found,
            )
        save_text(page, wanted.report)


def _print_comment(text: str) -> None:
    """As comments, so that the whole output reads back as rules."""
    print("", *(f"# {line}" for line in text.splitlines()), sep="\n", flush=True)


def _validate(
    estimator: Any, examples: Examples, folds: list[Fold], method: str, wanted: Wanted
) -> Validation | None:
    """Each fold chooses its cut-off afresh, from its own training rows."""
    try:
        with progress("Scoring", len(folds)) as advance:
            trials = scoring.trials(
                estimator, examples, folds, advance, lambda f: decided(f.rules_, wanted.decision)
            )
            outcomes = [trial.outcome for trial in trials]
    except ValueError as error:  # Settings that suit the table may not suit a part of it.
        note(f"No scores, as a fold could not be fitted: {error}")
        return None
    name = "rules" if wanted.model == "list" else wanted.model
    has_event = getattr(estimator, "pos_label", None) is not None
    headings, rows = score_rows({name: outcomes}, examples, has_event)
    _print_comment(table_text([method, *headings], rows))
    return Validation(method, outcomes)


def _size_path(estimator: Any, examples: Examples, folds: list[Fold]) -> pd.DataFrame:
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


def _stability(fitted: Any, examples: Examples, learning: Learning) -> pd.DataFrame:
    refit = partial(
        cuboidrules.rule_stability,
        sample_weight=examples.weights,
        groups=examples.groups,
        random_state=learning.seed,
    )
    with progress("Refitting on resamples"):
        frame = quietly(refit, fitted, examples.X, examples.y)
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
    limits: dict[str, Any] = {
        "max-rules": learning.max_rules,
        "max-conditions": learning.max_conditions,
    }
    limits |= {"penalty": learning.penalty}
    if given := [f"--{flag} {value:g}" for flag, value in limits.items() if value is not None]:
        yield f"The size was set by {' '.join(given)}."
