"""The symbols of a nominal or ordinal column: learning them, and finding them again."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cuboidrules.tables.cells import as_symbols, in_order
from cuboidrules.tables.columns import Column
from cuboidrules.tables.schema import Field, Kind, Symbol
from cuboidrules.tables.spelling import Match, is_blank, matches_of
from cuboidrules.tables.table import MISSING, UNLISTED
from cuboidrules.tables.words import MISSING_MARKS, MISSING_VALUES, NULL_WORDS, listed, tidy

# What a scored column must share with training: the type of its symbols, or their spelling too.
Check = Literal["type", "spelling"]

_MANY_SYMBOLS = 2**15
_REAL_BATCH = 30  # Fewer rows may well hold nothing but new symbols.
# A second spelling is a symbol of its own with so many rows, or this share of a small table.
_OFTEN, _OFTEN_IN_TABLE = 20, 0.05
_OFTEN_BESIDE = 0.02  # It also needs this share of the commonest spelling's rows.
_BOOLEANS = ("true", "false", "0", "1")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_VALUE = re.compile(
    rf"({_NUMBER})|([(\[])({_NUMBER}|-inf), ({_NUMBER}|inf)([)\]])"
    r"|(?i:(true|false))|(\d{4}-\d\d-\d\d)(?: 00:00:00)?"
)


def learn_symbols(name: str, column: Column) -> tuple[Field, np.ndarray]:
    column, notation = with_spellings_joined(column), column.remark.get("notation")
    present, had_missing = column.present()
    levels = as_symbols(column.levels)
    if column.kind is Kind.NOMINAL and len(present) == len(levels) >= _MANY_SYMBOLS:
        with suppress(TypeError, UnicodeError):  # Arrow takes only text that UTF-8 can hold.
            texts = pa.array(levels, pa.large_string())  # It sorts a million ids far faster.
            ranks = pc.rank(texts, tiebreaker="dense").to_numpy().astype(np.int32) - 1
            examples = np.empty(ranks.max() + 1, dtype=np.intp)
            examples[ranks] = np.arange(len(ranks))
            symbols = tuple(texts.take(examples).to_pylist())
            field = Field(name, column.kind, symbols, False, had_missing, notation=notation)
            return field, np.append(ranks, np.int32(MISSING)).take(column.values)
    if levels is not column.levels:  # As a spreadsheet mixes them, 2 and "2" are one code.
        numbers = {str(level): level for level in levels if type(level) in (int, float)}
        levels = [numbers.get(level, level) if type(level) is str else level for level in levels]
    if column.kind is Kind.ORDINAL:
        symbols = tuple(dict.fromkeys(levels))
    else:
        symbols = tuple(in_order({levels[position] for position in present}))
    field = Field(name, column.kind, symbols, False, had_missing, notation=notation)
    return field, recode(column.values, levels, field)


def with_spellings_joined(column: Column) -> Column:
    """Blank text becomes missing, and a rare spelling the symbol that scoring would take it for."""
    texts = [level for level in column.levels if isinstance(level, str)]
    joined = _rare_spellings(column, texts) | dict.fromkeys(t for t in texts if not t.strip(" "))
    if not joined:
        return column
    kept = [level for level in column.levels if level not in joined]
    code_of = {level: code for code, level in enumerate(kept)} | {None: MISSING}
    lookup = [code_of.get(joined.get(level, level), MISSING) for level in column.levels]
    return column._replace(values=np.array([*lookup, MISSING]).take(column.values), levels=kept)


def _rare_spellings(column: Column, texts: list[str]) -> dict[str, str | None]:
    are_ids = column.is_text and len(texts) == len(column.values)
    if are_ids or len({text.strip(" ").lower() for text in texts}) == len(texts):
        return {}
    alike = defaultdict[str, Counter[str]](Counter)
    for level, count in zip(column.levels, column.counts().tolist(), strict=True):
        if isinstance(level, str):
            alike[Match.FOLDED.key(level)][level] += count
    joined: dict[str, str | None] = {}
    fewest = max(2, min(_OFTEN, _OFTEN_IN_TABLE * len(column.values)))
    for rows in alike.values():
        most = max(rows.values())
        if len(rows) == 1 or most < 2:  # Ids may differ in case alone.
            continue
        commonest = min(rows, key=lambda text: (-rows[text], len(text), text))
        often = max(fewest, _OFTEN_BESIDE * most)
        kept = {text for text in rows if text == commonest or rows[text] >= often}
        for symbol, match in matches_of(kept).items():
            rare = (text for text in rows.keys() - kept if match.key(text) == match.key(symbol))
            joined |= dict.fromkeys(rare, symbol)
    return joined


def recode(codes: np.ndarray, levels: Sequence[Symbol | None], field: Field) -> np.ndarray:
    """Turn positions in `levels` into the field's codes or, if it is ordinal, its ranks."""
    n_symbols = len(field.symbols)
    dtype: type = np.int8 if n_symbols < 2**7 else np.int16 if n_symbols < 2**15 else np.int32
    missing: float = MISSING
    if field.kind is Kind.ORDINAL:
        dtype, missing = np.float32, np.nan
    elif tuple(levels) == field.symbols:
        return codes.astype(dtype, copy=False)
    code_of: dict[Symbol | None, float] = {symbol: at for at, symbol in enumerate(field.symbols)}
    code_of[None] = missing
    # The negative codes index the last two entries.
    lookup = [code_of.get(level, UNLISTED) for level in levels] + [UNLISTED, missing]
    return np.array(lookup, dtype=dtype).take(codes)


