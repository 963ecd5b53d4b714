"""How a PMML document declares, reads and tests a model's columns."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial, reduce
from string import printable
from xml.etree.ElementTree import Element

from cuboidrules.export import notations
from cuboidrules.export.checks import Check, half_open
from cuboidrules.export.errors import require_writable
from cuboidrules.export.readings import Input
from cuboidrules.tables.schema import Kind, Symbol
from cuboidrules.tables.spelling import Match
from cuboidrules.tables.words import MISSING_VALUES

_OPERATORS = {">": "greaterThan", ">=": "greaterOrEqual", "<": "lessThan", "<=": "lessOrEqual"}
_UNWRITABLE = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MATCHING = {Match.FOLDED: " *(?i:{}) *", Match.TRIMMED: " *(?:{}) *", Match.EXACT: "{}"}
_TRIM = ("^ +| +$", "")
_NUMBER = r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|Infinity)"
# pypmml has no times, so a time comes in as text, and becomes a number such as 20241231235959.
_TO_DIGITS = [
    (r" ?(Z|UTC|\+00(:?00)?)$", ""),
    (r"^(\d{4}-\d\d)$", r"\1-01"),
    (r"([- T])(\d)(?!\d)", r"\10\2"),
    (r"^(.{10})$", r"\1 00:00"),
    (r"^(.{16})$", r"\1:00"),
]
_TIME = r"\d{4}-(0\d|1[0-2])-[0-3]\d[ T]\d\d:\d\d:\d\d(\.\d+)?"


class Fields:
    """The document's names. It declares the inputs, and what must be derived from them."""

    def __init__(self, inputs: dict[str, Input], root: Element) -> None:
        self.inputs = inputs
        self.dictionary = add(root, "DataDictionary")
        self.derived = add(root, "TransformationDictionary")
        self.read_from = {name: name for name in inputs}
        self._taken = set(inputs)
        self._fractions: dict[str, str] = {}
        self._tests: dict[tuple[str, str], str] = {}
        for name, field in inputs.items():
            # Symbols go unlisted: a list would make the unseen ones invalid.
            is_text = _is_text(field) or field.is_written or field.kind is Kind.TIME
            declared = declare("DataField", name, "string" if is_text else "double")
            self.dictionary.append(declared)
            if is_text:
                self._read(field)
            else:
                for text in ("", " ", "NaN"):
                    add(declared, "Value", value=text, property="missing")

    def new_name(self, name: str) -> str:
        """The name, with `_` appended until no other field has it."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _derive(self, name: str, data_type: str, source: str, value: Element) -> str:
        """A new field, which is missing where its source is."""
        value = apply("if", apply("isNotMissing", _reference(source)), value)
        self.derived.append(declare("DerivedField", name := self.new_name(name), data_type, value))
        return name

    def _read(self, field: Input) -> None:
        name = field.name
        marks = field.marks if _is_text(field) else MISSING_VALUES
        is_mark = _pattern({Match.FOLDED: sorted(marks)}, () if field.symbols else ["NaN"])
        if despite := field.symbols_like(marks):
            is_mark = f"^(?!{_pattern(field.text_keys(despite))}){is_mark}"
        is_present = apply("not", apply("matches", _reference(name), constant(is_mark)))
        text = self._derive(
            f"text({name})", "string", name, apply("if", is_present, _reference(name))
        )
        if field.kind is Kind.TIME:
            rewrites = [_TRIM, *notations.time_rewrites(field, field.spellings), *_TO_DIGITS]
            iso = _checked(text, rewrites, _TIME)
            text = self._derive(f"time({name})", "string", text, iso)
            fraction = _rewritten(_reference(text), [("^.{19}", "0")])
            self._fractions[name] = self._derive(f"fraction({name})", "double", text, fraction)
            digits = _rewritten(_reference(text), [(r"\..*|\D", "")])
            text = self._derive(f"read({name})", "double", text, digits)
        elif "durations" in field.spellings:
            text = self._derive(f"read({name})", "double", text, self._seconds(name, text))
        elif not _is_text(field):
            text = self._derive(f"read({name})", "double", text, _number(field, text))
        self.read_from[name] = text

    def _seconds(self, name: str, text: str) -> Element:
        """The sum of the parts of a duration such as 2 days 03:00:00. A number is its seconds."""
        parts = []
        for group, seconds in notations.SECONDS_BY_GROUP.items():
            rewrites = [_TRIM, (notations.DURATION, rf"\{group}"), ("^$", "0")]
            if seconds > 1:
                rewrites.insert(1, (f"^{_NUMBER}$", "0"))
            part = _checked(text, rewrites, _NUMBER)
            part_name = self._derive(f"part({name}, {seconds})", "double", text, part)
            parts.append(apply("*", constant(seconds), _reference(part_name)))
        return reduce(partial(apply, "+"), parts)

    def predicate(self, checks: Sequence[Check]) -> Element:
        """True where all the checks hold."""
        return _joined("and", [self._predicate(check) for check in checks])

    def _predicate(self, check: Check) -> Element:
        field, name = check.field, self.read_from[check.field.name]
        if check.spans:
            spans = ([self._side(field, *bound) for bound in span] for span in check.spans)
            test = _joined("or", [_joined("and", sides) for sides in spans])
        elif check.symbols and _is_text(field):
            test = _simple(self._is_among(field, check.symbols), "equal", int(not check.negated))
        elif check.symbols:
            operator, joint = ("notEqual", "and") if check.negated else ("equal", "or")
            test = _joined(joint, [_simple(name, operator, float(s)) for s in check.symbols])
        elif check.negated == check.or_missing:
            return Element(str(check.negated))
        else:
            return _simple(name, "isMissing" if check.or_missing else "isNotMissing")
        return _joined("or", [_simple(name, "isMissing"), test]) if check.or_missing else test

    def _side(self, field: Input, sign: str, value: float | datetime) -> Element:
        name = self.read_from[field.name]
        if not isinstance(value, datetime):
            return _simple(name, _OPERATORS[sign], value)
        sign, time = half_open(sign, value)
        second = int(f"{time.year}{time:%m%d%H%M%S}")
        if not time.microsecond:
            return _simple(name, _OPERATORS[sign], second)
        fraction = _simple(self._fractions[field.name], _OPERATORS[sign], time.microsecond / 1e6)
        within = _joined("and", [_simple(name, "equal", second), fraction])
        return _joined("or", [_simple(name, _OPERATORS[sign[0]], second), within])

    def _is_among(self, field: Input, symbols: Sequence[Symbol]) -> str:
        """A field that is 1 for these symbols, and 0 for others."""
        truths = [float(symbol) for symbol in symbols if field.symbol_type is bool]
        codes = map(_number_pattern, field.code_numbers(symbols) + truths)
        text, pattern = self.read_from[field.name], _pattern(field.text_keys(symbols), codes)
        if (text, pattern) not in self._tests:
            is_among = apply("matches", _reference(text), constant(pattern))
            flag = apply("if", is_among, constant(1), constant(0))
            name = f"{field.name} in {', '.join(map(str, symbols))}"[:80]
            self._tests[text, pattern] = self._derive(name, "double", text, flag)
        return self._tests[text, pattern]


def _is_text(field: Input) -> bool:
    """Booleans are too, as scorers differ on what else they take for one, and on a blank."""
    return field.kind is not Kind.TIME and (
        field.symbol_type is not float or bool(field.symbols and field.notation)
    )


def _number(field: Input, text: str) -> Element:
    """The number in a text. A number that is passed for text is written with a decimal point."""
    repairs = notations.number_repairs(field, field.spellings)
    rewrites = [(notations.other_style(field), "?"), *((_escaped(a), b) for a, b in repairs)]
    if field.notation == ",":  # 1.234 alone may be either, so it is left to fail.
        rewrites[:0] = [
            (r"^(-?[1-9]\d?\d?)\.(\d{3})$", r"\1?\2"),
            (r"^(-?\d+)\.([-\dE]+)$", r"\1,\2"),
        ]
    rewrites += [("^(.+)-$", r"-\1")] * ("trailing minus" in field.spellings)
    rewrites += [(r"(?i)inf(inity)?", "Infinity")] * bool(field.extent)
    return _checked(text, rewrites, _NUMBER)


def _checked(name: str, rewrites: Iterable[notations.Replacement], pattern: str) -> Element:
    """The field's text, rewritten. Scoring fails unless it then has the pattern."""
    # pypmml works out both sides of an `if`, so a missing cell needs a stand-in.
    text = element("FieldRef", field=name, mapMissingTo="2000-01-01" if pattern == _TIME else 0)
    text = apply("uppercase", text) if pattern == _TIME else text
    # It also takes what it cannot read for missing. A group that does not exist stops it.
    failure = constant("${cannotReadThisCell}")
    return apply("replace", _rewritten(text, rewrites), _regex(f"^(?!(?:{pattern})$)"), failure)


