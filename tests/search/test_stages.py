"""Each stage of a list's search earns its place: switch it off, and the test named for it fails."""

import list_twins as twins
import numpy as np
import pandas as pd
import pytest
from generated_tables import applicants, customers, defaults, uniform
from scipy.special import expit

from cuboidrules import CuboidClassifier, CuboidRegressor, constants
from cuboidrules.search.lists import plan

pytestmark = pytest.mark.slow


def one_box(n_rows, seed):
    X = uniform(n_rows, 8, seed)
    return X, ((X.x0 > 0.55) & (X.x1 < 0.47)).to_numpy()


def two_boxes(n_rows, seed):
    X = uniform(n_rows, 8, seed)
    return X, (((X.x0 > 0.7) & (X.x1 < 0.4)) | ((X.x2 > 0.62) & (X.x3 > 0.55))).to_numpy()


def three_boxes(n_rows, seed):
    X = uniform(n_rows, 8, seed)
    boxes = [
        (X.x0 > 0.7) & (X.x1 < 0.4),
        X.x2.between(0.2, 0.45) & (X.x0 < 0.55),
        (X.x3 > 0.8) & (X.x4 > 0.5) & (X.x5 < 0.6),
    ]
    return X, np.any(boxes, axis=0)


def churners(n_rows, seed):
    X, y = customers(n_rows, seed)
    return X, (y == "churn").to_numpy()


def n_recovered(table, n_conditions, n_draws):
    """How often planted rules come back with no more conditions, if a tenth of the labels flip."""
    count = 0
    for seed in range(n_draws):
        X, y = table(2000, seed)
        model = CuboidClassifier().fit(
            X, y ^ (np.random.default_rng(seed + 999).random(2000) < 0.1)
        )
        is_right = model.score(*table(2000, seed + 500)) > 0.95
        count += is_right and model.rules_.n_conditions <= n_conditions
    return count


@pytest.mark.parametrize(
    ("table", "n_conditions"), [(one_box, 2), (two_boxes, 4), (three_boxes, 8), (churners, 4)]
)
def test_noisy_planted_rules_come_back_without_patches(table, n_conditions):
    assert n_recovered(table, n_conditions, 10) >= 8


def test_the_list_that_goes_on_alone_sheds_the_teachers_errors():
    assert n_recovered(three_boxes, 8, 20) >= 16


@pytest.fixture(scope="module")
def risks():
    """The true risks of new applicants, and those that ten lists give them."""
    new, log_odds = applicants(4000, 99)
    models = [CuboidClassifier().fit(*defaults(1000, seed)) for seed in range(10)]
    return expit(log_odds), [model.predict_proba(new)[:, 0] for model in models]


def test_the_teacher_improves_the_ranking(risks):
    truth, predicted = risks
    assert np.mean([np.corrcoef(each, truth)[0, 1] for each in predicted]) > 0.68


def test_the_teachers_priors_draw_in_the_shares_of_lucky_rules(risks):
    """If a list claims too much, the true risk rises more slowly than its own."""
    truth, predicted = risks
    assert np.mean([np.polyfit(each, truth, 1)[0] for each in predicted]) > 0.79


@pytest.mark.parametrize(
    "wishes", ["none", "monotonic_cst", "fixed_rules", "monotonic_cst fixed_rules"]
)
@pytest.mark.parametrize("rare", [False, True])
def test_a_noisy_list_falls_for_the_rarer_class(rare, wishes):
    settings = {
        "monotonic_cst": {"years": -1 if rare else 1},  # For the probability of True.
        "fixed_rules": f"IF years <= 1 AND records = True THEN {rare}",
    }
    first = int("fixed_rules" in wishes)
    for seed in range(3):
        X, status = defaults(4000, seed)
        is_rare = (status == "bad").to_numpy()
        model = CuboidClassifier(**{name: settings[name] for name in settings if name in wishes})
        model.fit(X, is_rare == rare)
        assert is_rare.mean() < 0.5
        assert len(model.rules_) > 3
        assert model.rules_.event is None
        for values in (is_rare, model.predict_proba(X)[:, int(rare)]):
            by_rule = pd.Series(values).groupby(model.apply(X)).mean().to_numpy()
            assert (np.diff(by_rule[first:]) <= 1e-9).all(), model.rules_
        if "monotonic_cst" in wishes:
            swept = [model.predict_proba(X[:200].assign(years=n))[:, int(rare)] for n in range(25)]
            assert (np.diff(swept, axis=0) <= 0).all(), model.rules_


