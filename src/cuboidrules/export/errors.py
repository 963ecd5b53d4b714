"""What the readers of text and JSON raise, and the writers for text that they cannot hold."""

import re
from collections.abc import Iterable

from cuboidrules.tables.naming import suggestion

_LONGEST_EXCERPT = 80


class RuleTextError(ValueError):
    """Rule text that cannot be read.

    Parameters
    ----------
    problem : str
        What is wrong.
    line, column : int
        Where, counted from 1.
    """

    def __init__(self, problem: str, line: int, column: int) -> None:
        super().__init__(problem, line, column)
        self.problem, self.line, self.column = problem, line, column

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.problem}"


def excerpt(text: str, length: int = _LONGEST_EXCERPT) -> str:
    """Shorten a piece of the input, so that a huge input cannot make a huge message."""
    return text if len(text) <= length else f"{text[: length // 2]}...{text[-length // 2 :]}"


def nearest(word: str, valid: Iterable[str]) -> str:
    """A sentence that names the nearest valid word or, if none is near, the first few."""
    valid = list(map(excerpt, valid))
    listed = ", ".join(map(repr, valid[:8])) + (" and more" if valid[8:] else "")
    return suggestion(excerpt(word), valid) or f" The choices are: {listed or 'none'}."


def require(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def require_writable(text: str, forbidden: re.Pattern[str], format_name: str) -> str:
    """The text, unless it holds something that the format has no way to write."""
    if found := forbidden.search(text):
        raise ValueError(
            f"{format_name} cannot hold {found[0]!r} in {text!r}. "
            "Remove it from the table and fit again, or use to_python()."
        )
    return text