def _rewritten(text: Element, rewrites: Iterable[notations.Replacement]) -> Element:
    for pattern, new in rewrites:
        if not new:  # To pypmml, an empty constant is missing.
            pattern, new = f"()(?:{pattern})", r"\1"
        text = apply("replace", text, _regex(pattern), constant(new.replace("\\", "$")))
    return text


def _pattern(keys: dict[Match, list[str]], others: Iterable[str] = ()) -> str:
    """A regular expression for a whole cell. Its (?i) is of ASCII alone."""
    parts = (_MATCHING[match].format("|".join(map(_escaped, keys[match]))) for match in keys)
    return rf"^(?:{'|'.join([*parts, *others])})\z"


def _number_pattern(number: float) -> str:
    """Java writes a decimal with all its zeros, and a double below 0.001 or from 1e7 as 1.0E7."""
    exact = Decimal(repr(number)).normalize()
    whole, _, decimals = f"{exact:f}".partition(".")
    first, _, rest = f"{exact:E}".partition("E")[0].partition(".")
    return rf"{whole}\.{decimals}0*|{first}\.{rest or 0}E{exact.adjusted()}"


# Of a constant's text, pypmml drops all up to the last of `]`, `<`, `>`, `&` or an emoji.


def _escaped(text: str) -> str:
    text = re.sub(r"[\\^$.|?*+(){}]", r"\\\g<0>", text)
    return re.sub(r"[][<>&]|[^ -~\xa1-\ud7ff]", lambda found: f"\\x{{{ord(found[0]):x}}}", text)


