"""Settles what 1.234 and 01/02/2024 mean in a column, once for the whole table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np

from cuboidrules.tables.schema import Field
from cuboidrules.tables.texts import Texts, UnclearCellError

Topic = Literal["numbers", "dates"]

_STYLES = {
    ".": "a decimal point",
    ",": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
}
_QUESTIONS = {
    "numbers": ("decimals or thousands", "Pass --decimal . or --decimal ,"),
    "dates": ("the day or the month first", "Pass --date-order dmy or mdy."),
}


@dataclass
class Notation:
    """Chooses a decimal mark or a date order from the best evidence that there is.

    In order: the user's word, the column's own cells, the other columns, the column's cells
    further down the file, training, and custom. Without any, it asks. The defaults suit a frame.
    A scored cell must not change its value with its batch, so there a conflict is refused.
    """

    delimiter: str | None = ","
    given: Mapping[str, str | None] = field(default_factory=dict)
    habitual: Mapping[str, str | None] = field(default_factory=dict)  # The training file's.
    whole_column: Callable[[str], Iterable[Texts]] = lambda name: ()
    takes_day_counts: bool = False  # A spreadsheet may have turned dates into numbers.

    def __post_init__(self) -> None:
        self.settled: dict[tuple[Topic, str], str] = {}
        self.guessed: set[tuple[Topic, str]] = set()  # Where another style gives other values.
        self.look_at(tuple)

    def look_at(self, columns: Callable[[], Iterable[Texts]]) -> None:
        """Give the columns of the batch that is read next, as far as they may hold values."""
        self._shared_clue = cache(lambda topic: _shared_clue(columns(), topic))

    def style(self, topic: Topic, column: Texts, known: Field | None = None) -> str:
        """The column's style. A cell that does not fit it is refused."""
        texts, key = getattr(column, topic), (topic, column.name)
        column.require(np.logical_or(*texts.fits.values()), f"a {topic[:-1]}")
        style = self.settled.get(key) or self.given.get(topic) or _clue(column, topic)
        if not self.given.get(topic) and (ambiguous := texts.ambiguous()).any():
            style = self._unsaid_style(topic, column, known, style, ambiguous)
        if style is None:
            return next(iter(texts.fits))
        self.settled[key] = style
        column.require(texts.fits[style], f"a {topic[:-1]} with {_STYLES[style]}")
        return style

    def _unsaid_style(
        self,
        topic: Topic,
        column: Texts,
        known: Field | None,
        shown: str | None,
        ambiguous: np.ndarray,
    ) -> str:
        """The style of ambiguous cells, if their column has `shown` this one."""
        texts, (doubt, remedy) = getattr(column, topic), _QUESTIONS[topic]
        trained = known.notation if known and known.notation in texts.fits else None
        if (trained, self.delimiter) == (".", ";"):  # Semicolons suggest another country's file.
            trained = None
        remembered = trained or self.habitual.get(topic)
        if not trained or self.habitual.get(topic):  # Else training's columns may have differed.
            shown = shown or self._shared_clue(topic)
        usual = remembered or texts.usual_style(self.delimiter)
        # Sorted dates can stay ambiguous for long. Numbers seldom do, but many columns may be,
        # and each search is a pass over the file. A later cell that disagrees is refused.
        if not shown and not (usual and topic == "numbers"):
            clues = (_clue(batch, topic) for batch in self.whole_column(column.name))
            shown = next(filter(None, clues), None)
        style = shown or usual
        first = type(texts)(texts.texts.slice(int(ambiguous.argmax()), 1))
        alone = remembered or first.usual_style(self.delimiter)
        if style is None or (known and alone not in (None, style)):
            place, text = column.first(ambiguous)
            reason = f" The model reads {_STYLES[alone]}, but other cells differ." if style else ""
            raise UnclearCellError(f"{place}: {text} may have {doubt}.{reason}", remedy)
        if (style, self.delimiter) != (",", ";"):
            self.guessed.add((topic, column.name))
        return style

    def common_style(self, topic: Topic) -> str | None:
        """The style of the columns so far, if they have shown one and agree."""
        styles = {style for (about, _), style in self.settled.items() if about == topic}
        return styles.pop() if len(styles) == 1 else None


def _clue(column: Texts, topic: Topic) -> str | None:
    """The style that fits more of the column than the other does."""
    shares = {style: column.share(fits) for style, fits in getattr(column, topic).fits.items()}
    return max(shares, key=shares.__getitem__) if len(set(shares.values())) > 1 else None


def _shared_clue(columns: Iterable[Texts], topic: Topic) -> str | None:
    found = ((getattr(column, topic), _clue(column, topic)) for column in columns)
    clues = {clue for texts, clue in found if clue and texts.fits[clue].all()}
    return clues.pop() if len(clues) == 1 else None
