"""Nearest-cuboid models in JSON, with the checks that a schema cannot express."""

import math
from typing import Any

import numpy as np

from cuboidrules.cuboids.conditions import Condition, Interval, SymbolSet
from cuboidrules.cuboids.cuboid import conditions_by_column, cuboids_of
from cuboidrules.cuboids.geometry import Cuboids
from cuboidrules.cuboids.metric import CuboidMetric
from cuboidrules.export.errors import require
from cuboidrules.export.json_document import Document, stored_labels, without_none, write_document
from cuboidrules.export.json_lists import encode_condition, read_conditions
from cuboidrules.models.nearest import ClusterRules
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.wording import count_text
from cuboidrules.tables.schema import Field, Kind


def clusters_json(model: ClusterRules, include_rows: bool) -> str:
    if model.is_record.any() and not include_rows:
        raise ValueError(
            f"This model has {count_text(model.is_record.sum(), 'cluster')} of one or two rows, "
            "whose bounds give away training rows. To save it all the same, pass include_rows=True."
        )
    metric, outputs = model.metric, model.targets.tolist()
    if labels := list(stored_labels(model.classes).values()):
        outputs = [labels[code] for code in outputs]
    entries = {
        "if": _antecedents(model.schema.fields, model.cuboids),
        "then": outputs,
        "rows": model.n_rows.tolist(),
        "weight": model.weights.tolist(),
    }
    if model.shares is not None:
        entries["shares"] = model.shares.tolist()
    clusters = [dict(zip(entries, row, strict=True)) for row in zip(*entries.values(), strict=True)]
    for cluster in np.flatnonzero(model.is_record):
        clusters[cluster]["record"] = True
    stored = {
        "normalization": metric.normalization,
        "p": float(metric.p) if math.isfinite(metric.p) else None,
        "feature_weights": metric.feature_weights_,
        "scales": metric.scales_,
        "clusters": clusters,
    }
    optional = {
        "class_weights": model.class_weights,
        "slopes": model.slopes,
        "fitted_votes": model.fitted_votes or None,
        "notes": model.provenance.notes or None,
    }
    return write_document("nearest", stored | without_none(optional), model)


def _antecedents(fields: tuple[Field, ...], cuboids: Cuboids) -> list[list[dict[str, Any]]]:
    columns = [
        np.array([own and encode_condition(own) for own in conditions], dtype=object)[chosen]
        for conditions, chosen in conditions_by_column(fields, cuboids)
    ]
    return [list(filter(None, conditions)) for conditions in zip(*columns, strict=True)]


def read_clusters(document: Document, stored: dict[str, Any]) -> ClusterRules:
    clusters, classes, fields = stored["clusters"], document.classes, document.schema.fields

    def per_column(name: str) -> np.ndarray:
        require(len(stored[name]) == len(fields), f"{name} must have one number for each column")
        return np.array(stored[name], dtype=np.float64)

    weights, scales = per_column("feature_weights"), per_column("scales")
    metric = CuboidMetric(stored["normalization"], weights, stored["p"] or math.inf)
    targets = [document.output(cluster["then"]) for cluster in clusters]
    class_weights = shares = None
    if classes is not None:
        code_of = {label: code for code, label in enumerate(classes)}
        targets = [code_of[label] for label in targets]
    if "class_weights" in stored:
        class_weights = np.array(document.per_class(stored["class_weights"], "class_weights"))
        require(class_weights.any(), "class_weights are all zero")
    if any("shares" in cluster for cluster in clusters) or (classes and "fitted_votes" in stored):
        shares = np.array([document.per_class(own.get("shares", ()), "shares") for own in clusters])
        require((abs(shares.sum(axis=1) - 1) < 1e-6).all(), "the shares do not sum to 1")
    return ClusterRules(
        metric.restore(document.schema, weights, scales),
        cuboids_of(fields, [_cuboid_conditions(document, cluster) for cluster in clusters]),
        np.array(targets),
        np.array([cluster["rows"] for cluster in clusters], dtype=np.int64),
        np.array([cluster["weight"] for cluster in clusters], dtype=np.float64),
        np.array(["record" in cluster for cluster in clusters]),
        classes,
        class_weights,
        per_column("slopes") if "slopes" in stored else None,
        document.target,
        shares,
        "fitted_votes" in stored,
        Provenance(notes=stored.get("notes", ())),
    )


def _cuboid_conditions(document: Document, cluster: dict[str, Any]) -> tuple[Condition, ...]:
    conditions = read_conditions(document, cluster)
    columns = {condition.column for condition in conditions}
    require(len(columns) == len(conditions), "a cluster has two conditions on one column")
    for own in conditions:
        if isinstance(own, SymbolSet):
            is_nominal = document.field(own.column).kind is Kind.NOMINAL
            are_known = is_nominal and document.symbols[own.column].issuperset(own.symbols)
            require(are_known, "a cluster has an unknown symbol")
        elif isinstance(own, Interval):
            is_closed = own.upper_inclusive and (own.lower_inclusive or own.lower == -math.inf)
            require(is_closed, "a cluster's bounds must be inclusive")
            require(own.lower <= own.upper, "a cluster's lower bound is above its upper one")
    return conditions
