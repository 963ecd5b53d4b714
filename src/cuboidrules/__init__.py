"""Short, readable IF-THEN rules from tables, by cuboid clustering."""

# Names load on first use, so that `cuboidrules --help` and rule files skip scikit-learn.
lazy from cuboidrules import classical
lazy from cuboidrules.cuboids.conditions import Interval, Missing, SymbolSet
lazy from cuboidrules.cuboids.cuboid import Cluster, Cuboid
lazy from cuboidrules.cuboids.metric import CuboidMetric
lazy from cuboidrules.estimators.forests import CuboidForestClassifier, CuboidForestRegressor
lazy from cuboidrules.estimators.lists import CuboidClassifier, CuboidRegressor
lazy from cuboidrules.estimators.nearest import NearestCuboidClassifier, NearestCuboidRegressor
lazy from cuboidrules.estimators.scorecards import (
    CuboidScorecardClassifier,
    CuboidScorecardRegressor,
)
lazy from cuboidrules.estimators.size_path import size_path
lazy from cuboidrules.estimators.stability import rule_stability
lazy from cuboidrules.export.errors import RuleTextError
lazy from cuboidrules.export.json_document import json_schema
lazy from cuboidrules.export.loading import from_json
lazy from cuboidrules.files.data_file import read_file
lazy from cuboidrules.models.forest import RuleForest
lazy from cuboidrules.models.nearest import ClusterRules
lazy from cuboidrules.models.rule import Rule
lazy from cuboidrules.models.rule_list import RuleList
lazy from cuboidrules.models.scorecard import Scorecard
lazy from cuboidrules.models.terms import LinearTerm, PointsRule
lazy from cuboidrules.views.plots import (
    plot_cuboids,
    plot_feature_weights,
    plot_importances,
    plot_rules,
    plot_size_path,
)

__version__ = "0.3.0"

__all__ = [
    "Cluster",
    "ClusterRules",
    "Cuboid",
    "CuboidClassifier",
    "CuboidForestClassifier",
    "CuboidForestRegressor",
    "CuboidMetric",
    "CuboidRegressor",
    "CuboidScorecardClassifier",
    "CuboidScorecardRegressor",
    "Interval",
    "LinearTerm",
    "Missing",
    "NearestCuboidClassifier",
    "NearestCuboidRegressor",
    "PointsRule",
    "Rule",
    "RuleForest",
    "RuleList",
    "RuleTextError",
    "Scorecard",
    "SymbolSet",
    "classical",
    "from_json",
    "json_schema",
    "plot_cuboids",
    "plot_feature_weights",
    "plot_importances",
    "plot_rules",
    "plot_size_path",
    "read_file",
    "rule_stability",
    "size_path",
]
