"""`cuboidrules monitor`."""

from typing import Annotated, Any, Literal

lazy import pandas as pd

from cuboidrules.cli import flags
from cuboidrules.cli.flags import file_flags, option, with_flags
from cuboidrules.files.options import ReadOptions
lazy from cuboidrules.cli.display import (
    figure,
    fixed,
    frame_text,
    percent,
    printable,
    whole,
)
lazy from cuboidrules.cli.models import load_model, require_printed
lazy from cuboidrules.cli.new_rows import read_new_rows
lazy from cuboidrules.cli.outputs import check_table_output, save_frame
lazy from cuboidrules.tables.schema import Field, Kind
lazy from cuboidrules.views.summary import shift_text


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
    rows = read_new_rows(rules, data, options, target, weight, field)
    if period and rows.by is not None:
        if rows.by.dtype.kind != "M":
            raise ValueError(f"--period needs dates, but the rules do not read {by!r} as such.")
        periods = rows.by.dt.tz_localize(None).dt.to_period(period[0].upper()).astype("category")
        rows = rows._replace(by=periods.cat.rename_categories(str))
    y = rows.y if rows.y is not None and rows.y.count() else None
    frame = rules.monitor(rows.X, y, rows.by, rows.weights).reset_index()
    if out:
        save_frame(frame, out)
    if out != "-":
        print(_monitor_text(frame, has_groups=bool(by)))


def _monitor_text(frame: pd.DataFrame, has_groups: bool) -> str:
    line, group = frame.columns[:2]
    columns: Any = [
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
    if not has_groups:
        return f"{shift_text(frame)}\n{frame_text(frame, columns)}"
    texts = []
    for value, part in frame.groupby(group, sort=False, dropna=False):
        heading = f"{group} {'missing' if pd.isna(value) else printable(str(value))}. "
        texts.append(f"{heading}{shift_text(part)}\n{frame_text(part, columns)}")
    return "\n\n".join(texts)
