"""Follows a table's noise: pure clusters on a clean table, and mixed ones on a noisy one."""

from dataclasses import replace

from cuboidrules import constants
from cuboidrules.models.nearest import ClusterRules
from cuboidrules.models.provenance import Provenance
from cuboidrules.search.lists.plan import draft_list, quick_scorecard
from cuboidrules.search.nearest.mixed import mixed_clusters
from cuboidrules.search.nearest.task import Task
from cuboidrules.search.nearest.whole import clusters_beat_chance, whole_clusters
from cuboidrules.search.problem import Problem

_TOO_SMALL = "The table is too small to tell signal from noise, so these clusters only describe it."
_NO_SIGNAL = "Nothing told the target apart better than chance, so every row gets the same."


def clusters_for_noise(task: Task, problem: Problem) -> ClusterRules:
    """A quick scorecard tells how noisy the table is, and its rules are candidates too."""
    if not problem.sample.outputs.any():  # There is only one output.
        return whole_clusters(task)
    if task.training.evidence.n_cases < constants.TINY_TABLE:
        return replace(whole_clusters(task), provenance=Provenance(notes=(_TOO_SMALL,)))
    scorecard = quick_scorecard(draft_list(problem))
    if not scorecard.terms:
        # A sum of short rules is blind to a fine checkerboard, which pure clusters find.
        # Their trial would take a customer's like rows for such a pattern.
        if not task.training.evidence.groups and clusters_beat_chance(task):
            return whole_clusters(task)
        return replace(mixed_clusters(task, scorecard), provenance=Provenance(notes=(_NO_SIGNAL,)))
    luck = scorecard.cost * problem.row_weight if problem.n_classes == 2 else 0  # A nat a unit.
    if scorecard.loss + luck <= _clean_share(problem) * scorecard.loss_of_start:
        return whole_clusters(task)
    return mixed_clusters(task, scorecard)


def _clean_share(problem: Problem) -> float:
    """The most of its loss that a table may leave, and still get pure clusters.

    They follow the noise in values, which only many rows make up for. Of more than two classes,
    few cases leave a scorecard in doubt.
    """
    share = constants.NOISY_SHARE
    if problem.n_classes:
        return share if problem.n_classes == 2 else problem.noisy_share
    return max(share - constants.ROWS_TO_TEACH / problem.n_observations, share / 2)
