"""Scorecards in JSON, with the checks that a schema cannot express."""

from dataclasses import replace
from typing import Any

import numpy as np

from cuboidrules.export.json_document import Document, require, stored_labels, write_document
from cuboidrules.export.json_lists import RuleReader, encode_condition, encode_fit, encode_rule
from cuboidrules.models.column_bands import column_bands
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Bands, Counts, Moment, Sums, Unscaled
from cuboidrules.models.terms import LinearTerm, PointsRule, Term

_STORED_MOMENTS = Moment.CUBED_ERROR  # All before it.
_SCALE = ("points", "odds", "double")


def scorecard_json(card: Scorecard) -> str:
    stored: dict[str, Any] = {"start": card.start, "terms": list(map(_encode_term, card))}
    if card.points_for is not None:
        stored["points_for"] = stored_labels(card.classes)[card.points_for]
    if card.cutoff is not None:
        stored["cutoff"] = int(card.cutoff)
    if card.costs is not None:
        stored["costs"] = card.costs
    if card._multiplies:
        stored["loss"] = card.loss
    if card.floor is not None:
        stored["floor"] = float(card.floor)
    if card._scale:
        stored["scale"] = dict(zip(_SCALE, card._scale, strict=True))
    if card.knock_outs:
        labels = stored_labels(card.classes)
        stored["knock_outs"] = [encode_rule(rule, labels[rule.output]) for rule in card.knock_outs]
    stored |= encode_fit(card)
    if card.counts is not None:
        stored["counts"] = _encode_counts(card.counts)
    return write_document("scorecard", stored, card.schema, card.target, card.classes, indent=2)


def read_scorecard(document: Document) -> Scorecard:
    stored, reader = document.model, RuleReader(document)
    terms = []
    for index, term in enumerate(stored["terms"]):
        try:
            terms.append(_decode_term(term, reader))
        except ValueError as error:
            raise ValueError(f"in rule {index}, {error}") from None
    scale: Any = tuple(float(stored["scale"][key]) for key in _SCALE) if "scale" in stored else None
    card = Scorecard(
        tuple(terms),
        tuple(stored["start"]),
        points_for=reader.label(stored, "points_for"),
        cutoff=int(stored["cutoff"]) if "cutoff" in stored else None,
        costs=tuple(map(tuple, stored["costs"])) if "costs" in stored else None,
        loss=stored.get("loss"),
        floor=stored.get("floor"),
        knock_outs=tuple(map(reader.rule, stored.get("knock_outs", ()))),
        _scale=scale,
        **reader.fit(stored),
    )
    if "counts" in stored:
        return replace(card, counts=_decode_counts(card, stored["counts"], reader))
    return card


def _encode_term(term: Term) -> dict[str, Any]:
    entries: dict[str, Any]
    if isinstance(term, PointsRule):
        entries = {"if": list(map(encode_condition, term.conditions)), "points": term.points}
        return entries if term.cluster is None else entries | {"cluster": int(term.cluster)}
    entries = {"column": term.column}
    for name in ("lower", "upper", "step", "missing_as"):
        if getattr(term, name) is not None:
            entries[name] = float(getattr(term, name))
    return entries | {"points": term.points}


def _decode_term(stored: dict[str, Any], reader: RuleReader) -> Term:
    points = tuple(stored["points"])
    if "if" in stored:
        cluster = int(stored["cluster"]) if "cluster" in stored else None
        return PointsRule(tuple(map(reader.condition, stored["if"])), points, cluster)
    lower, upper, step = (float(stored[name]) for name in ("lower", "upper", "step"))
    return LinearTerm(stored["column"], lower, upper, step, points, stored.get("missing_as"))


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


def _decode_counts(card: Scorecard, stored: dict[str, Any], reader: RuleReader) -> Counts:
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
        terms = tuple(_decode_term(term, reader) for term in own["terms"])
        unscaled = Unscaled(own["start"], terms, tuple(map(tuple, own["scalings"])))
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
