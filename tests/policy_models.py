"""A generated loan table, and models of it that do not depend on the learner."""

import numpy as np
import pandas as pd

from cuboidrules import RuleList, Scorecard

LIST = """
IF records = yes AND income <= 100 THEN bad
IF records = yes THEN good
IF income <= 100 THEN good
IF seniority < 2 THEN good
ELSE good
"""
CARD = """
START at -50 points for bad
IF records = yes THEN +40
IF income <= 100 THEN +28
FOR EACH 1 of seniority, from 0 to 10, ADD -3
PREDICT bad IF points >= 0 ELSE good
"""
LENDER = """\
IF age < 21 THEN bad
IF home = owner AND months = -7 THEN good
START at -10 points for bad
FOR EACH 1 of months, from 0 to 70, ADD -1 (missing as 30)
IF months = -7 THEN -60
IF months < 6 THEN +25
IF home = rent THEN +21
IF age < 30 AND home != owner THEN +15
PREDICT bad IF points >= 0 ELSE good
USING special values of months: -7, -8"""
PETS = """\
IF age < 21 THEN fish
START at 0 points for cat, 5 for dog, -10 for fish
IF home = rent THEN +30 for cat, -5 for dog
FOR EACH 10 of months, from -10 to 70, ADD +4 for fish
USING special values of months: -7, -8"""
PRICES = """\
START at 120
IF home = rent THEN \xd7 1.12
FOR EACH 10 of months, from -10 to 70, \xd7 0.95 (missing as 30)
IF age < 19 THEN \xd7 2
USING special values of months: -7, -8"""
FLOORED = """\
START at 12.5
IF home = rent THEN +3.1
FOR EACH 5 of age, from 20 to 70, ADD -2
USING floor: 0"""


def bureau(n_rows=3000, seed=0):
    """The months since a late payment have the codes -7 and -8, and gaps."""
    rng = np.random.default_rng(seed)
    kinds = rng.choice([0, -7, -8, np.nan], n_rows, p=[0.65, 0.2, 0.1, 0.05])
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows),
            "months": np.where(kinds == 0, rng.integers(0, 80, n_rows), kinds),
            "home": rng.choice(["owner", "rent", "other"], n_rows),
        }
    )
    risks = Scorecard.from_text(LENDER).predict_proba(X)[:, 0]
    return X, pd.Series(np.where(rng.random(n_rows) < risks, "bad", "good"))


def loans(n_rows, seed=0, shift=0.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.integers(20, 400, n_rows),
            "seniority": rng.integers(0, 20, n_rows),
            "records": np.where(rng.random(n_rows) < 0.2, "yes", "no"),
            "amount": rng.lognormal(7, 1, n_rows).round(2),
        }
    )
    points = Scorecard.from_text(CARD).points(X) + shift
    return X, pd.Series(np.where(rng.random(n_rows) < 1 / (1 + 2 ** (-points / 20)), "bad", "good"))


def counted(kind, n_rows=4000, seed=0):
    model = RuleList.from_text(LIST) if kind == "list" else Scorecard.from_text(CARD)
    return model.recount(*loans(n_rows, seed))
