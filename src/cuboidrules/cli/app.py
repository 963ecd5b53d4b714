"""The commands and their flags. Each imports its work when it runs, so that help is quick."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import typer

import cuboidrules
from cuboidrules.cli import flags
from cuboidrules.cli.flags import Decision, Learning, column_flags, file_flags, with_flags
from cuboidrules.export.dialects import DIALECTS
from cuboidrules.files.options import ReadOptions
lazy from cuboidrules.cli.cluster import run as run_cluster
lazy from cuboidrules.cli.compare import run as run_compare
lazy from cuboidrules.cli.deciding import run as run_deciding
lazy from cuboidrules.cli.evaluate import run as run_evaluate
lazy from cuboidrules.cli.export import run as run_export
lazy from cuboidrules.cli.fit import Wanted
lazy from cuboidrules.cli.fit import run as run_fit
lazy from cuboidrules.cli.monitor import run as run_monitor
lazy from cuboidrules.cli.predict import run as run_predict
lazy from cuboidrules.cli.what_if import run as run_what_if

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cuboidrules {cuboidrules.__version__}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Learn short IF-THEN rules from a table, and use them.

    Start with: cuboidrules fit customers.xlsx --target churn
    """


@app.command()
@with_flags(learning=Learning, decision=Decision, columns=column_flags, options=file_flags)
def fit(
    data: flags.Data,
    *,
    learning: Learning,
    out: flags.ModelOut = None,
    report: flags.Report = None,
    cv: flags.Folds = None,
    model: Annotated[
        Literal["list", "scorecard", "nearest", "forest"],
        typer.Option(metavar="KIND", help="list (of rules), scorecard, nearest or forest."),
    ] = "list",
    lists: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The number of lists in a forest.")
    ] = None,
    size_path: Annotated[
        bool, typer.Option("--size-path", help="Also score shorter and longer models.")
    ] = False,
    importances: Annotated[
        bool, typer.Option("--importances", help="Also print each column's importance.")
    ] = False,
    stability: Annotated[
        bool, typer.Option("--stability", help="Also tell how often each rule recurs in refits.")
    ] = False,
    include_rows: flags.IncludeRows = False,
    decision: Decision,
    columns: dict[str, Any],
    options: ReadOptions,
) -> None:
    """Learn rules, and print them with their scores on unseen rows."""
    wanted = Wanted(
        model, lists, cv, size_path, importances, stability, out, report, include_rows, decision
    )
    run_fit(data, replace(options, **columns), learning, wanted)


@app.command()
@with_flags(decision=Decision)
def decide(
    model: flags.Model,
    out: flags.ModelOut = None,
    *,
    decision: Decision,
) -> None:
    """Choose a model's cut-off, by a threshold, by costs or by a budget."""
    run_deciding(model, decision, out)


@app.command()
@with_flags(options=file_flags)
def predict(
    model: flags.Model,
    data: flags.Data,
    out: flags.TableOut = None,
    explain: Annotated[
        bool, typer.Option("--explain", "--reasons", help="Add each row's reasons, in words.")
    ] = False,
    *,
    options: ReadOptions,
) -> None:
    """Add each row's prediction, probability, and rule or points to a table."""
    run_predict(model, data, options, out, explain)


@app.command()
@with_flags(options=file_flags)
def what_if(
    model: flags.Model,
    data: flags.Data,
    to: Annotated[
        str | None, typer.Option(metavar="CLASS", help="The class to get; by default any other.")
    ] = None,
    fixed: Annotated[
        list[str] | None, typer.Option(metavar="COLUMNS", help="Columns that cannot change: a,b.")
    ] = None,
    out: flags.TableOut = None,
    *,
    options: ReadOptions,
) -> None:
    """Add the least change that would give each row another class."""
    run_what_if(model, data, options, to, fixed or [], out)


@app.command()
@with_flags(options=file_flags)
def evaluate(
    model: flags.Model,
    data: flags.Data,
    target: flags.Target = None,
    weight: flags.Weight = None,
    report: flags.Report = None,
    recount: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Save the rules as JSON, with this table's counts."),
    ] = None,
    *,
    options: ReadOptions,
) -> None:
    """Score a model, and each of its rules, on a table with known answers."""
    run_evaluate(model, data, options, target, weight, report, recount)


@app.command()
@with_flags(options=file_flags)
def monitor(
    model: flags.Model,
    data: flags.Data,
    target: flags.Target = None,
    weight: flags.Weight = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Take each value of it apart.")
    ] = None,
    period: Annotated[
        Literal["day", "week", "month", "quarter", "year"] | None,
        typer.Option(
            metavar="UNIT", help="Group the dates of --by: day, week, month, quarter or year."
        ),
    ] = None,
    out: flags.TableOut = None,
    *,
    options: ReadOptions,
) -> None:
    """Compare new rows with training: who comes and, if known, how they turn out."""
    run_monitor(model, data, options, target, weight, by, period, out)


@app.command()
def export(
    model: flags.Model,
    to: Annotated[
        Literal["text", "sql", "python", "pmml"], typer.Option(help="The form.")
    ] = "text",
    dialect: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"For SQL: {', '.join(DIALECTS)}. By default sqlite."),
    ] = None,
    output: Annotated[
        Literal["label", "proba", "rule", "points"] | None,
        typer.Option(help="For SQL and Python: what to compute; label by default."),
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="CLASS", help="The class whose share proba gives.")
    ] = None,
    quote: Annotated[
        bool | None,
        typer.Option(
            "--quote/--no-quote",
            help="For SQL: quote all names (the default), or only those that need it.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[
        str | None, typer.Option("--out", "-o", metavar="FILE", help="Write to a file.")
    ] = None,
    include_rows: flags.IncludeRows = False,
) -> None:
    """Print a model as text, SQL, Python or PMML."""
    run_export(
        model, to, out, include_rows, dialect=dialect, output=output, label=label, quote=quote
    )


@app.command()
@with_flags(learning=Learning, columns=column_flags, options=file_flags)
def compare(
    data: flags.Data,
    *,
    learning: Learning,
    cv: flags.Folds = None,
    columns: dict[str, Any],
    options: ReadOptions,
) -> None:
    """Table the cuboid learners and their rivals by score, size and time."""
    run_compare(data, replace(options, **columns), learning, cv)


@app.command()
@with_flags(columns=column_flags, options=file_flags)
def cluster(
    data: flags.Data,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="kmeans, kmedoids, dbscan, agglomerative, divisive, zahn, cure or tvtree.",
        ),
    ],
    clusters: Annotated[
        int | None, typer.Option("--clusters", "-k", metavar="N", min=1, help="How many to find.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting of the method: eps=0.4."),
    ] = None,
    out: flags.TableOut = None,
    *,
    columns: dict[str, Any],
    options: ReadOptions,
) -> None:
    """Group a table's rows by a classical method, and add each row's cluster."""
    run_cluster(data, replace(options, **columns), method, clusters, settings or [], out)
