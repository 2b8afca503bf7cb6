"""Each figure means what it says, under capacities, floors, sites, counts and test files."""

import re

import numpy as np
import pandas as pd
import pytest
from paper import outside
from project import lead_of, loans, note_codes, quick_study
from scipy.stats import binomtest, bootstrap
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score

from cawnb.errors import InputError

AUTO = {"folds": "auto", "repeats": "auto"}


def field(name):
    return pd.read_parquet(outside(f"field/{name}.parquet"))


def headline(study, name="summary"):
    return study.tables[name].query("headline").iloc[0]


def predictions(study, name="predictions"):
    return study.tables[name].dropna(subset="calibrated_probability")


def test_capacity_is_filled_by_rank_in_each_period_of_hotel():
    keys = {"time": "arrival_date", "drop": "booking", "scoring": "top=5%"}
    study = quick_study(outside("studies/hotel.csv.gz"), ["cawnb-smooth"], "family", **keys)
    periods = study.tables["periods"].score
    for fold, rows in predictions(study).groupby("fold"):
        assert rows.flagged.mean() == pytest.approx(0.05)
        riskiest = rows.nlargest(round(0.05 * len(rows)), "probability")
        assert periods[fold] == pytest.approx(riskiest.label.mean(), abs=0.02)
    assert periods.min() > 0.3


def test_rows_tied_on_a_capacity_count_in_part_as_in_gains():
    table = field("wilms")[["instit", "histol", "y"]]
    study = quick_study(table, ["nb"], "y", scoring="top=2%", test=table[::2])
    for prefix, scores in (("", "operating-points"), ("holdout-", "holdout-scores")):
        gain = study.tables[f"{prefix}gains"].query("share == 0.02").precision.item()
        assert study.tables[scores].score.item() == pytest.approx(gain)
        assert gain > 0.4
    assert "does not beat" not in repr(study)


def test_precision_at_a_capacity_has_one_interval():
    study = quick_study(loans(rows=1600), ["logistic"], scoring="top=10%")
    point, summary = study.tables["operating-points"].iloc[0], headline(study)
    expected = summary[["precision", "precision_low", "precision_high"]].tolist()
    assert point[["score", "low", "high"]].tolist() == expected


def test_method_held_to_its_own_threshold_wastes_the_capacity_that_it_leaves():
    strict = {"method": "logistic", "threshold": 0.95}
    study = quick_study(loans(rows=1000), [strict], scoring="top=20%")
    rows = predictions(study)
    assert 0 < rows.flagged.sum() < 100
    assert study.answer["score"] == pytest.approx(rows.flagged @ rows.label / 200)


@pytest.mark.parametrize(
    ("scoring", "baseline"),
    [("precision>=0.6", "nobody"), ("precision>=0.2", "everybody"), ("recall>=0.5", "everybody")],
)
def test_baseline_that_breaks_a_floor_does_not_count(scoring, baseline):
    study = quick_study(field("credit"), ["logistic"], "y", scoring=scoring)
    assert study.answer["baseline"] == baseline
    assert ("flagging everybody scores" in repr(study)) == (baseline == "everybody")
    assert scoring == "precision>=0.2" or "does not beat" not in repr(study)


def test_sites_weigh_by_size_are_each_shown_and_give_no_narrower_interval_than_their_rows():
    study = quick_study(field("pancreatitis"), ["logistic"], "y", fold="site")
    rows, sites, summary = predictions(study), study.tables["folds"], headline(study)
    assert sorted(sites.rows) == [3, 22, 164, 413]
    assert sites.value.str.contains("UM").any()
    both = [part for _, part in rows.groupby("fold") if part.label.nunique() == 2]
    areas = [roc_auc_score(part.label, part.probability) for part in both]
    assert sites.roc_auc.dropna().tolist() == pytest.approx(areas)
    assert summary.roc_auc == pytest.approx(np.average(areas, weights=list(map(len, both))))
    resampled = bootstrap(
        (rows.label, rows.probability),
        roc_auc_score,
        paired=True,
        vectorized=False,
        n_resamples=200,
        method="percentile",
        random_state=np.random.default_rng(0),
    )
    assert summary.roc_auc_high - summary.roc_auc_low > 0.9 * np.ptp(resampled.confidence_interval)


def test_sites_that_happen_to_agree_leave_every_interval_as_wide_as_the_rows_allow():
    table = pd.concat([loans(rows=200).assign(copy=k) for k in range(3)])
    fixed = {"method": "logistic", "threshold": 0.3}
    study = quick_study(table, [fixed], fold="copy", scoring="cost=4")
    rows, summary, answer = predictions(study), headline(study), study.answer
    wilson = binomtest(int(rows.flagged @ rows.label), 150).proportion_ci(method="wilson")
    assert summary.recall_high - summary.recall_low == pytest.approx(np.ptp(wilson), rel=0.05)
    costs = np.where(rows.label, 4 * (1 - rows.flagged), rows.flagged)
    assert answer["high"] - answer["low"] == pytest.approx(3.92 * costs.std() / 600**0.5, rel=0.01)
    errors = (rows.label - rows.probability) ** 2
    width = summary.brier_high - summary.brier_low
    assert width == pytest.approx(3.92 * errors.std() / 600**0.5, rel=0.01)
    assert summary.calibration_slope_high - summary.calibration_slope_low > 0.2
    assert summary.average_precision_high - summary.average_precision_low > 0.1


