"""Cluster the wine table with each classical method, and set the results beside a rule list."""

from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score

from cuboidrules import CuboidClassifier
from cuboidrules.classical import METHODS, ClusterClassifier, KMedoids, cluster_table

X, y = load_wine(return_X_y=True, as_frame=True)

print("method         clusters  agreement with the cultivars  accuracy as a classifier")
for name, method in METHODS.items():
    found = cluster_table(X, name)
    agreement = adjusted_rand_score(y, found.labels)
    accuracy = cross_val_score(ClusterClassifier(method()), X, y).mean()
    print(f"{name:<14} {found.labels.max() + 1:>8}  {agreement:>28.2f}  {accuracy:>24.1%}")

model = CuboidClassifier(pregrouping=KMedoids(3))
print(f"\nA rule list, pre-grouped by k-medoids: {cross_val_score(model, X, y).mean():.1%}")
print(model.fit(X, y).rules_)
