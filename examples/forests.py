"""How much accuracy a single list gives up, for classes and for numbers."""

from sklearn.datasets import load_diabetes, load_digits
from sklearn.model_selection import train_test_split

from cuboidrules import (
    CuboidClassifier,
    CuboidForestClassifier,
    CuboidForestRegressor,
    CuboidRegressor,
)

for load, models in [
    (load_digits, [CuboidClassifier(), CuboidForestClassifier()]),
    (load_diabetes, [CuboidRegressor(), CuboidForestRegressor()]),
]:
    X, X_new, y, y_new = train_test_split(*load(return_X_y=True), random_state=0)
    for model in models:
        score = model.fit(X, y).score(X_new, y_new)
        print(f"{type(model).__name__:24} {score:.3f}  {model.rules_.n_conditions:6,} conditions")
