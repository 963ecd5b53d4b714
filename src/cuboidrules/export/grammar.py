"""The syntax of rule text. It finds the words; `parsing` decides what they mean."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, Tree, UnexpectedInput, v_args
from lark.lexer import PatternRE, TerminalDef

from cuboidrules.export.errors import RuleTextError, excerpt
from cuboidrules.models import literals
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.schema import Symbol

MAX_CHARACTERS = 2_000_000
MAX_TOKENS = 200_000  # Some 50,000 conditions. Comments cost next to nothing, and do not count.

_GRAMMAR = r"""
rule_list: (_IF rule (_ELSE _IF rule | _IF rule)*)? _ELSE word (_USING declaration)*
rule: all{grouped{grouped{clause}}} _THEN word

scorecard: (_IF rule)* start (points_rule | linear_term)* _ending
_ending: verdict? (_USING score_declaration)*
?score_declaration: declaration | costs | weight | scale | setting
start: _START points
points_rule: _IF all{grouped{grouped{clause}}} _THEN (points | factor)
linear_term: _range "," (_ADD points | factor) [missing_as]
_range: _FOR_EACH number _OF word "," _FROM number _TO number
factor: _TIMES number
scale: SCALE ":" number _POINTS _AT_ODDS number "," number _TO _DOUBLE
setting: FLOOR ":" number | FACTORS

// The lines that a user gives to a scorecard's fit. They may leave out their points.
fixed_terms: (start | fixed_rule | fixed_line)* _ending
fixed_rule: _IF all{grouped{grouped{clause}}} [_THEN (points | factor | label)] -> points_rule
fixed_line: _range ["," (_ADD points | factor)] [missing_as]                    -> linear_term
label: LABEL | QUOTED

?missing_as: "(" _MISSING _AS number ")"
points: part ("," part)*
part: number _POINTS? [_FOR word]
verdict: _PREDICT word _IF _POINTS COMPARE number _ELSE word
costs: _COSTS word ":" number ("," number)*
weight: _WEIGHT word ":" number
number: NUMBER

// Brackets change nothing, as there is only AND. Two levels are as many as people type.
all{item}: item (_AND item)*
?grouped{item}: clause | "(" all{item} ")"

?clause: test | test _OR _MISSING -> clause_or_missing
test: word COMPARE word                 -> comparison
    | word COMPARE word COMPARE word    -> chain
    | word _BETWEEN word _AND word      -> between
    | word _IN words                    -> among
    | word _NOT _IN words               -> not_among
    | word _IS _MISSING                 -> missing
    | word _IS _NOT _MISSING            -> not_missing
words: "{" _listed "}" | "[" _listed "]" | "(" _listed ")"
_listed: word ("," word)* ","?
word: BARE | QUOTED

declaration: _LEVELS word ":" word (COMPARE word)*  -> levels
    | _SYMBOLS word ":" word ("," word)*            -> symbols
    | _SPECIAL word ":" word ("," word)*            -> special
    | READING word ":" word                         -> reading
    | CLASSES ":" word ("," word)*                  -> classes
    | EVENT ":" word                                -> event
    | DECISION ":" word                             -> decision
    | NUMERIC                                       -> classes

