"""`cuboidrules monitor`."""

import textwrap
from collections.abc import Iterator
from typing import Annotated, Literal

import typer
lazy import pandas as pd

from cuboidrules.cli import flags
from cuboidrules.cli.display import note, printable, table_text
from cuboidrules.cli.flags import option
from cuboidrules.cli.models import load_model
from cuboidrules.cli.outputs import check_paths, save_frame
lazy from cuboidrules.analysis.monitoring import column_totals, monitoring_frames, verdict_text
lazy from cuboidrules.analysis.shifts import SHIFTS
lazy from cuboidrules.cli.new_rows import read_new_rows
lazy from cuboidrules.tables.schema import Field, Kind

_TELLING_BANDS = 3
_SHARES = ["rows", "training_share", "share", "psi"]
_OUTCOMES = ["training_rate", "rate", "training_mean", "mean", "drifted"]


def monitor(
    model: flags.Model,
    table: flags.Labelled,
    by: Annotated[str | None, option("COLUMN", "Take each value of it apart.")] = None,
    period: Annotated[
        Literal["day", "week", "month", "quarter", "year"] | None,
        option("UNIT", "Group the dates of --by: day, week, month, quarter or year."),
    ] = None,
    columns: Annotated[
        bool, typer.Option("--columns", help="Print every column's bands, and write them to --out.")
    ] = False,
    out: flags.TableOut = None,
) -> None:
    """Compare new rows with training: who comes and, if known, how they turn out."""
    if period and not by:
        raise ValueError("--period groups the dates of a column. Name it with --by.")
    check_paths({"a table": out}, table.data, model)
    saved = load_model(model)
    saved.require_printed("monitor")
    field = Field(by, Kind.TIME if period else Kind.NOMINAL) if by else None
    X, y, weights, groups, _ = read_new_rows(saved, table, field, is_strict=False)
    if period and groups is not None:
        if groups.dtype.kind != "M":
            raise ValueError(f"--period needs dates, but the rules do not read {by!r} as such.")
        periods = groups.dt.tz_localize(None).dt.to_period(period[0].upper())
        groups = periods.astype("category").cat.rename_categories(str)
    y = y if y is not None and y.count() else None
    by_line, by_column = monitoring_frames(saved.rules, X, y, groups, weights, columns)
    if saved.rules.columns and by_column.empty:
        note("These rules carry no counts by column. Count them first, with evaluate --recount.")
    if out:
        save_frame(by_column if columns else by_line.reset_index(), out)
    if out != "-":
        print(*_batch_texts(by_line, by_column, bool(by), columns), sep="\n\n")


def _batch_texts(
    by_line: pd.DataFrame, by_column: pd.DataFrame, has_groups: bool, in_full: bool
) -> Iterator[str]:
    """For each batch its verdict and lines, and then its columns."""

    def batches(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
        if not has_groups:
            return {"": frame}
        parts = frame.groupby(group := frame.columns[0], sort=False, dropna=False)
        return {f"{group} {'missing' if pd.isna(key) else key}. ": part for key, part in parts}

    of_columns = batches(by_column) if len(by_column) else {}
    for heading, part in batches(by_line).items():
        lines = part.filter([*_SHARES, *_OUTCOMES, "conditions"]).reset_index(names="line")
        texts = [printable(heading + verdict_text(part))]
        texts.append(table_text(lines, line=by_line.index.name, psi="PSI"))
        if of_columns:
            tables = _column_texts(of_columns[heading], in_full)
            texts += (textwrap.indent(text, "  ") for text in tables)
        yield "\n".join(texts)


def _column_texts(bands: pd.DataFrame, in_full: bool) -> Iterator[str]:
    """A line for each column, and the bands that carry most of each shift."""
    yield table_text(column_totals(bands).reset_index(), psi="PSI")
    ranks = bands.groupby("column")["psi"].rank(method="first", ascending=False)
    is_telling = bands["verdict"].isin(SHIFTS) & (ranks <= _TELLING_BANDS)
    if len(shown := bands[is_telling | in_full]):
        yield table_text(shown[[*_SHARES, "conditions"]], psi="PSI")
