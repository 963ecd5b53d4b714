"""Writes a model as the source of `predict(row)`, which needs only the standard library.

Names, symbols and labels enter the source through `repr` alone, and variables are named
with plain letters and digits.
"""

import keyword
import math
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import count
from typing import Any

from cuboidrules.export import python_readers
from cuboidrules.export.checks import Check, line_checks, tested_fields
from cuboidrules.export.formulas import Best, Call, Cases, Formula, Total
from cuboidrules.export.outputs import header, output_formula
from cuboidrules.export.readings import Input
from cuboidrules.models.literals import number_text
from cuboidrules.models.printed import PrintedModel

_RESERVED = {
    *("row", "scores", "datetime", "float", "isinstance", "int", "str", "max", "min", "pow"),
    *keyword.kwlist,
}


def model_python(model: PrintedModel, output: str, label: Any) -> str:
    """A module whose one public function takes a row as a dict, by column name."""
    formula, subject = output_formula(model, output, label)
    fields = tested_fields(model).values()
    writer = _Writer(fields)
    ending = list(writer.returning(formula))
    summary = f"{subject} for one row, given as a dict."
    lines = [ascii(f"{summary} None and NaN are missing.")]
    if not model.schema.named:
        lines.append('row = {f"x{k}" if isinstance(k, int) else k: v for k, v in row.items()}')
    elif not all(field.name[:1].isalpha() for field in fields):  # Such as the label 2024.
        lines.append("row = {str(name): value for name, value in row.items()}")
    checks = [check for line in line_checks(model) for check in line]
    for field in fields:
        named = [s for check in checks if check.field.name == field.name for s in check.symbols]
        lines.append(f"{writer.variables[field.name]} = {python_readers.reading(field, named)}")
    lines += [*writer.additions, *ending]

    # In the first two lines of a file, a comment with "coding:" would declare its encoding.
    opening = ["# Written by cuboidrules.", "#", *(f"# {line}" for line in header(model))]
    if imports := python_readers.imports(fields):
        opening += ["", *imports]
    parts = ["\n".join(opening) + "\n", "\n    ".join(["def predict(row):", *lines]) + "\n"]
    return "\n\n".join([*parts, *python_readers.helpers(fields)])


class _Writer:
    """Puts formulas into statements, with a variable for each column and total."""

    def __init__(self, fields: Iterable[Input]) -> None:
        self.additions: list[str] = []  # The statements of the totals that have been used.
        self._taken = set(_RESERVED)
        self.variables: dict[str | Total, str] = {f.name: self._new_name(f.name) for f in fields}

    def _new_name(self, name: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40]
        stem = stem if stem[:1].isalpha() else f"column_{stem}".rstrip("_")
        numbered = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        self._taken.add(variable := next(each for each in numbered if each not in self._taken))
        return variable

    def adding(self, total: Total) -> Iterator[str]:
        variable = self.variables[total] = self._new_name(total.name)
        yield f"{variable} = {total.start!r}"
        update = f"{variable} {total.operator}="
        for term in total.terms:
            if isinstance(term, Cases):
                [(test, points)] = term.branches
                yield from self.guarded(test, f"{update} {self.value(points, enclosed=True)}")
            else:
                yield f"{update} {self.value(term, enclosed=True)}"

    def returning(self, formula: Formula) -> Iterator[str]:
        match formula:
            case Cases(branches, otherwise):
                for test, then in branches:
                    yield from self.guarded(test, f"return {self.value(then)}")
                yield from self.returning(otherwise)
            case Best(scores, results):
                yield "scores = ["
                yield from (f"    {self.value(score, enclosed=True)}," for score in scores)
                yield "]"
                yield f"return [{', '.join(map(self.value, results))}][scores.index(max(scores))]"
            case _:
                yield f"return {self.value(formula, enclosed=True)}"

    def guarded(self, test: tuple[Check, ...] | Call, statement: str) -> Iterator[str]:
        if isinstance(test, Call):
            tests = [self.value(test, enclosed=True)]
        else:
            tests = [_test(check, self.variables[check.field.name]) for check in test] or ["True"]
        if len(tests) == 1:
            yield f"if {tests[0]}:"
        else:
            yield from ["if (", f"    ({tests[0]})", *(f"    and ({t})" for t in tests[1:]), "):"]
        yield f"    {statement}"

    def value(self, formula: Formula, enclosed: bool = False) -> str:
        match formula:
            case str() | int() | float():
                return _literal(formula)
            case Input(name):
                return self.variables[name]
            case Total():
                if formula not in self.variables:
                    self.additions += self.adding(formula)
                return self.variables[formula]
            case Call("default", (cell, stand_in)):
                text = "{1} if {0} is None else {0}".format(self.value(cell), self.value(stand_in))
            case Call(function, arguments) if function.isalpha():
                listed = ", ".join(self.value(argument, enclosed=True) for argument in arguments)
                return f"{'int' if function == 'floor' else function}({listed})"
            case Call(function, arguments):
                text = f" {function} ".join(map(self.value, arguments))
        return text if enclosed else f"({text})"


def _test(check: Check, variable: str) -> str:
    if check.spans:
        test = " or ".join(
            " and ".join(f"{variable} {sign} {_bound(value)}" for sign, value in span)
            for span in check.spans
        )
        test = f"({test})" if len(check.spans) > 1 else test
    elif check.symbols:
        listed = ", ".join(map(_literal, check.field.cells(check.symbols)))
        test = f"{variable} {'not in' if check.negated else 'in'} {{{listed}}}"
    elif check.negated == check.or_missing:
        return str(check.negated)
    else:
        return f"{variable} is None" if check.or_missing else f"{variable} is not None"
    if check.or_missing:
        return f"{variable} is None or {test}"
    return test if check.symbols and not check.negated else f"{variable} is not None and {test}"


def _bound(value: float | datetime) -> str:
    if isinstance(value, datetime):
        return repr(value).removeprefix("datetime.").replace(", 0, 0)", ")")
    return number_text(value) if abs(value) < 2**53 else repr(value)


def _literal(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(str(value) if isinstance(value, str) else value)
