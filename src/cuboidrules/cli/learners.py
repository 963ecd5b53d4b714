"""Builds estimators from names and flags."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cuboidrules
from cuboidrules.cli.flags import Learning, given, pairs
from cuboidrules.cli.inputs import Rows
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
# The flags that are not named as their parameters are.
_FLAGS = {
    "monotonic_cst": "monotone",
    "class_weight": "balanced",
    "n_jobs": "jobs",
    "n_estimators": "lists",
}


def cuboid_learner(
    model: str, rows: Rows, learning: Learning, lists: int | None = None
) -> tuple[Any, list[str]]:
    """The estimator, and the flags that were given but do not apply to it."""
    name = CUBOID_MODELS[model] + ("Classifier" if rows.classes else "Regressor")
    estimator = getattr(cuboidrules, name)(random_state=learning.seed)
    event, rule_file = learning.pos_label, fixed_rules_file(learning)
    settings = {
        "pos_label": event and find_label(event, rows.classes, "--pos-label"),
        "min_rows": _number_or_word(learning.min_rows),
        "monotonic_cst": read_directions(learning.monotone, list(rows.X)),
        "fixed_rules": read_text(Path(rule_file)) if rule_file else learning.fixed_rules,
        "special_values": _codes(learning.special_values, list(rows.X)),
        "purity": _number_or_word(learning.purity),
        "class_weight": "balanced" if learning.balanced else None,
        "pregrouping": learning.pregrouping and clusterer(learning.pregrouping),
        "n_jobs": learning.jobs,
        "n_estimators": lists,
    }
    as_given = ("loss", "linear_terms", "max_rules", "max_conditions", "penalty")
    settings = given(settings | {name: getattr(learning, name) for name in as_given})
    unused = [name for name in settings if name not in estimator.get_params()]
    estimator.set_params(**{name: settings[name] for name in settings if name not in unused})
    return estimator, [f"--{_FLAGS.get(name, name).replace('_', '-')}" for name in unused]


def fixed_rules_file(learning: Learning) -> str | None:
    """`--fixed-rules` names a file, unless it is a rule itself."""
    return None if _RULE.match(learning.fixed_rules or "") else learning.fixed_rules


def read_directions(
    entries: Sequence[str] | None, names: list[str], flag: str = "--monotone"
) -> dict[str, int] | None:
    found = {}
    for name, way in pairs(entries, flag, "income=-1,debt=1"):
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
