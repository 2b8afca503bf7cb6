"""Outcomes that take time: the risk by a horizon."""

import numpy as np
import pandas as pd
import pytest
from paper import ROOT, outside
from project import quick_study
from scenes import early_leavers
from scipy.stats import CensoredData, ecdf
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.duration.hazard_regression import PHReg

import cawnb
from cawnb.analyses.horizon import CumulativeRisk
from cawnb.errors import InputError
from cawnb.evaluate.splits import inner_splits, outer_splits
from cawnb.leakage.guards import read_dataset
from cawnb.study.training.teams import weigh_each
from cawnb.table.formats.frame import frame_table
from cawnb.table.options import ReadingOptions

TEN_YEARS = 3652.5
KEYS = {"follow_up": "months", "horizon": 24}
# The file, its time, its event and a score. Then the score's ROC AUC and Brier score at ten years,
# from cumulative_dynamic_auc and brier_score of scikit-survival 0.28.0.
TABLES = [
    ("rotterdam-survival.csv", "dtime", "death", lambda t: 0.25 + t.nodes / 50, 0.69052, 0.24846),
    ("liver.csv.gz", "futime", "status", lambda t: (t.age / 100) ** 4, 0.84501, 0.07432),
]


@pytest.mark.parametrize(("file", "time", "event", "score", "roc_auc", "brier"), TABLES)
def test_weights_agree_with_kaplan_meier_and_scikit_survival(
    file, time, event, score, roc_auc, brier
):
    table = pd.read_csv(outside(f"studies/{file}"))
    options = ReadingOptions(event, positive=["1"], follow_up=time, horizon=TEN_YEARS)
    # No attribute predicts the censoring here.
    data = read_dataset(frame_table(table[[time, event]].assign(x=table.index % 2)), options)
    survival = ecdf(CensoredData.right_censored(table[time], table[event] == 0)).sf
    assert data.sample.prevalence == pytest.approx(1 - survival.evaluate(TEN_YEARS), abs=1e-9)
    assert time not in data.description.schema.names
    scored, weight = (data.sample.label, score(table)[data.row]), data.sample.weight
    assert roc_auc_score(*scored, sample_weight=weight) == pytest.approx(roc_auc, abs=2e-4)
    assert brier_score_loss(*scored, sample_weight=weight) == pytest.approx(brier, abs=2e-4)


def loans(seed, rows=4000, oldest=36):
    """Loans of 1 to `oldest` months. `risk` is the true one within 24."""
    random = np.random.default_rng(seed)
    x, age = random.normal(size=rows).round(3), random.integers(1, oldest + 1, rows)
    hazard = 0.005 * np.exp(x)
    month = np.ceil(random.exponential(1 / hazard))
    table = pd.DataFrame(
        {"x": x, "months": np.minimum(month, age), "defaulted": 1 * (month <= age)}
    )
    return table, pd.DataFrame({"risk": 1 - np.exp(-24 * hazard), "age": age, "month": month})


def test_new_loans_get_their_true_risk_and_every_output_names_the_horizon(tmp_path):
    (table, _), (new, truth) = loans(0), loans(1)
    study = quick_study(table, ["logistic", "cawnb-scorecard"], test=new, **KEYS)
    for model in study.models.values():
        assert model.predict_proba(new)[:, 1].mean() == pytest.approx(truth.risk.mean(), rel=0.1)
    within = "within 24 months (2 years)"
    censored = int(((table.defaulted == 0) & (table.months < 24)).sum())
    assert f"Of 4,000 rows, {censored:,} were censored" in repr(study)
    assert "catches an estimated" in repr(study)
    cawnb.save_model(study.models["cawnb-scorecard"], tmp_path / "m.json")
    study.save_report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert all(within in text for text in (repr(study), str(cawnb.load_model(tmp_path / "m.json"))))
    assert page.count(within) > 3 and "Graf et al." in page

    held_out = study.tables["holdout"].query("headline and method == 'logistic'").iloc[0]
    found = cawnb.check(study.models["logistic"], new)
    assert (found.verdict, found.outcomes) == ("pass", "all")
    assert found.metrics["recall"] == pytest.approx(held_out.recall)
    young = cawnb.check(study.models["logistic"], loans(2, oldest=6)[0])
    assert (young.verdict, young.outcomes) == ("pass", "none")

    bands = study._result.found(CumulativeRisk).bands
    for month in (12, 30):
        observed = sum(band.proportion * dict(band.curve)[month] for band in bands)
        assert observed == pytest.approx((truth.month <= month).mean(), rel=0.12)


