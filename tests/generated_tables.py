"""Small generated tables with known rules."""

import re

import numpy as np
import pandas as pd


def customers(n_rows, seed=0, noise=0.0):
    """Churn if age > 50 on a cheap plan, or if income is missing."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 90, n_rows),
            "plan": rng.choice(["basic", "trial", "plus", "gold", "family"], n_rows),
            "income": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(50, 15, n_rows)),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 900, n_rows), "D"),
            "size": pd.Categorical(rng.choice(["S", "M", "L"], n_rows), ["S", "M", "L"], True),
            "paperless": rng.random(n_rows) < 0.5,
        }
    )
    churn = ((X.age > 50) & X.plan.isin(["basic", "trial"])) | X.income.isna()
    churn ^= rng.random(n_rows) < noise
    return X, pd.Series(np.where(churn, "churn", "stay"), name="status")


def uniform(n_rows, n_columns, seed=0):
    values = np.random.default_rng(seed).random((n_rows, n_columns))
    return pd.DataFrame(values, columns=[f"x{column}" for column in range(n_columns)])


def applicants(n_rows, seed=0):
    """Every kind of column, and each row's log odds of a default: a sum of small effects."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.lognormal(4.5, 0.5, n_rows).round(1),
            "years": rng.integers(0, 25, n_rows),
            "grade": pd.Categorical.from_codes(rng.integers(0, 4, n_rows), list("ABCD"), True),
            "since": pd.Timestamp("2019-01-01")
            + pd.to_timedelta(rng.integers(0, 1500, n_rows), "D"),
            "records": rng.random(n_rows) < 0.2,
            "home": rng.choice(["rent", "owner", "parents", "other"], n_rows),
            "idle": rng.normal(size=n_rows),
        }
    )
    X.loc[rng.random(n_rows) < 0.1, "income"] = np.nan
    X.loc[rng.random(n_rows) < 0.05, "home"] = None
    risk = (
        -1.2 * (np.log(X.income) - 4.5).fillna(-0.8)
        - 0.08 * X.years
        + 0.4 * X.grade.cat.codes
        + 0.6 * (X.since > "2022-01-01")
        + 1.5 * X.records
        - 0.7 * (X.home == "owner")
    )
    return X, risk.to_numpy() - 1.3


def defaults(n_rows, seed=0):
    """The applicants, and what became of their loans."""
    X, risk = applicants(n_rows, seed)
    luck = np.random.default_rng([seed, 1]).logistic(size=n_rows)
    return X, pd.Series(np.where(risk + luck > 0, "bad", "good"), name="status")


def losses(n_rows, seed=0):
    """The applicants, and a number to predict."""
    X, risk = applicants(n_rows, seed)
    luck = np.random.default_rng([seed, 1]).normal(size=n_rows)
    return X, pd.Series(500 + 100 * (risk + luck), name="loss")


def panel(n_customers=400, n_months=12, effect=0.0, seed=0):
    """A row for each customer and month, a fixed number for each customer, and who each row is.

    The number is normal, plus the effect where `bureau` is low. No other column matters.
    """
    rng = np.random.default_rng(seed)
    traits = pd.DataFrame(
        {
            "age": rng.integers(20, 75, n_customers),
            "salary": rng.lognormal(10.3, 0.4, n_customers).round(-2),
            "area": rng.choice(list("pqrstu"), n_customers),
            "bureau": rng.integers(200, 900, n_customers),
        }
    )
    values = rng.normal(size=n_customers) + effect * (traits.bureau < 400).to_numpy()
    who = np.arange(n_customers).repeat(n_months)
    X = traits.iloc[who].reset_index(drop=True)
    X["month"], X["usage"] = rng.integers(1, 13, len(X)), rng.exponential(40, len(X)).round(1)
    return X, values[who], who


def without_rows(text):
    """A model's text without what tells weights from repeated rows."""
    return re.sub(r"[\d,]+ rows?|\n# The weights are amounts.*", "", text)
