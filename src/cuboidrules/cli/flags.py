"""The arguments and groups of flags that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer

from cuboidrules.files.options import ReadOptions


def _check_folds(cv: int | None) -> int | None:
    if cv == 1:
        raise typer.BadParameter("give 2 or more folds, or 0 for no scores.")
    return cv


Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A CSV, TSV, Excel, Parquet, ARFF, SAS or Stata file, or - for standard input.",
    ),
]
Model = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model that fit saved, or a text file of rules.")
]
Folds = Annotated[
    int | None,
    typer.Option(
        "--cv",
        metavar="N",
        min=0,
        callback=_check_folds,
        help="Folds to score on; 0 for none. By default 5, or one hold-out above 50,000 rows.",
    ),
]
TableOut = Annotated[
    str | None,
    typer.Option("--out", "-o", metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet to write."),
]
ModelOut = Annotated[
    str | None, typer.Option("--out", "-o", metavar="FILE", help="Save the model as JSON.")
]
IncludeRows = Annotated[
    bool, typer.Option("--include-rows", help="Let a nearest model give away training rows.")
]
Target = Annotated[
    str | None,
    typer.Option(
        "--target", "-t", metavar="COLUMN", help="The true values; by default, as in training."
    ),
]
Weight = Annotated[str | None, typer.Option(metavar="COLUMN", help="Weigh rows by this column.")]
Report = Annotated[str | None, typer.Option(metavar="FILE", help="Write an HTML report.")]


def pairs(entries: Iterable[str], flag: str, example: str) -> Iterator[tuple[str, str]]:
    """The names and values in entries such as a=1,b=2. A name may hold commas and signs."""
    for entry in entries:
        for part in re.findall(r"(.+?=[-+.\w\s]+?|.+)(?:,|$)", entry, re.DOTALL):
            name, equals, value = part.rpartition("=")
            if not equals:
                raise ValueError(f"{flag} takes a form like {example}, not {entry!r}.")
            yield name.strip(), value.strip()


def with_flags(
    **groups: Callable[..., Any],
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replace each named parameter by a group's flags, and pass what the group makes of them."""
    flags = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def expanded(**given: Any) -> None:
            made = {
                name: group(**{flag: given.pop(flag) for flag in flags[name]})
                for name, group in groups.items()
            }
            command(**given, **made)

        parameters = [
            flag.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for flag in (flags[name].values() if name in flags else [own])
        ]
        expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        expanded.__annotations__ = {flag.name: flag.annotation for flag in parameters}
        return expanded

    return decorate


