"""Says, row by row, which rule decided and on what values.

Words are stored once per rule, as categories, so a million rows cost no million strings.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.analysis.misses import Misses
from cuboidrules.models.model import Model
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.wording import rule_text
from cuboidrules.tables.display import shown_columns
from cuboidrules.tables.reading import read_like
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.table import UNLISTED, Table, missing_in

N_REASONS = 3


def explanation_frame(model: RuleList, X: Any) -> pd.DataFrame:
    table = read_in_memory(model, X)
    deciding = model.apply(table)
    by_rule = {"prediction": model._outputs}
    if model.classes is not None and all(rule.tally for rule in model._all_rules):
        by_rule["share"] = model._shares[np.arange(len(model) + 1), model._output_codes]
    columns: dict[str, Any] = {"rule": deciding}
    for name, values in by_rule.items():
        columns[name] = pd.Series(values).array.take(deciding)
    texts = [rule_text(rule, model._fields) for rule in model._all_rules]
    chosen, left = deciding.copy(), np.flatnonzero(deciding == len(model))
    if len(left) and len(model):
        codes, misses = _nearest_misses(model, table.take(left))
        chosen[left] = len(texts) + codes
        texts += [f"{texts[-1]}, as {facts}" for facts in misses]
    columns["reason"] = worded(texts, chosen)
    return with_row_values(model, X, table, columns)


def _nearest_misses(model: RuleList, table: Table) -> tuple[np.ndarray, list[str]]:
    """Why rows fell through to ELSE: what they lack for the rules that they come closest to."""
    others = [
        index for index, rule in enumerate(model.rules) if rule.output != model.default.output
    ]
    misses = Misses(model, others or range(len(model)))
    keys = np.empty((min(N_REASONS, misses.n_rules), table.n_rows), dtype=np.int64)
    for rows, found, n_failed in misses.find(table):
        n_failed, each = n_failed.T.copy(), np.arange(found.shape[1])
        for nearest in keys:
            rules = n_failed.argmin(axis=1)
            nearest[rows], n_failed[each, rules] = found[rules, each], np.inf
    codes = np.zeros(table.n_rows, dtype=np.int64)
    for nearest in keys:
        own, distinct = pd.factorize(nearest)
        codes = pd.factorize(codes * len(distinct) + own)[0]
    examples = np.empty(codes.max() + 1, dtype=np.intp)
    examples[codes] = np.arange(len(codes))
    return codes, [misses.words(own, N_REASONS) for own in keys.T[examples].tolist()]


def read_in_memory(model: Model, X: Any) -> Table:
    """The model's columns. A lazy table is refused, with advice."""
    table = model._read(X)
    return table if isinstance(table, Table) else read_like(X, model.schema)


def worded(texts: list[str], chosen: np.ndarray) -> pd.Categorical:
    """The chosen text for each row."""
    codes, distinct = pd.factorize(np.array(texts, dtype=object))
    return pd.Categorical.from_codes(codes.astype(np.int32).take(chosen), distinct, validate=False)


def with_row_values(model: Model, X: Any, table: Table, columns: dict[str, Any]) -> pd.DataFrame:
    """The columns, then flags and each row's own values. `table` is `model._read(X)`."""
    columns["flags"] = joined_flags(novelty_flags(table, model.provenance.learned), table.n_rows)
    shown = shown_columns(X, model.schema, model.columns, model._knows_column_order)
    for name, values in zip(model.columns, shown, strict=True):
        while name in columns:
            name += " (value)"
        columns[name] = values
    return pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None, copy=False)


def can_tell_unseen(field: Field, knows_training: bool) -> bool:
    """Not if the model lists none of a column's symbols, as for ids, or withholds common ones."""
    if field.kind is Kind.NOMINAL:
        return (
            knows_training and not field.withheld and bool(field.symbols or not field.has_unlisted)
        )
    return field.kind is Kind.ORDINAL


def novelty_flags(table: Table, knows_training: bool) -> Iterator[tuple[str, np.ndarray]]:
    for field, values in zip(table.fields, table.columns, strict=True):
        if not field.had_missing:
            yield f"{field.name} is missing, as never in training", missing_in(field, values)
        if can_tell_unseen(field, knows_training):
            seen = "rare or unseen" if field.has_unlisted else "unseen"
            yield f"{field.name} holds a symbol {seen} in training", values == UNLISTED


def joined_flags(flags: Iterator[tuple[str, np.ndarray]], n_rows: int) -> pd.Categorical:
    """Each row's flags as one text, which is built once for each combination that occurs."""
    codes, texts = np.zeros(n_rows, dtype=np.int32), [""]
    for flag, is_flagged in flags:
        rows = is_flagged.nonzero()[0]
        if len(rows):
            before = codes[rows]
            occurs = np.bincount(before) > 0
            codes[rows] = (len(texts) - 1 + occurs.cumsum())[before]
            texts += [f"{texts[code]}; {flag}" if code else flag for code in occurs.nonzero()[0]]
    return pd.Categorical.from_codes(codes, texts, validate=False)
