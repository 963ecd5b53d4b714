"""How SQL names, reads and compares a model's columns. sqlglot does all quoting.

Text is trimmed and lowered because a symbol may come padded or in another case. It is collated
because a column's own collation may join symbols that differ. `dialects` explains the other casts.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from sqlglot import exp

from cuboidrules.export import notations, sqlite_times
from cuboidrules.export.dialects import Dialect, is_short_and_exact
from cuboidrules.export.errors import require_writable
from cuboidrules.export.readings import Input
from cuboidrules.export.reserved import needs_quotes
from cuboidrules.tables.schema import Kind, Symbol
from cuboidrules.tables.spelling import Match

_UNWRITABLE = r"[\0\ud800-\udfff]"


@dataclass
class Columns:
    """Puts columns, symbols and constants into one dialect's spellings."""

    dialect: Dialect
    quote: bool

    # Tests

    def membership(self, field: Input, symbols: Sequence[Symbol], negated: bool) -> str:
        """Whether the cell is among the symbols or, if negated, present and not among them."""
        if field.symbol_type is float:
            return _among(self.reading(field), [self.threshold(float(s)) for s in symbols], negated)
        if field.symbol_type is not str:
            return _among(self.reading(field), [*map(self.constant, symbols)], negated)
        keys, tests = field.text_keys(symbols), []
        marks, despite = _marks(field)
        if negated and despite:
            tests.append(f"NOT {self.missing(field)}")
        elif negated and marks:
            keys[Match.FOLDED] = keys.get(Match.FOLDED, []) + marks
        tests = self.key_tests(field, keys, negated) + tests
        if numbers := field.code_numbers(symbols):  # Each numeric type has a text of its own.
            is_code = _among(self.use("typed_code", field), [*map(self.threshold, numbers)], False)
            cases = f"WHEN {self.use('is_text', field)} THEN 0 WHEN {is_code} THEN 1 ELSE 0"
            tests.append(f"CASE {cases} END = {int(not negated)}")
        return _joined(tests, "AND" if negated else "OR")

    def missing(self, field: Input) -> str:
        """Whether the cell is missing."""
        if field.kind is Kind.TIME or field.symbol_type is not str:
            return f"{self.reading(field)} IS NULL"
        marks, despite = _marks(field)
        tests = [f"{self.column(field)} IS NULL"]
        if marks:
            is_no_symbol = self.key_tests(field, field.text_keys(despite), negated=True)
            tests.append(" AND ".join([self.is_mark(field), *is_no_symbol]))
        if not field.symbols:
            tests.append(self.use("is_nan", field))
        return _joined(tests, "OR")

    def is_mark(self, field: Input) -> str:
        return self.key_tests(field, {Match.FOLDED: _marks(field)[0]}, negated=False)[0]

    def key_tests(self, field: Input, keys: dict[Match, list[str]], negated: bool) -> list[str]:
        """One comparison for each way to match."""
        tests = []
        for match, texts in keys.items():
            cell = self.use("text" if match is Match.EXACT else "trimmed", field)
            if match is Match.EXACT:
                texts = [text + self.dialect.text_end for text in texts]
            elif match is Match.FOLDED:
                cell = self.folded(cell, "".join(texts))
            tests.append(_among(cell, [*map(self.constant, texts)], negated))
        return tests

    def folded(self, text: str, keys: str) -> str:
        """The text with lower case for at least the ASCII letters of the keys."""
        letters = "".join(letter for letter in ascii_lowercase if letter in keys)
        if not letters:
            return text
        # Unicode's lower case also makes an i of the Turkish dotted I, and a k of the Kelvin sign.
        if self.dialect.lowers_only_ascii or (keys.isascii() and not {"i", "k"} & set(keys)):
            return f"LOWER({text})"
        if self.dialect.has_translate:
            return f"TRANSLATE({text}, '{letters.upper()}', '{letters}')"
        return self.repaired(text, list(zip(letters.upper(), letters, strict=True)))

    # Columns

    def reading(self, field: Input) -> str:
        """A number, time, code or boolean as the model sees it, and NULL where it is missing.

        `predict` compares float64, whether the column is float32, decimal or a 64-bit whole.
        """
        dialect, held = self.dialect, field.symbol_type
        if field.kind is Kind.TIME:
            template = "zoned_time" if field.zoned else "time"
            if field.notation or field.spellings or dialect.imports_text:
                return self.written_time(field, template)
            return self.use(template, field)
        if field.is_written or (field.extent and dialect.imports_text):
            return self.written_number(field)
        cell = self.column(field)
        if field.notation:
            cell = f"(CASE WHEN NOT {self.is_mark(field)} THEN {cell} END)"
        if held is bool:
            return self.use("boolean", cell)
        if held is int:
            is_gap = f"{self.is_mark(field)} OR {self.use('is_nan', field)}"
            return f"(CASE WHEN NOT ({is_gap}) THEN {cell} END)"
        if dialect.code and field.kind is not Kind.NUMBER:
            return dialect.code.format(cell, is_mark=self.is_mark(field))
        return dialect.number.format(self.use("filled", cell))

    def written_number(self, field: Input) -> str:
        """A number that may be stored as the text of training, such as $1,200."""
        dialect, text = self.dialect, self.use("trimmed", field)
        repairs = notations.number_repairs(field, field.spellings)
        number = self.parsed(text, repairs)
        if "durations" in field.spellings:
            number = self.duration(text, number)
        elif "trailing minus" in field.spellings:
            size = self.parsed(text, [("-", ""), *repairs])
            is_negative = f"{self.repaired(text, repairs)} LIKE '%-'"
            number = f"CASE WHEN {is_negative} THEN -{size} ELSE {number} END"
        if field.unit != "seconds":
            failure = self.parsed(text, [(",", "?"), (".", "?")])
            number = (
                f"CASE WHEN {self.has_other_style(field, text)} THEN {failure} ELSE {number} END"
            )
        is_text = self.use("is_text", field)
        if dialect.quoting == "tsql" and field.notation == ",":  # There, 1.234 is no plain number.
            kind = f"SQL_VARIANT_PROPERTY({self.column(field)}, 'BaseType')"
            is_text = f"CAST({kind} AS VARCHAR(20)) LIKE '%char'"
        typed = dialect.number.format(self.column(field))
        return _by_type(is_text, typed, dialect.holds_value.format(text, 0), number)

    def has_other_style(self, field: Input, text: str) -> str:
        """Whether the text has another decimal mark than training had."""
        if self.dialect.rewrite:
            return f"{self.rewritten(text, [(notations.other_style(field), '')])} <> {text}"
        runs = notations.other_style_runs(field)
        return " OR ".join(self.dialect.has_run.format(text, run) for run in runs)

    def parsed(self, text: str, repairs: Sequence[notations.Replacement] = ()) -> str:
        """The number that the repaired text is."""
        template = self.dialect.parsed_number or self.dialect.number
        return template.format(self.repaired(text, repairs), text)

    def duration(self, text: str, number: str) -> str:
        """The seconds of a text such as 2 days 03:00:00, or else the number."""
        if self.dialect.quoting == "sqlite":
            return sqlite_times.seconds(text, number)
        if not self.dialect.rewrite:
            return number
        parts = []
        for group, seconds in notations.SECONDS_BY_GROUP.items():
            part = self.rewritten(text, [(notations.DURATION, rf"\{group}")])
            parts.append(f"CASE WHEN {part} = '' THEN 0 ELSE {seconds} * {self.parsed(part)} END")
        is_duration = f"{self.rewritten(text, [(notations.DURATION, '=')])} = '='"
        return f"CASE WHEN {is_duration} THEN {' + '.join(parts)} ELSE {number} END"

    def written_time(self, field: Input, template: str) -> str:
        """A time that may be stored as the text of training, such as 31/12/2024."""
        dialect, text = self.dialect, self.use("trimmed", field)
        holds_time = dialect.holds_value.format(text, 1)
        if dialect.quoting == "sqlite":
            time = sqlite_times.iso_time(field, text, getattr(dialect, template))
            return f"(CASE WHEN {holds_time} THEN {time} END)"
        # Engines would guess at a date that does not start with its year.
        parse = getattr(dialect, f"parsed_{template}").format
        if not dialect.rewrite:
            iso = f"TRIM(CONVERT(NVARCHAR(50), {self.column(field)}, 121))"
            iso = f"IIF(SUBSTRING({iso}, 5, 1) = '-', {iso}, CONCAT('cannot read ', {iso}))"
            return parse(f"CASE WHEN {holds_time} THEN {iso} END")
        unread = (r"^(\d?\d?\d?\D|\d{5})", r"cannot read \1")
        rewrites = [*notations.time_rewrites(field, field.spellings), unread]
        time = parse(self.rewritten(f"UPPER({text})", rewrites))
        return _by_type(self.use("is_text", field), parse(self.column(field)), holds_time, time)

    def repaired(self, text: str, repairs: Sequence[notations.Replacement]) -> str:
        """The text after plain replacements."""
        for old, new in repairs:
            text = f"REPLACE({text}, {self.constant(old)}, {self.constant(new)})"
        return text

    def rewritten(self, text: str, rewrites: Sequence[notations.Replacement]) -> str:
        """The text after replacements by pattern."""
        assert self.dialect.rewrite
        for pattern, new in rewrites:
            new = new.replace("\\", self.dialect.group_sign)
            text = self.dialect.rewrite.format(text, self.constant(pattern), self.constant(new))
        return text

    def use(self, template: str, of: Input | str) -> str:
        """The dialect's template of that name, for a column or an expression."""
        cell = of if isinstance(of, str) else self.column(of)
        trimmed = self.dialect.trimmed.format(cell)
        filled = self.dialect.filled.format(cell, trimmed=trimmed)
        return str(getattr(self.dialect, template)).format(cell, trimmed=trimmed, filled=filled)

    def column(self, field: Input) -> str:
        """The column's name."""
        if not field.name:
            raise ValueError("SQL needs a name for every column. Name the column '' and fit again.")
        dialect = self.dialect
        unwritable = re.compile(f"{_UNWRITABLE}|{dialect.unwritable_in_names}")
        name = require_writable(field.name, unwritable, f"A column name of {dialect.title}")
        if not (self.quote or needs_quotes(name, dialect)):
            return name
        return exp.Identifier(this=name, quoted=True).sql(dialect.name_quoting or dialect.quoting)

    # Constants

    def constant(self, value: Symbol) -> str:
        """A text, number or boolean, of that type."""
        if isinstance(value, bool):
            return self.dialect.booleans[value]
        if not isinstance(value, str):
            return self.dialect.real(value) if isinstance(value, float) else str(value)
        text = require_writable(value, re.compile(_UNWRITABLE), "SQL")
        quoted = exp.Literal.string(text).sql(self.dialect.quoting)
        for old, new in self.dialect.string_repairs:
            quoted = quoted.replace(old, new)
        return self.dialect.string.format(quoted)

    def threshold(self, value: float) -> str:
        """Beside a double, a short and exact number needs no type of its own."""
        if is_short_and_exact(value):
            return repr(value).removesuffix(".0")
        return self.dialect.real(value)


def _marks(field: Input) -> tuple[list[str], list[str]]:
    """The folded texts that are missing, and the symbols that some spellings of those still are."""
    listed = field.symbols_like_marks
    taken = {Match.FOLDED.key(s) for s in listed if field.matches[s] is Match.FOLDED}
    return sorted(field.marks - taken), [s for s in listed if field.matches[s] is not Match.FOLDED]


def _by_type(is_text: str, typed: str, holds_value: str, parsed: str) -> str:
    return f"(CASE WHEN NOT {is_text} THEN {typed} WHEN {holds_value} THEN {parsed} END)"


def _among(cell: str, listed: list[str], negated: bool) -> str:
    if len(listed) == 1:
        return f"{cell} {'<>' if negated else '='} {listed[0]}"
    return f"{cell} {'NOT IN' if negated else 'IN'} ({', '.join(listed)})"


def _joined(tests: list[str], joint: str) -> str:
    return tests[0] if len(tests) == 1 else f"({f' {joint} '.join(tests)})"
