"""Every verdict follows from the tables, down to one positive in five thousand."""

import re

import numpy as np
import pandas as pd
import pytest
from paper import outside
from project import quick_study
from scipy.stats import binomtest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import cawnb


def cases(seed=0, rows=1500, positives=150, lift=1.2):
    random = np.random.default_rng(seed)
    y = random.permutation(rows) < positives
    a, b, c = (random.normal(size=(3, rows)) + np.outer([lift, lift / 2, 0], y)).round(4)
    return pd.DataFrame({"a": a, "b": b, "c": c, "defaulted": 1 * y})


def roc_auc(study):
    return study.tables["summary"].query("headline").roc_auc.iloc[0]


def by_scikit_learn(model, table):
    X, y = table.drop(columns="defaulted"), table.defaulted
    return cross_val_score(model, X, y, scoring="roc_auc").mean()


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(DecisionTreeClassifier(min_samples_leaf=20)),
        StackingClassifier([("tree", DecisionTreeClassifier(min_samples_leaf=20))]),
    ],
)
def test_a_model_with_inner_folds_scores_as_in_scikit_learn(model):
    table = cases(rows=1000)[["c", "b", "a", "defaulted"]]
    expected = by_scikit_learn(model, table)
    assert roc_auc(quick_study(table, [model])) == pytest.approx(expected, abs=0.05)


@pytest.mark.filterwarnings("ignore:For backward compatibility")
@pytest.mark.parametrize("dtype", ["object", "category", "bool", "file"])
def test_a_pipeline_gets_the_types_of_its_frame(dtype, tmp_path):
    table = cases(rows=800, lift=2).assign(a=lambda t: t.a > 1, b=lambda t: t.b.round().astype(int))
    kind = dtype.replace("file", "object")
    if kind != "bool":
        table["a"] = table.a.map({True: "high", False: "low"}).astype(kind)
    counts = "number" if dtype == "file" else "int64"
    steps = [
        ("words", OneHotEncoder(), make_column_selector(dtype_include=kind)),
        (
            "counts",
            "passthrough",
            make_column_selector(dtype_include=counts),
        ),
    ]
    model = make_pipeline(ColumnTransformer(steps), LogisticRegression())
    table.to_csv(tmp_path / "t.csv", index=False)
    study = quick_study(tmp_path / "t.csv" if dtype == "file" else table, [model])
    assert roc_auc(study) == pytest.approx(by_scikit_learn(model, table), abs=0.02)


def test_an_outside_winner_is_kept_and_the_saved_model_has_its_own_figures():
    table, later = (cases(seed).assign(defaulted=lambda t: t.a * t.c > 1) for seed in (0, 1))
    study = quick_study(table, ["logistic", "boosting-balanced"], test=later)
    f1 = study.tables["holdout"].query("headline").set_index("method").f1
    assert f"best.json is Logistic regression. That has F1 of {f1.logistic:.1%}" in repr(study)
    assert list(study.models) == ["logistic", "boosting-balanced"]
    kept = study.tables["holdout-predictions"].query("method == 'boosting-balanced'")
    model = study.models["boosting-balanced"]
    assert model.predict(later).tolist() == (kept.flagged == 1).tolist()
    assert model.predict_proba(later)[:, 1] == pytest.approx(kept.calibrated_probability)


def test_risks_that_are_wrong_in_the_middle_are_not_said_to_match():
    """A straight line cannot follow a risk that stays low and then jumps."""
    random = np.random.default_rng(0)
    x = random.normal(size=8000).round(3)
    table = pd.DataFrame({"x": x, "defaulted": random.random(8000) < np.where(x > 1.5, 0.8, 0.03)})
    study = quick_study(table, ["logistic"])
    summary = study.tables["summary"].query("headline").iloc[0]
    assert abs(summary.calibration_slope - 1) < 0.1 and abs(summary.calibration_intercept) < 0.1
    assert claimed_range_is_off(study)


