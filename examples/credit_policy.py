"""A lender's scorecard, from a raw loan book to reasons, checks, a workbook and SQL."""

from pathlib import Path

import numpy as np
import pandas as pd

from cuboidrules import CuboidScorecardClassifier


def loan_book():
    """A made-up loan book, as a system exports it."""
    rng, n = np.random.default_rng(0), 20_000
    quarter = np.sort(rng.choice(["2024Q1", "2024Q2", "2024Q3", "2024Q4", "2025Q1", "2025Q2"], n))
    sex = rng.choice(["female", "male"], n)
    income = rng.lognormal(np.where(sex == "female", 10.5, 10.7), 0.5).round(-2)
    debt, years = rng.beta(2, 5, n), rng.geometric(0.15, n) - 1
    since_late = np.where(rng.random(n) < 0.6, -7, rng.integers(0, 60, n))
    home = rng.choice(["owner", "rent", "other"], n, p=[0.45, 0.45, 0.1])
    risk = -3.9 + 4 * debt + 1.2 * (income < 25_000) + 1.2 * (years < 1) - 0.6 * (home == "owner")
    risk += np.where(since_late < 0, -0.4, 1.6 - 0.025 * since_late)
    is_unknown = rng.random(n) < np.where(quarter == "2025Q2", 0.4, 0.03)  # A form has changed.
    return pd.DataFrame(
        {
            "quarter": quarter,
            "sex": sex,
            "income": [f"${amount:,.0f}" for amount in income],
            "debt_ratio": [f"{ratio:.0%}" for ratio in debt],
            "years_employed": np.where(is_unknown, np.nan, years),
            "months_since_late": since_late,
            "home": home,
            "status": np.where(rng.random(n) < 1 / (1 + np.exp(-risk)), "bad", "good"),
        }
    )


def main():
    loans = loan_book()
    pd.set_option("display.width", 200, "display.max_columns", 20, "display.max_colwidth", 80)
    print(loans.head(3))

    past, recent = loans[loans.quarter < "2025"], loans[loans.quarter >= "2025"]
    X, y = past.drop(columns=["quarter", "sex", "status"]), past.status
    model = CuboidScorecardClassifier(
        pos_label="bad",
        monotonic_cst={
            "income": -1,
            "years_employed": -1,
            "debt_ratio": 1,
            "months_since_late": -1,
        },
        fixed_rules="IF debt_ratio > 0.7 THEN bad",
    ).fit(X, y)

    card = model.rules_.scaled(points=600, odds=50, double=20).decide(costs={"bad": 5, "good": 1})
    print(card)

    bands = card.by_column()
    print(bands[bands["column"] == "months_since_late"].round(2))

    declined = recent[card.predict(recent) == "bad"].head(4)
    print(card.explain(declined, n_reasons=2)[["points", "reason_1", "reason_2"]])
    advice = card.what_if(
        declined,
        to="good",
        fixed=["home", "months_since_late"],
        directions={"years_employed": 1},
        bounds={"debt_ratio": (0.1, None)},
    )
    print(advice[["description", "probability"]].round(2))

    outcomes = recent.assign(approved=card.predict(recent) == "good", bad=recent.status == "bad")
    by_sex = outcomes.groupby("sex")[["approved", "bad"]].mean()
    print(by_sex.assign(ratio=by_sex.approved / by_sex.approved.max()).round(3))

    watched = card.monitor(recent, recent.status, by="quarter")
    print(
        watched.groupby("quarter")
        .agg({"psi": "sum", "verdict": "first", "drifted": "sum"})
        .round(3)
    )
    by_band = card.monitor(recent, by="quarter", columns=True)
    print(by_band.nlargest(1, "psi")[["quarter", "conditions", "training_share", "share"]].round(2))

    card.to_excel("credit_policy.xlsx", recent, recent.status)
    page = card.to_html(recent, recent.status, held_out=True, title="Credit policy")
    Path("credit_policy.html").write_text(page, encoding="utf-8")
    Path("credit_policy.json").write_text(card.to_json(), encoding="utf-8")
    Path("credit_policy.sql").write_text(card.to_sql("postgres", output="points"), encoding="utf-8")


if __name__ == "__main__":
    main()