def test_a_minimum_recall_holds_on_new_loans():
    new, truth = loans(99, 20_000)
    held = 0
    for seed in range(20):
        cv, keys = {"folds": 2, "repeats": 1}, KEYS | {"scoring": "recall>=0.8"}
        model = quick_study(loans(seed, 2000)[0], ["logistic"], cv=cv, **keys).best_model
        held += np.average(model.predict(new), weights=truth.risk) >= 0.8
    assert held >= 16


def test_a_competing_event_is_a_negative_and_no_censoring():
    table = pd.read_csv(ROOT / "examples/relapse.csv")
    keys = {"positive": ["relapse"], "follow_up": "months", "horizon": 60}
    with pytest.raises(InputError, match=r"name in `censored` .* 'died', 'well'"):
        read_dataset(frame_table(table), ReadingOptions("status", **keys))
    data = read_dataset(frame_table(table), ReadingOptions("status", censored=["well"], **keys))
    # Aalen and Johansen's estimate.
    incidence, event_free = 0, 1
    for month in range(1, 61):
        at_risk, now = (table.months >= month).sum(), table.status[table.months == month]
        incidence += event_free * (now == "relapse").sum() / at_risk
        event_free *= 1 - (now != "well").sum() / at_risk
    assert data.sample.prevalence == pytest.approx(incidence)


def test_counts_give_the_weights_of_their_cases():
    cases = loans(0)[0].round()
    counted = cases.value_counts().reset_index()
    first, second = (
        read_dataset(frame_table(table), ReadingOptions("defaulted", group=False, **keys, **KEYS))
        for table, keys in ((cases, {}), (counted, {"counts": "count"}))
    )
    assert first.sample.weight == pytest.approx(second.sample.weight)


@pytest.mark.parametrize("as_dates", [True, False])
def test_an_outcome_that_was_not_yet_known_trains_no_model(as_dates):
    table, truth = loans(0, oldest=96)
    opened = pd.Timestamp(2024, 1, 1) - pd.to_timedelta(truth.age * 365.25 / 12, "D")
    table["opened"] = opened if as_dates else -truth.age
    data = read_dataset(frame_table(table), ReadingOptions("defaulted", time="opened", **KEYS))
    age = truth.age.to_numpy()[data.row]
    assert age.min() == 24
    splits = outer_splits(data, "t", 0, 4, 1)
    assert splits.shape[1] == 4
    for train, test in splits:
        assert 24 <= age[train].min() - age[test].max() <= 25
    for train, test in inner_splits(data.sample, 0):
        assert age[train].min() - age[test].max() >= 24


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({}, {"horizon": 40}, r"only 0.0% of the rows could be followed.*choose 3\d or less"),
        ({}, {"horizon": None}, "go together"),
        ({}, {"follow_up": None}, "go together"),
        ({}, {"horizon": -1}, "horizon"),
        ({}, {"horizon": 0.5}, "no row has its event within"),
        ({}, {"censored": "1", "positive": "1"}, "both `positive` and `censored`"),
        ({}, {"censored": "lost"}, "no row has the label 'lost'"),
        ({"months": lambda t: t.months - 2}, {}, r"row \d+, column 'months'.*from 0"),
        ({"months": lambda t: t.months.mask(t.index == 7)}, {}, "row 7, column 'months'"),
        ({"day": np.arange(600) / 20}, {"time": "day"}, "too few periods|first period"),
    ],
)
def test_mistakes_name_their_remedy(change, keys, message):
    with pytest.raises(InputError, match=message):
        quick_study(loans(0, 600)[0].assign(**change), ["nb"], **KEYS | keys)


@pytest.mark.parametrize(("file", "time", "event"), [table[:3] for table in TABLES])
def test_a_follow_up_time_stops_the_run_and_the_advice_works(file, time, event):
    with pytest.raises(InputError, match=f"`follow_up: {time}`") as stopped:
        quick_study(outside(f"studies/{file}"), ["nb"], event, positive=1)
    horizon = float(str(stopped.value).split("horizon: ")[1].split("`")[0])
    quick_study(outside(f"studies/{file}"), ["nb"], event, follow_up=time, horizon=horizon)


