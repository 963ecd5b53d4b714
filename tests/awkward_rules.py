"""Hypothesis strategies for awkward lists and scorecards, with frames on their thresholds."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from cuboidrules.cuboids.conditions import Interval, Missing, SymbolSet
from cuboidrules.models.rule import ClassTally, Rule, ValueTally
from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, PointsRule
from cuboidrules.tables.schema import Field, Kind, Schema

seeded = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)

AWKWARD = [
    *("class", "net change", "petal width (cm)", "order", "IF", "else", "or missing", "a AND b"),
    *("1", "1.0", "007", "1e5", "True", "false", "nan", "None", "inf", "2020-01-01", "-", "x0"),
    *("it's", 'say "hi"', "`tick`", "\u201ccurly\u201d", "back\\slash\\", "a,b", "{a}", "# b"),
    *("<b>&amp;</b>", "]]>", "%s {0} $x", "'; --", "=1+1", "two\nlines", "a\r\nb", "tab\t"),
    *(" padded ", "two  spaces", "a", "A", "\xe1", "\u65e5\u672c", "\U0001f600", "a\u2028b"),
]
TEXTS = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=["Cc", "Cs", "Cn"]), min_size=1, max_size=6
)
NUMBERS = st.sampled_from([0.0, 0.1, 0.3, -2.5, 50.0, 1_000_120.0, 1e-7, 1e22]) | st.floats(
    -1e30, 1e30, allow_subnormal=False
)
SPECIAL_VALUES = st.sampled_from([(), (), (-2.5,), (0.0, 50.0, -7.0)])
_DAY = 86_400_000_000
TIMES = st.integers(-20_000, 30_000).map(lambda day: day * _DAY) | st.integers(
    -(10**15), 2 * 10**15
)
N_ROWS = 40


class Example(NamedTuple):
    ordered: RuleList
    frame: pd.DataFrame
    deciding: list[int]  # Each row's rule, worked out cell by cell. ELSE comes last.

    @property
    def outputs(self):
        return [self.ordered._all_rules[index].output for index in self.deciding]


@st.composite
def examples(draw, texts=TEXTS, kinds=tuple(Kind), regression=None):
    """A counted list, and rows on, beside and far from its bounds, with gaps and new symbols."""
    names = draw(st.lists(texts, min_size=1, max_size=4, unique_by=str.casefold))
    fields = [draw(_fields(name, texts, kinds)) for name in names]
    if regression is None:
        regression = draw(st.sampled_from([False, False, True]))
    classes = None if regression else draw(_classes(texts))
    rules = []
    for _ in range(draw(st.integers(0, 4))):
        tested = draw(st.lists(st.sampled_from(fields), min_size=1, max_size=3, unique=True))
        rules.append(draw(_rules(tuple(draw(_conditions(field)) for field in tested), classes)))
    default = draw(_rules((), classes))
    ordered = RuleList(tuple(rules), default, Schema(tuple(fields)), classes, None, None)

    rng = np.random.default_rng(draw(st.integers(0, 99)))
    cells = {field.name: _cells(field, rules, rng) for field in fields}
    frame = pd.DataFrame({field.name: _column(field, cells[field.name]) for field in fields})
    special = {field.name: field.special_values for field in fields}
    deciding = [
        next(
            index
            for index, rule in enumerate([*rules, default])
            if all(_passes(test, cells[test.column][row], special) for test in rule.conditions)
        )
        for row in range(N_ROWS)
    ]
    return Example(ordered, frame, deciding)


@st.composite
def scorecards(draw):
    """The conditions of an awkward list, with few distinct points, so that many rows tie."""
    rules, frame, _ = draw(examples())
    classes, settings = rules.classes, {}
    width = len(classes) if classes and len(classes) > 2 else 1
    point = st.sampled_from([-20, -1, 0, 1, 20] if classes else [-0.1, 0.0, 0.7, 3.0, 1e6])
    if classes is None and draw(st.booleans()):
        settings["loss"], point = "poisson", st.sampled_from([0.5, 0.97, 1.0, 1.12, 3.0])
    elif classes is None:
        settings["floor"] = draw(st.sampled_from([None, 0.0, 2.5]))
    points = st.tuples(*[point] * width)
    n_knock_outs = draw(st.integers(0, 2)) if classes else 0
    settings["knock_outs"] = tuple(Rule(r.conditions, r.output) for r in rules[:n_knock_outs])
    terms = [PointsRule(rule.conditions, draw(points)) for rule in rules[n_knock_outs:]]
    for field in rules.schema.fields:
        if field.kind is Kind.NUMBER:
            lower, upper, step = draw(
                st.sampled_from([(0, 50, 1), (-2.5, 0.3, 0.1), (1, 1e6, 25e4)])
            )
            missing_as = draw(st.sampled_from([None, 0.3, 1e9]))
            terms.append(LinearTerm(field.name, lower, upper, step, draw(points), missing_as))
    if classes and width == 1:
        settings["points_for"] = draw(st.sampled_from(classes))
        settings["cutoff"] = draw(st.sampled_from([None, -20, 1]))
    elif classes:
        costs = st.tuples(*[st.sampled_from([0.0, 0.1, 0.2, 1.0])] * width)
        settings["costs"] = draw(st.none() | st.tuples(*[costs] * width))
    card = Scorecard(tuple(terms), draw(points), rules.schema, classes, **settings)
    if classes and width == 1 and draw(st.booleans()):
        card = card.scaled(*draw(st.sampled_from([(600, 50, 20), (0, 1, 40), (500.5, 0.2, 7.5)])))
    return card, frame


def _symbols(texts):
    return st.one_of(
        st.lists(texts, min_size=2, max_size=4, unique=True).map(sorted),
        st.lists(st.integers(-5, 1000), min_size=2, max_size=4, unique=True).map(sorted),
        st.just([False, True]),
    ).map(tuple)


def _classes(texts):
    return _symbols(texts) | st.just((0.0, 1.0))


@st.composite
def _fields(draw, name, texts, kinds):
    kind = draw(st.sampled_from(kinds))
    if kind is Kind.NOMINAL:
        return Field(name, kind, draw(_symbols(texts)))
    if kind is Kind.ORDINAL:
        return Field(name, kind, tuple(draw(st.lists(texts, min_size=2, max_size=4, unique=True))))
    if kind is Kind.NUMBER:
        return Field(name, kind, special_values=draw(SPECIAL_VALUES))
    return Field(name, kind, zoned=draw(st.booleans()))


@st.composite
def _conditions(draw, field):
    shape = draw(st.sampled_from(["lower", "upper", "both", "lower", "upper", "point", "missing"]))
    if shape == "missing":
        return Missing(field.name, draw(st.booleans()))
    or_missing = draw(st.booleans())
    if field.kind is Kind.NOMINAL:
        chosen = draw(st.sets(st.sampled_from(field.symbols), min_size=1))
        listed = tuple(symbol for symbol in field.symbols if symbol in chosen)
        return SymbolSet(field.name, listed, draw(st.booleans()), or_missing)

    ranks = st.integers(0, max(1, len(field.symbols) - 1))
    places = {Kind.NUMBER: NUMBERS, Kind.TIME: TIMES, Kind.ORDINAL: ranks}[field.kind].map(float)
    if shape == "point":
        place = draw(st.sampled_from(field.special_values) if field.special_values else places)
        return Interval(field.name, place, place, True, True, or_missing)
    lower, upper = sorted(draw(st.lists(places, min_size=2, max_size=2, unique=True)))
    bounds = {}
    if shape != "upper":
        bounds |= {"lower": lower, "lower_inclusive": draw(st.booleans())}
    if shape != "lower":
        bounds |= {"upper": upper, "upper_inclusive": draw(st.booleans())}
    return Interval(field.name, or_missing=or_missing, **bounds)


@st.composite
def _rules(draw, conditions, classes):
    if classes is None:
        output = draw(NUMBERS)
        return Rule(conditions, output, ValueTally(float(draw(st.integers(1, 500))), output, 1.5))
    counts = [float(draw(st.integers(0, 500))) for _ in classes]
    shares = tuple((count + 1 / len(counts)) / (sum(counts) + 1) for count in counts)
    return Rule(conditions, classes[int(np.argmax(shares))], ClassTally(tuple(counts), shares))


def _cells(field, rules, rng):
    """Symbols, or places on the line. None is a gap."""
    bounds = [
        bound
        for rule in rules
        for test in rule.conditions
        if test.column == field.name and isinstance(test, Interval)
        for bound in (test.lower, test.upper)
        if math.isfinite(bound)
    ]
    if field.kind is Kind.NOMINAL:
        unseen = {str: ["never seen"], int: [123456], bool: []}[type(field.symbols[0])]
        pool = [*field.symbols, *unseen]
    elif field.kind is Kind.ORDINAL:
        pool = list(range(len(field.symbols)))
    elif field.kind is Kind.TIME:
        pool = [0, *(int(bound) + step for bound in bounds for step in (-_DAY, -1, 0, 1, _DAY))]
    else:
        pool = [
            1.0,
            *field.special_values,
            *bounds,
            *(float(np.float32(bound)) for bound in bounds),
        ]
        pool += [math.nextafter(bound, side) for bound in bounds for side in (-math.inf, math.inf)]
    pool.append(None)
    return [pool[index] for index in rng.integers(len(pool), size=N_ROWS)]


def _column(field, cells):
    if field.kind is Kind.NOMINAL:
        dtype = {str: object, int: "Int64", bool: "boolean"}[type(field.symbols[0])]
        return pd.Series(cells, dtype=dtype)
    if field.kind is Kind.ORDINAL:
        codes = [-1 if cell is None else cell for cell in cells]
        return pd.Series(pd.Categorical.from_codes(codes, list(field.symbols), ordered=True))
    if field.kind is Kind.TIME:
        times = pd.Series(np.array(["NaT" if c is None else c for c in cells], "datetime64[us]"))
        return times.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata") if field.zoned else times
    return pd.Series(cells, dtype=float)


def _passes(test, cell, special):
    if isinstance(test, Missing):
        return (cell is None) != test.negated
    if cell is None:
        return test.or_missing
    if isinstance(test, SymbolSet):
        return (cell in test.symbols) != test.negated
    if cell in special[test.column]:
        return test.lower == cell == test.upper
    above = cell >= test.lower if test.lower_inclusive else cell > test.lower
    return above and (cell <= test.upper if test.upper_inclusive else cell < test.upper)
