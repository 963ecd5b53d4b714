"""Learn rules from the Palmer penguins, a table with text and gaps. penguins.md has its credit."""

from pathlib import Path

import pandas as pd
from sklearn.model_selection import cross_val_score

from cuboidrules import CuboidClassifier

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv"))
X, y = penguins.drop(columns="species"), penguins.species

print(CuboidClassifier().fit(X, y).rules_)
print(f"Cross-validated accuracy: {cross_val_score(CuboidClassifier(), X, y).mean():.1%}")
