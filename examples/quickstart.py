"""Learn rules from the Wisconsin breast cancer table, which scikit-learn ships."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_score

from cuboidrules import CuboidClassifier

data = load_breast_cancer(as_frame=True)
X, y = data.data, data.target.map({0: "malignant", 1: "benign"})

print(CuboidClassifier().fit(X, y).rules_)
print(f"Cross-validated accuracy: {cross_val_score(CuboidClassifier(), X, y).mean():.1%}")