COMPARE: /[<>=!]=|<>|[<>=≠≤≥]/
_LEVELS: /levels\s+of\b/i
_SYMBOLS: /other\s+symbols\s+of\b/i
_SPECIAL: /special\s+values\s+of\b/i
READING: /(unit|notation|century)\s+of\b/i
CLASSES: /classes\b/i
EVENT: /event\b/i
DECISION: /decision\b/i
NUMERIC: /numeric\s+output\b/i
_START: /start(\s+at\b)?/i
_FOR_EACH.2: /for\s+each\b(?=\s*[-+.\d])/i
_FOR: /for\b/i
_OF: /of\b/i
_FROM: /from\b/i
_TO: /to\b/i
_ADD: /add\b/i
_AS: /as\b/i
_POINTS: /points?\b/i
_PREDICT: /predict\b/i
_COSTS: /costs\s+for\b/i
_WEIGHT: /weight\s+of\b/i
_TIMES: /[\u00d7*x]/i
SCALE: /scale\b/i
_AT_ODDS: /at\s+odds\s+of\b/i
_DOUBLE: /double\b/i
FLOOR: /floor\b/i
FACTORS: /factors\b/i
NUMBER: /number/
LABEL.2: /label/
BARE: /bare/
QUOTED: /quoted/
%ignore /\s+|#[^\n]*/
""" + "\n".join(f"_{keyword.upper()}: /{keyword}/" for keyword in literals.KEYWORDS)

_NUMBER = r"(?i:[-+\u2212]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_POINTS = rf"(?i:[\u00d7*x]?\s*{_NUMBER}\s*?(?:$|[,#\n]|(?:points?|for|if|using|predict)\b))"
# The patterns that printing shares, or that others build on. They replace the stand-ins above.
_PATTERNS = {
    "BARE": literals.PHRASE,
    "QUOTED": literals.QUOTED,
    "NUMBER": _NUMBER,
    "LABEL": f"(?!{_POINTS}){literals.PHRASE}",
} | {
    f"_{keyword.upper()}": f"(?i:{keyword})(?!{literals.WORD_CHARACTER})"
    for keyword in literals.KEYWORDS
}
_DESCRIPTIONS = {
    "BARE": "a name or value",
    "QUOTED": "a name or value",
    "LABEL": "a name or value",
    "_SPECIAL": "'special values of'",
    "_TIMES": "a factor such as x 1.2",
    "_AT_ODDS": "'at odds of'",
    **{word.upper(): repr(word) for word in ("scale", "floor", "factors")},
    "_DOUBLE": "'double'",
    "COMPARE": "a comparison such as > or =",
    "_LEVELS": "'levels of'",
    "_SYMBOLS": "'other symbols of'",
    "READING": "'unit of', 'notation of', 'century of'",
    "CLASSES": "'classes'",
    "EVENT": "'event'",
    "DECISION": "'decision'",
    "NUMERIC": "'numeric output'",
    "_OR": "'or missing'",
    "NUMBER": "a number",
    "_FOR_EACH": "FOR EACH",
    "_COSTS": "'costs for'",
    "_WEIGHT": "'weight of'",
    **{f"_{word}": word for word in ("START", "ADD", "PREDICT")},
    **{f"_{word.upper()}": repr(word) for word in ("for", "of", "from", "to", "as", "points")},
    "$END": "the end of the text",
}
_SYNONYMS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_Line: Any = Tree  # Its annotations say that children are tokens or trees. Here they are not.


class Word(NamedTuple):
    """A name or value as it was typed, without its quotes, and where it stands."""

    text: str
    quoted: bool
    line: int
    column: int

    @property
    def symbol(self) -> Symbol:
        return self.text if self.quoted else literals.read_bare(self.text)

    def error(self, problem: str) -> RuleTextError:
        return RuleTextError(problem, self.line, self.column)


class Test(NamedTuple):
    """`operator` is one of < <= > >= in, not in, is missing, is not missing."""

    column: Word
    operator: str
    values: tuple[Word, ...] = ()
    or_missing: bool = False

    @property
    def is_bound(self) -> bool:
        return self.operator in _MIRRORED


class Part(NamedTuple):
    """A number of points, and the class that gets them if one is named."""

    number: Word
    label: Word | None
    is_factor: bool = False


Points = tuple[Part, ...]


class Range(NamedTuple):
    """A linear term, without its points."""

    step: Word
    column: Word
    lower: Word
    upper: Word
    missing_as: Word | None


class Verdict(NamedTuple):
    """PREDICT `chosen` IF points `sign` `number` ELSE `other`."""

    chosen: Word
    sign: str
    number: Word
    other: Word


@dataclass
class Script:
    """A text. A list's `outputs` end with ELSE's, and a scorecard's lines have `points` instead."""

    antecedents: list[list[Test]] = field(default_factory=list)
    outputs: list[Word] = field(default_factory=list)
    levels: dict[str, tuple[Word, ...]] = field(default_factory=dict)
    symbols: dict[str, tuple[Word, ...]] = field(default_factory=dict)
    reading: dict[tuple[str, str], Word] = field(default_factory=dict)  # By property and column.
    classes: tuple[Word, ...] = ()
    numeric: bool = False
    event: Word | None = None
    decision: str | None = None
    special_values: dict[str, tuple[Word, ...]] = field(default_factory=dict)
    start: Points = ()
    n_before_start: int = 0
    points: list[Points | Word] = field(default_factory=list)  # A knock-out has its class.
    settings: dict[str, tuple[Word, ...]] = field(default_factory=dict)  # Keyword, then numbers.
    ranges: dict[int, Range] = field(default_factory=dict)  # By the index of their term.
    verdict: Verdict | None = None
    costs: list[tuple[Word, tuple[Word, ...]]] = field(default_factory=list)
    weights: list[tuple[Word, Word]] = field(default_factory=list)
    declared: set[tuple[str, str]] = field(default_factory=set)

    def declare(self, what: str, subject: Word, *words: Any) -> None:
        """Take in a USING line. `subject` is its column or class, and blank if it has none."""
        key = (what.replace("symbols", "levels"), subject.text)
        if key in self.declared:
            raise subject.error("this is declared twice. Keep one USING line for it.")
        self.declared.add(key)
        match what:
            case "levels" if any(sign != "<" for sign in words[1::2]):
                raise subject.error(
                    "list the levels from lowest to highest, as in low < mid < high."
                )
            case "levels":
                self.levels[subject.text] = words[::2]
            case "symbols":
                self.symbols[subject.text] = words
            case "special":
                self.special_values[subject.text] = words
            case "scale" | "floor" | "factors":
                self.settings[what] = (subject, *words)
            case "unit" | "notation" | "century":
                self.reading[what, subject.text] = words[0]
            case "costs":
                self.costs.append((subject, words))
            case "weight":
                self.weights.append((subject, words[0]))
            case "event":
                self.event = words[0]
            case "decision":
                self.decision = words[0].text
            case _:
                self.classes, self.numeric = words, not words


