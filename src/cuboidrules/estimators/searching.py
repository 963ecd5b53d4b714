"""What lists, scorecards and forests share: turning their parameters into a search's problem."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cuboidrules import constants
from cuboidrules.analysis.importances import permutation_losses
from cuboidrules.analysis.profiling import profiled
from cuboidrules.analysis.training_facts import with_training_facts
from cuboidrules.encoding.training import Sample
from cuboidrules.estimators.base import CuboidEstimator, Job, require_number
from cuboidrules.estimators.constraints import (
    check_fixed_directions,
    event_code,
    least_rows,
    monotonic_directions,
    read_fixed_rules,
)
from cuboidrules.models.printed import PrintedModel, with_provenance
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.wording import count_text
from cuboidrules.search.constraints import MOST_RULES, NO_LIMIT, Constraints
from cuboidrules.search.lists.counting import Labelling

_MOST_CLASSES = 2000


class SearchingEstimator(CuboidEstimator):
    """A subclass that lacks one of these parameters gets its default."""

    penalty: float
    max_rules: int | None
    max_conditions: int | None
    pos_label: Any = None
    min_rows: float | None = None
    monotonic_cst: Any = None
    fixed_rules: Any = None

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_number("penalty", self.penalty, 0)
        for name in ("max_rules", "max_conditions"):
            if getattr(self, name) is not None:
                require_number(name, getattr(self, name), 1, whole=True)

    def _constraints(self, job: Job, is_list: bool = False) -> Constraints:
        training, table, classes = job.training, job.table, job.classes
        if training.n_classes > _MOST_CLASSES:
            raise ValueError(
                f"The target has {training.n_classes:,} classes, and rules take at most "
                f"{_MOST_CLASSES:,}. If it is a quantity, use a regressor; else group the classes."
            )
        event = event_code(self.pos_label, classes)
        has_event = event is not None
        monotonic = monotonic_directions(self.monotonic_cst, table.fields, classes, has_event)
        fixed = read_fixed_rules(self.fixed_rules if is_list else None, table, classes, monotonic)
        if self.max_rules and len(fixed) > self.max_rules:
            raise ValueError(f"fixed_rules has {len(fixed)} rules, but max_rules={self.max_rules}.")
        code = 1 if event is None else event
        if fixed and training.n_classes != 1:
            values = training.target if classes is None else training.target == code
            check_fixed_directions(fixed, values, training.weights, classes and classes[code])
        least, least_cases, distinct = 0.0, 0.0, training.distinct
        if self.min_rows is not None:
            n_rows = np.maximum(distinct.copies, distinct.observations).sum()
            least = least_rows(self.min_rows, n_rows)
        is_waived = 1 <= (self.min_rows or 0) < constants.FEWEST_CASES
        if classes is None and round(training.evidence.n_cases) >= constants.FEWEST_PRIVATE:
            least_cases = 0.0 if is_waived else constants.FEWEST_CASES
        return Constraints(
            monotonic * (training.n_classes != 1),
            max_rules=min(int(self.max_rules or MOST_RULES), MOST_RULES) - len(fixed),
            max_conditions=min(int(self.max_conditions or NO_LIMIT), NO_LIMIT),
            least_rows=max(least, least_cases),
            least_cases=least_cases,
            event=code,
            is_falling=is_list and has_event and training.n_classes == 2,
            fixed_rules=fixed,
        )

    def _labelling(self, job: Job, constraints: Constraints, sizes: list[int]) -> Labelling:
        """`sizes` are those of the learned rules."""
        notes, n_cases = job.notes, round(job.training.evidence.n_cases)
        if n_cases < constants.TINY_TABLE:
            notes.append(
                f"The training table was too small to prove anything: it had "
                f"{count_text(n_cases, 'case')}. These rules only describe it."
            )
        if len(sizes) >= constraints.max_rules:
            limit = f"max_rules={self.max_rules}" if self.max_rules else f"{MOST_RULES:,} rules"
            notes.append(f"The search stopped at the limit of {limit}. More rules may pay.")
        if max(sizes, default=0) >= constraints.max_conditions:
            notes.append(f"Rules reached the limit of max_conditions={self.max_conditions}.")
        if self.min_rows is not None and not sizes:
            notes.append(f"No rule was found within the limit of min_rows={self.min_rows}.")
        names = (field.name for field in job.table.fields)
        directions = zip(names, constraints.monotonic.tolist(), strict=True)
        provenance = Provenance(
            notes=tuple(notes),
            min_rows=None if self.min_rows is None else np.asarray(self.min_rows).item(),
            monotonic=tuple((name, direction) for name, direction in directions if direction),
            n_fixed_rules=len(constraints.fixed_rules),
            is_falling=constraints.is_falling,
            grouped_by=groups.columns if (groups := job.training.evidence.groups) else (),
        )
        has_event = self.pos_label is not None or constraints.is_falling
        classes = job.classes or ()
        event = classes[constraints.event] if has_event and len(classes) == 2 else None
        return Labelling(job.classes, job.class_weights, job.target_name, event, provenance)

    def _described[Printed: PrintedModel](
        self, model: Printed, job: Job, sample: Sample
    ) -> Printed:
        """With what it takes to question a counted model without its training table."""
        self._set_importances([model], job, sample)
        # Row order shows in later digits.
        pairs = zip(job.table.fields, self.feature_importances_.round(4).tolist(), strict=True)
        model = with_provenance(model, importances=tuple((f.name, n) for f, n in pairs if n))
        training = job.training
        model = with_training_facts(model, self.metric_, training)
        if job.partitions:
            evidence = training.evidence
            has_no_copies = not evidence.groups and round(evidence.n_cases) == job.table.n_rows
            if has_no_copies and job.partitions.sample_weight is None:
                # Each counted row is a case, and not only each row of the sample.
                model = with_provenance(model, cases=())
            return profiled(model, *job.partitions)
        return profiled(model, job.table, training.target, training.weights, weighing=job.weighing)

    def _set_importances(self, members: Sequence[Any], job: Job, sample: Sample) -> None:
        losses = permutation_losses(members, job.table, sample, job.class_weights).clip(0)
        self.feature_importances_ = losses / (losses.sum() or 1)
