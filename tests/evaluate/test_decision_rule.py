"""The threshold that a goal gives, and the promise of a minimum recall or precision."""

import numpy as np
import pandas as pd
import pytest
from paper import ROOT, mixed_table
from project import loans, quick_study
from scipy.special import expit
from scipy.stats import binomtest, norm
from sklearn.metrics import fbeta_score, recall_score

import cawnb
from cawnb import CAWNBClassifier, LogisticClassifier
from cawnb.evaluate.deciding import fit_rule
from cawnb.evaluate.goals import Goal
from cawnb.table.sample import Sample

# A positive's score is normal with this mean, and a negative's standard normal.
SHIFT, NEGATIVES_EACH = 2.0, 4


def scored(seed, positives, group_size=1):
    """Return true risks and their rows. The scores within a group correlate by 0.7."""
    random, groups = np.random.default_rng(seed), positives // group_size
    group = np.arange(groups * (1 + NEGATIVES_EACH)).repeat(group_size)
    label, shared = group < groups, random.normal(size=group.max() + 1)[group]
    score = SHIFT * label + 0.7**0.5 * shared + 0.3**0.5 * random.normal(size=len(group))
    risk = expit(SHIFT * score - SHIFT**2 / 2 - np.log(NEGATIVES_EACH))
    return risk, Sample((), label, np.ones(len(label)), group if group_size > 1 else None)


def true_metric(kind, threshold):
    cut = (np.log(threshold / (1 - threshold) * NEGATIVES_EACH) + SHIFT**2 / 2) / SHIFT
    recall = norm.sf(cut - SHIFT)
    return recall if kind == "recall" else recall / (recall + NEGATIVES_EACH * norm.sf(cut))


MERITS = {
    "f1": lambda y, flagged: fbeta_score(y, flagged, beta=1),
    "f2": lambda y, flagged: fbeta_score(y, flagged, beta=2),
    "g_mean": lambda y, flagged: np.sqrt(flagged[y].mean() * (~flagged)[~y].mean()),
    "cost=7": lambda y, flagged: -np.mean(7 * (y & ~flagged) + (flagged & ~y)),
}


@pytest.mark.parametrize("distortion", [1, 3], ids=["right risks", "wrong risks"])
@pytest.mark.parametrize("scoring", MERITS)
def test_threshold_is_about_the_best_that_a_search_finds(scoring, distortion):
    risk, rows = scored(0, 4000)
    rule, merit = fit_rule(Goal.parse(scoring), risk**distortion, rows), MERITS[scoring]
    best = max(merit(rows.label, risk >= level) for level in np.linspace(0.02, 0.7, 35))
    assert merit(rows.label, rule.flags(risk**distortion)) > best - 0.004


def test_threshold_of_a_cost_is_usually_its_break_even_risk():
    rules = [fit_rule(Goal.parse("cost=7"), *scored(seed, 200)) for seed in range(50)]
    assert np.median([rule.threshold for rule in rules]) == 1 / 8


@pytest.mark.parametrize("confidence", [0.6, 0.9, 0.99])
def test_minimum_recall_misses_as_many_as_the_exact_binomial_test_allows(confidence):
    risk, rows = scored(0, 250)
    rule = fit_rule(Goal.parse("recall>=0.9", confidence), risk, rows)
    caught = int(rule.flags(risk)[rows.label].sum())
    kept, lost = (binomtest(k, 250, 0.9, "greater").pvalue for k in (caught, caught - 1))
    assert kept <= 1 - confidence < lost


@pytest.mark.parametrize("group_size", [1, 3])
@pytest.mark.parametrize("positives", [80, 250])
@pytest.mark.parametrize("scoring", ["recall>=0.9", "precision>=0.6"])
def test_minimum_holds_on_new_cases_for_nine_samples_in_ten(scoring, positives, group_size):
    goal = Goal.parse(scoring)
    rules = (fit_rule(goal, *scored(seed, positives, group_size)) for seed in range(400))
    holds = [true_metric(goal.kind, rule.threshold) >= rule.promised for rule in rules]
    # These samples have a fixed prevalence, so precision varies less than its bound allows for.
    assert 0.85 <= np.mean(holds) <= (0.97 if goal.kind == "recall" else 0.995)


