"""Weka's ARFF, which declares its own names and types."""

import datetime
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from cuboidrules.files.source import Cells, Source
from cuboidrules.tables.centuries import in_century

_WEIGHT = "instance_weight"
_YEARS_BACK = 80  # How far back Java takes a year of two digits to lie.
# Commas and spaces both part values. Two commas in a row leave one out.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]|%.*|[^\s,{}%]+|,(?=\s*,)""")
_NEEDS_TOKENS = re.compile(r"""['"{%\s]|,,""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_DATE_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*|%")
_DIRECTIVES = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"} | {
    letter: f"%{directive}"
    for letter, directive in zip("yMdDEHkhmsSaZXz", "YmdjaHHIMSfpzzZ", strict=True)
}


class _Attribute(NamedTuple):
    name: str
    type: str  # In lower case. It is "{" for a nominal attribute.
    details: list[str]  # A nominal attribute's symbols, or a date's format.


def open_arff(path: Path) -> Source:
    with path.open(encoding="utf-8-sig") as file:
        lines = enumerate(map(str.strip, file), 1)
        attributes, first = _read_header(lines)
        unstated = [
            each.details[0] if each.type == "{" and each.details else "0" for each in attributes
        ]
        records = {}
        for number, line in chain([first], lines):
            if line and not line.startswith("%"):
                records[number] = _record(number, line, unstated)
    rows = np.fromiter(records, np.int64)
    *texts, weights = zip(*records.values(), strict=True) if records else [()] * (len(unstated) + 1)
    aside = {}
    if any(weights):
        attributes.append(_Attribute(_WEIGHT, "numeric", []))
        texts.append(tuple(weight or "1" for weight in weights))
        aside[_WEIGHT] = f"the rows' weights (--weight {_WEIGHT} applies them)"
    cells = Cells([_column(*pair, rows) for pair in zip(attributes, texts, strict=True)], rows)
    names = [attribute.name for attribute in attributes]
    return Source.of_cells("ARFF", names, cells, typed=True, aside=aside)


def _read_header(lines: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], tuple[int, str]]:
    """The attributes, and what follows @data on its line."""
    attributes: list[_Attribute] = []
    depth = 0  # The attributes within a relational one describe its cells, which stay text.
    for number, line in lines:
        keyword, *rest = [word or "?" for word in map(_value, _tokens(line))] or [""]
        if keyword.lower() == "@data":
            return attributes, (number, line[len("@data") :].strip())
        if keyword.lower() == "@attribute":
            if len(rest) < 2:
                raise _damaged(number, "an attribute needs a name and a type")
            attribute = _Attribute(rest[0], rest[1].lower(), [w for w in rest[2:] if w != "}"])
            attributes += [] if depth else [attribute]
            depth += attribute.type == "relational"
        elif attributes and attributes[-1].type == "{" and keyword[:1] not in ("", "@"):
            attributes[-1].details.extend(word for word in (keyword, *rest) if word != "}")
        depth -= keyword.lower() == "@end"
    raise ValueError("This ARFF file is damaged: it has no @data line.")


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _value(token: str) -> str | None:
    if token[:1] in ("'", '"'):
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
    return None if token in ("?", ",", "") else token


def _record(number: int, line: str, unstated: list[str]) -> list[str | None]:
    """A row's values, and then its weight."""
    tokens = _tokens(line) if _NEEDS_TOKENS.search(line) else line.split(",")
    if len(tokens) == len(unstated) + 1 and not tokens[-1]:  # A comma ends the line.
        tokens.pop()
    weight = None
    if len(tokens) > 3 and tokens[-3] == "{":
        tokens, weight = tokens[:-3], tokens[-2]
    values = list(map(_value, tokens))
    if tokens[:1] == ["{"]:
        stated = dict(zip(tokens[1:-1:2], values[2:-1:2], strict=False))
        values = [stated.pop(str(place), zero) for place, zero in enumerate(unstated)]
        if stated or len(tokens) % 2:
            raise _damaged(number, "a sparse row needs pairs of an attribute's number and a value")
    if len(values) != len(unstated):
        raise _damaged(number, f"it has {len(values)} values for {len(unstated)} attributes")
    return [*values, weight]


def _column(attribute: _Attribute, cells: tuple[str | None, ...], rows: np.ndarray) -> pa.Array:
    texts = values = pd.Series(cells, dtype=object)
    if attribute.type in ("numeric", "integer", "real"):
        texts = texts.mask(texts.str.lower() == "nan")
        values = pd.to_numeric(texts, errors="coerce")
    elif attribute.type == "date":
        form = _DATE_FIELD.sub(_directive, attribute.details[0]) if attribute.details else "ISO8601"
        values = pd.to_datetime(texts, format=form, errors="coerce", utc="%z" in form.lower())
    elif attribute.type == "{":
        values = texts.where(texts.isin(attribute.details))
    if (strays := np.flatnonzero(values.isna() & texts.notna())).size:
        raise _damaged(rows[strays[0]], f"{cells[strays[0]]!r} is no value of {attribute.name!r}")
    if attribute.type == "date":
        times = pa.array(values)
        if "%y" not in form:
            return times
        first_year = datetime.date.today().year - _YEARS_BACK
        return pa.array(in_century(times.to_numpy(zero_copy_only=False), first_year), times.type)
    column = pa.array(cells, pa.string())
    if attribute.type in ("numeric", "integer", "real"):
        return column.cast(pa.float64())  # pandas can miss the nearest float.
    return column.dictionary_encode() if attribute.type == "{" else column


def _directive(found: re.Match[str]) -> str:
    """A piece of Java's SimpleDateFormat, for strptime."""
    if found[2]:
        return _DIRECTIVES.get(found[0]) or _DIRECTIVES.get(found[2], found[0])
    return "%%" if found[0] == "%" else found[1] or "'"


def _damaged(line: int, problem: str) -> ValueError:
    return ValueError(f"This ARFF file is damaged at line {line}: {problem}.")
