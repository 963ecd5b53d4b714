"""A list with a number in each THEN, and what its score costs in conditions."""

from sklearn.datasets import load_diabetes

from cuboidrules import CuboidRegressor, size_path

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)

print(CuboidRegressor().fit(X, y).rules_)
print(size_path(CuboidRegressor(), X, y).round(2).to_string(index=False))
