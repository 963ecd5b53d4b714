"""Runs fitted rules in SQLite and as plain Python, and saves them as PMML."""

import sqlite3
from pathlib import Path

from sklearn.datasets import load_wine

from cuboidrules import CuboidClassifier

X, y = load_wine(return_X_y=True, as_frame=True)
rules = CuboidClassifier().fit(X, y).rules_
expected = rules.predict(X).tolist()

query = f"SELECT {rules.to_sql('sqlite')} AS cultivar FROM wines"
print(query)
database = sqlite3.connect(":memory:")
X.to_sql("wines", database, index=False)
assert [cultivar for (cultivar,) in database.execute(query)] == expected

source = rules.to_python()
Path("wine_rules.py").write_text(source, encoding="utf-8")
module = {}
exec(source, module)
assert [module["predict"](row) for row in X.to_dict("records")] == expected

Path("wine_rules.pmml").write_text(rules.to_pmml(), encoding="utf-8")
print(f"SQLite and Python equal predict on all {len(X)} rows.")
