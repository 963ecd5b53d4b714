"""The list of commands. A command is a function whose parameters are its flags.

Help reads every command's module, so those import all that is slow to load lazily.
"""

from typing import Annotated

import typer

import cuboidrules
from cuboidrules.cli.cluster import cluster
from cuboidrules.cli.compare import compare
from cuboidrules.cli.evaluate import by_column, evaluate
from cuboidrules.cli.fit import fit
from cuboidrules.cli.models import decide, export, scale
from cuboidrules.cli.monitor import monitor
from cuboidrules.cli.predict import predict
from cuboidrules.cli.what_if import what_if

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


for command in (
    fit,
    decide,
    scale,
    predict,
    what_if,
    evaluate,
    by_column,
    monitor,
    export,
    compare,
    cluster,
):
    app.command()(command)
