"""Scorecards in JSON, with the checks that a schema cannot express."""

from typing import Any

import numpy as np

from cuboidrules.export.json_document import Document, require, stored_labels, write_document
from cuboidrules.export.json_lists import RuleReader, encode_condition, encode_fit
from cuboidrules.models.score_counts import Moment, ScoreCounts
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, PointsRule, Term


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


def _encode_counts(counts: ScoreCounts) -> dict[str, Any]:
    arrays = {
        "by_term": np.where(np.isnan(counts.by_term), np.array(None), counts.by_term),
        "scores": counts.scores,
        "by_score": counts.by_score,
    }
    if counts.has_amounts:
        arrays |= {"term_rows": counts.term_rows, "score_rows": counts.score_rows}
    return {name: array.tolist() for name, array in arrays.items()}


def _decode_counts(document: Document, n_terms: int) -> ScoreCounts:
    stored, n_sums = document.model["counts"], len(document.classes or Moment)
    scores = np.array(stored["scores"], dtype=np.float64)
    require((scores[1:] > scores[:-1]).all(), "the counted scores do not rise")
    sums, sizes = [], []
    for name, n_lines in (("by_term", n_terms + 1), ("by_score", len(scores))):
        fits = list(map(len, stored[name])) == [n_sums] * n_lines
        require(fits, f"{name} must have {n_lines} lines of {n_sums} numbers")
        sums.append(np.array(stored[name], dtype=np.float64))
        weights = sums[-1] if document.classes else sums[-1][:, Moment.ROWS]
        require((weights >= 0).all() and weights[-1].any(), f"{name} does not count rows")
        rows = stored.get(f"{name[3:]}_rows", weights.reshape(n_lines, -1).sum(axis=1))
        require(len(rows) == n_lines, f"{name[3:]}_rows must have {n_lines} numbers")
        sizes.append(np.column_stack([rows, rows]))
    is_regression, has_amounts = document.classes is None, "term_rows" in stored
    return ScoreCounts(sums[0], scores, sums[1], is_regression, sizes[0], sizes[1], has_amounts)
