"""What a new user does first. `.ci/package` runs it on a plain install."""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import cuboidrules
from cuboidrules import CuboidClassifier, RuleList, from_json

assert Path(cuboidrules.__file__).is_relative_to(sys.prefix), cuboidrules.__file__
assert not any(map(find_spec, ["dask", "matplotlib"])), "An extra is installed."
for name in cuboidrules.__all__:
    getattr(cuboidrules, name)

rng = np.random.default_rng(0)
X = pd.DataFrame({"age": rng.integers(18, 80, 500), "plan": rng.choice(["trial", "pro"], 500)})
y = pd.Series(np.where((X.age > 50) & (X.plan == "trial"), "yes", "no"), name="churn")
rules = CuboidClassifier().fit(X, y).rules_
print(rules)
for copy in rules, RuleList.from_text(rules.to_text()), from_json(rules.to_json()):
    np.testing.assert_array_equal(copy.predict(X), y)

X.join(y).to_csv("customers.csv", index=False)
Path("model.json").write_text(rules.to_json(), encoding="utf-8")
