"""Writes a model as one SQL expression."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from cuboidrules.export.checks import Check, half_open, line_checks
from cuboidrules.export.dialects import Dialect, find_dialect
from cuboidrules.export.formulas import Best, Call, Cases, Formula, Total
from cuboidrules.export.outputs import flagging, header, output_formula
from cuboidrules.export.readings import Input
from cuboidrules.export.sql_columns import Columns
from cuboidrules.models.printed import PrintedModel
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.tables.schema import Symbol

_MOST_OPERANDS = 100  # Engines limit an expression's depth, and a function's arguments.
_MOST_NAMED = 1000  # And the columns of a subquery.
# What could end a comment, or be taken for a variable, a parameter or a statement's end.
_ACTIVE_IN_COMMENTS = re.compile(r"\*(?=/)|/(?=\*)|[$:&](?=\S)|\{(?=[{#%])")
_COMMENT_WORDS = str.maketrans({"%": " percent", ";": ",", "?": "\N{FULLWIDTH QUESTION MARK}"})


def model_sql(model: PrintedModel, dialect: str, output: str, label: Any, quote: bool) -> str:
    """An expression over the table's own column names, with a comment that says what it needs."""
    writer = _Writer(find_dialect(dialect), quote)
    writer.require_distinct_names(model)
    if output == "where" and isinstance(model, RuleList):
        flags, subject = flagging(model, label)
        text = writer.where(line_checks(model), flags)
    else:
        formula, subject = output_formula(model, output, label)
        if output != "points" and _gains_by_sharing(model, writer.dialect):
            text = _SharingWriter(writer.dialect, quote, model.columns).whole(formula)
        elif isinstance(formula, Call):
            text = "(\n  " + writer.formula(formula, "\n  ", enclosed=True) + "\n)"
        else:
            text = writer.formula(formula, "\n")
    opening, rest = text.split("\n", 1)
    lines = (line.translate(_COMMENT_WORDS) for line in header(model, subject))
    comment = "\n     ".join(_ACTIVE_IN_COMMENTS.sub(r"\g<0> ", line) for line in lines)
    return f"{opening}\n  /* {comment} */\n{rest}"


def _gains_by_sharing(model: PrintedModel, dialect: Dialect) -> bool:
    """An engine that has a `contender` gains only where costs repeat the totals."""
    if not (isinstance(model, Scorecard) and len(model.start) > 1 and dialect.has_subqueries):
        return False
    return bool(model.costs or not dialect.contender)


class _Writer(Columns):
    """Puts formulas and checks into one dialect's spellings."""

    def require_distinct_names(self, model: PrintedModel) -> None:
        """Where `a` and `A` are one name, the expression would quietly read the wrong column."""
        if self.quote and not self.dialect.ignores_name_case:
            return
        tested = {name.lower(): name for name in model.columns}
        for field in model.schema.fields:
            if (name := tested.get(field.name.lower(), field.name)) != field.name:
                raise ValueError(
                    f"{self.dialect.title} cannot tell column {name!r} from {field.name!r}. "
                    "Rename one of them and fit again."
                )

    def where(self, rules: list[tuple[Check, ...]], flags: list[bool]) -> str:
        """Neighbours that flag alike are joined by OR. The CASE turns NULL into false."""
        *own, last = map(int, flags)
        tests = zip(own, (f"({self.test(checks, ' ')})" for checks in rules), strict=True)
        whens = [
            (_chain([test for _, test in run], "\n    OR "), flag)
            for flag, run in groupby(tests, key=lambda pair: pair[0])
        ]
        return f"({self.case('CASE', whens or [('1 = 0', last)], last, '\n')} = 1)"

    def formula(self, formula: Formula, newline: str, enclosed: bool = False) -> str:
        """`newline` holds the present indent. What is not `enclosed` may stand in any sum."""
        inner = newline + "  "
        match formula:
            case str() | int() | float():
                return self.constant(formula)
            case Input():
                return self.reading(formula)
            case Cases(branches, otherwise):
                # Always a CASE: in GROUP BY and ORDER BY a bare number would mean a column.
                whens = [(self.test(test, inner), then) for test, then in branches]
                return self.case("CASE", whens or [("1 = 0", otherwise)], otherwise, newline)
            case Best(scores, results) if contender := self.dialect.contender:
                labels = self.results(results)
                parts = [
                    inner + contender.format(self.formula(score, inner), -position, label)
                    for position, (score, label) in enumerate(zip(scores, labels, strict=True))
                ]
                return f"GREATEST({','.join(parts)}{newline}).label"
            case Best(scores, results):
                highest = self.formula(Call("max", scores), inner)
                texts = (self.formula(score, inner) for score in scores[:-1])
                whens = list(zip(texts, results[:-1], strict=True))
                return self.case(f"CASE{inner}{highest}", whens, results[-1], newline)
            case Total(_, start, terms, operator):
                # A bare number is avoided here too.
                terms = terms or (int(operator == "*"),)
                parts = [self.formula(part, " ") for part in (start, *terms)]
                # Floats round by the order of adding, so they are grouped as late as can be.
                most = _MOST_OPERANDS * (1 if isinstance(start, int) else 4)
                return f"({inner}{_chain(parts, f'{inner}{operator} ', most=most)}{newline})"
            case Call(function, arguments):
                is_listed = function.isalpha()
                texts = (self.formula(argument, newline, is_listed) for argument in arguments)
                return self.call(function, list(texts), enclosed)

    def case(
        self, opening: str, whens: Sequence[tuple[str, Formula]], otherwise: Formula, newline: str
    ) -> str:
        inner = newline + "  " if "\n" in newline else " "
        results = [*(then for _, then in whens), otherwise]
        # The labels of a nested choice have a say in the type of all.
        alike = [*results, *(otherwise.results if isinstance(otherwise, Best) else ())]
        constants = iter(self.results([each for each in alike if isinstance(each, Symbol)]))
        *thens, last = [
            next(constants) if isinstance(each, Symbol) else self.formula(each, inner)
            for each in results
        ]
        lines = [f"WHEN {test} THEN {then}" for (test, _), then in zip(whens, thens, strict=True)]
        return inner.join([opening, *lines, f"ELSE {last}"]) + f"{newline}END"

    def call(self, function: str, arguments: list[str], enclosed: bool) -> str:
        if function == "floor":
            return self.dialect.floor.format(*arguments)
        names = {"max": self.dialect.greatest, "min": self.dialect.least}
        if name := (names | {"pow": "POWER", "default": "COALESCE"}).get(function):
            return f"{name}({_chain(arguments, ', ', name)})"
        text = _chain(arguments, f" {function} ")
        return text if enclosed else f"({text})"

    def results(self, values: Sequence[Symbol]) -> list[str]:
        """All branches of a CASE have one type, so mixed labels become text."""
        kinds = set(map(type, values))
        if kinds == {int, float}:
            return [self.constant(float(value)) for value in values]
        return [self.constant(value if len(kinds) == 1 else str(value)) for value in values]

    # Tests

    def test(self, test: tuple[Check, ...] | Call, newline: str) -> str:
        if isinstance(test, Call):
            return self.formula(test, newline, enclosed=True)
        return _chain([*map(self.check, test)] or ["1 = 1"], " AND ")

    def check(self, check: Check) -> str:
        field = check.field
        if check.spans:
            tests = [" AND ".join(self.bound(field, *b) for b in span) for span in check.spans]
        elif check.symbols:
            tests = [self.membership(field, check.symbols, check.negated)]
        elif check.negated == check.or_missing:
            return "1 = 1" if check.negated else "1 = 0"
        else:
            return self.missing(field) if check.or_missing else f"NOT {self.missing(field)}"
        if check.or_missing:
            tests.append(self.missing(field))
        return tests[0] if len(tests) == 1 else f"({_chain(tests, ' OR ')})"

    def bound(self, field: Input, sign: str, value: float | datetime) -> str:
        if not isinstance(value, datetime):
            return f"{self.reading(field)} {sign} {self.threshold(value)}"
        sign, time = half_open(sign, value)
        template = self.dialect.zoned_constant if field.zoned else self.dialect.time_constant
        return f"{self.reading(field)} {sign} {template.format_map(_time_parts(time))}"


