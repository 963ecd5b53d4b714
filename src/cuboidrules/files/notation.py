"""Settles what 1.234 and 01/02/2024 mean in a column, once for the whole file."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from cuboidrules.files.dates import Dates
from cuboidrules.files.distinct import Distinct
from cuboidrules.files.numbers import Numbers

Topic = Literal["numbers", "dates"]


class Notation:
    """Chooses a decimal mark or a date order from the best evidence that there is.

    In order: the user's word, the column's own cells, the other columns, the column's cells
    further down the file, and custom. Without any, it asks.
    """

    def __init__(
        self,
        given: Mapping[Topic, str | None],
        delimiter: str | None,
        whole_column: Callable[[str], Iterable[Distinct]],
    ) -> None:
        self.given, self.delimiter, self.whole_column = given, delimiter, whole_column
        self.settled: dict[tuple[Topic, str], str] = {}

    def style(self, topic: Topic, column: Distinct, others: Iterable[Distinct]) -> str:
        texts: Numbers | Dates = getattr(column, topic)
        style = self.settled.get((topic, column.name)) or self.given[topic] or _clue(column, topic)
        if style is None:
            if not (ambiguous := texts.ambiguous()).any():
                return texts.styles[0]
            style = (
                _shared_clue(others, topic)
                or next(filter(None, (_clue(c, topic) for c in self.whole_column(column.name))), "")
                or texts.usual_style(self.delimiter)
            )
            if style is None:
                place, text = column.first(ambiguous)
                raise ValueError(f"{place}: {texts.question(text)}")
        self.settled[topic, column.name] = style
        return style

    def has_decimal_commas(self) -> bool:
        return {style for (topic, _), style in self.settled.items() if topic == "numbers"} == {","}


def _clue(column: Distinct, topic: Topic) -> str | None:
    """The style that fits more of the column than the other does."""
    texts: Numbers | Dates = getattr(column, topic)
    first, second = (column.share(texts.fits[style]) for style in texts.styles)
    return None if first == second else texts.styles[second > first]


def _shared_clue(columns: Iterable[Distinct], topic: Topic) -> str | None:
    clues = set()
    for column in columns:
        clue = _clue(column, topic) if column.has_digits() else None
        if clue and getattr(column, topic).fits[clue].all():
            clues.add(clue)
    return clues.pop() if len(clues) == 1 else None
