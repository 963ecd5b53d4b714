"""`cuboidrules predict`."""

from typing import Annotated, Any

import typer
lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from cuboidrules.cli import flags
from cuboidrules.cli.flags import file_flags, option, with_flags
from cuboidrules.files.options import ReadOptions
lazy from cuboidrules.analysis.carrying import reported_class
lazy from cuboidrules.analysis.explanation import N_REASONS
lazy from cuboidrules.cli.adding import add_columns
lazy from cuboidrules.cli.models import load_model, require_printed, require_scorecard
lazy from cuboidrules.cli.outputs import Added, check_table_output
lazy from cuboidrules.models.nearest import ClusterRules
lazy from cuboidrules.models.ordering import rarer_class
lazy from cuboidrules.models.rule_list import RuleList
lazy from cuboidrules.models.scorecard import Scorecard

# Each row's place among the values, if not its own; the values by name; and class shares.
type _Results = tuple[pa.Array | None, dict[str, np.ndarray], np.ndarray | None]


@with_flags(options=file_flags)
def predict(
    model: flags.Model,
    data: flags.Data,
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
    *,
    options: ReadOptions,
) -> None:
    """Add each row's prediction, probability, and rule or points to a table."""
    check_table_output(out, data, model)
    rules, options = load_model(model, options)
    if explain or interval is not None:
        require_printed(rules, "--explain" if explain else "--interval")
    if n_reasons:
        require_scorecard(rules, "--n-reasons")

    def results(frame: pd.DataFrame) -> Added:
        added = _results(rules, frame, interval)
        return added | _reasons(rules, frame, n_reasons) if explain or n_reasons else added

    add_columns(rules, data, options, out, results)


def _results(rules: Any, frame: pd.DataFrame, coverage: float | None) -> dict[str, pa.Array]:
    """The prediction, then how sure it is, and then what gave it."""
    places, results, shares = (_by_rule if isinstance(rules, RuleList) else _by_row)(rules, frame)

    def cells(values: Any) -> pa.Array:
        array = pa.array(values, from_pandas=True)
        return array if places is None else pa.DictionaryArray.from_arrays(places, array)

    predictions = results.pop("prediction")
    added = {"prediction": cells(predictions)}
    if coverage is not None:
        added |= {
            name: pa.array(end) for name, end in rules.predict_interval(frame, coverage).items()
        }
    if shares is not None and (event := _event_position(rules)) is not None:
        added[f"probability_{rules.classes[event]}"] = cells(shares[:, event])
    elif shares is not None:
        codes = pd.Index(rules.classes).get_indexer(predictions)
        added["share"] = cells(shares[np.arange(len(codes)), codes])
    return added | {name: cells(values) for name, values in results.items()}


def _reasons(rules: Any, frame: pd.DataFrame, n_reasons: int | None) -> dict[str, pa.Array]:
    explained = rules.explain(frame, n_reasons) if n_reasons else rules.explain(frame)
    names = ["reason"]
    if isinstance(rules, Scorecard):
        names = [f"reason_{rank + 1}" for rank in range(n_reasons or N_REASONS)]
    return {name: pc.cast(pa.array(explained[name]), pa.string()) for name in (*names, "flags")}


def _by_rule(rules: Any, frame: pd.DataFrame) -> _Results:
    """Each rule's cells are made once. Rows only point to them."""
    results = {"prediction": rules._outputs, "rule": np.arange(len(rules) + 1)}
    deciding = pa.array(rules.apply(frame).astype(np.int32))
    # Rules from text have no shares until they are counted.
    has_shares = rules.classes and all(rule.tally for rule in rules._all_rules)
    return deciding, results, rules._shares if has_shares else None


def _by_row(rules: Any, frame: pd.DataFrame) -> _Results:
    """A scorecard has points, a nearest-cuboid model a cluster, and a forest neither."""
    table = rules._read(frame)
    if isinstance(rules, ClusterRules):
        explained = rules.explain(frame)
        results = {n: explained[n].to_numpy() for n in ("prediction", "cluster", "distance")}
    else:
        results = {"prediction": rules.predict(table)}
    if getattr(rules, "points_for", None) is not None:
        results["points"] = rules.points(table)
    elif hasattr(rules, "points") and rules.classes:
        by_class = zip(rules.classes, rules.points(table).T, strict=True)
        results |= {f"points_{label}": points for label, points in by_class}
    return None, results, rules.predict_proba(table) if rules.classes else None


def _event_position(rules: Any) -> int | None:
    """Of two classes, that of the event, or else of the rarer."""
    if len(rules.classes or ()) != 2:
        return None
    if isinstance(rules, ClusterRules):
        shares = np.eye(2)[rules.targets] if rules.shares is None else rules.shares
        return rarer_class(rules.n_rows @ shares)
    return reported_class(rules if isinstance(rules, RuleList | Scorecard) else rules[0])