class _SharingWriter(_Writer):
    """Works out each column, term and total once, however many classes use it.

    Written out for each class, they take engines far longer to compile than to run.
    """

    def __init__(self, dialect: Dialect, quote: bool, columns: Sequence[str]) -> None:
        super().__init__(dialect, quote)
        # More underscores than any column starts with, so that no name hides a column.
        self._mark = "_" * (1 + max((len(c) - len(c.lstrip("_")) for c in columns), default=0))
        self._stages: dict[str, dict[str, str]] = {"cell": {}, "term": {}, "total": {}}
        self._totals: dict[Total, str] = {}

    def whole(self, formula: Formula) -> str:
        text = self.formula(formula, "\n")
        for stage, names in reversed(self._stages.items()):
            if named := ",".join(f"\n  {value} AS {name}" for value, name in names.items()):
                # Without the offset, an engine would copy each value into every use of it.
                text = f"(SELECT {text}\nFROM (SELECT{named}\nLIMIT 1 OFFSET 0) AS {stage}s)"
        return f"(\n{text}\n)"

    def reading(self, field: Input) -> str:
        return self._shared("cell", super().reading(field))

    def test(self, test: tuple[Check, ...] | Call, newline: str) -> str:
        return self._shared("term", super().test(test, newline))

    def formula(self, formula: Formula, newline: str, enclosed: bool = False) -> str:
        if isinstance(formula, Total):
            if formula not in self._totals:
                self._totals[formula] = self._shared("total", super().formula(formula, "\n  "))
            return self._totals[formula]
        text = super().formula(formula, newline, enclosed)
        is_steps = isinstance(formula, Call) and formula.function == "floor"
        return self._shared("term", text) if is_steps else text

    def _shared(self, stage: str, text: str) -> str:
        names = self._stages[stage]
        if len(names) < _MOST_NAMED:
            names.setdefault(text, f"{self._mark}{stage}_{len(names)}")
        return names.get(text, text)


def _time_parts(time: datetime) -> dict[str, object]:
    within = min(max(time, datetime(1970, 1, 2)), datetime(2038, 1, 1))
    spelled = time.isoformat(" ", "microseconds")
    return {
        "time": time,
        # Of all spellings of an instant, from 2024-05 to 2024-05-01 00:00:00.000, it sorts first.
        "shortest": re.sub(r"((-01)? 00:00)?(:00)?\.0{6}$|(?<=[1-9])0+$", "", spelled),
        "within": within,
        "beyond": (time - within) // timedelta(microseconds=1),
    }


def _chain(parts: list[str], joint: str, function: str = "", most: int = _MOST_OPERANDS) -> str:
    """The parts joined. Where they are many, they are first grouped, by brackets or a function."""
    while len(parts) > most:
        runs = [parts[start : start + most] for start in range(0, len(parts), most)]
        parts = [f"{function}({joint.join(run)})" if len(run) > 1 else run[0] for run in runs]
    return joint.join(parts)