@pytest.mark.parametrize(
    ("name", "stops"),
    [
        *[(name, True) for name in ("months_observed", "FollowUp", "time", "days to default")],
        *[(name, False) for name in ("tenure", "age", "months_on_book", "lead_time", "duration")],
    ],
)
def test_a_tenure_or_an_age_does_not_stop_it(name, stops):
    table = loans(0, 1500, oldest=96)[0].rename(columns={"months": name})
    if stops:
        with pytest.raises(InputError, match="looks like a follow-up time"):
            quick_study(table, ["nb"])
    assert name in quick_study(table, ["nb"], keep=[name] * stops).tables["columns"].column.tolist()


@pytest.mark.parametrize("as_text", [False, True])
def test_a_year_of_entry_does_not_make_recent_rows_look_doomed(as_text):
    def with_cohort(table, truth):
        quarter = (36 - truth.age) // 3
        return table.assign(cohort="c" + quarter.astype(str) if as_text else quarter)

    new, truth = loans(1, oldest=3)
    study = quick_study(with_cohort(*loans(0)), ["logistic"], **KEYS)
    assert "cohort" in study.best_model.feature_names_in_
    assert "hardly ever followed for 24 months" in " ".join(repr(study).split())
    risk = study.best_model.predict_proba(with_cohort(new, truth))[:, 1]
    assert risk.mean() == pytest.approx(truth.risk.mean(), rel=0.1)


def test_risks_are_right_where_good_borrowers_leave_early():
    new, truth = early_leavers(1)
    model = quick_study(early_leavers()[0], ["logistic"], "y", **KEYS).best_model
    quartile = pd.qcut(new.score, 4, labels=False)
    error = pd.Series(model.predict_proba(new)[:, 1] - truth).groupby(quartile).mean()
    assert error.abs().max() < 0.02
    assert cawnb.check(model, new).verdict == "pass"


def test_censoring_weights_agree_with_statsmodels_cox_model():
    table = early_leavers(rows=3000)[0].drop(columns="x")
    table["months"] += np.arange(len(table)) / 1e6
    data = read_dataset(frame_table(table), ReadingOptions("y", **KEYS))
    is_censored = (table.y == 0) & (table.months < 24)
    cox = PHReg(table.months, table[["score"]], is_censored).fit()
    until = table.months.clip(upper=24)
    hazard = cox.baseline_cumulative_hazard_function[0](until) * np.exp(table.score * cox.params[0])
    assert data.sample.weight == pytest.approx(np.exp(hazard)[data.row].to_numpy(), rel=0.01)


def test_a_test_folds_follow_up_reaches_no_training_weight():
    def first_folds_weights(table):
        data = read_dataset(frame_table(table), ReadingOptions("y", fold="part", **KEYS))
        splits = outer_splits(data, "t", 0, 3, 1)
        train, _ = splits.rows(0, 0)
        return data.sample.weight[train], next(weigh_each(data, splits)).weight[train]

    table = early_leavers(rows=3000)[0].query("score < 1").assign(part=lambda t: t.index % 3)
    sooner = table.months.mask((table.part == 0) & (table.y == 1) & (table.months < 24), 0.1)
    (whole, own), (other_whole, other_own) = map(
        first_folds_weights, (table, table.assign(months=sooner))
    )
    assert own == pytest.approx(other_own, rel=1e-9)
    assert whole != pytest.approx(other_whole, rel=1e-3)


def test_the_event_is_never_guessed_from_rarity():
    keys = {"follow_up": "time", "horizon": 365}
    with pytest.raises(InputError, match="name the label of the event in `positive`"):
        quick_study(outside("cases/common-event.csv"), ["nb"], "status", **keys)
    table = pd.read_csv(outside("cases/common-event.csv"))
    for labels, more, event in [
        ({1: 0, 2: 1}, {}, "1"),
        ({1: "no", 2: "Yes"}, {}, "Yes"),
        ({1: False, 2: True}, {}, "True"),
        ({1: "well", 2: "dead"}, {"censored": ["well"]}, "dead"),
    ]:
        source = frame_table(table.assign(status=table.status.map(labels)))
        assert read_dataset(
            source, ReadingOptions("status", **keys, **more)
        ).description.positive == [event]


def test_a_cause_of_death_stops_the_run_though_later_deaths_are_negatives():
    with pytest.raises(InputError, match=r"'cause'.*`drop`"):
        quick_study(outside("cases/cause-under-horizon.csv"), ["nb"], "died", **KEYS)