def test_make_exact_leaves_no_error_on_a_clean_table():
    tables = [two_boxes(150, seed) for seed in range(60)]
    assert [CuboidClassifier().fit(X, y).score(X, y) for X, y in tables] == [1] * 60


def test_taking_in_strays_spares_them_a_rule_of_their_own():
    def is_recovered(seed):
        X = uniform(80, 3, seed)
        y = np.select([(X.x0 > 0.55) & (X.x1 < 0.5), (X.x0 < 0.45) & (X.x1 > 0.45)], [1, 2], 0)
        model = CuboidClassifier().fit(X, y)
        return model.score(X, y) == 1 and model.rules_.n_conditions <= 4

    assert sum(map(is_recovered, range(60))) >= 58


@pytest.mark.parametrize("seed", range(3))
def test_choose_else_describes_the_commoner_class_if_that_is_shorter(seed):
    X = uniform(2500, 4, seed)
    y = ((X.x0 > 0.21) & (X.x1 > 0.27)) | ((X.x2 > 0.33) & (X.x3 > 0.22))
    model = CuboidClassifier().fit(X, y)
    assert (model.score(X, y), model.rules_.n_conditions) == (1, 4), model.rules_


def test_the_nudge_after_a_veto_keeps_a_rule_close_to_min_rows():
    def size(seed):
        X = uniform(2000, 3, seed)
        return np.bincount(CuboidClassifier(min_rows=150).fit(X, X.x0 > 0.95).apply(X)).min()

    assert 150 <= np.mean([size(seed) for seed in range(12)]) < 185


def test_the_round_on_all_rows_finds_what_the_sample_lacks(monkeypatch):
    monkeypatch.setattr(constants, "FIRST_SAMPLE", 1000)
    X, y = two_boxes(20_000, 0)
    model = CuboidClassifier().fit(X, y)
    assert (model.score(X, y), model.rules_.n_conditions) == (1, 4), model.rules_


def test_the_shortcut_spares_a_huge_table_its_teacher_if_errors_can_be_mended():
    def has_teacher(X, y, limit):
        training = twins.training_of(X, y)
        problem = twins.problem_of(training, sample=training.draw(limit))
        return plan.teacher_if_noisy(plan.draft_list(problem)) is not None

    X, y = two_boxes(12_000, 0)
    luck = np.random.default_rng(1).random(len(y))
    mendable, never_likely = y ^ (luck < 0.2), luck < np.where(y, 0.3, 0.1)
    assert not has_teacher(X, mendable, 3000)
    assert has_teacher(X, mendable, np.inf)
    assert has_teacher(X, never_likely, 3000)


def test_the_test_against_chance_leaves_noise_without_rules():
    models = [CuboidClassifier().fit(uniform(100, 10, s), np.arange(100) % 2) for s in range(10)]
    assert sum(len(model.rules_) > 0 for model in models) <= 1


def test_a_rules_scatter_keeps_chance_rules_out_of_a_wild_segment():
    def size(seed):
        X, luck = uniform(2000, 8, seed), np.random.default_rng(seed + 99).normal(size=2000)
        y = np.where(X.x0 > 0.9, 3 + 3 * luck, luck)
        return CuboidRegressor().fit(X, y).rules_.n_conditions

    assert np.median([size(seed) for seed in range(10)]) <= 10


def test_merging_finds_boxes_that_single_rows_do_not():
    def size(seed):
        X, y = three_boxes(2000, seed)
        noise = np.random.default_rng(seed + 999).normal(0, 0.2, len(y))
        return CuboidRegressor().fit(X, y + noise).rules_.n_conditions

    assert sum(size(seed) <= 8 for seed in range(20)) >= 17


def test_splitting_finds_a_set_of_symbols_with_a_weak_effect():
    def score(seed):
        rng = np.random.default_rng(seed + 99)
        shops = rng.integers(0, 12, 5000)
        X, truth = uniform(5000, 10, seed).assign(shop=shops.astype(str)), 0.3 * (shops < 5)
        return CuboidRegressor().fit(X, truth + rng.normal(size=5000)).score(X, truth)

    assert np.mean([score(seed) for seed in range(10)]) > 0.9