def customers(seed, first, count):
    """Four rows for each customer, whose fixed `mark` says nothing about other customers."""
    random = np.random.default_rng(seed)
    ids = np.repeat(np.arange(first, first + count), 4)
    y = (ids * 7919 % 13 < 3) * 1
    signal = (random.normal(size=len(ids)) + y).round(2)
    return pd.DataFrame({"id": ids, "mark": ids * 104729 % 1009, "signal": signal, "defaulted": y})


@pytest.mark.parametrize(
    ("key", "said", "part"),
    [
        ("group", "Training has met the 'id' of 400 of the test file's 720 rows", "of new groups"),
        ("time", "Training runs until 199, and 400 of the test file's 720", "dated after training"),
    ],
)
def test_test_file_that_overlaps_training_is_said_to_with_the_score_on_the_rest(key, said, part):
    later, keys = customers(1, 100, 180), {key: "id", "numeric": "mark"}
    study = quick_study(customers(0, 0, 200), ["logistic"], test=later, **keys)
    alone = quick_study(customers(0, 0, 200), ["logistic"], test=later[later.id >= 200], **keys)
    new = study.tables["holdout-scores"].set_index("part").loc["new"]
    assert (new.rows, new.score) == (320, pytest.approx(alone.answer["score"]))
    assert f"Warning: {said}" in repr(study)
    assert f"on the 320 rows {part} alone, it is {new.score:.1%}" in repr(study)
    assert not {"test_has_known_groups", "test_is_not_later"} & set(note_codes(alone))


@pytest.mark.parametrize(
    ("change", "note"),
    [
        (lambda t: t.drop(columns="id"), "It has no column 'id'"),
        (lambda t: t.assign(id=t.id.where(t.index > 0)), "Its `group` is not used"),
    ],
)
def test_test_file_without_usable_groups_is_scored_with_a_note(change, note):
    later = change(customers(1, 100, 50))
    assert note in repr(quick_study(customers(0, 0, 200), ["logistic"], group="id", test=later))


def test_test_file_that_is_one_group_keeps_an_interval():
    later = customers(1, 300, 100).assign(id=999)
    answer = quick_study(customers(0, 0, 200), ["logistic"], group="id", test=later).answer
    assert 0.1 < answer["high"] - answer["low"] < 0.3


@pytest.fixture(scope="module")
def tumours():
    cases = field("wilms")[["instit", "histol", "stage", "y"]]
    return cases, cases.value_counts().rename("n").reset_index()


def test_table_of_counts_gives_the_result_of_its_cases(tumours):
    cases, counted = tumours
    methods = ["nb", "cawnb-smooth"]
    theirs = quick_study(cases, methods, "y", AUTO, test=cases[::3])
    later = cases[::3].value_counts().rename("n").reset_index()
    ours = quick_study(counted, methods, "y", AUTO, counts="n", test=later)
    for name in ("answer", "summary", "holdout", "datasets"):
        pd.testing.assert_frame_equal(ours.tables[name], theirs.tables[name])
    assert len(counted) == 32
    assert headline(ours).roc_auc == pytest.approx(0.69, abs=0.02)
    assert "warning" not in ours.tables["notes"].severity.tolist()


def test_weight_on_a_table_of_counts_points_to_counts(tumours):
    assert "Name that column in `counts`" in repr(quick_study(tumours[1], ["nb"], "y", weight="n"))
    weighted = tumours[0].assign(n=np.random.default_rng(0).integers(1, 4, len(tumours[0])))
    assert "weights_are_counts" not in note_codes(quick_study(weighted, ["nb"], "y", weight="n"))


def test_rarer_class_of_counts_goes_by_the_cases_and_zero_is_no_case():
    table = pd.DataFrame(
        {"a": list("xxyyz"), "defaulted": [0, 1, 0, 1, 0], "n": [9, 80, 30, 50, 0]}
    )
    (row,) = quick_study(table, ["nb"], counts="n").tables["datasets"].itertuples()
    assert (str(row.positive), row.rows, row.positives) == ("0", 169, 39)


@pytest.mark.parametrize(
    ("count", "message"),
    [(1.5, "a whole number"), (-1, "a whole number"), (np.nan, "a whole number"), (1e12, "limits")],
)
def test_count_that_cannot_be_gets_a_message(count, message):
    table = loans().assign(n=1.0)
    table.loc[5, "n"] = count
    with pytest.raises(InputError, match=message):
        quick_study(table, ["nb"], counts="n")


