"""Writes an HTML report and a workbook with held-out figures, and two plots."""

from pathlib import Path

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from cuboidrules import CuboidClassifier, plot_cuboids, plot_rules, rule_stability, size_path

data = load_breast_cancer(as_frame=True)
X, y = data.data, data.target.map(dict(enumerate(data.target_names))).rename("diagnosis")
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, test_size=0.4, random_state=0)
model = CuboidClassifier(pos_label="malignant").fit(X_train, y_train)

rules = model.rules_.decide(costs={"malignant": 5, "benign": 1})
page = rules.to_html(
    X_test,
    y_test,
    held_out=True,
    stability=rule_stability(model, X_train, y_train),
    size_path=size_path(model, X_train, y_train, penalties=[0.3, 1, 3, 10]),
)
Path("report.html").write_text(page, encoding="utf-8")
rules.to_excel("report.xlsx", X_test, y_test)

plot_cuboids(model, X_test, y_test).figure.savefig("cuboids.png")
coverage, rate = plot_rules(model, X_test, y_test, held_out=True)
coverage.figure.savefig("rules.png")
print("Wrote report.html, report.xlsx, cuboids.png and rules.png.")
