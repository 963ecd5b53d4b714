"""The syntax of rule text. It finds the words; `parsing` decides what they mean."""

import re
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, v_args
from lark.lexer import PatternRE, TerminalDef

from cuboidrules.export.errors import RuleTextError, excerpt
from cuboidrules.models import literals
from cuboidrules.tables.naming import suggestion
from cuboidrules.tables.schema import Symbol

MAX_CHARACTERS = 2_000_000
MAX_TOKENS = 200_000  # Some 50,000 conditions. Comments cost next to nothing, and do not count.

# A terminal stands for the words of its name, in any case, unless `_PATTERNS` has it.
_GRAMMAR = r"""
rule_list: (_IF rule (_ELSE _IF rule | _IF rule)*)? _ELSE default (_USING declaration)*
rule: conditions _THEN word                                     -> line
default: word

scorecard: (_IF rule)* start (points_rule | linear_term)* _ending
?start: _START points
points_rule: _IF conditions _THEN (points | factor)             -> line
linear_term: _range "," (_ADD points | factor) [missing_as]
_range: _FOR_EACH number _OF word "," _FROM number _TO number
_ending: verdict? (_USING (declaration | score_declaration))*

// The lines that a user gives to a scorecard's fit. They may leave out their points.
fixed_terms: (start | fixed_rule | fixed_line)* _ending
fixed_rule: _IF conditions [_THEN (points | factor | label)]    -> line
fixed_line: _range ["," (_ADD points | factor)] [missing_as]    -> linear_term
label: LABEL | QUOTED

?missing_as: "(" _MISSING _AS number ")"
points: part ("," part)*
part: number _POINTS? [_FOR word]
factor: _TIMES number
verdict: _PREDICT word _IF _POINTS COMPARE number _ELSE word
number: NUMBER

// Brackets change nothing, as all conditions must hold. Two levels are as many as people type.
?conditions: all{grouped{grouped{clause}}}
all{item}: item (_AND item)*
?grouped{item}: clause | "(" all{item} ")"

?clause: test | test _OR _MISSING       -> clause_or_missing
test: word COMPARE word                 -> comparison
    | word COMPARE word COMPARE word    -> chain
    | word _BETWEEN word _AND word      -> between
    | word membership _set              -> worded
    | word presence                     -> worded
!membership: _NOT? _IN                  -> keywords
!presence: _IS _NOT? _MISSING           -> keywords
_set: "{" _words ","? "}" | "[" _words ","? "]" | "(" _words ","? ")"
_words: word | _words "," word
word: BARE | QUOTED

declaration: LEVELS_OF word ":" word (COMPARE word)*            -> levels
    | (OTHER_SYMBOLS_OF | SPECIAL_VALUES_OF) word ":" _words    -> about
    | (UNIT_OF | NOTATION_OF | CENTURY_OF) word ":" word        -> about
    | (CLASSES ":" _words | NUMERIC_OUTPUT)                     -> setting
    | (EVENT | DECISION) ":" word                               -> setting
score_declaration: COSTS_FOR word ":" number ("," number)*      -> about
    | WEIGHT_OF word ":" number                                 -> about
    | (FLOOR ":" number | FACTORS)                              -> setting
    | SCALE ":" number _POINTS _AT_ODDS_OF number "," number _TO _DOUBLE -> setting

// These win where another terminal matches too.
_FOR_EACH.2: /for each/
LABEL.2: /label/
%ignore /\s+|#[^\n]*/
"""
_NUMBER = r"(?i:[-+\u2212]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_POINTS = rf"(?i:[\u00d7*x]?\s*{_NUMBER}\s*?(?:$|[,#\n]|(?:points?|for|if|using|predict)\b))"
# The pattern of a terminal, and what an error calls it. Printing shares those of `literals`.
_PATTERNS = {
    **{
        f"_{word.upper()}": (f"(?i:{word})(?!{literals.WORD_CHARACTER})", word.upper())
        for word in literals.KEYWORDS
    },
    "BARE": (literals.PHRASE, "a name or value"),
    "QUOTED": (literals.QUOTED, "a name or value"),
    "LABEL": (f"(?!{_POINTS}){literals.PHRASE}", "a name or value"),
    "NUMBER": (_NUMBER, "a number"),
    "COMPARE": ("[<>=!]=|<>|[<>=≠≤≥]", "a comparison such as > or ="),
    "_START": (r"(?i:start(\s+at\b)?)", "START"),
    "_FOR_EACH": (r"(?i:for\s+each\b(?=\s*[-+.\d]))", "FOR EACH"),
    "_ADD": (r"(?i:add\b)", "ADD"),
    "_PREDICT": (r"(?i:predict\b)", "PREDICT"),
    "_POINTS": (r"(?i:points?\b)", "'points'"),
    "_TIMES": (r"(?i:[\u00d7*x])", "a factor such as x 1.2"),
}
# Each pair says two things of one subject, so a text may have only one of them.
_RIVALS = {"other symbols of": "levels of", "numeric output": "classes"}
_SYNONYMS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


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


class Range(NamedTuple):
    """A linear term, without its points."""

    step: Word
    column: Word
    lower: Word
    upper: Word
    missing_as: Word | None


class Line(NamedTuple):
    """A rule, term or knock-out. What follows THEN is a class or output, or else points."""

    tests: list[Test]
    then: Word | list[Part] | None
    range: Range | None = None


class Verdict(NamedTuple):
    """PREDICT `chosen` IF points `sign` `number` ELSE `other`."""

    chosen: Word
    sign: str
    number: Word
    other: Word


class Declaration(NamedTuple):
    """USING `what` `subject`: `values`. The subject is a column or class, or else blank."""

    what: str
    subject: Word
    values: tuple[Word, ...]


class Script:
    """A text. The last line of a list is ELSE, which has no tests."""

    def __init__(self, *statements: Line | Verdict | Declaration | list[Part]) -> None:
        self.lines: list[Line] = []
        self.start: list[Part] = []
        self.n_before_start = 0
        self.verdict: Verdict | None = None
        self._using: dict[tuple[str, str], Declaration] = {}
        for statement in statements:
            match statement:
                case Line():
                    self.lines.append(statement)
                case Verdict():
                    self.verdict = statement
                case Declaration(what, subject):
                    if (key := (_RIVALS.get(what, what), subject.text)) in self._using:
                        raise subject.error("this is declared twice. Keep one USING line for it.")
                    self._using[key] = statement
                case _:
                    self.start, self.n_before_start = statement, len(self.lines)

    @property
    def outputs(self) -> list[Word]:
        return [line.then for line in self.lines if isinstance(line.then, Word)]

    def declarations(self, *kinds: str) -> list[Declaration]:
        return [each for each in self._using.values() if each.what in kinds]

    def declared(self, what: str, subject: str = "") -> tuple[Word, ...]:
        """The values of that USING line, or none."""
        found = self._using.get((_RIVALS.get(what, what), subject))
        return found.values if found and found.what == what else ()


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
            terminal.pattern = PatternRE(_PATTERNS[terminal.name][0])

    # Every terminal that the grammar only uses is defined by its name.
    names = set(re.findall(r"\b[A-Z_]{3,}\b", _GRAMMAR)) - {"_FOR_EACH", "LABEL"}
    terminals = (f"{name}: /{_phrase(name).replace(' ', r'\s+')}\\b/i\n" for name in sorted(names))
    grammar = _GRAMMAR + "".join(terminals)
    return Lark(grammar, start=kind, parser="lalr", transformer=_Builder(), edit_terminals=fill_in)


def _phrase(terminal: str) -> str:
    return terminal.lower().replace("_", " ").strip()


@v_args(inline=True)
class _Builder(Transformer):
    """Conditions come out as flat lists of tests."""

    rule_list = scorecard = fixed_terms = Script
    line, part = Line, Part

    def default(self, output: Word) -> Line:
        return Line([], output)

    def linear_term(self, *parts: Any) -> Line:
        step, name, lower, upper, points, missing_as = parts
        typed = Range(step, name, lower, upper, missing_as)
        return Line([Test(name, ">=", (lower,))], points, typed)

    def points(self, *parts: Part) -> list[Part]:
        return list(parts)

    def factor(self, number: Word) -> list[Part]:
        return [Part(number, None, is_factor=True)]

    def about(self, keyword: Token, subject: Word, *values: Word) -> Declaration:
        return Declaration(_phrase(keyword.type), subject, values)

    def setting(self, keyword: Token, *values: Word) -> Declaration:
        return self.about(keyword, self.word(keyword)._replace(text=""), *values)

    def levels(self, keyword: Token, name: Word, *chain: Any) -> Declaration:
        if any(sign != "<" for sign in chain[1::2]):
            raise name.error("list the levels from lowest to highest, as in low < mid < high.")
        return self.about(keyword, name, *chain[::2])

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

    def worded(self, name: Word, operator: str, *values: Word) -> list[Test]:
        return [Test(name, operator, values)]

    def keywords(self, *tokens: Token) -> str:
        return " ".join(_phrase(token.type) for token in tokens)

    def word(self, token: Token) -> Word:
        quoted = token.type == "QUOTED"
        text = literals.unquote(token.value) if quoted else " ".join(token.split())
        return Word(text, quoted, token.line or 1, token.column or 1)

    number = label = word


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
    if terminal in ("$END", "_OR"):
        return "'or missing'" if terminal == "_OR" else "the end of the text"
    if terminal in _PATTERNS:
        return _PATTERNS[terminal][1]
    pattern = _parser("scorecard").get_terminal(terminal).pattern
    return repr(_phrase(terminal) if isinstance(pattern, PatternRE) else pattern.value)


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
