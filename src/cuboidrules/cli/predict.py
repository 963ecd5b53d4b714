"""`cuboidrules predict` and `what-if`, which add a model's answers to a table."""

import re
from typing import Annotated, Any

import typer
lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa

from cuboidrules.cli import flags
from cuboidrules.cli.flags import option
from cuboidrules.cli.models import find_label, load_model
from cuboidrules.cli.outputs import Added, check_paths
lazy from cuboidrules import ClusterRules, RuleList, Scorecard
lazy from cuboidrules.analysis.carrying import is_counted, reported_class
lazy from cuboidrules.analysis.what_if.limits import flag_field
lazy from cuboidrules.cli.learners import read_directions
lazy from cuboidrules.cli.new_rows import add_columns
lazy from cuboidrules.models.literals import read_bare, read_time
lazy from cuboidrules.models.ordering import rarer_class
lazy from cuboidrules.tables.words import find_name


def predict(
    model: flags.Model,
    table: flags.File,
    out: flags.TableOut = None,
    explain: Annotated[
        bool, typer.Option("--explain", "--reasons", help="Add each row's reasons, in words.")
    ] = False,
    n_reasons: Annotated[
        int | None, option("N", "How many reasons a scorecard gives; by default 3.", min=1)
    ] = None,
    interval: Annotated[
        float | None, option("COVERAGE", "Add a regression's range for each row, such as 0.9.")
    ] = None,
) -> None:
    """Add each row's prediction, probability, and rule or points to a table."""
    check_paths({"a table": out}, table.data, model)
    saved = load_model(model)
    if explain or interval is not None:
        saved.require_printed("--explain" if explain else "--interval")
    if n_reasons:
        saved.require_scorecard("--n-reasons")

    def results(frame: pd.DataFrame) -> Added:
        added = _answers(saved.rules, frame, interval)
        if explain or n_reasons:
            explained = saved.rules.explain(frame, *([n_reasons] if n_reasons else []))
            # The rows' own values come after the flags, and may have any names.
            added |= explained.loc[:, :"flags"].filter(regex="^reason|^flags").items()
        return added

    add_columns(saved, table, out, results)


def _answers(rules: Any, frame: pd.DataFrame, coverage: float | None) -> dict[str, Any]:
    """The prediction, then how sure it is, and then what gave it."""
    table, details = rules._read(frame), {}
    if isinstance(rules, ClusterRules):
        details = dict(rules.explain(frame)[["prediction", "cluster", "distance"]])
    elif isinstance(rules, RuleList):
        details = {"rule": rules.apply(table)}
    elif isinstance(rules, Scorecard) and rules.points_for is not None:
        details = {"points": rules.points(table)}
    elif isinstance(rules, Scorecard) and rules.classes:
        by_class = zip(rules.classes, rules.points(table).T, strict=True)
        details = {f"points_{label}": points for label, points in by_class}
    predicted = details["prediction"] if "prediction" in details else rules.predict(table)
    added = {"prediction": predicted}
    if coverage is not None:
        added |= rules.predict_interval(frame, coverage).items()
    # A list from text has no probabilities until it is counted.
    if rules.classes and (not isinstance(rules, RuleList) or is_counted(rules)):
        shares = rules.predict_proba(table)
        if len(rules.classes) == 2:
            event = _event_position(rules)
            added[f"probability_{rules.classes[event]}"] = shares[:, event]
        else:
            codes = pd.Index(rules.classes).get_indexer(predicted)
            added["share"] = shares[np.arange(len(codes)), codes]
    return added | details


def _event_position(rules: Any) -> int:
    """Of two classes, that of the event, or else of the rarer."""
    if isinstance(rules, ClusterRules):
        shares = np.eye(2)[rules.targets] if rules.shares is None else rules.shares
        return rarer_class(rules.n_rows @ shares)
    return reported_class(rules if isinstance(rules, RuleList | Scorecard) else rules[0])


def what_if(
    model: flags.Model,
    table: flags.File,
    to: Annotated[str | None, option("CLASS", "The class to get; by default any other.")] = None,
    fixed: Annotated[
        list[str] | None, option("COLUMNS", "Columns that cannot change: a,b.")
    ] = None,
    directions: Annotated[
        list[str] | None, option("COLUMN=1|-1", "Columns that only rise or fall: age=1,debt=down.")
    ] = None,
    bounds: Annotated[
        list[str] | None, option("COLUMN=LOW:HIGH", "Limits of new values: income=0:9000,age=:70.")
    ] = None,
    out: flags.TableOut = None,
) -> None:
    """Add the least change that would give each row another class."""
    check_paths({"a table": out}, table.data, model)
    saved = load_model(model)
    saved.require_printed("what-if")
    rules, known = saved.rules, list(saved.rules._fields)
    label = None if to is None else find_label(to, rules.classes, "--to")
    entries = ([entry] if entry in known else entry.split(",") for entry in fixed or ())
    kept = [find_name(name, known) for names in entries for name in names]
    ways = read_directions(directions, known, "--directions")
    spans = flags.pairs(bounds, "--bounds", "income=0:9000")
    limits = {find_name(name, known, "input column"): _ends(span) for name, span in spans}

    def results(frame: pd.DataFrame) -> Added:
        found = rules.what_if(frame, label, kept, ways, limits)
        predictions = pa.array(rules.predict(frame))
        return {
            "prediction": predictions,
            "to": pa.array(found["to"], predictions.type, from_pandas=True),
            "changes": found["description"].astype("str"),
            **found[["distance", "probability"]],
        }

    members = [flag_field(name) for group in rules.provenance.one_hot for name in group.columns]
    add_columns(saved, table, out, results, helpful=members)


def _ends(span: str) -> list[Any]:
    """Of `LOW:HIGH`. An open end is None."""
    splits = [(span[: at.start()], span[at.end() :]) for at in re.finditer(":", span)]
    if len(splits) > 1:  # A clock has colons of its own.
        splits = [ends for ends in splits if all(map(read_time, filter(None, ends)))]
    if len(splits) != 1:
        raise ValueError(f"--bounds takes a form like income=0:9000, not {span!r}.")
    return [read_bare(end) if end else None for end in map(str.strip, splits[0])]