class KnownSymbols:
    """Finds a model's symbol for a cell that has changed its type or spelling on the way.

    Texts match as `spelling` says, and equal values always: 2, "2" and "2.0", or (0, 30] and
    (0.0, 30.0]. `loosely` is for the tidied cells of a file without types, which may have lost
    leading zeros, and has marks for missing values.
    """

    def __init__(self, field: Field, loosely: bool) -> None:
        self.field, self.loosely = field, loosely
        self.respelled: dict[Symbol, Symbol] = {}

    @cached_property
    def _by_spelling(self) -> dict[tuple[Match, str], Symbol]:
        matches = matches_of(self.field.symbols)
        return {(match, match.key(symbol)): symbol for symbol, match in matches.items()}

    @cached_property
    def _by_key(self) -> dict[object, Symbol | None]:
        found: dict[object, Symbol | None] = {}
        for symbol in self.field.symbols:
            for key in self.keys(symbol):  # A key that two symbols share finds neither.
                found[key] = None if key in found else symbol
        return found

    @cached_property
    def marks(self) -> frozenset[str]:
        """The texts that stand for a missing value, unless they are symbols."""
        field = self.field
        is_listed = field.withheld or not field.has_unlisted  # See `symbols_to_keep`.
        if field.symbols and not any(isinstance(symbol, str) for symbol in field.symbols):
            return MISSING_VALUES
        if not (self.loosely or field.notation):
            are_codes = not field.has_unlisted and all(map(_value_keys, field.symbols))
            return MISSING_VALUES if are_codes else frozenset()
        # If training had missing values and no symbol NA, this is how they are written.
        return MISSING_MARKS | NULL_WORDS if field.had_missing and is_listed else MISSING_MARKS

    def find(self, cell: Symbol) -> Symbol | None:
        """The symbol for a cell that is not listed: a known one, None if missing, or itself."""
        if isinstance(cell, str):
            for match in Match:
                if (symbol := self._by_spelling.get((match, match.key(cell)))) is not None:
                    self.respelled[cell] = symbol
                    return symbol
            if is_blank(cell):
                return None
        for key in self.keys(cell):
            symbol = self._by_key.get(key)
            if symbol is None:
                continue
            if isinstance(symbol, str) and isinstance(cell, str):
                # Where not all are listed, "7" may be a symbol of its own beside "007".
                is_strict = self.field.has_unlisted and not (self.field.withheld or self.loosely)
                is_alike = isinstance(key, tuple) or f"{cell}.0" == symbol or f"{symbol}.0" == cell
                if is_strict and not is_alike:
                    continue
                self.respelled[cell] = symbol
            return symbol
        return None if self.marks and str(cell).strip().lower() in self.marks else cell

    def keys(self, symbol: Symbol) -> list[object]:
        if not (self.loosely and isinstance(symbol, str)):
            return _value_keys(symbol)
        text = tidy(symbol)
        return list(dict.fromkeys([Match.FOLDED.key(text), *_value_keys(text)]))


def _looks(symbol: Symbol) -> Symbol:
    """What a person sees of a symbol, in any letter case."""
    return tidy(symbol).casefold() if isinstance(symbol, str) else symbol


def _value_keys(symbol: Symbol) -> list[object]:
    """What stays of a symbol when it is saved as another type. Words have nothing."""
    if isinstance(symbol, bool):
        return [str(symbol).lower(), Decimal(symbol)]
    if not isinstance(symbol, str):
        return [Decimal(str(symbol))]
    if not (found := _VALUE.fullmatch(symbol.strip(" "))):
        return []
    if found[2]:
        return [(found[2], Decimal(found[3]), Decimal(found[4]), found[5])]
    return [Decimal(found[1]) if found[1] else (found[6] or found[7]).lower()]


def symbols_to_keep(symbols: Sequence[Symbol], named: Collection[Symbol]) -> tuple[Symbol, ...]:
    """The named symbols, and those that would be mistaken for one of them, or for missing."""
    return tuple(_look_alikes(symbols, [*named, *MISSING_VALUES]))


