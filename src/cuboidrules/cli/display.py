"""Results go to standard output. Notes and progress go to standard error."""

import math
import re
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len
from rich.console import Console
lazy from rich.progress import Progress, TimeElapsedColumn

_NOTE_WIDTH = 100


def note(text: str) -> None:
    print(text, file=sys.stderr)


def note_list(label: str, items: Sequence[str]) -> None:
    """One indented paragraph, broken only between items."""
    glued = " ".join(f"{printable(item)},".replace(" ", "\0") for item in items)[:-1]
    lines = textwrap.wrap(glued, _NOTE_WIDTH - 12, break_long_words=False, break_on_hyphens=False)
    for heading, line in zip_longest([label], lines, fillvalue=""):
        note(f"  {heading:<10}{line}".replace("\0", " "))


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def table_text(header: Sequence[str], rows: Sequence[Sequence[str]], align: str = "<") -> str:
    """Plain columns that are never cut or wrapped. Those that `align` leaves out go right."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        padding = " " * (width - cell_len(cell))
        return cell + padding if side == "<" else padding + cell

    sides = align.ljust(len(header), ">")
    return "\n".join(
        "  ".join(map(padded, line, widths, sides, strict=True)).rstrip() for line in lines
    )


def frame_text(frame: Any, columns: Sequence[tuple[str, str, Callable[[Any], str]]]) -> str:
    """A table of those columns that the frame has. Each is a heading, a name and a spelling."""
    kept = [column for column in columns if column[1] in frame]
    cells = [map(spell, frame[name]) for _, name, spell in kept]
    align = "".join("<" if spell is str else ">" for *_, spell in kept)
    return table_text([heading for heading, *_ in kept], list(zip(*cells, strict=True)), align)


def percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.1%}"


def fixed(value: float, decimals: int = 3) -> str:
    return "-" if math.isnan(value) else f"{value:z,.{decimals}f}"


def whole(count: float) -> str:
    return fixed(count, 0)


def figure(value: float) -> str:
    """Four significant digits, and all of a large number's."""
    return fixed(value, 0) if math.isnan(value) or abs(value) >= 1000 else f"{value:z.4g}"


@contextmanager
def progress(
    doing: str, total: int | None = None, shown: bool = True
) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, which goes when the work ends. Gives the function that advances it."""
    console = Console(stderr=True)
    if not (shown and console.is_terminal):
        yield lambda steps: None
        return
    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda steps: bar.advance(task, steps)
