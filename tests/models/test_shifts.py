"""`monitor` names the column that changed, and raises no alarm for the smallness of a batch."""

from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from awkward_rules import examples, scorecards, seeded
from hypothesis import given
from policy_models import bureau, counted, loans

from cuboidrules import CuboidClassifier, CuboidScorecardClassifier, Scorecard, from_json

X, Y = loans(4000)
NEW = loans(500, seed=1)[0]


@pytest.fixture(scope="module", params=[CuboidClassifier, CuboidScorecardClassifier])
def model(request):
    return from_json(request.param().fit(X, Y).rules_.to_json())


def shifted(frame):
    return set(frame["column"][frame["verdict"].str.contains("shift")])


def test_the_bands_of_a_column_hold_every_row_once(model):
    frame = model.monitor(X, columns=True)
    assert frame.groupby("column").rows.sum().to_dict() == dict.fromkeys(model.columns, len(X))
    assert set(frame.conditions) >= {f"{name} is missing" for name in model.columns}
    assert frame.set_index("conditions").rows["records = yes"] == (X.records == "yes").sum()
    np.testing.assert_allclose(frame.share, frame.training_share)
    assert (frame.verdict == "stable").all()


def test_a_columns_psi_is_the_usual_one(model):
    frame = model.monitor(NEW, columns=True)
    before, after = (own.records.value_counts(normalize=True) for own in (X, NEW))
    expected = ((after - before) * np.log(after / before)).sum()
    assert frame.psi[frame["column"] == "records"].sum() == pytest.approx(expected)


@pytest.mark.parametrize(
    "change",
    [
        {"income": np.nan},
        {"records": None},
        {"income": NEW.income * 12},
        {"seniority": NEW.seniority / 100},
        {"records": NEW.records.map({"yes": "Y", "no": "N"})},
        {"records": NEW.records.map({"yes": 1, "no": 0})},
        {"records": NEW.records.replace("yes", "some")},
    ],
    ids=["emptied", "emptied text", "raised", "lowered", "renamed", "numbered", "one renamed"],
)
def test_a_spoiled_column_is_named_and_no_other(model, change):
    assert shifted(model.monitor(NEW.assign(**change), columns=True)) == set(change)
    assert "shift" in model.monitor(NEW.assign(**change)).verdict.iloc[0]


def test_scores_that_look_stable_do_not_hide_an_emptied_column():
    card = counted("scorecard")
    card = card.from_text(str(card).replace("PREDICT", "IF amount > 9000 THEN +1\nPREDICT"))
    frame = card.recount(X, Y).monitor(NEW.assign(amount=np.nan))
    assert frame.psi.sum() < 0.1
    assert set(frame.verdict) == {"a shift in amount"}


@pytest.mark.parametrize("size", [30, 100, 1000])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_batches_of_the_same_population_seldom_get_a_verdict(model, size, is_weighted):
    rows, outcomes = loans(size * 100, seed=2)
    weights = np.random.default_rng(0).lognormal(0, 1, len(rows)) if is_weighted else None
    frame = model.monitor(rows, outcomes, np.arange(len(rows)) // size, weights)
    assert (frame.verdict.str.contains("shift") | frame.drifted).groupby(
        frame.group
    ).any().sum() <= 5
    assert size > 30 or "within chance" in set(frame.verdict)


def test_a_customers_rows_are_no_more_evidence_in_a_batch_than_in_training():
    rows, outcomes = X.loc[X.index[:1500].repeat(10)], Y.loc[X.index[:1500].repeat(10)]
    card = CuboidScorecardClassifier().fit(rows, outcomes, groups=rows.index).rules_
    new = loans(8000, seed=3)[0]
    new = new.loc[new.index.repeat(10)]
    frame = card.monitor(new, by=new.index // 40)
    assert frame.verdict.str.contains("shift").groupby(frame.group).any().mean() <= 0.05


def test_float32_is_no_shift_and_changes_no_reason():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"grade": rng.integers(15, 41, 3000) / 10})
    card = Scorecard.from_text("""
        START at 20 points for bad
        FOR EACH 0.1 of grade, from 3.1 to 3.9, ADD -5
        PREDICT bad IF points >= 0 ELSE good""").recount(rows, rng.choice(["bad", "good"], 3000))
    single = rows.astype(np.float32)
    assert card.monitor(single, columns=True).psi.sum() == pytest.approx(0)
    assert card.explain(single).reason_1.equals(card.explain(rows).reason_1)


