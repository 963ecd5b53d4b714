"""The report's tables as data. The page spells their numbers, and the workbook formats them."""

from collections.abc import Callable, Collection, Iterable, Mapping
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


class Column:
    def __init__(self, values: Iterable[Any], form: Form = FIGURE) -> None:
        self.values, self.form = list(values), form

    @property
    def is_text(self) -> bool:
        return self.form in (TEXT, NAME)

    @property
    def texts(self) -> list[str]:
        return list(map(self.form.text, self.values))


class Panel(NamedTuple):
    heading: str
    caption: str
    columns: Mapping[str, Column]  # By their headings.
    marked: Collection[int] = ()  # The rows that deserve a look.

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.texts for column in self.columns.values()), strict=True))


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "\N{HORIZONTAL ELLIPSIS}"
