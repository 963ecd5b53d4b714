"""`cuboidrules monitor`."""

import textwrap
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import typer
lazy import pandas as pd

from cuboidrules.cli import flags
from cuboidrules.cli.flags import file_flags, option, with_flags
from cuboidrules.files.options import ReadOptions
lazy from cuboidrules.analysis.monitoring import column_totals, monitoring_frames, verdict_text
lazy from cuboidrules.analysis.shifts import SHIFTS
lazy from cuboidrules.cli.display import (
    figure,
    fixed,
    frame_text,
    note,
    percent,
    printable,
    whole,
)
lazy from cuboidrules.cli.models import load_model, require_printed
lazy from cuboidrules.cli.new_rows import read_new_rows
lazy from cuboidrules.cli.outputs import check_table_output, save_frame
lazy from cuboidrules.tables.schema import Field, Kind

_TELLING_BANDS = 3


@with_flags(options=file_flags)
def monitor(
    model: flags.Model,
    data: flags.Data,
    target: flags.Target = None,
    weight: flags.Weight = None,
    by: Annotated[str | None, option("COLUMN", "Take each value of it apart.")] = None,
    period: Annotated[
        Literal["day", "week", "month", "quarter", "year"] | None,
        option("UNIT", "Group the dates of --by: day, week, month, quarter or year."),
    ] = None,
    columns: Annotated[
        bool, typer.Option("--columns", help="Print every column's bands, and write them to --out.")
    ] = False,
    out: flags.TableOut = None,
    *,
    options: ReadOptions,
) -> None:
    """Compare new rows with training: who comes and, if known, how they turn out."""
    if period and not by:
        raise ValueError("--period groups the dates of a column. Name it with --by.")
    check_table_output(out, data, model)
    rules, options = load_model(model, options)
    require_printed(rules, "monitor")
    field = Field(by, Kind.TIME if period else Kind.NOMINAL) if by else None
    rows = read_new_rows(rules, data, options, target, weight, field, is_strict=False)
    if period and rows.by is not None:
        if rows.by.dtype.kind != "M":
            raise ValueError(f"--period needs dates, but the rules do not read {by!r} as such.")
        periods = rows.by.dt.tz_localize(None).dt.to_period(period[0].upper()).astype("category")
        rows = rows._replace(by=periods.cat.rename_categories(str))
    y = rows.y if rows.y is not None and rows.y.count() else None
    by_line, by_column = monitoring_frames(rules, rows.X, y, rows.by, rows.weights, columns)
    by_line = by_line.reset_index()
    if rules.columns and by_column.empty:
        note("These rules carry no counts by column. Count them first, with evaluate --recount.")
    if out:
        save_frame(by_column if columns else by_line, out)
    if out != "-":
        print(*_batch_texts(by_line, by_column, bool(by), columns), sep="\n\n")


def _batch_texts(
    by_line: pd.DataFrame, by_column: pd.DataFrame, has_groups: bool, in_full: bool
) -> Iterator[str]:
    """For each batch its verdict and lines, and then its columns."""
    line, group = by_line.columns[:2]

    def headings(frame: pd.DataFrame) -> pd.Series:
        if not has_groups:
            return pd.Series("", frame.index)
        values = ("missing" if pd.isna(value) else printable(str(value)) for value in frame[group])
        return pd.Series([f"{group} {value}. " for value in values], frame.index)

    of_columns = headings(by_column)
    for heading, part in by_line.groupby(headings(by_line), sort=False):
        texts = [f"{heading}{printable(verdict_text(part))}", _lines_text(part, line)]
        if len(bands := by_column[of_columns == heading]):
            texts += (textwrap.indent(text, "  ") for text in _column_texts(bands, in_full))
        yield "\n".join(texts)


def _column_texts(bands: pd.DataFrame, in_full: bool) -> Iterator[str]:
    """A line for each column, and the bands that carry most of each shift."""
    totals = column_totals(bands).reset_index()
    spellings: Any = [("column", "column", str), ("PSI", "psi", fixed), ("verdict", "verdict", str)]
    yield frame_text(totals, spellings)
    ranks = bands.groupby("column")["psi"].rank(method="first", ascending=False)
    is_telling = bands["verdict"].isin(SHIFTS) & (ranks <= _TELLING_BANDS)
    if len(shown := bands[is_telling | in_full]):
        yield _lines_text(shown)


def _lines_text(frame: pd.DataFrame, line: str | None = None) -> str:
    spellings: Any = [
        (line, line, "{}".format),
        ("rows", "rows", whole),
        ("training share", "training_share", percent),
        ("share", "share", percent),
        ("PSI", "psi", fixed),
        ("training rate", "training_rate", percent),
        ("rate", "rate", percent),
        ("training mean", "training_mean", figure),
        ("mean", "mean", figure),
        ("drifted", "drifted", lambda drifted: "yes" if drifted else ""),
        ("conditions", "conditions", str),
    ]
    return frame_text(frame, spellings)
