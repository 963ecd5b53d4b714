"""Check a list on held-out rows, explain a few decisions, and try a colleague's rule."""

from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

from cuboidrules import CuboidRegressor

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X, X_new, y, y_new = train_test_split(X, y, random_state=0)

rules = CuboidRegressor(max_rules=3).fit(X, y).rules_
print(rules, end="\n\n")
print(rules.evaluate(X_new, y_new).round(2).to_string(), end="\n\n")
print(rules.explain(X_new[:3]).to_string(), end="\n\n")

edited = rules.add("IF bmi > 35 THEN 280", at=0)
print(edited.recount(X, y))
