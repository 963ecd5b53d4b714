"""Decides whether a regression's terms are amounts that add up, or factors that multiply."""

import numpy as np

from cuboidrules import constants
from cuboidrules.search.problem import Problem, damped
from cuboidrules.search.scorecard.additive import Additive
from cuboidrules.search.scorecard.links import Identity, Poisson

_CLOSE_FIT = 0.01
_LEAST_VARIANCE = 1e-6  # Over the squared mean. Below it, factors differ from amounts by rounding.
_LEAST_MEAN = 0.01  # As a share of the table's.


def sum_or_product(problem: Problem, additive: Additive) -> Additive:
    """The same terms as factors, if they fit clearly better so; else the sum as it is."""
    link = Poisson(damped(problem.sample.target), problem.weights)
    if not additive.terms or link.variance < _LEAST_VARIANCE:
        return additive
    product = Additive(link, 0.0)
    product.ridge = additive.ridge
    product.start_with(additive.terms)
    product.refit(_CLOSE_FIT)

    assert isinstance(additive.link, Identity)
    of_product = link.errors(product.scores())
    of_sum = additive.link.errors(additive.scores()) * link.variance**0.5
    of_sum = np.minimum(of_sum, link.target)  # A sum has a floor.
    # Vuong's test, on Pearson's residuals, so that a few large rows cannot decide.
    means = link.target - (of_sum + of_product) / 2
    leads = problem.weights * (of_sum**2 - of_product**2) / (means + _LEAST_MEAN)
    error = np.sqrt(np.sum(leads**2 / problem.sample.observations))
    is_clear = leads.sum() > constants.CLEAR_LEAD * error
    (additive if is_clear else product).start_with([])
    return product if is_clear else additive
