"""Builds estimators from names and flags."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cuboidrules
from cuboidrules.cli.flags import Learning, pairs
from cuboidrules.cli.inputs import LabelledRows, require_file
from cuboidrules.cli.models import find_label
from cuboidrules.files.decoding import read_text
from cuboidrules.models.literals import read_number
from cuboidrules.tables.words import find_name
lazy from cuboidrules.classical import make_clusterer

CUBOID_MODELS = {
    "list": "Cuboid",
    "scorecard": "CuboidScorecard",
    "nearest": "NearestCuboid",
    "forest": "CuboidForest",
}
_RULE = re.compile(
    r"\s*(if\s.*(\s(then|is|in)\s|[<=>])|for each\s.*\sof\s)", re.IGNORECASE | re.DOTALL
)
_DIRECTIONS = {"1": 1, "+1": 1, "+": 1, "up": 1, "-1": -1, "-": -1, "down": -1, "0": 0}


def cuboid_learner(
    model: str, examples: LabelledRows, learning: Learning, lists: int | None = None
) -> tuple[Any, list[str]]:
    """The estimator, and the flags that were given but do not apply to it."""
    name = CUBOID_MODELS[model] + ("Classifier" if examples.classifying else "Regressor")
    estimator = getattr(cuboidrules, name)(random_state=learning.seed)
    event, rule_file = learning.pos_label, fixed_rules_file(learning)
    settings = [
        ("--pos-label", "pos_label", event and find_label(event, examples.classes, "--pos-label")),
        ("--min-rows", "min_rows", _number_or_word(learning.min_rows)),
        ("--monotone", "monotonic_cst", read_directions(learning.monotone, list(examples.X))),
        (
            "--fixed-rules",
            "fixed_rules",
            read_text(Path(rule_file)) if rule_file else learning.fixed_rules,
        ),
        ("--special-values", "special_values", _codes(learning.special_values, list(examples.X))),
        ("--loss", "loss", learning.loss),
        ("--linear-terms", "linear_terms", learning.linear_terms),
        ("--max-rules", "max_rules", learning.max_rules),
        ("--max-conditions", "max_conditions", learning.max_conditions),
        ("--penalty", "penalty", learning.penalty),
        ("--purity", "purity", _number_or_word(learning.purity)),
        ("--balanced", "class_weight", "balanced" if learning.balanced else None),
        ("--pregrouping", "pregrouping", learning.pregrouping and clusterer(learning.pregrouping)),
        ("--jobs", "n_jobs", learning.jobs),
        ("--lists", "n_estimators", lists),
    ]
    unused = []
    for flag, parameter, value in settings:
        if value is None:
            continue
        if parameter in estimator.get_params():
            estimator.set_params(**{parameter: value})
        else:
            unused.append(flag)
    return estimator, unused


def fixed_rules_file(learning: Learning) -> str | None:
    """`--fixed-rules` names a file, unless it is a rule itself."""
    given = learning.fixed_rules
    if not given or _RULE.match(given):
        return None
    require_file(given)
    return given


def read_directions(
    entries: Sequence[str] | None, names: list[str], flag: str = "--monotone"
) -> dict[str, int] | None:
    found = {}
    for name, way in pairs(entries or (), flag, "income=-1,debt=1"):
        if way.lower() not in _DIRECTIONS:
            raise ValueError(f"{flag} takes 1 (or up) and -1 (or down), not {way!r}.")
        found[find_name(name, names, "input column")] = _DIRECTIONS[way.lower()]
    return found or None


def _codes(entries: Sequence[str] | None, names: list[str]) -> Any:
    """What `special_values` takes. Codes without a column are for all."""
    if not entries:
        return None
    if len(entries) == 1 and entries[0].lower() in ("auto", "none"):
        return "auto" if entries[0].lower() == "auto" else []
    found: dict[str, list[Any]] = {}
    for entry in entries:
        name, _, listed = entry.rpartition("=")
        codes = [read_number(code.strip()) for code in listed.split(",")]
        if None in codes or not (name or len(entries) == 1):
            raise ValueError(
                f"--special-values takes a form like months=-7,-8 once for each column, or one "
                f"list such as -7,-8 for all, not {entry!r}."
            )
        if not name:
            return codes
        found.setdefault(find_name(name, names, "input column"), []).extend(codes)
    return found


def _number_or_word(text: str | None) -> float | str | None:
    """The estimator checks the value, and names what it takes."""
    number = None if text is None else read_number(text)
    return text if number is None else number


def clusterer(method: str, n_clusters: int | None = None, /, **settings: Any) -> Any:
    """With `n_clusters` if the method takes a number."""
    estimator = make_clusterer(method, **settings)
    if n_clusters and "n_clusters" in estimator.get_params():
        estimator.set_params(n_clusters=n_clusters)
    return estimator