def test_a_small_band_that_a_rule_needs_is_missed_when_it_goes():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"zip": [f"z{code}" for code in rng.integers(0, 200, 20_000)]})
    risks = np.where(rows.zip.isin(["z0", "z1", "z2"]), 0.8, 0.05)
    rules = CuboidClassifier().fit(rows, rng.random(len(rows)) < risks).rules_
    assert shifted(rules.monitor(rows.assign(zip="new " + rows.zip), columns=True)) == {"zip"}


@pytest.mark.parametrize("factor", [0.01, 12])
def test_a_column_that_is_mostly_zero_shows_its_unit(factor):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"late": (rng.random(5000) < 0.1) * rng.geometric(0.2, 5000)})
    rules = CuboidClassifier().fit(rows, rng.random(5000) < 0.1 + 0.4 * (rows.late > 0)).rules_
    assert shifted(rules.monitor(rows[:500] * factor, columns=True)) == {"late"}


def test_a_batch_without_weight_has_no_verdict(model):
    frame = model.monitor(NEW, by=NEW.index < 9, sample_weight=NEW.index >= 9)
    assert frame.groupby("group").verdict.first().tolist() == ["stable", "no rows"]


def test_a_number_that_is_only_tested_for_being_missing_is_saved_and_watched():
    card = Scorecard.from_text(
        """
        START at -20 points for bad
        IF income is missing THEN +30
        PREDICT bad IF points >= 0 ELSE good""",
        like=X,
    ).recount(X, Y)
    frame = from_json(card.to_json()).monitor(NEW, columns=True)
    assert frame.conditions.tolist() == ["income is not missing", "income is missing"]
    assert frame.rows.tolist() == [len(NEW), 0]


@seeded
@given(examples() | scorecards())
def test_awkward_models_save_their_bands_and_find_their_own_rows_stable(example):
    model, frame = example[:2]
    counted = model.recount(frame, model.predict(frame))
    saved = from_json(counted.to_json())
    assert saved.provenance.band_rows == counted.provenance.band_rows
    bands = saved.monitor(frame, columns=True)
    assert set(bands.groupby("column").rows.sum()) <= {len(frame)}
    assert not bands.psi.round(9).any()


def test_special_values_have_bands_of_their_own():
    rows, outcomes = bureau()
    card = CuboidScorecardClassifier().fit(rows, outcomes).rules_
    frame = card.monitor(rows.replace(-7, -8), columns=True).set_index("conditions")
    assert frame.rows["months = -7"] == 0
    assert frame.rows["months = -8"] == (rows.months < 0).sum()
    assert shifted(frame) == {"months"}


def test_partitions_and_groups_give_what_one_table_does(model):
    rows = NEW.assign(week=np.arange(len(NEW)) % 3)
    whole = model.monitor(rows, by="week", columns=True)
    parts = model.monitor(dd.from_pandas(rows, npartitions=3), by="week", columns=True)
    pd.testing.assert_frame_equal(parts, whole)
    alone = model.monitor(rows[rows.week == 1], columns=True)
    assert whole[whole.week == 1].drop(columns="week").reset_index(drop=True).equals(alone)


def test_a_recount_renews_the_columns_counts(model):
    rows, outcomes = loans(1000, seed=4)
    rows = rows.assign(income=rows.income * 2)
    assert shifted(model.monitor(rows, columns=True)) == {"income"}
    assert not shifted(model.recount(rows, outcomes).monitor(rows, columns=True))


def test_a_file_of_format_2_asks_for_a_recount():
    folder = Path(__file__).parents[1] / "export" / "version2"
    models = [from_json(path.read_text()) for path in sorted(folder.glob("*.json"))]
    models = [own for own in models if hasattr(own, "monitor")]
    assert models
    for own in models:
        with pytest.raises(ValueError, match="recount"):
            own.monitor(X, columns=True)


def test_a_typical_value_goes_by_rows_and_not_by_distinct_rows():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"late": (rng.random(5000) < 0.1) * rng.geometric(0.2, 5000)})
    rules = CuboidClassifier().fit(rows, rng.random(5000) < 0.1 + 0.4 * (rows.late > 0)).rules_
    assert [scale.typical for scale in rules.provenance.scales] == [0]
