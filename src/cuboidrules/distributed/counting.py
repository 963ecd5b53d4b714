"""Counts a model that was searched on a sample, on every partition."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from cuboidrules.analysis.counting import count_table
from cuboidrules.distributed.partitions import summarize
from cuboidrules.models.model import Model
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.rule import Rule
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.sums import Sums
from cuboidrules.search.lists.counting import Antecedents
from cuboidrules.tables.schema import Kind, Schema
from cuboidrules.tables.table import UNLISTED, missing_in


class Partitions(NamedTuple):
    """The arguments of `fit`, on Dask."""

    X: Any
    y: Any
    sample_weight: Any

    def sums(
        self,
        schema: Schema,
        classes: tuple[Any, ...] | None,
        provenance: Provenance,
        antecedents: Antecedents,
    ) -> Sums:
        """What the rows of each rule of a list add up to."""
        *rules, default = (Rule(each, classes[0] if classes else 0.0) for each in antecedents)
        model = RuleList(tuple(rules), default, schema, classes, provenance=provenance)
        # A label that only rows of weight zero have is no class.
        return count_table(model, *self, in_full=False)[1].by_line.over(classes)

    def schema_of(self, model: Model) -> Schema:
        """What the sample missed was still in training, and `explain` must not call it new."""
        parts = summarize(partial(_oddities, model), model._read(self.X))
        with_missing, with_unlisted = (set().union(*names) for names in zip(*parts, strict=True))
        fields = tuple(
            replace(
                field,
                had_missing=field.had_missing or field.name in with_missing,
                has_unlisted=field.has_unlisted or field.name in with_unlisted,
            )
            for field in model.schema.fields
        )
        return replace(model.schema, fields=fields)


def _oddities(model: Model, number: int, X: Any) -> tuple[set[str], set[str]]:
    table = model._read(X)
    columns = list(zip(table.fields, table.columns, strict=True))
    return (
        {field.name for field, values in columns if missing_in(field, values).any()},
        {f.name for f, values in columns if f.kind is Kind.NOMINAL and UNLISTED in values},
    )
