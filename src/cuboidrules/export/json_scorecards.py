"""Scorecards in JSON, with the checks that a schema cannot express."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cuboidrules.export import json_lists
from cuboidrules.export.errors import require
from cuboidrules.export.json_document import Document, stored_labels, without_none, write_document
from cuboidrules.models.column_bands import column_bands
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Bands, Counts, Moment, Sums, Unscaled
from cuboidrules.models.terms import LinearTerm, PointsRule, Term

_STORED_MOMENTS = Moment.CUBED_ERROR  # All before it.
_LINE = ("lower", "upper", "step", "missing_as")
_SCALE = ("points", "odds", "double")


def scorecard_json(card: Scorecard) -> str:
    labels = stored_labels(card.classes)
    stored = {
        "start": card.start,
        "terms": list(map(_encode_term, card)),
        "points_for": labels.get(card.points_for),
        "cutoff": None if card.cutoff is None else int(card.cutoff),
        "costs": card.costs,
        "loss": card.loss if card._multiplies else None,
        "floor": None if card.floor is None else float(card.floor),
        "scale": card._scale and dict(zip(_SCALE, card._scale, strict=True)),
        "knock_outs": list(json_lists.encode_rules(card.knock_outs, labels)) or None,
        **json_lists.encode_fit(card),
        "counts": card.counts and _encode_counts(card.counts),
    }
    return write_document("scorecard", without_none(stored), card)


def read_scorecard(document: Document, stored: dict[str, Any]) -> Scorecard:
    scale: Any = tuple(float(stored["scale"][key]) for key in _SCALE) if "scale" in stored else None
    card = Scorecard(
        json_lists.read_lines(_decode_term, document, stored["terms"]),
        stored["start"],
        points_for=document.label(stored.get("points_for"), "points_for"),
        cutoff=int(stored["cutoff"]) if "cutoff" in stored else None,
        knock_outs=tuple(json_lists.read_rule(document, r) for r in stored.get("knock_outs", ())),
        _scale=scale,
        **{name: stored[name] for name in stored.keys() & {"costs", "loss", "floor"}},
        **json_lists.read_fit(document, stored),
    )
    if "counts" in stored:
        return replace(card, counts=_decode_counts(document, stored["counts"], card))
    return card


def _encode_term(term: Term) -> dict[str, Any]:
    if isinstance(term, PointsRule):
        conditions = list(map(json_lists.encode_condition, term.conditions))
        return without_none({"if": conditions, "points": term.points, "cluster": term.cluster})
    return _with_floats(asdict(term))


def _with_floats(line: dict[str, Any]) -> dict[str, Any]:
    numbers = {name: float(line[name]) for name in _LINE if line.get(name) is not None}
    return {"column": line["column"], **numbers, "points": line["points"]}


def _decode_term(document: Document, stored: dict[str, Any]) -> Term:
    if "if" not in stored:
        return LinearTerm(**_with_floats(stored))
    cluster = int(stored["cluster"]) if "cluster" in stored else None
    return PointsRule(json_lists.read_conditions(document, stored), stored["points"], cluster)


def _encode_counts(counts: Counts) -> dict[str, Any]:
    assert counts.bands
    stored = _encode_sums(counts.by_line, "term") | _encode_bands(counts.bands)
    if counts.by_knock_out:
        stored["by_knock_out"] = list(map(_encode_bands, counts.by_knock_out))
    if counts.unscaled:
        terms = list(map(_encode_term, counts.unscaled.terms))
        stored["unscaled"] = counts.unscaled._asdict() | {"terms": terms}
    return stored | (_encode_sums(counts.by_column, "column") if counts.by_column else {})


def _encode_bands(bands: Bands) -> dict[str, Any]:
    return {"scores": bands.scores.tolist()} | _encode_sums(bands.sums, "score")


def _encode_sums(sums: Sums, line: str) -> dict[str, Any]:
    """A regression's line has its weight, and then its moments about START."""
    numbers = np.hstack([sums.weights, sums.moments[:, :_STORED_MOMENTS]])
    stored = {f"by_{line}": np.where(np.isnan(numbers), np.array(None), numbers).tolist()}
    return stored | {f"{line}_rows": sums.rows.tolist()} if sums.has_amounts else stored


def _decode_counts(document: Document, stored: dict[str, Any], card: Scorecard) -> Counts:
    by_line = _decode_sums(card, stored, "term", len(card._lines) + 1)
    bands, by_column = _decode_bands(card, stored), None
    require(by_line.weights[-1].any() and len(bands.scores), "the counts hold no rows")
    by_knock_out = tuple(_decode_bands(card, own) for own in stored.get("by_knock_out", ()))
    n_parts = len(card.knock_outs) + bool(card.knock_outs)
    require(len(by_knock_out) == n_parts, f"by_knock_out must have {n_parts} entries")
    if "by_column" in stored:
        n_bands = sum(len(own.conditions) for own in column_bands(card))
        by_column = _decode_sums(card, stored, "column", n_bands)
    unscaled = None
    if own := stored.get("unscaled"):
        terms = json_lists.read_lines(_decode_term, document, own["terms"])
        unscaled = Unscaled(own["start"], terms, own["scalings"])
    return Counts(by_line, None, bands, by_knock_out, by_column, unscaled)


def _decode_bands(card: Scorecard, stored: dict[str, Any]) -> Bands:
    scores = np.array(stored["scores"], dtype=np.float64)
    require((scores[1:] > scores[:-1]).all(), "the counted scores do not rise")
    sums = _decode_sums(card, stored, "score", len(scores))
    require(sums.weights[-1:].any(axis=1).all(), "by_score does not count rows")
    return Bands(scores, sums)


def _decode_sums(card: Scorecard, stored: dict[str, Any], line: str, n_lines: int) -> Sums:
    classes, name = card.classes, f"by_{line}"
    n_numbers = len(classes) if classes else 1 + _STORED_MOMENTS
    fits = list(map(len, stored[name])) == [n_numbers] * n_lines
    require(fits, f"{name} must have {n_lines} lines of {n_numbers} numbers")
    numbers = np.array(stored[name], np.float64).reshape(n_lines, n_numbers)
    weights, moments = np.hsplit(numbers, [len(classes or [0])])
    require((weights >= 0).all(), f"{name} does not count rows")
    rows = np.array(stored.get(f"{line}_rows", weights.sum(axis=1)), np.float64)
    require(len(rows) == n_lines, f"{line}_rows must have {n_lines} numbers")
    if classes is None:
        moments = np.column_stack([moments, np.full(n_lines, np.nan)])
    origins = np.full(n_lines, 0.0 if classes else card.start[0])
    return Sums(classes, weights, weights, rows, rows, moments, origins, f"{line}_rows" in stored)
