"""The report's tables as data. The page spells their numbers, and the workbook formats them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from cuboidrules.models.wording import figure_text, name_text, percent_text
from cuboidrules.saving.sheets import PERCENT_FORMAT

DASH = "\N{EN DASH}"


class Form(NamedTuple):
    """How a kind of value is shown."""

    spell: Callable[[Any], str]
    number_format: str | None = None  # By default, one that suits the size of the figures.

    def text(self, value: Any) -> str:
        """None is a cell that does not apply. NaN is a figure that no row gave."""
        if value is None:
            return ""
        return DASH if pd.isna(value) else self.spell(value)


def _fine_percent(share: float) -> str:
    return f"{share:.1%}" if 0.01 <= share <= 0.99 else percent_text(share)


TEXT, NAME, FIGURE = Form(str), Form(name_text), Form(figure_text)
EXACT = Form(figure_text, "General")  # Part of the model, which a workbook must not round.
ERROR = Form(partial(figure_text, digits=3))
LIFT = Form(partial(figure_text, digits=2), "0.00")
PERCENT, FINE_PERCENT = Form(percent_text, PERCENT_FORMAT), Form(_fine_percent, PERCENT_FORMAT)
TWO_PLACES, THREE_PLACES = Form("{:z.2f}".format, "0.00"), Form("{:z.3f}".format, "0.000")


@dataclass
class Column:
    """A workbook gives those `beside` it columns of their own. The page sets them small in it."""

    values: Any
    form: Form = FIGURE
    beside: Mapping[str, Column] = field(default_factory=dict)
    aside: str = "{}"  # How the page words them.
    bars: Any = None  # Where each row's starts and ends, from 0 to 1.

    def __post_init__(self) -> None:
        self.values = list(self.values)

    @property
    def is_text(self) -> bool:
        return self.form in (TEXT, NAME)

    def text(self, row: int) -> str:
        return self.form.text(self.values[row])

    def aside_text(self, row: int) -> str:
        text = self.aside.format(*(column.text(row) for column in self.beside.values()))
        return text.replace(f"%{DASH}", DASH)  # An interval needs one percent sign.


class Panel(NamedTuple):
    heading: str
    caption: str
    columns: Mapping[str, Column]  # By their headings.
    marked: Collection[int] = ()  # The rows that deserve a look.

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values())).values)


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "\N{HORIZONTAL ELLIPSIS}"
