"""Reads a scorecard's `fixed_rules` and `loss`, and refuses those that contradict the rest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cuboidrules.encoding.training import Sample
from cuboidrules.estimators.base import Job
from cuboidrules.estimators.constraints import fixed_text
from cuboidrules.export.score_parsing import loss_of_fixed_terms, parse_fixed_terms
from cuboidrules.models.ordering import directions_of
from cuboidrules.models.rule import Rule
from cuboidrules.models.scorecard import Scorecard
from cuboidrules.models.terms import LinearTerm, PointsRule, Term
from cuboidrules.models.wording import term_text
from cuboidrules.search.constraints import Constraints
from cuboidrules.search.scorecard.terms import FixedTerm
from cuboidrules.search.scorecard.wishes import Wishes

_LOSSES = ("auto", "squared_error", "poisson")


@dataclass(frozen=True)
class Written:
    """What the user wrote. A term whose points are to be fitted has none."""

    blank: Scorecard  # Without terms. It knows the classes, and the columns as the text has them.
    knock_outs: tuple[Rule, ...] = ()
    terms: tuple[Term, ...] = ()
    loss: str | None = None  # What the terms' points show.


def read_written(text: Any, job: Job, points_for: int) -> Written:
    classes, schema = job.classes, job.table.schema
    if classes and len(classes) == 2:
        blank = Scorecard((), (0,), schema, classes, points_for=classes[points_for])
    else:
        blank = Scorecard((), (0,) * len(classes or [0]), schema, classes)
    if not (text := fixed_text(text, Scorecard, "IF age < 21 THEN +20")):
        return Written(blank)
    try:
        knock_outs, terms, schema = parse_fixed_terms(text, blank)
        return Written(replace(blank, schema=schema), knock_outs, terms, loss_of_fixed_terms(text))
    except ValueError as error:
        raise ValueError(f"fixed_rules cannot be read. {error}") from None


def chosen_loss(loss: Any, written: Written, job: Job) -> str | None:
    """It is still "auto" only if the fit is to choose."""
    if job.classes:
        if written.loss == "poisson":
            raise ValueError("fixed_rules has factors, but a scorecard of classes adds points.")
        return None
    if not isinstance(loss, str) or loss not in _LOSSES:
        raise ValueError(f"loss must be 'auto', 'squared_error' or 'poisson', not {loss!r}.")
    if written.loss and loss not in ("auto", written.loss):
        kind = "factors" if written.loss == "poisson" else "amounts"
        raise ValueError(f"loss={loss!r} and fixed_rules, which has {kind}, contradict each other.")
    loss, target = written.loss or loss, job.training.target
    if target.min() >= 0 and target.max() > 0:
        return loss
    if loss == "poisson":
        found = f"its lowest value is {target.min():g}" if target.any() else "all its values are 0"
        raise ValueError(
            "loss='poisson' multiplies factors, so the target needs values above 0 and none "
            f"below, but {found}."
        )
    return "squared_error"


def with_written(
    wishes: Wishes, written: Written, job: Job, sample: Sample, constraints: Constraints
) -> Wishes:
    """Add the user's terms, with their values in the sample's rows."""
    blank, names = written.blank, [field.name for field in job.table.fields]
    event = job.classes[constraints.event] if job.classes and len(job.classes) == 2 else None
    sign = 1 if blank.points_for == event else -1
    directions = _directions(written, constraints, event, sign)
    if not written.terms:
        return wishes
    terms = tuple(replace(term, points=blank.start) for term in written.terms)
    multiples = replace(blank, terms=terms).apply(job.table.take(sample.rows)).T
    fitted, shaped, given = [], set(), np.zeros((len(blank.start), len(sample)))
    for term, own, direction in zip(written.terms, multiples, directions, strict=True):
        columns = sorted({names.index(condition.column) for condition in term.conditions})
        if len(columns) == 1 and not term.points:
            shaped.add(columns[0])
        if term.points:
            given += np.outer(np.log(term.points) if wishes.loss == "poisson" else term.points, own)
        else:
            n_steps = max(term.steps(term.upper), 1) if isinstance(term, LinearTerm) else 1
            sides = [sample.observations @ side for side in (own > 0, own < own.max())]
            if min(sides) < constraints.least_cases - 1e-6:
                own = 0 * own  # It gets no points, as they would tell of those few.
            facts = object(), 0, 0.0, direction, columns, None
            fitted.append(FixedTerm(*facts, term, n_steps, (own / n_steps).astype(np.float32)))
    with_points = tuple(term for term in written.terms if term.points)
    shaped |= {names.index(term.column) for term in with_points if isinstance(term, LinearTerm)}
    given *= sign
    return replace(
        wishes, fitted=tuple(fitted), written=with_points, given=given, shaped=frozenset(shaped)
    )


def _directions(written: Written, constraints: Constraints, event: Any, sign: int) -> list[int]:
    """The sign that `monotonic_cst` asks of each term. `sign` turns points into the event's."""
    schema = written.blank.schema
    fields = {field.name: field for field in schema.fields}
    signs = dict(zip(fields, constraints.monotonic.tolist(), strict=True))

    def direction_of(term: Term, effect: float) -> int:
        ways = directions_of(term.conditions, signs, schema.fields)
        if isinstance(term, LinearTerm):
            ways = {signs[term.column]}
        if len(ways) > 1 or sum(ways) * effect < 0:
            raise ValueError(
                "fixed_rules and monotonic_cst contradict each other: a row can move the "
                f"prediction the wrong way through {term_text(term, fields)}"
            )
        return sum(ways)

    for rule in written.knock_outs:
        direction_of(PointsRule(rule.conditions, ()), 1 if rule.output == event else -1)
    neutral = float(written.loss == "poisson")
    return [
        direction_of(t, sign * (t.points[0] - neutral) if t.points else 0) for t in written.terms
    ]
