"""Print a model, change it as text, check the change on held-out rows, and save it."""

from pathlib import Path

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import cuboidrules
from cuboidrules import CuboidClassifier, RuleList, RuleTextError

cancer = load_breast_cancer(as_frame=True)
diagnosis = cancer.target.map(dict(enumerate(cancer.target_names.tolist())))
X, X_later, y, y_later = train_test_split(cancer.data, diagnosis, random_state=0)

model = CuboidClassifier(max_rules=3).fit(X, y)
print(f"Learned:\n{model.rules_}\n")

# Any editor will do. Here a rule goes on top; the figures after each # are now out of date.
draft = Path("rules.txt")
draft.write_text(f"if worst area > 950 then malignant\n{model.rules_}", encoding="utf-8")

edited = RuleList.from_text(draft.read_text(encoding="utf-8"), like=model)
print(f"Edited, counted on held-out rows:\n{edited.recount(X_later, y_later)}\n")
for name, rules in [("learned", model.rules_), ("edited", edited)]:
    print(f"Held-out accuracy, {name}: {(rules.predict(X_later) == y_later).mean():.1%}")

try:
    RuleList.from_text("IF worst aera > 950 THEN malignant ELSE benign", like=model)
except RuleTextError as error:
    print(f"\nA slip is caught at once: {error}")

saved = Path("rules.json")
saved.write_text(edited.recount(X, y).to_json())
loaded = cuboidrules.from_json(saved.read_text())
print(f"\nLoaded from {saved}; shares of {loaded.classes}:")
print(loaded.predict_proba(X_later.head(3)).round(3))
