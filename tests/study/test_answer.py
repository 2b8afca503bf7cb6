"""The answer is fair to every method, and honest about what to expect."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from methods import entry_of
from paper import outside
from project import built, lead_of, loans, quick_study, write_config
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from cawnb.config.loading import load_config
from cawnb.errors import InputError
from cawnb.learners.methods import METHODS


def weak(seed=0, rows=1500, lift=0.9):
    """One row in ten is positive, and hardly any is more likely than not."""
    random = np.random.default_rng(seed)
    y = np.arange(rows) % 10 == 0
    X = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=["a", "b", "c"])
    return X.assign(a=X.a + lift * y, b=X.b + lift / 2 * y, defaulted=y * 1)


def verdict_of(study):
    (line,) = (line for line in lead_of(study) if "95% interval" in line)
    return line


def test_every_method_pursues_the_goal_and_keeps_its_row_at_one_half():
    own = {"name": "own", "estimator": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"}
    summary = quick_study(weak(), ["logistic", own, "cawnb-smooth"]).tables["summary"]
    for method in ("logistic", "own"):
        f1 = summary[summary.method == method].set_index("threshold").f1
        assert f1["auto"] > 0.3 > 0.2 > f1["0.5"]
    assert summary.query("headline").threshold.tolist() == ["auto"] * 3


def test_lightgbm_with_its_threshold_tuned_is_not_clearly_behind_on_remote():
    methods, cv = ["cawnb-smooth", entry_of("lightgbm")], {"folds": 3, "repeats": 1}
    study = quick_study(outside("field/remote.parquet"), methods, "y", cv)
    f1 = study.tables["summary"].query("method == 'lightgbm'").set_index("threshold").f1
    assert f1["auto"] > 0.28 > 0.05 > f1["0.5"]
    pair = study.tables["comparisons"].query("metric == 'f1'").iloc[0]
    assert pair.p_value > 0.05


def test_fixed_lambda_moves_nothing_and_the_answer_says_so():
    study = quick_study(loans(), ["logistic", "cawnb-cll"], **{"lambda": 0.5})
    assert set(study.tables["summary"].query("headline").threshold) == {0.5}
    assert "This compares fixed settings" in repr(study)


@pytest.mark.parametrize("scoring", ["average_precision", "roc_auc", "log_loss"])
def test_ranking_and_probability_goals_choose_the_method(scoring):
    study = quick_study(weak(), ["nb", "logistic"], scoring=scoring)
    column = "calibrated_log_loss" if scoring == "log_loss" else scoring
    scores = study.tables["summary"].query("headline").set_index("method")[column]
    (row,) = study.tables["answer"].itertuples()
    assert row.method == (scores.idxmin() if scoring == "log_loss" else scores.idxmax())
    assert row.score == pytest.approx(scores[row.method], abs=0.01)
    chance = {"average_precision": 0.1, "roc_auc": 0.5, "log_loss": 0.325}[scoring]
    assert (row.baseline, row.baseline_score) == ("constant", pytest.approx(chance, abs=1e-3))


def test_test_file_leads_and_its_drop_and_the_patient_number_are_said():
    later = outside("studies/gbsg.csv")
    file = outside("studies/rotterdam.csv")
    assert "Dropped 'pid'" in repr(quick_study(file, ["nb"], -1))
    study = quick_study(file, ["cawnb-smooth"], -1, test=later, keep="pid")
    (row,) = study.tables["answer"].itertuples()
    kept = study.tables["holdout-predictions"].query("`lambda` == 'auto'")
    assert row.basis == "test"
    assert row.score == pytest.approx(metrics.f1_score(kept.label, kept.flagged))
    words = repr(study)
    assert verdict_of(study).startswith("On the test file, ")
    assert "is clearly worse than cross-validation's" in words


def test_winner_that_costs_more_than_flagging_nobody_is_said_to():
    later = weak(1, 3000, lift=0)
    later = later[(later.defaulted == 0) | (later.index < 600)]
    study = quick_study(weak(), ["logistic"], scoring="cost=20", test=later)
    (row,) = study.tables["answer"].itertuples()
    assert (row.baseline, row.baseline_score) == ("nobody", pytest.approx(20 * 60 / 2760))
    assert row.score > row.baseline_score
    assert "does not beat flagging nobody" in verdict_of(study)


def test_floor_missed_on_the_test_file_is_said():
    later = weak(1, lift=0.2)
    study = quick_study(weak(), ["logistic"], scoring="recall>=0.8", test=later)
    assert "misses the minimum recall" in verdict_of(study)


def reference_calibration(rows):
    y, p = rows.label.to_numpy(), rows.calibrated_probability.to_numpy()
    regression = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(p)[:, None], y)
    return {
        "calibrated_brier": metrics.brier_score_loss(y, p),
        "calibrated_log_loss": metrics.log_loss(y, p),
        "calibration_slope": regression.coef_.item(),
        "calibration_intercept": brentq(lambda a: (y - expit(logit(p) + a)).sum(), -5, 5),
    }


def test_calibration_metrics_match_scikit_learn_and_beat_a_constant():
    later = weak(1, lift=0.6)
    study = quick_study(weak(), ["cawnb-smooth"], test=later)
    for table, kept in (("holdout", "holdout-predictions"), ("summary", "predictions")):
        found = study.tables[table].query("headline").iloc[0]
        expected = reference_calibration(study.tables[kept].query("`lambda` == 'auto'"))
        assert found[list(expected)].to_dict() == pytest.approx(expected, abs=1e-4)
    assert found.brier == found.calibrated_brier < 0.1 * 0.9


def test_higher_score_that_is_passed_over_gets_its_reason():
    """Calling every row positive has the higher F1 here."""
    everybody = {"name": "everybody", "estimator": "sklearn.dummy.DummyClassifier"}
    methods = [{"method": "logistic", "threshold": 0.5}, everybody]
    study = quick_study(weak(lift=0.6), methods)
    assert study.tables["answer"].method.item() == "logistic"
    assert "everybody scores 18.2%, but was passed over: it ranks rows no" in repr(study)


def test_two_folds_are_too_few_to_tell_and_not_chance():
    study = quick_study(weak(rows=300), ["nb", "logistic"], cv={"folds": 2, "repeats": 1})
    assert "too few folds to tell" in repr(study)
    assert "Nothing was learned" not in repr(study)


def test_each_alternative_comes_with_its_difference_and_interval():
    study = quick_study(weak(), ["logistic", "nb"])
    pair = study.tables["comparisons"].query("metric == 'f1'").iloc[0]
    assert re.search(rf" {100 * abs(pair.difference):.1f} \(\S+ to \S+\)", repr(study))


def test_best_of_many_equals_is_marked_down_and_one_alone_is_not():
    trees = [
        {"name": f"tree {seed}", "estimator": "sklearn.tree.ExtraTreeClassifier"}
        | {"params": {"random_state": seed, "min_samples_leaf": 10}}
        for seed in range(10)
    ]
    for methods, least, most in ((trees, 0.015, 0.2), (trees[:1], -1e-6, 1e-6)):
        study = quick_study(weak(rows=500, lift=1.5), methods)
        (row,) = study.tables["answer"].itertuples()
        plain = study.tables["summary"].query("headline").set_index("method").f1[row.method]
        assert least < plain - row.score < most


def test_best_json_is_the_best_method_that_can_be_saved(tmp_path):
    table = weak().assign(defaulted=lambda t: (t.a * t.c > 1) * 1)
    methods = ["logistic", "nb", entry_of("boosting-balanced")]
    study = quick_study(table, methods)
    scores = study.tables["summary"].query("headline").set_index("method").f1
    best = scores[["logistic", "nb"]].idxmax()
    assert study.answer["method"] == "boosting-balanced"
    assert study.answer["model"] == f"models/t/{best}.json"
    assert study.best_model.provenance_["method"] == best
    assert "cannot be saved, so best.json is" in repr(study)
    table.to_csv(tmp_path / "t.csv", index=False)
    datasets, cv = {"t": {"path": "t.csv", "target": "defaulted"}}, {"folds": 5, "repeats": 1}
    output = built(write_config(tmp_path, datasets, methods=methods, cv=cv), "models")
    file = output / "unpublished/models/t/best.json"
    assert file.read_bytes() == file.with_name(f"{best}.json").read_bytes()


def test_search_finds_the_depth_that_the_data_needs():
    table = weak().assign(defaulted=lambda t: ((t.a > 0.5) & (t.b > 0.5)) * 1)
    study = quick_study(table, [{"method": "tree-cost", "search": {"max_depth": [1, 2]}}])
    assert "In 5 of 5 folds, tree-cost chose max_depth = 2." in set(study.tables["notes"].note)


def test_frame_hands_over_names_categories_and_gaps(tmp_path, monkeypatch):
    (tmp_path / "framed.py").write_text(
        "from sklearn.dummy import DummyClassifier\n"
        "class Framed(DummyClassifier):\n"
        "    def fit(self, X, y):\n"
        "        assert list(X) == ['size', 'age', 'colour', 'site']\n"
        "        assert list(X.colour.cat.categories) == ['blue', 'red']\n"
        "        assert X.site.isna().any() and X['size'].isna().any()\n"
        "        return super().fit(X, y)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    study = quick_study(loans(), [{"estimator": "framed.Framed", "features": "frame"}])
    assert study.tables["summary"].query("headline").roc_auc.item() == 0.5


def test_missing_extra_names_the_command_that_adds_it(tmp_path, monkeypatch):
    monkeypatch.setitem(METHODS, "ebm", replace(METHODS["ebm"], needs="not-installed-anywhere"))
    with pytest.raises(InputError, match=r"\./run --with peers"):
        load_config([write_config(tmp_path, methods=["ebm"])])


def test_rows_name_their_protocol_and_the_answer_what_the_saved_model_flags():
    table = loans(rows=300)
    study = quick_study(table, ["nb", "cawnb-cll", {"method": "logistic", "threshold": 0.5}])
    assert set(study.tables["claims"].protocol) == {"fixed"}
    protocols = study.tables["comparisons"].groupby(["method", "baseline"]).protocol.first()
    assert (protocols["cawnb-cll", "nb"], protocols["logistic", "nb"]) == ("tuned", "mixed")
    assert study.answer.flagged == pytest.approx(np.mean(study.best_model.predict(table) == "yes"))
