"""What a condition must earn."""

import numpy as np

from cuboidrules.kernels.revising import Price
from cuboidrules.search.draft import DraftList
from cuboidrules.search.settings import Settings


def price_of(draft: DraftList, settings: Settings, markup: float) -> Price:
    slots, weights = draft.slots_with_else, draft.targets.weights
    n_rows = weights.sum()
    spread = max(weights @ weights / n_rows, 1)
    gained = draft.loss_of_else - draft.draft.losses[slots].sum()
    if draft.regression:
        error = max(1 - gained / n_rows, 0)
        floor = settings.regression_floor * (0.05 + error)
        relative = settings.regression_relative * min(n_rows, 4 * gained)
        scale = 4.0
    else:
        error = 1 - draft.draft.totals[slots].max(axis=1).sum() / n_rows
        floor = settings.floor * (1 + settings.noise * min(error, 0.3) / 0.3)
        loss = draft.draft.losses[slots].sum()
        relative = min(settings.relative * n_rows, settings.gained * gained, 0.56 * loss)
        relative = max(relative, min(settings.least_relative, 0.56 * loss))
        scale = 1.0
    floor *= (
        np.log(max(len(draft.sample.bins.edges) - 2 * len(draft.sample.bins.nominal), 8)) / 5
    ) ** settings.width
    if not draft.regression:
        floor *= (2 / draft.sample.n_outputs) ** settings.classes
    floor *= (n_rows / 500) ** settings.growth
    ceiling = settings.ceiling * scale * (n_rows / 1000)**0.1
    factor = max(settings.penalty, 1e-3) * markup
    return Price(
        float(factor * floor * spread), float(factor * max(relative, 0)), float(factor * ceiling)
    )