def read_script(text: str, kind: str = "rule_list") -> Script:
    """`kind` is "rule_list", "scorecard" or "fixed_terms"."""
    if not isinstance(text, str):
        raise TypeError(f"Pass the rules' text as a str, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise RuleTextError(f"the text is over the limit of {MAX_CHARACTERS:,} characters.", 1, 1)
    if kind == "rule_list" and is_scorecard(text):
        raise RuleTextError("this is a scorecard. Read it with Scorecard.from_text.", 1, 1)
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    parser, token = _parser(kind).parse_interactive(text), None
    try:
        for count, token in enumerate(parser.iter_parse()):
            if count == MAX_TOKENS:
                problem = f"the text is over the limit of {MAX_TOKENS:,} words and signs."
                raise RuleTextError(problem, token.line or 1, token.column or 1)
        script: Any = parser.feed_eof(token)
    except UnexpectedInput as error:
        raise _syntax_error(error, text, parser.accepts()) from None
    return script


def is_scorecard(text: str) -> bool:
    """Whether START is the first word outside comments, or opens a line after the knock-outs."""
    first, later = r"\A(?:[\s\ufeff]|#[^\n\r]*+)*+start\b", r"[\n\r][ \t]*+start +at +[-+\u2212\d]"
    return re.search(f"{first}|{later}", text, re.IGNORECASE) is not None


@cache
def _parser(kind: str) -> Lark:
    def fill_in(terminal: TerminalDef) -> None:
        if terminal.name in _PATTERNS:
            terminal.pattern = PatternRE(_PATTERNS[terminal.name])

    return Lark(
        _GRAMMAR, start=kind, parser="lalr", transformer=_ScriptBuilder(), edit_terminals=fill_in
    )


@v_args(inline=True)
class _ScriptBuilder(Transformer):
    """Conditions come out as flat lists of tests. A rule with no method here stays a `Tree`."""

    def rule_list(self, *lines: Any) -> Script:
        script = Script()
        for line in lines:
            match line:
                case Word():
                    script.outputs.append(line)
                case Verdict():
                    script.verdict = line
                case _Line("rule", [tests, output]):
                    script.antecedents.append(tests)
                    script.outputs.append(output)
                    script.points.append(output)
                case _Line("start", [points]):
                    script.start = points
                    script.n_before_start = len(script.points)
                case _Line("points_rule", [tests, points]):
                    script.antecedents.append(tests)
                    script.points.append(points or ())
                case _Line("linear_term", [step, name, lower, upper, points, missing_as]):
                    typed = Range(step, name, lower, upper, missing_as)
                    script.ranges[len(script.antecedents)] = typed
                    script.antecedents.append([Test(name, ">=", (lower,))])
                    script.points.append(points or ())
                case _Line("reading", [keyword, name, value]):
                    script.declare(keyword.split()[0].lower(), name, value)
                case _Line("scale" | "setting", [keyword, *words]):
                    script.declare(keyword.lower(), self.word(keyword)._replace(text=""), *words)
                case _Line("classes" | "event" | "decision", [keyword, *words]):
                    script.declare(line.data, self.word(keyword)._replace(text=""), *words)
                case _Line(what, [subject, *words]):
                    script.declare(what, subject, *words)
        return script

    def factor(self, number: Word) -> Points:
        return (Part(number, None, is_factor=True),)

    def part(self, number: Word, label: Word | None) -> Part:
        return Part(number, label)

    def verdict(self, chosen: Word, sign: Token, number: Word, other: Word) -> Verdict:
        if _operator(sign) not in (">", ">="):
            raise number.error("write the cut-off as in points >= 0.")
        return Verdict(chosen, _operator(sign), number, other)

    def all(self, *groups: list[Test]) -> list[Test]:
        return [test for group in groups for test in group]

    def clause_or_missing(self, tests: list[Test]) -> list[Test]:
        if not tests[0].values:
            raise tests[0].column.error(f"'or missing' cannot follow '{tests[0].operator}'.")
        return [test._replace(or_missing=True) for test in tests]

    def comparison(self, left: Word, sign: Token, right: Word) -> list[Test]:
        operator = _operator(sign)
        if _is_figure(left) and not _is_figure(right) and operator in _MIRRORED:  # 30 < age
            return [Test(right, _MIRRORED[operator], (left,))]
        return [Test(left, {"=": "in", "!=": "not in"}.get(operator, operator), (right,))]

    def chain(self, left: Word, first: Token, name: Word, second: Token, right: Word) -> list[Test]:
        before, after = _operator(first), _operator(second)
        if before not in _MIRRORED or before[0] != after[0]:
            raise name.error("join conditions with AND, or write a range as in 30 < age <= 50.")
        return [Test(name, _MIRRORED[before], (left,)), Test(name, after, (right,))]

    def between(self, name: Word, lower: Word, upper: Word) -> list[Test]:
        return [Test(name, ">=", (lower,)), Test(name, "<=", (upper,))]

    def among(self, name: Word, words: tuple[Word, ...]) -> list[Test]:
        return [Test(name, "in", words)]

    def not_among(self, name: Word, words: tuple[Word, ...]) -> list[Test]:
        return [Test(name, "not in", words)]

    def missing(self, name: Word) -> list[Test]:
        return [Test(name, "is missing")]

    def not_missing(self, name: Word) -> list[Test]:
        return [Test(name, "is not missing")]

    def words(self, *words: Word) -> tuple[Word, ...]:
        return words

    def word(self, token: Token) -> Word:
        quoted = token.type == "QUOTED"
        text = literals.unquote(token.value) if quoted else " ".join(token.split())
        return Word(text, quoted, token.line or 1, token.column or 1)

    points, number, label = words, word, word
    scorecard = fixed_terms = rule_list


def _operator(sign: Token) -> str:
    return _SYNONYMS.get(sign.value, sign.value)


def _is_figure(word: Word) -> bool:
    is_number = literals.read_number(word.text) is not None
    return not word.quoted and (is_number or literals.read_time(word.text) is not None)


def _syntax_error(error: Any, text: str, expected: set[str]) -> RuleTextError:
    """Reword lark's error: what stands there, what could, and the likely cause."""
    token = getattr(error, "token", None)
    *others, last = sorted({_describe(name) for name in expected})
    wanted = f"{', '.join(others)} or {last}" if others else last
    if token is not None and token.type == "$END":
        hint = " Every list ends with an ELSE." if "_ELSE" in expected else ""
        line, column = token.end_line or 1, token.end_column or 1
        return RuleTextError(f"the text ends where it needs {wanted}.{hint}", line, column)

    found = text[error.pos_in_stream] if token is None else token.value
    before = text[max(0, error.pos_in_stream - 40) : error.pos_in_stream].split()
    hint = _hint(found, before, expected)
    problem = f"found {excerpt(found)!r} where the text needs {wanted}.{hint}"
    return RuleTextError(problem, error.line, error.column)


def _describe(terminal: str) -> str:
    if terminal in _DESCRIPTIONS:
        return _DESCRIPTIONS[terminal]
    if terminal in _PATTERNS:
        return terminal.lstrip("_")
    return repr(_parser("scorecard").get_terminal(terminal).pattern.value)


def _hint(found: str, before: list[str], expected: set[str]) -> str:
    if found in "\"'`\u201c\u201d\u201e\u2018":
        return " Close the quote on the same line."
    if expected == {"_MISSING"} and "".join(before[-1:]).lower() == "or":
        return " OR only comes in 'or missing'. For a choice, write two rules or use in {a, b}."
    if "_START" in expected and "$END" not in expected:
        return " A scorecard opens with a line such as START at -30 points for bad."
    if expected == {"NUMBER", "_TIMES"}:
        return " Terms read as IF age > 50 THEN +12. A rule that gives a class stands before START."
    if "_FOR_EACH" in expected or expected == {"NUMBER"}:
        return " Terms read as IF age > 50 THEN +12, or FOR EACH 1 of age, from 18 to 70, ADD -2."
    if found.lower() in ("if", "else") and "$END" in expected:
        return " The ELSE above ends the list; a forest's lists are read one at a time."
    if found.lower() in literals.KEYWORDS and "BARE" in expected:
        return " To use a keyword as a name or value, put it in quotes."
    if found.lower() in ("then", "and") and "COMPARE" in expected and "_THEN" not in expected:
        return " Compare even a boolean column with a value, as in paid = True."
    if found == "," and "_THEN" in expected:
        return " Write numbers like 1234.5, with no comma, and several symbols as in {a, b}."
    # A mistyped keyword is read as a word, often as part of the phrase before the fault.
    keywords = [name[1:] for name in sorted(expected) if name[1:].lower() in literals.KEYWORDS]
    for word in [*excerpt(found).split()[:1], *before[-2:]]:
        if word.lower() not in literals.KEYWORDS and (hint := suggestion(word, keywords)):
            return f" {word!r} is no keyword.{hint}"
    return " Put names and values that hold keywords or punctuation in quotes."