def _reading(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Reading the file")


def file_flags(
    sheet: Annotated[str | None, _reading("NAME", "The sheet, by name or position.")] = None,
    header_row: Annotated[int | None, _reading("N", "The row of names; 0 if none.")] = None,
    delimiter: Annotated[str | None, _reading("CHAR", "What parts cells, or 'tab'.")] = None,
    encoding: Annotated[str | None, _reading("NAME", "Such as cp1250 or shift_jis.")] = None,
    decimal: Annotated[str | None, _reading(".|,", "The decimal mark.")] = None,
    date_order: Annotated[str | None, _reading("dmy|mdy", "How to read 01/02/2024.")] = None,
    missing: Annotated[
        list[str] | None, _reading("TEXT", "Marks a missing value. Repeatable.")
    ] = None,
) -> ReadOptions:
    return ReadOptions(
        sheet=sheet,
        header_row=header_row,
        delimiter="\t" if delimiter in ("tab", r"\t") else delimiter,
        encoding=encoding,
        decimal=decimal,
        date_order=date_order,
        missing=missing or (),
    )


def _columns(text: str, metavar: str = "COLUMNS") -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Columns (as a,b or repeated)")


def column_flags(
    ignore: Annotated[list[str] | None, _columns("Leave these out.")] = None,
    text: Annotated[list[str] | None, _columns("Read these as symbols.")] = None,
    number: Annotated[list[str] | None, _columns("Read these as numbers.")] = None,
    date: Annotated[list[str] | None, _columns("Read these as dates.")] = None,
    ordered: Annotated[
        list[str] | None, _columns("Give levels, lowest first: size=S,M,L.", "COLUMN=LEVELS")
    ] = None,
) -> dict[str, Any]:
    levels = {}
    for entry in ordered or ():
        name, equals, listed = entry.partition("=")
        if not equals:
            raise typer.BadParameter(f"--ordered takes a form like size=S,M,L, not {entry!r}.")
        levels[name] = [level.strip() for level in listed.split(",")]
    kinds = {"ignore": ignore, "text": text, "number": number, "date": date}
    return {flag: names or () for flag, names in kinds.items()} | {"ordered": levels}


def _learning(text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Learning", **settings)


@dataclass(frozen=True)
class Learning:
    """What to learn, and within which limits."""

    target: Annotated[
        str, typer.Option("--target", "-t", metavar="COLUMN", help="The column to predict.")
    ]
    task: Annotated[
        Literal["classification", "regression"] | None,
        _learning("classification or regression; by default, as the target looks.", metavar="TASK"),
    ] = None
    pos_label: Annotated[
        str | None, _learning("The event, of two classes, that rules describe.", metavar="CLASS")
    ] = None
    min_rows: Annotated[
        str | None, _learning("Least rows for a rule, or their share if below 1.", metavar="N")
    ] = None
    monotone: Annotated[
        list[str] | None,
        _learning(
            "How the event moves with a column: income=-1,debt=1.",
            "--monotone",
            "--monotonic-cst",
            metavar="COLUMN=1|-1",
        ),
    ] = None
    fixed_rules: Annotated[
        str | None, _learning("Rules that stay first: a file, or their text.", metavar="RULES")
    ] = None
    linear_terms: Annotated[
        bool | None,
        _learning(
            "Whether a scorecard may have FOR EACH terms.",
            "--linear-terms/--no-linear-terms",
            show_default=False,
        ),
    ] = None
    max_rules: Annotated[int | None, _learning("Most IF rules.", metavar="N", min=1)] = None
    max_conditions: Annotated[
        int | None, _learning("Most conditions in one rule.", metavar="N", min=1)
    ] = None
    penalty: Annotated[
        float | None, _learning("Above 1 for fewer conditions, below for more.", metavar="X", min=0)
    ] = None
    purity: Annotated[
        str | None, _learning("For nearest: auto, or 1 for pure clusters.", metavar="auto|X")
    ] = None
    balanced: Annotated[bool, _learning("Give rare classes equal weight.", "--balanced")] = False
    weight: Annotated[str | None, _learning("Weigh rows by this column.", metavar="COLUMN")] = None
    group: Annotated[
        str | None, _learning("Keep rows of one customer in one fold. No input.", metavar="COLUMN")
    ] = None
    pregrouping: Annotated[
        str | None, _learning("Group rows first, by one of cluster's methods.", metavar="METHOD")
    ] = None
    jobs: Annotated[int | None, _learning("Threads; -1 for all cores.", metavar="N")] = None
    seed: Annotated[int, _learning("Seeds the folds and the search.", metavar="N", min=0)] = 0


def _deciding(text: str, metavar: str, **settings: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Cut-off (one of)", **settings)


@dataclass(frozen=True)
class Decision:
    """Which rows get the event."""

    threshold: Annotated[
        float | None, _deciding("Flag rows of at least this probability.", "P", min=0, max=1)
    ] = None
    costs: Annotated[
        list[str] | None,
        _deciding(
            "The cost of misjudging a class: bad=5,good=1, or TRUE:PREDICTED=5.", "CLASS=COST"
        ),
    ] = None
    budget: Annotated[
        float | None, _deciding("Flag at most this share of the rows.", "SHARE", min=0, max=1)
    ] = None

    def __post_init__(self) -> None:
        if len(self.given) > 1:
            raise typer.BadParameter("give only one of --threshold, --costs and --budget.")

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in (None, [])}
