"""Prints clusters as rules.

The box around all the printed clusters comes first, and once. Each rule then names only the bounds
in which its cluster is smaller, so that the two together are exactly its cuboid.
"""

from collections.abc import Iterator
from operator import truediv

import numpy as np

from cuboidrules.cuboids.cuboid import conditions_by_column, take_cuboids
from cuboidrules.cuboids.geometry import Cuboids
from cuboidrules.models.literals import number_text, value_text
from cuboidrules.models.nearest import ClusterRules
from cuboidrules.models.wording import (
    class_text,
    condition_text,
    count_text,
    figure_text,
    fit_notes,
    percent_text,
)
from cuboidrules.tables.schema import Field, Kind

_DAY = 86_400e6  # In microseconds.


def clusters_text(model: ClusterRules, include_rows: bool, max_clusters: int | None) -> str:
    allowed = np.flatnonzero(include_rows | ~model.is_record)
    shown = allowed[:max_clusters]
    way = "gets the weighted mean of" if model.fitted_votes else "goes by"
    lines = [
        f"# {count_text(len(model), 'cluster')}, in no order of precedence. "
        f"A row {way} those that cover it, else {'of' if model.fitted_votes else 'by'} the nearest."
    ]
    if len(shown):
        *antecedents, hull = _antecedents(model.schema.fields, take_cuboids(model.cuboids, shown))
        lines += [f"WITHIN {hull}"] if hull else []
        lines += [
            f"IF {antecedent or 'anywhere'} THEN {value_text(model[cluster].output)}    "
            f"# cluster {cluster}, {_figures(model, cluster)}"
            for cluster, antecedent in zip(shown, antecedents, strict=True)
        ]
    if n_more := len(allowed) - len(shown):
        lines.append(f"# And {count_text(n_more, 'more cluster')}: see to_text().")
    if n_records := len(model) - len(allowed):
        lines.append(
            f"# Left out: {count_text(n_records, 'cluster')} of one or two rows, which would give "
            "away training rows. To see them, pass include_rows=True."
        )
    return "\n".join([*lines, *(f"# {note}" for note in _notes(model))])


def _figures(model: ClusterRules, cluster: int) -> str:
    """`620 rows, weight 2.5: 30.1% bad, 69.9% good`. Shares and fitted weights are exact."""
    text = count_text(model.n_rows[cluster], "row")
    if model.fitted_votes:
        text += f", weight {number_text(float(model.weights[cluster]))}"
    if model.shares is None or model.classes is None:
        return text
    shares = zip(model.shares[cluster].tolist(), model.classes, strict=True)
    listed = (f"{figure_text(100 * share, 12)}% {class_text(label)}" for share, label in shares)
    return f"{text}: {', '.join(listed)}"


def _notes(model: ClusterRules) -> Iterator[str]:
    metric, fields = model.metric, model.schema.fields
    weights = (
        f"{value_text(field.name)} {percent_text(weight)}"
        for field, weight in zip(fields, metric.feature_weights_, strict=True)
    )
    yield f"Weights in the distance: {', '.join(weights)}"
    if model.slopes is not None and model.slopes.any():
        per_unit = map(truediv, model.slopes.tolist(), metric.scales_.tolist(), strict=True)
        slopes = (
            f"{value_text(field.name)} {figure_text(slope * _DAY, 3)} a day"
            if field.kind is Kind.TIME
            else f"{value_text(field.name)} {figure_text(slope, 3)}"
            for field, slope in zip(fields, per_unit, strict=True)
            if slope
        )
        yield f"Outside a cluster, its output changes for each unit of: {', '.join(slopes)}"
    for field in fields:
        if field.kind is Kind.ORDINAL:
            levels = " < ".join(map(value_text, field.symbols))
            yield f"Levels of {value_text(field.name)}: {levels}"
    class_weights = None if model.class_weights is None else model.class_weights.tolist()
    yield from fit_notes(model.provenance, model.classes, class_weights, None)


def _antecedents(fields: tuple[Field, ...], cuboids: Cuboids) -> list[str]:
    """Each cuboid's conditions, and last the hull's. Equal ones are worded only once."""
    columns, by_column = [], conditions_by_column(fields, cuboids, within_hull=True)
    for field, (conditions, chosen) in zip(fields, by_column, strict=True):
        texts = [condition and condition_text(condition, field) for condition in conditions]
        columns.append(np.array(texts, dtype=object)[chosen])
    return [_joined(list(filter(None, texts))) for texts in zip(*columns, strict=True)]


def _joined(texts: list[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    return " AND ".join(f"({text})" if text.endswith(" or missing") else text for text in texts)
