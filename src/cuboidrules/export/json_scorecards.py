"""Scorecards in JSON, with the checks that a schema cannot express."""

from typing import Any

import numpy as np

from cuboidrules.export.json_document import Document, require, stored_labels, write_document
from cuboidrules.export.json_lists import RuleReader, encode_condition, encode_fit
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.sums import Bands, Counts, Moment, Sums
from cuboidrules.models.terms import LinearTerm, PointsRule, Term

_STORED_MOMENTS = Moment.CUBED_ERROR  # All before it.


def scorecard_json(card: Scorecard) -> str:
    stored: dict[str, Any] = {"start": card.start, "terms": list(map(_encode_term, card))}
    if card.points_for is not None:
        stored["points_for"] = stored_labels(card.classes)[card.points_for]
    if card.cutoff is not None:
        stored["cutoff"] = int(card.cutoff)
    if card.costs is not None:
        stored["costs"] = card.costs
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
    return Scorecard(
        tuple(terms),
        tuple(stored["start"]),
        points_for=reader.label(stored, "points_for"),
        cutoff=int(stored["cutoff"]) if "cutoff" in stored else None,
        costs=tuple(map(tuple, stored["costs"])) if "costs" in stored else None,
        counts=_decode_counts(document, len(terms)) if "counts" in stored else None,
        **reader.fit(stored),
    )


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
    """A regression's line has its weight, and then its moments about START."""
    assert counts.bands
    by_term, by_score = counts.by_line, counts.bands.sums

    def lines(sums: Sums) -> np.ndarray:
        numbers = np.hstack([sums.weights, sums.moments[:, :_STORED_MOMENTS]])
        return np.where(np.isnan(numbers), np.array(None), numbers)

    arrays = {"by_term": lines(by_term), "scores": counts.bands.scores, "by_score": lines(by_score)}
    if by_term.has_amounts:
        arrays |= {"term_rows": by_term.rows, "score_rows": by_score.rows}
    return {name: array.tolist() for name, array in arrays.items()}


def _decode_counts(document: Document, n_terms: int) -> Counts:
    scores = np.array(document.model["counts"]["scores"], dtype=np.float64)
    require((scores[1:] > scores[:-1]).all(), "the counted scores do not rise")
    by_term = _decode_sums(document, "term", n_terms + 1)
    return Counts(by_term, None, Bands(scores, _decode_sums(document, "score", len(scores))))


def _decode_sums(document: Document, line: str, n_lines: int) -> Sums:
    stored, classes, name = document.model["counts"], document.classes, f"by_{line}"
    n_numbers = len(classes) if classes else 1 + _STORED_MOMENTS
    fits = list(map(len, stored[name])) == [n_numbers] * n_lines
    require(fits, f"{name} must have {n_lines} lines of {n_numbers} numbers")
    weights, moments = np.hsplit(np.array(stored[name], np.float64), [len(classes or [0])])
    require((weights >= 0).all() and weights[-1].any(), f"{name} does not count rows")
    rows = np.array(stored.get(f"{line}_rows", weights.sum(axis=1)), np.float64)
    require(len(rows) == n_lines, f"{line}_rows must have {n_lines} numbers")
    if classes is None:
        moments = np.column_stack([moments, np.full(n_lines, np.nan)])
    origins = np.full(n_lines, 0.0 if classes else document.model["start"][0])
    return Sums(classes, weights, weights, rows, rows, moments, origins, "term_rows" in stored)
