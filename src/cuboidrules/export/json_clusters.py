"""Nearest-cuboid models in JSON, with the checks that a schema cannot express."""

import math
from typing import Any

import numpy as np

from cuboidrules.cuboids.conditions import Condition, Interval, SymbolSet
from cuboidrules.cuboids.cuboid import blank_cuboids, conditions_by_column, cuboids_of, word_starts
from cuboidrules.cuboids.geometry import Cuboids
from cuboidrules.cuboids.metric import CuboidMetric
from cuboidrules.export.errors import excerpt
from cuboidrules.export.json_document import Document, require, stored_labels, write_document
from cuboidrules.export.json_lists import RuleReader, encode_condition, read_output
from cuboidrules.models.nearest import MOST_ROWS_IN_RECORD, ClusterRules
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
        "feature_weights": metric.feature_weights_.tolist(),
        "scales": metric.scales_.tolist(),
        "clusters": clusters,
    }
    for name, numbers in (("class_weights", model.class_weights), ("slopes", model.slopes)):
        if numbers is not None:
            stored[name] = numbers.tolist()
    if model.fitted_votes:
        stored["fitted_votes"] = True
    if model.provenance.notes:
        stored["notes"] = model.provenance.notes
    return write_document("nearest", stored, model.schema, model.target, model.classes)


def _antecedents(fields: tuple[Field, ...], cuboids: Cuboids) -> list[list[dict[str, Any]]]:
    columns = [
        np.array([own and encode_condition(own) for own in conditions], dtype=object)[chosen]
        for conditions, chosen in conditions_by_column(fields, cuboids)
    ]
    return [list(filter(None, conditions)) for conditions in zip(*columns, strict=True)]


def read_clusters(document: Document) -> ClusterRules:
    stored, classes, fields = document.model, document.classes, document.schema.fields
    clusters, reader = stored["clusters"], RuleReader(document)

    def per_column(name: str) -> np.ndarray:
        require(len(stored[name]) == len(fields), f"{name} must have one number for each column")
        return np.array(stored[name], dtype=np.float64)

    weights, scales = per_column("feature_weights"), per_column("scales")
    metric = CuboidMetric(stored["normalization"], weights, stored["p"] or math.inf)
    targets = [read_output(document, cluster["then"]) for cluster in clusters]
    class_weights = shares = None
    if classes is not None:
        code_of = {label: code for code, label in enumerate(classes)}
        targets = [code_of[label] for label in targets]
    if "class_weights" in stored:
        class_weights = np.array(reader.per_class(stored["class_weights"], "class_weights"))
        require(class_weights.any(), "class_weights are all zero")
    if any("shares" in cluster for cluster in clusters) or (classes and "fitted_votes" in stored):
        shares = np.array([reader.per_class(own.get("shares", []), "shares") for own in clusters])
        require((abs(shares.sum(axis=1) - 1) < 1e-6).all(), "the shares do not sum to 1")
    if all("cuboid" in cluster for cluster in clusters):
        cuboids = _from_components(fields, [cluster["cuboid"] for cluster in clusters])
    else:
        require(all("if" in cluster for cluster in clusters), "only some clusters have a cuboid")
        cuboids = _from_conditions(fields, [list(map(reader.condition, c["if"])) for c in clusters])
    n_rows = np.array([cluster["rows"] for cluster in clusters], dtype=np.int64)
    is_record = np.array(["record" in cluster for cluster in clusters])
    return ClusterRules(
        metric.restore(document.schema, weights, scales),
        cuboids,
        np.array(targets),
        n_rows,
        np.array([cluster["weight"] for cluster in clusters], dtype=np.float64),
        is_record | ((n_rows <= MOST_ROWS_IN_RECORD) & ("cuboid" in clusters[0])),
        classes,
        class_weights,
        per_column("slopes") if "slopes" in stored else None,
        document.target,
        shares,
        "fitted_votes" in stored,
        Provenance(notes=tuple(stored.get("notes", ()))),
    )


def _from_conditions(fields: tuple[Field, ...], antecedents: list[list[Condition]]) -> Cuboids:
    symbols = {field.name: set(field.symbols) for field in fields if field.kind is Kind.NOMINAL}
    for conditions in antecedents:
        columns = {condition.column for condition in conditions}
        require(len(columns) == len(conditions), "a cluster has two conditions on one column")
        for own in conditions:
            if isinstance(own, SymbolSet):
                are_known = symbols.get(own.column, set()).issuperset(own.symbols)
                require(are_known, "a cluster has an unknown symbol")
            elif isinstance(own, Interval):
                is_closed = own.upper_inclusive and (own.lower_inclusive or own.lower == -math.inf)
                require(is_closed, "a cluster's bounds must be inclusive")
                require(own.lower <= own.upper, "a cluster's lower bound is above its upper one")
    return cuboids_of(fields, antecedents)


def _from_components(fields: tuple[Field, ...], stored: list[list[list[Any]]]) -> Cuboids:
    """Cuboids as version 1 stored them: a list of numbers for every column."""
    is_whole = all(len(cuboid) == len(fields) for cuboid in stored)
    require(is_whole, "a cuboid does not have one component for each column")
    starts = word_starts(fields)
    cuboids = blank_cuboids(len(stored), len(fields), starts[-1])
    for column, components in enumerate(zip(*stored, strict=True)):
        field = fields[column]
        subject = f"a component of column {excerpt(field.name)!r}"
        cuboids.missing[:, column] = [component[-1] is None for component in components]
        parts = [part[:-1] if part[-1] is None else part for part in components]
        listed = np.array([value for part in parts for value in part], dtype=np.float64)
        sizes = np.array([len(part) for part in parts])
        require(not np.isnan(listed).any(), f"{subject} has null before its end")
        if field.kind in (Kind.NOMINAL, Kind.ORDINAL):
            n_codes = len(field.symbols) + (field.has_unlisted and field.kind is Kind.NOMINAL)
            require(np.isin(listed, np.arange(n_codes)).all(), f"{subject} has an unknown symbol")
        if field.kind is Kind.NOMINAL:
            bits = listed.astype(np.int64)
            cells = np.repeat(np.arange(len(parts)), sizes), starts[column] + (bits >> 6)
            np.bitwise_or.at(cuboids.words, cells, (1 << (bits & 63)).view(np.uint64))
            continue
        lower, upper = listed[::2], listed[1::2]
        are_pairs = np.isin(sizes, (0, 2)).all() and (lower <= upper).all()
        require(are_pairs, f"{subject} is not a lower and an upper bound")
        in_range = field.kind is not Kind.TIME or (np.abs(listed) <= 2.0**63).all()
        require(in_range, f"{subject} is beyond any date")
        cuboids.lower[:, column], cuboids.upper[:, column] = np.inf, -np.inf
        cuboids.lower[sizes > 0, column], cuboids.upper[sizes > 0, column] = lower, upper
    return cuboids
