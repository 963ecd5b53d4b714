"""Claim counts that multiply, with exposure: the deviance explained, as a share of a true GLM's.

    python benchmarks/claims.py

The GLM is a Poisson regression on the very terms that made the counts. Both are scored on new rows.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import d2_tweedie_score
from suite import benchmark_parser, estimator, print_table

NEW_ROWS = 200_000


def policies(n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    """The inputs, the true terms, the claims for each year, and the years of exposure."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 85, n_rows),
            "power": rng.integers(40, 250, n_rows),
            "bonus": rng.integers(0, 10, n_rows),
            "area": rng.choice(list("ABCDE"), n_rows),
            "diesel": rng.random(n_rows) < 0.4,
            "mileage": rng.lognormal(9.3, 0.5, n_rows).round(-2),
            "colour": rng.choice(["red", "blue", "grey", "black"], n_rows),
        }
    )
    terms = [X.age < 26, X.power / 100, X.bonus / 5, X.area == "E", X.area == "A", X.diesel]
    terms = np.column_stack([*terms, np.log(X.mileage) - 9.3]).astype(float)
    rates = np.exp(-2.3 + terms @ [0.8, 0.5, -0.6, 0.5, -0.3, 0.2, 0.4])
    exposure = rng.uniform(0.05, 1, n_rows)
    return X, terms, rng.poisson(rates * exposure) / exposure, exposure


def shares(n_rows: int, loss: str, n_seeds: int) -> list[str]:
    new, new_terms, new_y, new_exposure = policies(NEW_ROWS, n_seeds)
    found = []
    for seed in range(n_seeds):
        X, terms, y, exposure = policies(n_rows, seed)
        card = estimator("scorecard", True, loss=loss).fit(X, y, sample_weight=exposure).rules_
        glm = PoissonRegressor(alpha=0).fit(terms, y, sample_weight=exposure)
        ours, theirs = (
            d2_tweedie_score(new_y, predicted.clip(1e-3), sample_weight=new_exposure, power=1)
            for predicted in (card.predict(new), glm.predict(new_terms))
        )
        found.append((100 * ours / theirs, 100 * (card.loss == "poisson"), card.n_conditions))
    return [f"{figure:.1f}" for figure in np.mean(found, axis=0)]


def main() -> None:
    parser = benchmark_parser(__doc__, data=False)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    rows = (
        [f"{n_rows:,}", loss, *shares(n_rows, loss, options.seeds)]
        for n_rows in (20_000, 100_000)
        for loss in ("auto", "poisson", "squared_error")
    )
    print_table("Claim counts", ["Rows", "loss", "Deviance, %", "Factors, %", "Conditions"], rows)


if __name__ == "__main__":
    main()
