import numpy as np
import pandas as pd
import pytest
from project import (
    built,
    loans,
    quick_study,
    read_table,
    tables_of,
    write_config,
)
from scipy import stats
from sklearn.metrics import precision_score

from cawnb.evaluate.intervals import Uncertain, holm, mean_of, nadeau_bengio


def test_corrected_variance_widens_the_plain_t_test_as_nadeau_and_bengio_say():
    gaps = np.random.default_rng(0).normal(0.3, 1, (10, 10))
    found = nadeau_bengio(gaps.mean(), gaps)
    plain = stats.ttest_1samp(gaps.ravel(), 0).statistic
    t = plain / np.sqrt(1 + 100 / 9)
    assert found.value / np.sqrt(found.variance) == pytest.approx(t)
    assert found.p_value() == pytest.approx(2 * stats.t.sf(t, 9))


def test_mean_of_two_has_welchs_degrees_of_freedom():
    a, b = np.random.default_rng(0).normal(size=(2, 10)) * [[1], [3]]
    mean = mean_of([Uncertain(x.mean(), x.var(ddof=1) / 10, 9) for x in (a, b)])
    assert mean.p_value() == pytest.approx(stats.ttest_ind(a, -b, equal_var=False).pvalue)


def test_holm_agrees_with_a_case_worked_by_hand():
    adjusted = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    assert adjusted == pytest.approx([0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    methods = [
        "nb",
        {"name": "twin", "method": "nb"},
        "cawnb-cll",
        {"name": "tuned", "method": "logistic", "threshold": "auto"},
    ]
    return tables_of(
        write_config(tmp_path_factory.mktemp("s"), methods=methods, cv={"folds": 20, "repeats": 2})
    )


def test_comparison_agrees_with_a_jackknife_done_the_long_way(tables):
    rows = pd.read_parquet(tables / "predictions.parquet")

    def precision(part):
        return precision_score(part.label, part.probability >= part.threshold)

    def pseudo_values(method):
        repeats = [part for _, part in rows[rows.method == method].groupby("repeat")]
        return np.array(
            [20 * precision(r) - 19 * precision(r[r.fold != k]) for r in repeats for k in range(20)]
        )

    by_repeat = rows.groupby(["method", "repeat"]).apply(precision)
    variance = (1 / 40 + 1 / 19) * np.var(pseudo_values("tuned") - pseudo_values("nb"), ddof=1)
    variance += 2 * (by_repeat["tuned"] - by_repeat["nb"]).var()
    reach = stats.t.ppf(0.975, 19) * np.sqrt(variance)
    pair = read_table(tables / "comparisons.csv").query(
        "method == 'tuned' and baseline == 'nb' and metric == 'precision'"
    )
    assert (pair.high - pair.low).item() / 2 == pytest.approx(reach)
    assert read_table(tables / "metrics.csv").query("method == 'nb'").precision.isna().any()


def test_identical_predictions_differ_by_0_with_p_of_1(tables):
    pairs = read_table(tables / "comparisons.csv").query("method == 'twin'")
    assert pairs[
        ["difference", "low", "high", "p_value"]
    ].drop_duplicates().to_numpy().tolist() == [[0, 0, 0, 1]]


def test_controls_and_tuned_thresholds_are_in_the_summary(tables):
    summary = read_table(tables / "summary.csv")
    control = summary[summary.threshold == f"{0.6 / 1.6:g}"]
    assert set(zip(control.method, control["lambda"].fillna(""), strict=True)) == {
        ("nb", ""),
        ("twin", ""),
        ("cawnb-cll", "1"),
    }
    assert summary.query("method == 'tuned' and headline").threshold.item() == "auto"
    assert (summary.f1_low <= summary.f1).all() and (summary.f1 <= summary.f1_high).all()


def test_on_noise_nothing_is_learned_and_no_claim_holds(tmp_path):
    table = loans(rows=400)
    table["defaulted"] = np.random.default_rng(0).permutation(table.defaulted)
    table.to_csv(tmp_path / "noise.csv", index=False)
    datasets = {"noise": {"path": "noise.csv", "target": -1, "lambda": 0.3}}
    latest = built(write_config(tmp_path, datasets, cv={"folds": 10, "repeats": 1})) / "latest"
    claims = read_table(latest / "tables/claims.csv")
    assert (claims.query("claim == 'recall-higher'").low > 0).all()
    assert "holds" not in set(claims.verdict)
    assert "Nothing was learned" in (latest / "report.html").read_text()


def test_with_many_positives_five_folds_give_about_the_binomial_interval():
    # At a fixed threshold, since a tuned one moves the recall more than the rows alone do.
    summary = quick_study(loans(rows=4000), ["logistic"]).tables["summary"]
    summary = summary.query("threshold == '0.5'")
    recall = summary.recall.item()
    binomial = 2 * 1.96 * np.sqrt(recall * (1 - recall) / 1000)
    assert 0.9 < (summary.recall_high - summary.recall_low).item() / binomial < 1.7
    assert (summary.roc_auc_low < summary.roc_auc).item()
    assert (summary.calibration_slope_low < 1).item()


def test_copies_in_groups_do_not_narrow_an_interval():
    people = loans(rows=240).rename_axis("id").reset_index()
    widths = []
    for copies in (1, 4):
        table = people.loc[people.index.repeat(copies)]
        answer = quick_study(table, ["logistic"], group="id").answer
        widths.append(answer.high - answer.low)
    assert widths[1] > 0.9 * widths[0]