def _regex(pattern: str) -> Element:
    """The pattern, with each class such as [-+] spelled out as (?:-|\\+)."""

    def choices(found: re.Match[str]) -> str:
        members = (c for c in printable if re.fullmatch(f"[{found[2]}]", c))
        return ("(?!{})." if found[1] else "(?:{})").format("|".join(map(_escaped, members)))

    return constant(re.sub(r"\[(\^?)(.+?)\]", choices, pattern))


def _reference(name: str) -> Element:
    return element("FieldRef", field=name)


def _simple(name: str, operator: str, value: float | None = None) -> Element:
    compared = {} if value is None else {"value": spelled(value, "double")}
    return element("SimplePredicate", field=name, operator=operator, **compared)


def _joined(operator: str, predicates: list[Element]) -> Element:
    if len(predicates) < 2:
        return predicates[0] if predicates else Element("True")
    return element("CompoundPredicate", *predicates, booleanOperator=operator)


def spelled(value: Symbol, data_type: str) -> str:
    """The value as XML Schema writes that type."""
    if data_type == "double":
        return repr(float(value)).replace("inf", "INF")
    return str(value).lower() if data_type == "boolean" else str(value)


def constant(value: str | float) -> Element:
    """A string or a double."""
    data_type = "string" if isinstance(value, str) else "double"
    written = Element("Constant", dataType=data_type)
    written.text = spelled(value, data_type)
    return written


def apply(function: str, *arguments: Element) -> Element:
    """A call of one of PMML's built-in functions."""
    return element("Apply", *arguments, function=function)


def declare(tag: str, name: str, data_type: str, *children: Element, **how: str) -> Element:
    """An element that declares a field."""
    optype = "continuous" if data_type == "double" else "categorical"
    return element(tag, *children, **{"name": name, "optype": optype, "dataType": data_type} | how)


def add(parent: Element, tag: str, *children: Element, **attributes: object) -> Element:
    """A new last child of the parent."""
    parent.append(child := element(tag, *children, **attributes))
    return child


def element(tag: str, *children: Element, **attributes: object) -> Element:
    """An element whose attributes XML can hold."""
    texts = {key: require_writable(str(v), _UNWRITABLE, "PMML") for key, v in attributes.items()}
    made = Element(tag, texts)
    made.extend(children)
    return made