def claimed_range_is_off(study):
    """Whether the answer names a range of risks, whose counts the predictions then bear out."""
    pattern = (
        r"Not everywhere: .* (?:below|of ([\d.e-]+)% to) ([\d.e-]+)% .* ([\d,]+) pos.* ([\d,]+)\."
    )
    if not (said := re.search(pattern, repr(study))):
        return False
    low, high, expected, observed = (float((x or "0").replace(",", "")) for x in said.groups())
    rows = kept_predictions(study)
    rows = rows[rows.calibrated_probability.between(low / 100, high / 100, "left")]
    assert (round(rows.calibrated_probability.sum()), rows.label.sum()) == (expected, observed)
    test = binomtest(int(rows.label.sum()), len(rows), rows.calibrated_probability.mean())
    assert test.pvalue < 0.005
    return True


def kept_predictions(study):
    name = "holdout-predictions" if study.answer["basis"] == "test" else "predictions"
    rows = study.tables[name].dropna(subset="calibrated_probability")
    return rows[rows.method == study.answer["method"]]


def test_a_subgroup_is_judged_by_its_ratio_where_recall_is_low():
    table = cases(rows=12_000, positives=2400).assign(sex=np.arange(12_000) % 2)
    table.loc[(table.sex == 1) & (table.defaulted == 1), "a"] -= 0.6
    study = quick_study(table, ["logistic"], scoring="top=2%", subgroups="sex", drop="sex")
    low, high = sorted(study.tables["subgroups"].recall)
    assert high - low < 0.1 and low < 0.8 * high
    assert f"Where sex is 1, it catches {low:.1%} of positives" in repr(study)


def test_switching_from_a_rule_that_flags_everybody_has_its_loss_said():
    keys = {"test": outside("studies/gbsg.csv"), "incumbent": "nodes", "scoring": "recall>=0.9"}
    study = quick_study(outside("studies/rotterdam.csv"), ["logistic"], "event2y", **keys)
    rows = study.tables["holdout-predictions"]
    ours, theirs = (rows[rows.method == method] for method in ("logistic", "incumbent"))
    missed = int(((ours.flagged == 0) & (ours.label == 1)).sum())
    assert missed and theirs.flagged.all()
    assert f"switching would have caught {missed} fewer positive" in repr(study)
    assert "'nodes' flags everybody." in repr(study)
    swaps = study.tables["swaps"].query("basis == 'test'").iloc[0]
    assert swaps.own_flagged == ours.flagged.sum()
    assert swaps.own_caught_only_by_incumbent > swaps.caught_only_by_incumbent == 0


def test_a_model_that_has_seen_half_the_rows_gets_no_verdict(tmp_path):
    table = cases(rows=3000, positives=450)
    old = cawnb.LogisticClassifier().fit(table[:1500][["a", "b"]], table.defaulted[:1500])
    cawnb.save_model(old, tmp_path / "old.json")
    keys = {"incumbent": tmp_path / "old.json"}
    words = repr(quick_study(table[750:2250], ["nb"], **keys))
    assert "There is no verdict" in words and "Keep what is in use" not in words
    assert "Keep what is in use" in repr(quick_study(table[1500:], ["nb"], **keys))


def test_new_rows_of_a_coarse_table_are_not_taken_for_seen_ones():
    def withheld(seed, places):
        table = cases(seed, 2000, 300).round(places)
        X, y = table[:1000][["a", "b"]], table.defaulted[:1000]
        model = cawnb.LogisticClassifier().fit(X, y)
        found = cawnb.check(model, table[1000:], against="c", target="defaulted")
        return found.against["verdict"] == "withheld"

    assert sum(withheld(seed, places) for seed in range(4) for places in (0, 1, 4)) <= 1


def test_a_perfect_score_less_its_optimism_lies_inside_its_interval():
    table = cases(rows=300, positives=25, lift=3.6)
    trees = {f"tree {k}": DecisionTreeClassifier(max_features=1, random_state=k) for k in range(5)}
    study = quick_study(table, ["logistic", trees], scoring="top=5%", keep=["a", "b"])
    assert study.tables["operating-points"].score.max() == 1
    assert study.answer.low < study.answer.score < study.answer.high == 1


