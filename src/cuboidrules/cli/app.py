"""The list of commands. A command is a function whose parameters are its flags.

Help reads every command's module, so those import all that is slow to load lazily.
"""

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

import cuboidrules
from cuboidrules.cli.cluster import cluster
from cuboidrules.cli.compare import compare
from cuboidrules.cli.evaluate import by_column, evaluate
from cuboidrules.cli.fit import fit
from cuboidrules.cli.models import decide, export, scale
from cuboidrules.cli.monitor import monitor
from cuboidrules.cli.predict import predict, what_if

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["--help", "-h"]})


@app.callback(invoke_without_command=True)
def overview(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Learn short IF-THEN rules from a table, and use them.

    Start with: cuboidrules fit customers.xlsx --target churn
    """
    if version:
        print(f"cuboidrules {cuboidrules.__version__}")
        raise typer.Exit


def _with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """A parameter whose type is a dataclass stands for a group of flags: that class's fields."""
    own = inspect.signature(command).parameters
    groups: Any = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}

    @wraps(command)
    def expanded(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{flag.name: given.pop(flag.name) for flag in fields(group)})
        command(**given)

    parameters = [
        flag.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, each in own.items()
        for flag in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [each]
        )
    ]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {flag.name: flag.annotation for flag in parameters}
    return expanded


_OF_MODELS = decide, scale, predict, what_if, evaluate, by_column, monitor, export
for command in (fit, *_OF_MODELS, compare, cluster):
    app.command()(_with_groups(command))