def _look_alikes(symbols: Iterable[Symbol], others: Iterable[Symbol]) -> list[Symbol]:
    """The symbols that look like one of the others, or have its value."""

    def keys(symbol: Symbol) -> list[object]:
        looks = _looks(symbol)
        return [looks, *_value_keys(looks)]

    wanted = {key for other in others for key in keys(other)}
    return [symbol for symbol in symbols if not wanted.isdisjoint(keys(symbol))]


def spelled_alike(symbols: Sequence[Symbol], named: Collection[Symbol]) -> list[Symbol]:
    """The other symbols that would be taken for named ones, if they were not listed."""
    keys = {Match.FOLDED.key(symbol) for symbol in named if isinstance(symbol, str)}
    others = (symbol for symbol in symbols if isinstance(symbol, str) and symbol not in named)
    return [symbol for symbol in others if Match.FOLDED.key(symbol) in keys]


def find_symbols(levels: Sequence[Symbol], field: Field, loosely: bool = False) -> Sequence[Any]:
    """For each level the field's symbol, None if it is missing, or else the level itself."""
    known = set(field.symbols)
    if known.issuperset(levels):
        return levels
    finder = KnownSymbols(field, loosely)
    if len(levels) < _MANY_SYMBOLS or loosely or any(map(_value_keys, known)):
        return [level if level in known else finder.find(level) for level in levels]
    # Where all known symbols are words, a million new ids need only a glance.
    near = {str(symbol).strip().lower() for symbol in known} | finder.marks | {""}
    return [finder.find(cell) if str(cell).strip().lower() in near else cell for cell in levels]


def refuse_changes(column: Column, field: Field, found: Sequence[Any], check: Check) -> None:
    """Refuse a column that is not coded as in training. `found` is from `find_symbols`."""
    # A category that lists a known symbol shows that it is spelled as in training.
    if set(field.symbols).isdisjoint(found):
        counts = column.counts() * [symbol is not None for symbol in found]
        new, n_rows = list(compress(found, counts.tolist())), int(counts.sum())
        if new and (not field.withheld or n_rows >= _REAL_BATCH):
            _refuse_other_type(field, new)
        if check == "spelling":
            refuse_all_new(field, new, n_rows)
    if check == "spelling" and len(column.values) >= _REAL_BATCH:
        _refuse_respelled(column, field, found)


def _refuse_respelled(column: Column, field: Field, found: Sequence[Any]) -> None:
    """A known symbol that is gone, beside many rows that look like it, was respelled."""
    known, by_looks = set(field.symbols), {_looks(symbol): symbol for symbol in field.symbols}
    # Counting rows is dearer than looking at a few levels, and cheaper than looking at ids.
    are_many = len(found) > len(column.values) // _REAL_BATCH
    often = np.flatnonzero(column.counts() >= _REAL_BATCH) if are_many else range(len(found))
    for at in map(int, often):
        symbol = None if found[at] in known else by_looks.get(_looks(found[at]))
        if not symbol or (n_rows := column.counts()[at]) < _REAL_BATCH:
            continue
        if symbol not in (found[place] for place in column.present()[0]):
            raise ValueError(
                f"holds {found[at]!r} in {n_rows:,} rows, but training wrote it {symbol!r}. "
                "Spell it as in training."
            )


def refuse_all_new(field: Field, new: Sequence[Symbol], n_rows: int) -> None:
    """So many rows without one known symbol were coded another way, or come from another column."""
    if n_rows < _REAL_BATCH or not field.symbols or isinstance(new[0], bool):
        return
    if not field.has_unlisted or _look_alikes(new[:1000], field.symbols):
        raise ValueError(
            f"holds only symbols that training never had, such as {listed(new[:3])}, in all "
            f"{n_rows:,} rows. The model knows {listed(field.symbols[:3])}. Spell them as in "
            "training or, if they really are new, score them together with rows of known ones."
        )


def _refuse_other_type(field: Field, new: Sequence[Symbol]) -> None:
    """A few stray cells are unseen symbols. A whole column of another type is a mistake."""
    types = set(map(type, field.symbols))
    if not any(map(_value_keys, field.symbols)):
        expected, fits = "text", any(isinstance(cell, str) for cell in new)
    elif types == {bool}:
        expected, fits = "booleans", any(str(cell).lower() in _BOOLEANS for cell in new)
    else:
        expected, fits = "numbers", str in types or any(map(_value_keys, new))
    if not fits:
        raise changed_kind(expected, f"values such as {new[0]!r}")


def changed_kind(expected: str, found: str) -> ValueError:
    remedy = {
        "numbers": "pd.to_numeric",
        "dates": "pd.to_datetime",
        "text": '.astype("string")',
        "booleans": ".map to True and False",
    }[expected]
    return ValueError(
        f"changed kind: the model expects {expected}, but it holds {found}. "
        f"Convert it first, as with {remedy}."
    )
