"""Words the terms of a nominal column as groups of symbols that do not overlap."""

import numpy as np

from cuboidrules.encoding.conditions import BITS
from cuboidrules.encoding.index import MISSING_CODE, UNLISTED_CODE
from cuboidrules.jit.bits import pack, unpack
from cuboidrules.search.scorecard.terms import RuleTerm, TermMaker

Effects = list[tuple[RuleTerm, np.ndarray]]


def regrouped(maker: TermMaker, rules: Effects, most_rules: int) -> Effects:
    """Rules with the same sum, but for a constant. Where a limit forbids it, a column stays."""
    nominal = maker.problem.sample.bins.nominal
    for column in maker.problem.sample.columns[nominal[maker.problem.sample.columns]].tolist():
        own = [pair for pair in rules if pair[0].columns == [column]]
        if len(own) > 1 and (groups := _groups(maker, column, own)):
            others = [pair for pair in rules if pair[0].columns != [column]]
            rules = others + groups if len(others) + len(groups) <= most_rules else rules
    return rules


def _groups(maker: TermMaker, column: int, rules: Effects) -> Effects:
    """One rule for each set of symbols that pass the same ones, but for those like a new symbol."""
    passing = unpack(np.array([rule.antecedent[0, BITS:] for rule, _ in rules])).T.astype(int)
    passing = passing[: maker.start[column + 1] - maker.start[column]] - passing[UNLISTED_CODE]
    passing[MISSING_CODE] *= maker.problem.fields[column].had_missing
    patterns = np.unique(passing[passing.any(axis=1)], axis=0)
    antecedents = np.array([rules[0][0].antecedent] * len(patterns))
    antecedents[:, 0, BITS:] = 0
    bits = pack((patterns[:, np.newaxis] == passing).all(axis=2))
    antecedents[:, 0, BITS : BITS + bits.shape[1]] = bits
    groups, effects = maker.rules(antecedents), patterns @ np.array([own for _, own in rules])
    if len(groups) < len(patterns):
        return []
    return sorted(zip(groups, effects, strict=True), key=lambda pair: -pair[1][0])
