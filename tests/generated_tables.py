"""Small generated tables with known rules."""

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
