"""The arguments and groups of flags that several commands share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import typer


def option(metavar: str | None, text: str, *names: str, **settings: Any) -> Any:
    """A flag, with what its help shows. Without `names`, it is called after its parameter."""
    return typer.Option(*names, metavar=metavar, help=text, **settings)


_reading = partial(option, rich_help_panel="Reading the file")
_columns = partial(option, rich_help_panel="Columns (as a,b or repeated)")
_learning = partial(option, rich_help_panel="Learning")
_deciding = partial(option, rich_help_panel="Cut-off (one of)")


def _check_folds(cv: int | None) -> int | None:
    if cv == 1:
        raise typer.BadParameter("give 2 or more folds, or 0 for no scores.")
    return cv


_DATA = "A CSV, TSV, Excel, Parquet, ARFF, SAS or Stata file, or - for standard input."
Model = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model that fit saved, or a text file of rules.")
]
Folds = Annotated[
    int | None,
    option(
        "N",
        "Folds to score on; 0 for none. By default 5, or one hold-out above 50,000 rows.",
        "--cv",
        min=0,
        callback=_check_folds,
    ),
]
TableOut = Annotated[
    str | None, option("FILE", "A .csv, .tsv, .xlsx or .parquet to write.", "--out", "-o")
]
ModelOut = Annotated[str | None, option("FILE", "Save the model as JSON.", "--out", "-o")]
IncludeRows = Annotated[
    bool, typer.Option("--include-rows", help="Let a nearest model give away training rows.")
]
Report = Annotated[
    str | None, option("FILE", "Write a report: an .html page, or an .xlsx workbook.")
]


def pairs(entries: Iterable[str] | None, flag: str, example: str) -> Iterator[tuple[str, str]]:
    """The names and values in entries such as a=1,b=2. A name may hold commas and signs."""
    for entry in entries or ():
        for part in re.findall(r"(.+?=[^=,]*|.+)(?:,|$)", entry, re.DOTALL):
            name, equals, value = part.rpartition("=")
            if not equals:
                raise ValueError(f"{flag} takes a form like {example}, not {entry!r}.")
            yield name.strip(), value.strip()


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """Without those that were left out."""
    return {name: value for name, value in flags.items() if value is not None}


@dataclass(frozen=True)
class File:
    """A table, and how to read it. The flags are named as in `ReadOptions`."""

    data: Annotated[str, typer.Argument(metavar="DATA", help=_DATA)]
    sheet: Annotated[str | None, _reading("NAME", "The sheet, by name or position.")] = None
    header_row: Annotated[int | None, _reading("N", "The row of names; 0 if none.")] = None
    delimiter: Annotated[str | None, _reading("CHAR", "What parts cells, or 'tab'.")] = None
    encoding: Annotated[str | None, _reading("NAME", "Such as cp1250 or shift_jis.")] = None
    decimal: Annotated[str | None, _reading(".|,", "The decimal mark.")] = None
    date_order: Annotated[str | None, _reading("dmy|mdy", "How to read 01/02/2024.")] = None
    missing: Annotated[list[str] | None, _reading("TEXT", "Marks a missing value. Repeatable.")] = (
        None
    )


@dataclass(frozen=True)
class Labelled(File):
    """A later table, with the true values."""

    target: Annotated[
        str | None,
        option("COLUMN", "The true values; by default, as in training.", "--target", "-t"),
    ] = None
    weight: Annotated[str | None, option("COLUMN", "Weigh rows by this column.")] = None


@dataclass(frozen=True)
class Table(File):
    """A table whose columns no model has described yet."""

    ignore: Annotated[list[str] | None, _columns("COLUMNS", "Leave these out.")] = None
    text: Annotated[list[str] | None, _columns("COLUMNS", "Read these as symbols.")] = None
    number: Annotated[list[str] | None, _columns("COLUMNS", "Read these as numbers.")] = None
    date: Annotated[list[str] | None, _columns("COLUMNS", "Read these as dates.")] = None
    ordered: Annotated[
        list[str] | None, _columns("COLUMN=LEVELS", "Give levels, lowest first: size=S,M,L.")
    ] = None


@dataclass(frozen=True)
class Learning:
    """What to learn, and within which limits."""

    target: Annotated[str, option("COLUMN", "The column to predict.", "--target", "-t")]
    task: Annotated[
        Literal["classification", "regression"] | None,
        _learning("TASK", "classification or regression; by default, as the target looks."),
    ] = None
    pos_label: Annotated[
        str | None, _learning("CLASS", "The event, of two classes, that rules describe.")
    ] = None
    min_rows: Annotated[
        str | None, _learning("N", "Least rows for a rule, or their share if below 1.")
    ] = None
    monotone: Annotated[
        list[str] | None,
        _learning(
            "COLUMN=1|-1",
            "How the event moves with a column: income=-1,debt=1.",
            "--monotone",
            "--monotonic-cst",
        ),
    ] = None
    fixed_rules: Annotated[
        str | None, _learning("RULES", "Rules that stay as written: a file, or their text.")
    ] = None
    special_values: Annotated[
        list[str] | None,
        _learning("COLUMN=CODES", "Codes that are no quantities: months=-7,-8. Or auto, or none."),
    ] = None
    loss: Annotated[
        Literal["auto", "squared_error", "poisson"] | None,
        _learning("LOSS", "A scorecard's amounts add (squared_error) or multiply (poisson)."),
    ] = None
    linear_terms: Annotated[
        bool | None, _learning(None, "Whether a scorecard may have FOR EACH terms.")
    ] = None
    max_rules: Annotated[int | None, _learning("N", "Most IF rules.", min=1)] = None
    max_conditions: Annotated[int | None, _learning("N", "Most conditions in one rule.", min=1)] = (
        None
    )
    penalty: Annotated[
        float | None, _learning("X", "Above 1 for fewer conditions, below for more.", min=0)
    ] = None
    purity: Annotated[
        str | None, _learning("auto|X", "For nearest: auto, or 1 for pure clusters.")
    ] = None
    balanced: Annotated[bool, _learning(None, "Give rare classes equal weight.", "--balanced")] = (
        False
    )
    weight: Annotated[str | None, _learning("COLUMN", "Weigh rows by this column.")] = None
    group: Annotated[
        str | None, _learning("COLUMN", "Keep rows of one customer in one fold. No input.")
    ] = None
    pregrouping: Annotated[
        str | None, _learning("METHOD", "Group rows first, by one of cluster's methods.")
    ] = None
    jobs: Annotated[int | None, _learning("N", "Threads; -1 for all cores.")] = None
    seed: Annotated[int, _learning("N", "Seeds the folds and the search.", min=0)] = 0


@dataclass(frozen=True)
class Decision:
    """Which rows get the event."""

    threshold: Annotated[
        float | None, _deciding("P", "Flag rows of at least this probability.", min=0, max=1)
    ] = None
    costs: Annotated[
        list[str] | None,
        _deciding(
            "CLASS=COST", "The cost of misjudging a class: bad=5,good=1, or TRUE:PREDICTED=5."
        ),
    ] = None
    budget: Annotated[
        float | None, _deciding("SHARE", "Flag at most this share of the rows.", min=0, max=1)
    ] = None

    def __post_init__(self) -> None:
        if len(given(vars(self))) > 1:
            raise typer.BadParameter("give only one of --threshold, --costs and --budget.")
