import matplotlib
import numpy as np
import pandas as pd
import pytest

from cuboidrules import CuboidClassifier, CuboidRegressor

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")


@pytest.fixture(scope="session")
def customers():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, 400).astype(float),
            "plan": rng.choice(["basic", "pro", "trial"], 400),
            "region": rng.choice(["north", "south"], 400),
        }
    )
    churns = (X["age"] > 50) & (X["plan"] != "pro")
    return X, pd.Series(np.where(churns, "churn", "stay"), name="outcome")


@pytest.fixture(scope="session")
def spending(customers):
    X, y = customers
    return X, 100.0 * (y == "churn") + np.random.default_rng(1).normal(size=len(y))


@pytest.fixture(scope="session")
def classifier(customers):
    return CuboidClassifier().fit(*customers)


@pytest.fixture(scope="session")
def regressor(spending):
    return CuboidRegressor().fit(*spending)


@pytest.fixture(scope="session")
def path():
    return pd.DataFrame(
        {
            "penalty": [0.5, 1, 2],
            "n_conditions": [90, 9, 3],
            "n_rules": [20, 4, 1],
            "score": [0.9, 0.88, 0.8],
            "score_std": 0.01,
        }
    )