def test_unequal_weights_count_as_fewer_cases_and_their_scale_does_not_matter():
    goal, holds = Goal.parse("recall>=0.9"), []
    for seed in range(400):
        risk, rows = scored(seed, 250)
        weight = np.random.default_rng([1, seed]).exponential(size=len(rows))
        rule, scaled = (fit_rule(goal, risk, Sample((), rows.label, weight * k)) for k in (1, 64))
        assert rule == scaled
        holds.append(true_metric("recall", rule.threshold) >= 0.9)
    assert 0.85 <= np.mean(holds) <= 0.97


def test_minimum_carries_over_to_new_rows():
    model = LogisticClassifier(scoring="recall>=0.95").fit(*mixed_table(0, 4000))
    X, y = mixed_table(1, 20_000)
    assert 0.95 < recall_score(y, model.predict(X)) < 0.975


def test_too_few_positives_give_the_most_that_can_be_promised():
    # Catching all of 15 positives promises a recall of 0.1 ** (1 / 15), or 85.8%.
    with pytest.warns(UserWarning, match=r"cannot promise recall of at least 90%.*only.*85\.\d%"):
        LogisticClassifier(scoring="recall>=0.9", l2=1).fit(*mixed_table(0, 60))
    answer = str(quick_study(loans(rows=60), ["logistic"], scoring="recall>=0.9"))
    assert "too few positives to promise" in " ".join(answer.split())


def test_precision_out_of_reach_is_said_and_cases_are_still_flagged():
    X, y = mixed_table(0, 400)
    with pytest.warns(UserWarning, match="cannot promise precision of at least 99%"):
        model = CAWNBClassifier(scoring="precision>=0.99").fit(X[["colour"]], y)
    assert (model.predict(X[["colour"]]) == (X.colour == "red")).all()


def test_answer_gives_the_constrained_metric_the_margins_cost_and_the_assumption():
    table = loans(rows=1200).assign(day=lambda rows: rows.index)
    keys = {"scoring": "recall>=0.8", "confidence": 0.95, "time": "day"}
    study = quick_study(table, ["logistic"], **keys)
    answer, point = " ".join(str(study).split()), study.tables["operating-points"].iloc[0]
    for words in ("measured recall is", "95% confidence", "safety margin costs", "no drift"):
        assert words in answer
    assert (point.confidence, point.promised) == (0.95, pytest.approx(0.8))
    assert point.score < point.score_without_margin


def scores_of(study):
    return study.tables["operating-points"].set_index("method").score


@pytest.mark.parametrize("scoring", ["f1", "g_mean"])
def test_papers_method_keeps_up_with_naive_bayes_on_weak_attributes(scoring):
    keys = {"group": "customer", "methods": ["nb", "cawnb-cll"], "scoring": scoring}
    scores = scores_of(cawnb.run(ROOT / "examples/loans.csv", "defaulted", **keys))
    assert scores["cawnb-cll"] > scores["nb"] - 0.03 > 0.15


@pytest.mark.parametrize("scoring", ["f1", "g_mean"])
def test_papers_method_keeps_up_with_naive_bayes_at_one_positive_in_a_thousand(scoring):
    label = np.arange(100_000) < 100
    numbers = np.random.default_rng(0).normal(size=(100_000, 3)) + np.outer(label, [2, 1.5, 1])
    table = pd.DataFrame(numbers.round(2), columns=list("abc")).assign(y=label)
    keys = {"methods": ["nb", "cawnb-cll"], "scoring": scoring, "folds": 5, "repeats": 1}
    scores = scores_of(cawnb.run(table, "y", **keys))
    assert scores["cawnb-cll"] > scores["nb"] - 0.03 > 0.1


def test_lambda_alone_pursues_the_goal_at_a_fixed_threshold():
    X, y = mixed_table(0, 1500)
    alone, fitted = (
        CAWNBClassifier(balance="auto", scoring="f3", threshold=t).fit(X, y) for t in (0.5, None)
    )
    assert alone.balance_ < 0.5
    assert fitted.balance_ == 1
    assert (alone.predict(X) == CAWNBClassifier(balance=alone.balance_).fit(X, y).predict(X)).all()
