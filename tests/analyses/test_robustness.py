"""Where a score rests on one column, on known values or on the period, the answer says so."""

import pandas as pd
import pytest
from paper import outside
from project import lead_of, note_codes, quick_study, read_table, tables_of, write_config
from scenes import applicants, campaigns, due_and_paid, late_fees, merchants

SMOOTH = "cawnb-smooth"


def study_of(table, target="y", **keys):
    return quick_study(table, [SMOOTH], target, **keys)


def falls(study):
    return study.tables["robustness"].set_index(["check", "column"])


def test_late_fees_are_named_with_the_score_without_them_until_a_key_settles_it():
    study, dropped, kept = (
        study_of(late_fees(), **keys) for keys in ({}, {"drop": "late_fees"}, {"keep": "late_fees"})
    )
    without = falls(study).score["without_column", "late_fees"]
    assert without == pytest.approx(dropped.answer.score, abs=0.03)
    first, second, *_ = lead_of(study)
    assert first.endswith("if 'late_fees' is known when you predict.")
    assert f"is {study.answer.score:.1%}; without it, {without:.1%}" in second
    assert [each.answer.verdict for each in (study, dropped, kept)] == ["conditional", "use", "use"]
    assert study_of(late_fees(), numeric="late_fees").answer.verdict == "conditional"


@pytest.mark.parametrize(
    ("file", "target", "column"),
    [
        ("cases/only-negatives.csv", "defaulted", "early_payoff"),
        ("cases/lenfol.csv", "dead", "lenfol"),
        ("studies/rotterdam-survival.csv", "death", "duration"),
        ("studies/rotterdam-survival.csv", "death", "months"),
    ],
)
def test_what_is_known_only_afterwards_is_named_whatever_its_name(file, target, column):
    study = study_of(pd.read_csv(outside(file)).rename(columns={"dtime": column}), target)
    assert falls(study).high["without_column", column] < study.answer.score - 0.05


def test_a_near_perfect_score_is_conditional_though_no_one_column_carries_it():
    table = due_and_paid().assign(owed=lambda t: t.due + 1, repaid=lambda t: t.paid + 1)
    study = quick_study(table, ["logistic"], "y")
    assert (study.answer.verdict, "robustness" in study.tables) == ("conditional", False)
    assert "near to perfect" in lead_of(study)[1]
    assert quick_study(due_and_paid(), ["logistic"], "y").answer.verdict == "conditional"
    vouched = quick_study(table, ["logistic"], "y", keep=["due", "paid", "owed", "repaid"])
    assert vouched.answer.verdict == "use"


def test_the_later_rows_score_leads_where_effects_drift():
    study = study_of(campaigns(), keep="price")
    later = falls(study).score["later_rows", "sent"]
    assert later < study.answer.score / 2
    assert lead_of(study)[1].startswith(f"On later rows by 'sent', its F1 is {later:.1%}")
    assert "On later rows by" not in repr(study_of(campaigns(), keep="price", time="sent"))
    assert not {"identifier", "repeated_entities"} & set(
        note_codes(study_of(campaigns(), drop="sent"))
    )
    assert falls(study_of(campaigns()[::-1], keep="price")).equals(falls(study))


def test_merchants_are_kept_and_the_score_for_new_ones_comes_first():
    study, grouped, kept = (
        study_of(merchants(), **keys) for keys in ({}, {"group": "merchant"}, {"keep": "merchant"})
    )
    assert study.answer.score == kept.answer.score > grouped.answer.score + 0.15
    assert falls(study).score.to_dict() == pytest.approx(
        {("new_values", "merchant"): grouped.answer.score}, abs=0.05
    )
    assert lead_of(study)[1].startswith("For new values of 'merchant'")
    assert "conditional" not in (grouped.answer.verdict, kept.answer.verdict)


def test_one_large_group_may_fill_a_fold():
    table = merchants(1500)
    table["merchant"] = table.merchant.where(table.index % 2 == 0, "the chain")
    assert study_of(table, group="merchant").answer.score > 0


@pytest.mark.parametrize("seed", range(4))
def test_a_sound_table_with_dates_and_a_category_hears_nothing(seed):
    table = applicants(seed).assign(sent=campaigns(2500).sent, shop=merchants(2500).merchant)
    assert study_of(table).answer.verdict == "use"


@pytest.mark.parametrize("keys", [{"guards": "report"}, {"balance": 0.5}])
def test_a_benchmark_and_the_papers_protocol_skip_it(keys):
    assert study_of(late_fees(), **keys).answer.verdict != "conditional"


def test_workflow_gives_the_same_table(tmp_path):
    table = late_fees().assign(remark=lambda t: t.c.gt(0).map({True: "all is well", False: "no"}))
    table.to_csv(tmp_path / "t.csv", index=False)
    entry = {"t": {"path": "t.csv", "target": "y", "text": "remark"}}
    cv = {"folds": 5, "repeats": 1}
    written = read_table(
        tables_of(write_config(tmp_path, entry, methods=[SMOOTH], cv=cv)) / "robustness.csv"
    )
    pd.testing.assert_frame_equal(
        written, study_of(table, text="remark").tables["robustness"], check_dtype=False
    )
