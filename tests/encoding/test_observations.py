"""How many independent cases a table is taken for."""

import list_twins as twins
import numpy as np
import pandas as pd
import pytest

from cuboidrules.encoding.evidence import Evidence, design_effect
from cuboidrules.encoding.groups import Groups
from cuboidrules.tables.reading import read_table

RNG = np.random.default_rng(0)
WIDE, SMALL = RNG.random((600, 4)), RNG.integers(0, 3, (600, 2))
LABELS = RNG.integers(0, 2, 600)


def observations(table, target, weights, n_classes):
    return Evidence(table, target, weights, n_classes).observations


def kish(weights):
    return weights.sum() ** 2 / (weights @ weights)


@pytest.mark.parametrize("weight", [1e-200, 0.5, 3, 1000, 1e200])
def test_equal_weights_on_rows_that_all_differ_add_nothing(weight):
    assert twins.training_of(WIDE, LABELS, np.full(600, float(weight))).n_rows == pytest.approx(600)


@pytest.mark.parametrize("X", [WIDE, SMALL], ids=["rows that all differ", "few small columns"])
@pytest.mark.parametrize("scale", [1, 5000])
def test_uneven_weights_leave_about_kishs_effective_size(X, scale):
    weights = np.random.default_rng(1).lognormal(0, 0.8, 600) * scale
    assert twins.training_of(X, LABELS, weights).n_rows == pytest.approx(kish(weights), rel=0.25)


def test_a_copy_is_a_fraction_of_a_case():
    copies = np.arange(600) % 4 + 1
    found = observations(read_table(WIDE.repeat(copies, axis=0)), LABELS.repeat(copies), None, 2)
    np.testing.assert_allclose(found, 1 / copies.repeat(copies))


def test_repeats_in_few_small_columns_are_cases():
    np.testing.assert_allclose(observations(read_table(SMALL), LABELS, None, 2), 1)


def test_an_aggregated_tables_counts_are_cases():
    table = read_table(pd.DataFrame({"group": list("aabb")}))
    counts = np.array([900.0, 100, 40, 60])
    np.testing.assert_allclose(observations(table, np.array([0, 1, 0, 1]), counts, 2), counts)


@pytest.mark.parametrize("n_classes", [2, 0])
@pytest.mark.parametrize("most", [3, 6, 5000])
def test_weights_are_no_counts_where_the_table_is_not_aggregated(n_classes, most):
    rng = np.random.default_rng(most)
    target, weights = LABELS if n_classes else rng.random(600), rng.integers(1, most, 600) * 1.0
    evidence = Evidence(read_table(SMALL), target, weights, n_classes)
    assert not evidence.has_counts
    assert 400 < evidence.n_cases <= 600


def test_a_customer_is_one_case_of_each_class_that_they_have():
    groups = Groups.given(np.array([7, 7, 7, 7, 9, 9]), 6)
    evidence = Evidence(read_table(WIDE[:6]), np.array([0, 0, 0, 1, 1, 1]), None, 2, groups)
    np.testing.assert_allclose(evidence.observations, [1 / 3, 1 / 3, 1 / 3, 1, 1 / 2, 1 / 2])


def test_a_few_amounts_on_one_numeric_column_are_not_counts():
    amounts = np.random.default_rng(1).integers(5, 200, 30) * 100.0
    assert observations(read_table(WIDE[:30, :1]), LABELS[:30], amounts, 2).sum() < 60


@pytest.mark.parametrize("X", [WIDE, SMALL], ids=["rows that all differ", "few small columns"])
def test_evidence_is_continuous_in_the_weights(X):
    weights = np.random.default_rng(1).integers(1, 5, 600)
    factors = np.linspace(0.9, 1.1, 201)  # Through the whole numbers, which may be counts.
    sizes = [twins.training_of(X, LABELS, weights * factor).n_rows for factor in factors]
    assert np.abs(np.diff(np.log(sizes))).max() < 0.15


def test_the_design_effect_by_hand():
    ones, labels = np.ones(4), np.array([0, 0, 1, 1])
    assert design_effect(3 * ones, ones, labels) == pytest.approx(3)
    assert design_effect(3 * ones, 3 * ones, labels) == pytest.approx(1)
    assert design_effect(np.array([1.0, 3, 1, 3]), ones, labels) == pytest.approx(20 / 8)