def test_constant_baseline_knows_only_trainings_prevalence():
    table = loans(rows=600).assign(day=np.arange(600))
    table = table[(table.day < 200) | (table.defaulted == "no") | (table.day % 12 == 0)]
    y, later = (table.defaulted == "yes").to_numpy(), loans(1, 200)
    study = quick_study(table, ["logistic"], time="day", scoring="log_loss")
    rows, periods = predictions(study), study.tables["periods"]
    known = [y[:count].mean() for count in periods.training_rows]
    expected = log_loss(rows.label, np.take(known, rows.fold))
    assert study.answer["baseline_score"] == pytest.approx(expected)
    tested = quick_study(table, ["logistic"], time="day", scoring="log_loss", test=later)
    expected = log_loss(later.defaulted == "yes", np.full(200, y.mean()))
    assert tested.answer["baseline_score"] == pytest.approx(expected)


def test_latest_period_is_the_latest_even_where_its_score_is_undefined():
    table = loans(rows=600).assign(day=np.arange(600))
    table.loc[500:, "defaulted"] = "no"
    study = quick_study(table, ["logistic"], time="day", scoring="roc_auc")
    assert "is undefined in the latest, from 500." in repr(study)


def test_many_rows_at_one_time_are_not_called_too_few():
    study = quick_study(
        loans(rows=900).assign(year=np.arange(900) // 300), ["logistic"], time="year"
    )
    notes = " ".join(study.tables["notes"].note)
    assert "In 1 of 2 folds, logistic could not hold out rows of both classes" in notes
    assert "not_calibrated" in note_codes(study)


def test_exact_tie_is_called_one():
    twins = [{"name": f"twin {n}", "method": "logistic"} for n in range(6)]
    words = repr(quick_study(loans(rows=400), twins))
    assert "twin 0 ties with 5 other methods for the best F1" in words


def test_curves_have_the_tables_areas_though_each_fold_has_its_own_scale():
    study = quick_study(loans(rows=400), ["cawnb-cll"], cv={"folds": 5, "repeats": 3})
    summary, curves = headline(study), study._result.cross_validated("cawnb-cll").curves
    folds = [part for _, part in predictions(study).groupby(["repeat", "fold"])]
    assert study.tables["selections"]["lambda"].nunique() > 1
    for points, name, area in (
        (curves.roc, "roc_auc", roc_auc_score),
        (curves.precision_recall, "average_precision", average_precision_score),
    ):
        assert summary[name] == pytest.approx(
            np.mean([area(f.label, f.probability) for f in folds])
        )
        assert np.trapezoid(*np.transpose(points)[::-1]) == pytest.approx(summary[name], abs=0.002)


def test_terminal_names_the_target_and_the_goal_and_counts_each_methods_cases():
    methods = ["nb", "logistic", "wanbia-cll", "cawnb-cll", "cawnb-smooth"]
    study = quick_study(loans(rows=400), methods, scoring="cost=5")
    words, scores = repr(study), study.tables["operating-points"].set_index("method")
    assert words.startswith("Predicting defaulted = yes in t:\n  Use ")
    assert "The goal is the lowest cost" in words
    rows = re.findall(r": (recommended|an alternative|the [a-z' ]+?) +\d+ +(\d+) +(\d+)", words)
    (role, missed, false_alarms), *others = rows
    assert (role, len(others) > 0) == ("recommended", True)
    cost = (5 * int(missed) + int(false_alarms)) / 400
    assert cost == pytest.approx(scores.score[study.answer["method"]], abs=0.008)


@pytest.mark.parametrize("scoring", ["f1", "cost=5", "recall>=0.8", "top=10%", "log_loss"])
def test_lead_is_short_and_has_whole_cases_and_one_interval(scoring):
    cv = {"folds": 5, "repeats": 3}
    lead = lead_of(quick_study(loans(rows=400), ["nb", "logistic"], cv=cv, scoring=scoring))
    assert lead[0].startswith("Use ")
    assert len(lead) <= 6
    assert re.search(r"catches \d+ of the 100 positives .* with \d+ false alarms? ", lead[1])
    assert " ".join(lead).count("95% interval") == 1


@pytest.mark.parametrize(
    ("later", "risks", "acting"),
    [
        (lambda t: t, "Yes", "Yes"),
        (lambda t: t[(t.defaulted == "no") | (t.index % 16 == 0)], "No: .* too high", "Yes"),
        (lambda t: t.assign(defaulted=np.roll(t.defaulted, 1)), "No: .* too extreme", "Not shown"),
        (lambda t: t[:60], "Only roughly", ""),
    ],
)
def test_risks_and_acting_on_them_each_get_a_verdict(later, risks, acting):
    words = repr(quick_study(loans(rows=2000), ["logistic"], test=later(loans(2, 3000))))
    assert re.search(rf"calibrated\? {risks}", words)
    assert f"having no model? {acting}" in words
