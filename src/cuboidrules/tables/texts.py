"""A text column as its distinct values, so that each is looked at once."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuboidrules.tables.cells import cell_text
from cuboidrules.tables.columns import Column
from cuboidrules.tables.dates import Dates
from cuboidrules.tables.numbers import Numbers
from cuboidrules.tables.words import MISSING_VALUES, quoted, tidy_all


class UnclearCellError(ValueError):
    """A text that does not fit its column. The remedy is a file's; frames have another."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}")
        self.problem = problem


class Texts:
    """`texts[codes]` gives the cells, tidied. `values` are the texts that are not missing."""

    def __init__(
        self, name: str, cells: pa.DictionaryArray, rows: np.ndarray, missing: Sequence[str] = ()
    ) -> None:
        self.name, self.rows = name, rows
        self.codes, self.written = cells.indices.to_numpy(), cells.dictionary
        self.texts = tidy_all(self.written.fill_null(""))
        self.declared_missing = _is_in(self.texts, missing) | np.asarray(self.written.is_null())
        self.filled = np.flatnonzero(~self.missing(MISSING_VALUES))
        self.values = self.texts.take(self.filled)

    @classmethod
    def of_column(cls, name: str, column: Column) -> Texts:
        codes, used = pd.factorize(column.values)
        levels = [*column.levels, ""]  # The last is for MISSING.
        written = [(cell_text(levels[at]) or "").encode(errors="replace") for at in used.tolist()]
        cells = pa.DictionaryArray.from_arrays(codes, pa.array(written, pa.string(), used < 0))
        return cls(name, cells, np.arange(len(codes)))

    def missing(self, marks: Iterable[str]) -> np.ndarray:
        return self.declared_missing | _is_in(pc.ascii_lower(self.texts), marks)

    def has(self, mark: str) -> bool:
        return pc.equal(pc.ascii_lower(self.texts), mark).true_count > 0

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))[self.filled]

    @cached_property
    def numbers(self) -> Numbers:
        return Numbers(self.values)

    @cached_property
    def dates(self) -> Dates:
        return Dates(self.values)

    def share(self, chosen: np.ndarray) -> float:
        """The share of the filled cells that hold one of the chosen values."""
        return float(self.counts[chosen].sum() / max(self.counts.sum(), 1))

    def spread(self, values: np.ndarray, missing: object) -> np.ndarray:
        """From one entry for each value to one for each row."""
        entries = np.full(len(self.texts), missing, dtype=values.dtype)
        entries[self.filled] = values
        return entries[self.codes]

    def first(self, chosen: np.ndarray) -> tuple[str, str]:
        """Where the first of the chosen values stands, and its text in quotes."""
        code = self.filled[np.argmax(chosen)]
        row = self.rows[np.argmax(self.codes == code)]
        return f"Column {self.name!r}, row {row}", quoted(self.texts[code].as_py())

    def require(self, fits: np.ndarray, expected: str) -> None:
        if not fits.all():
            place, text = self.first(~fits)
            raise UnclearCellError(
                f"{place}: {text} is not {expected}.",
                f"Correct it, or pass --missing {text} to read it as missing.",
            )


def as_text(cells: pa.Array) -> pa.Array:
    """Any column as text, with whole numbers and dates in their short form."""
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return as_text(cells.dictionary).take(cells.indices)
    is_odd = types.is_nested(kind) or types.is_duration(kind) or types.is_time(kind)
    if is_odd or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.array(map(cell_text, cells.to_pylist()), pa.string())
    texts = pc.cast(cells, pa.string())
    if types.is_timestamp(kind):
        return pc.replace_substring_regex(texts, r"\.0+(Z|[+-]\d+)?$", r"\1")
    if types.is_floating(kind):  # Arrow would write a long account number as 1.2345e+10.
        whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 1e16))
        digits = pc.if_else(whole, cells, 0).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.if_else(whole, digits, pc.if_else(pc.is_nan(cells), None, texts))
    return texts


def _is_in(texts: pa.Array, marks: Iterable[str]) -> np.ndarray:
    return np.asarray(pc.is_in(texts, pa.array(list(marks), pa.string())))
