"""An ordered list of IF-THEN rules that predicts by itself."""

from collections.abc import Iterator
from typing import Any

from cuboidrules.formats.text import list_text
from cuboidrules.rules.ordered import OrderedRules
from cuboidrules.rules.rule import Rule


class RuleList(OrderedRules):
    """IF-THEN rules in order. The first rule that holds decides a row; `default` is ELSE."""

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __getitem__(self, index: Any) -> Any:
        return self.rules[index]

    # Predicting

    # Questioning

    # Editing

    # Text and JSON

    def to_text(self) -> str:
        """The rules as people read them. `from_text` reads them back."""
        return list_text(self)

    __str__ = __repr__ = to_text

    # Exports and views
