"""Results go to standard output. Notes and progress go to standard error."""

import re
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

lazy import pandas as pd
lazy from rich.cells import cell_len
lazy from rich.console import Console
lazy from rich.progress import Progress, TimeElapsedColumn

lazy from cuboidrules.models.wording import figure_text

_NOTE_WIDTH = 100
# The columns of results, by name. Any others hold figures, which get four digits.
_TEXTS = ("name", "conditions", "then", "rate_of", "column", "band", "verdict")
_SHARES = (
    *("accuracy", "accuracy_std", "balanced accuracy", "flagged", "caught", "precision", "recall"),
    *("rate", "rate_alone", "training_rate", "share", "training_share", "stability", "importance"),
)
_SCORES = ("AUC", "KS", "skill", "R²", "R²_std", "psi", "woe", "iv")
_FORMATS = dict.fromkeys(_SHARES, ".1%") | dict.fromkeys(_SCORES, "z,.3f")
_FORMATS |= {"lift": ".2f", "rules": ",.1f", "size": ",.1f"}


def note(text: str) -> None:
    print(text, file=sys.stderr)


def note_list(label: str, items: Sequence[str], most: int) -> None:
    """One indented paragraph, broken only between items."""
    if len(items) > most:
        items = [*items[:most], f"and {len(items) - most:,} more"]
    glued = " ".join(f"{printable(item)},".replace(" ", "\0") for item in items)[:-1]
    lines = textwrap.wrap(glued, _NOTE_WIDTH - 12, break_long_words=False, break_on_hyphens=False)
    for heading, line in zip_longest([label], lines, fillvalue=""):
        note(f"  {heading:<10}{line}".replace("\0", " "))


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def table_text(frame: pd.DataFrame, **headings: str) -> str:
    """Plain columns that are never cut or wrapped. A heading is by default the column's name."""
    columns = []
    for name, values in frame.items():
        heading = headings.get(name, name.replace("_", " "))
        cells = [printable(_cell_text(name, value)) for value in (heading, *values)]
        width = max(map(cell_len, cells))
        padded = [(cell, " " * (width - cell_len(cell))) for cell in cells]
        columns.append([cell + gap if name in _TEXTS else gap + cell for cell, gap in padded])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _cell_text(name: str, value: Any) -> str:
    if name in _TEXTS or isinstance(value, str):
        return "" if pd.isna(value) else str(value)
    if pd.isna(value):
        return "-"
    if isinstance(value, bool):
        return "yes" if value else ""
    return format(value, _FORMATS[name]) if name in _FORMATS else figure_text(value + 0.0)


@contextmanager
def progress(
    doing: str, total: int | None = None, shown: bool = True
) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, which goes when the work ends. Gives the function that advances it."""
    if not (shown and sys.stderr.isatty()):
        yield lambda steps: None
        return
    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda steps: bar.advance(task, steps)