def test_a_truly_rare_class_has_its_figures_its_grid_and_a_fair_rival(tmp_path):
    table, cv = cases(rows=100_000, positives=30, lift=2.2), {"folds": 3, "repeats": 1}
    study = quick_study(table, ["logistic", "boosting-balanced"], cv=cv, scoring="cost=3000")
    assert "30 (0.030%) are positive" in repr(study)
    assert study.answer.score < study.answer.baseline_score / 2
    assert "Is it better than having no model? Yes" in repr(study)
    assert study.tables["net-benefit"].threshold.min() <= 0.00003
    areas = study.tables["summary"].query("headline").set_index("method").roc_auc
    assert areas["boosting-balanced"] > areas.logistic - 0.1
    X = table[["a", "b"]]
    card = str(cawnb.ScorecardClassifier(size=4).fit(X, table.defaulted))
    risks = re.findall(r"Risk \(%\)(.*)", card)[0].split()
    assert len(set(map(float, risks))) == len(risks)


GOALS = ["f1", "cost={odds}", "recall>=0.7", "top=3%", "roc_auc", "f2", "log_loss", "cost=2"]
DESIGNS = [{}, {"group": "who"}, {"time": "day"}, {"test": True}, {"incumbent": "bureau"}]


@pytest.mark.parametrize("seed", range(14))
def test_every_verdict_follows_from_the_tables(seed):
    random = np.random.default_rng(seed)
    prevalence = [0.3, 0.1, 0.03, 0.1, 0.005, 0.3, 0.0002][seed % 7] if seed < 13 else 0.001
    positives = 20 if prevalence < 0.002 else int(random.integers(40, 150))
    rows, lift = round(positives / prevalence), random.choice([0.4, 1, 2])
    keys = DESIGNS[seed % 5] | {"scoring": GOALS[seed % 8].format(odds=round(1 / prevalence))}

    def drawn(draw):
        table = cases([seed, draw], rows, positives, lift)
        table["who"], table["day"] = draw * rows + np.arange(rows) // 2, np.arange(rows)
        bureau = table.a + random.choice([0.1, 3]) * random.normal(size=rows)
        unused = {"who", "day", "bureau"} - set(map(str, keys.values()))
        return table.assign(bureau=bureau).drop(columns=list(unused))

    keys |= {"test": drawn(1)} if "test" in keys else {}
    study = quick_study(drawn(0), ["nb", "logistic"], **keys)
    answer, words = study.answer, repr(study)
    assert answer.low <= answer.score <= answer.high
    summary = study.tables["holdout" if "test" in keys else "summary"]
    headline = summary[summary.headline & (summary.method == answer["method"])].iloc[0]
    if "Nothing was learned" in words:
        assert headline.roc_auc_low <= 0.5
        return
    sign = -1 if keys["scoring"].startswith(("cost", "log_loss")) else 1
    is_ahead = sign * (answer.score - answer.baseline_score) > 1e-12
    is_clear = is_ahead and not answer.low <= answer.baseline_score <= answer.high
    expected = "Yes" if is_clear else "Not shown" if is_ahead else "No:"
    assert ("does not beat" in words) == (not is_ahead)
    assert f"having no model? {expected if headline.roc_auc_low > 0.5 else 'Not shown'}" in words
    if "match what happened" in words:
        assert abs(headline.calibration_slope - 1) <= 0.2
        predictions = kept_predictions(study)
        for _, band in predictions.groupby(
            pd.qcut(predictions.calibrated_probability, 5, duplicates="drop")
        ):
            mean = band.calibrated_probability.mean()
            assert binomtest(int(band.label.sum()), len(band), mean).pvalue > 1e-4
    claimed_range_is_off(study)
    if "incumbent" in keys:
        assert ("is better than what is in use" in words) == (answer.gain_low > 0)
        assert ("is worse than what is in use" in words) == (answer.gain_high < 0)
