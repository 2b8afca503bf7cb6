import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paper import as_sample, mixed_table, outside
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from sklearn.metrics import average_precision_score, f1_score, recall_score, roc_auc_score

from cawnb import LogisticClassifier, SmoothCAWNBClassifier
from cawnb.features.smoothing import Smoothing
from cawnb.learners.smooth import blocks, learner
from cawnb.learners.smooth.blocks import FittingRows
from cawnb.learners.smooth.evidence import PRIOR_ROWS, Evidence, kernel
from cawnb.learners.smooth.learner import SmoothLearner, TermSelection


def test_pair_evidence_agrees_with_a_sum_over_the_other_rows():
    sample = as_sample(*mixed_table(0, 60))
    axes = [view.coarse for view in Smoothing().fit(sample)]
    codes = np.array([a.feature.of(c.values) for a, c in zip(axes, sample.columns, strict=True)])
    levels, y = np.array([axis.levels for axis in axes]), sample.label
    kernels = np.array([kernel(axis, 0.2, levels.max() + 1) for axis in axes])
    groups = np.array([[0, 1], [0, 3]])
    found = Evidence.count(groups, codes, sample, levels, kernels).left_out(codes, y, np.ones(60))

    def closeness(j):
        if axes[j].places is None:
            return codes[j] == codes[j][:, None]
        places = np.append(axes[j].places, 0)[codes[j]]
        return np.exp(-(((places - places[:, None]) / 0.2) ** 2) / 2)

    for (a, b), own in zip(groups, found, strict=True):
        known = ~sample.columns[a].is_absent & ~sample.columns[b].is_absent
        others = known & ~np.eye(60, dtype=bool)
        near = closeness(a) * closeness(b) * others
        positive, negative = (near @ c / (others @ (c * 1)) + PRIOR_ROWS / 60 for c in (y, ~y))
        assert own == pytest.approx(np.log(positive / negative) * known)


def test_gaussian_evidence_agrees_with_refitting_without_each_row():
    random = np.random.default_rng(0)
    y = np.arange(40) % 4 == 0
    Z = random.normal(size=(3, 40)) * (1 + y)
    found = blocks.Gaussians.fit(Z, y, np.ones(40), np.ones(40))
    borrowed = 3 * blocks.POOLED_ROWS
    pooled = borrowed * sum(np.cov(Z[:, c], bias=True) * c.sum() for c in (y, ~y)) / 40

    def log_ratio(row, kept):
        densities = []
        for side in (y, ~y):
            own = Z[:, side & kept]
            ridge = (side.sum() + borrowed) * blocks.GAUSSIAN_RIDGE * np.eye(3)
            scatter = np.cov(own, bias=True) * own.shape[1] + pooled + ridge
            normal = multivariate_normal(own.mean(axis=1), scatter / (own.shape[1] + borrowed))
            densities.append(normal.logpdf(Z[:, row]))
        return densities[0] - densities[1]

    assert found.left_out == pytest.approx([log_ratio(i, np.arange(40) != i) for i in range(40)])
    z = Z[:, 0]
    assert found.constant + found.linear @ z + z @ found.quadratic @ z == pytest.approx(
        log_ratio(0, np.ones(40, bool))
    )


def test_weights_are_optimal_and_the_tables_say_what_the_features_did(monkeypatch):
    X, y = mixed_table(0, 400)
    X["shift"] = np.arange(400) % 3
    y = y ^ ((X.colour == "red") & (X.site == "east") & (X["shift"] == 1))
    sample, solved, build = as_sample(X, y), [], TermSelection.model
    monkeypatch.setattr(
        TermSelection, "model", lambda *given: solved.append(given) or build(*given)
    )
    # With no row left out, the features of a training row are what prediction must rebuild.
    monkeypatch.setattr(FittingRows, "left_out_weight", np.zeros(400))
    fit = SmoothLearner().fit(sample, Smoothing().fit(sample), [1.0])
    regression, weights, model = solved[0][0].regression, solved[0][1], fit.model
    assert max(len(term.features) for term in model.terms) == 3
    assert model.log_odds(sample.columns)[0] == pytest.approx(regression.log_odds(weights[0]))

    features, sign = np.vstack(regression.features), 2 * sample.label - 1
    of_weight = [
        b for b, own in zip(regression.blocks, regression.features, strict=True) for _ in own
    ]
    l2 = 2 * np.array([block.penalty for block in of_weight])
    theirs = minimize(
        lambda w: np.logaddexp(0, -sign * (w @ features)).sum() + l2 @ w**2,
        np.zeros(len(features)),
        bounds=[(0 if block.is_evidence else None, None) for block in of_weight],
    )
    assert fit.details[0]["loss"] == pytest.approx(theirs.fun, rel=1e-5)


def noise(seed, rows, columns):
    return np.random.default_rng(seed).normal(size=(rows, columns))


SHAPES = {
    "exclusive or": lambda X: (X[:, 0] > 0.7) ^ (X[:, 1] > 0.7),
    "ring": lambda X: np.abs(np.hypot(X[:, 0], X[:, 1]) - 1) < 0.2,
    "near copies": lambda X: X[:, 3] - X[:, 2] > 0.04,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_it_learns_what_naive_bayes_cannot(shape):
    X = noise(0, 3000, 5)
    X[:, 3] = X[:, 2] + 0.03 * X[:, 3]
    y = SHAPES[shape](X)
    model = SmoothCAWNBClassifier().fit(X[:1500], y[:1500])
    assert average_precision_score(y[1500:], model.decision_function(X[1500:])) > 0.85


def test_a_partner_gets_no_credit_for_the_other_attributes_effect():
    X = noise(0, 1500, 4)
    shares = SmoothCAWNBClassifier().fit(X, X[:, 0] + 0.3 * noise(1, 1500, 1)[:, 0] > 1).explain(X)
    sizes = shares.abs().mean()
    assert sizes["0"] > 10 * sizes[["1", "2", "3"]].max()


def test_gap_in_one_of_two_near_copies_is_filled_from_the_other():
    X = noise(0, 1000, 3)
    X[:, 1] = X[:, 0] + 0.01 * X[:, 1]
    y = X[:, 0] + X[:, 2] + noise(1, 1000, 1)[:, 0] > 2
    model, gappy = SmoothCAWNBClassifier().fit(X, y), X * (1, np.nan, 1)
    assert np.abs(model.predict_proba(gappy) - model.predict_proba(X)).mean() < 0.03


def test_threshold_serves_its_goal():
    X = noise(0, 24_000, 3)
    y = X[:, 0] + X[:, 1] + noise(1, 24_000, 1)[:, 0] > 3
    known, new, truth = (X[:4000], y[:4000]), X[4000:], y[4000:]
    by_f1, by_g = (SmoothCAWNBClassifier(scoring=s).fit(*known) for s in (None, "g_mean"))
    scores = by_f1.decision_function(new)
    best = max(f1_score(truth, scores > level) for level in np.linspace(-3, 3, 13))
    assert f1_score(truth, by_f1.predict(new)) > best - 0.015
    assert np.ptp(recall_score(truth, by_g.predict(new), average=None)) < 0.08


def test_long_and_wide_data_take_their_short_cuts(monkeypatch):
    for name, limit in (("FITTING_ROWS", 600), ("MOST_ATTRIBUTES", 20), ("MOST_INTERACTING", 4)):
        monkeypatch.setattr(learner, name, limit)
    X = noise(0, 8000, 60)
    y = X[:, -8:].sum(axis=1) + noise(1, 8000, 1)[:, 0] > 4
    model = SmoothCAWNBClassifier(balance=1).fit(X[:5000], y[:5000])
    probability = model.predict_proba(X[5000:])[:, 1]
    assert roc_auc_score(y[5000:], probability) > 0.95
    assert probability.mean() == pytest.approx(y.mean(), abs=0.015)
    assert model.explain(X).drop(columns="baseline").any().sum() == 20


def test_shuffled_labels_leave_it_at_chance():
    (X, y), areas = mixed_table(0, 1000), []
    for seed in range(20):
        shuffled = np.random.default_rng(seed).permutation(y)
        model = SmoothCAWNBClassifier().fit(X[:500], shuffled[:500])
        areas.append(roc_auc_score(shuffled[500:], model.decision_function(X[500:])))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.03)


CELLS = st.sampled_from([np.nan, 0.0, 1.0, 1 + 2e-16, -3.5, 5e-324, 1e-200, 1.7e308, -1.7e308])


@pytest.mark.filterwarnings("error", "ignore::cawnb.DataWarning")
@settings(max_examples=150)
@given(st.lists(st.tuples(CELLS, CELLS, st.sampled_from(["a", "b", None])), min_size=2), st.data())
def test_any_table_gives_probabilities(rows, data):
    X = pd.DataFrame(rows, columns=["p", "q", "r"])
    weight = data.draw(st.lists(st.sampled_from([0.01, 1, 300]), min_size=len(X), max_size=len(X)))
    model = SmoothCAWNBClassifier(missing_as_category=data.draw(st.booleans()), pos_label=True)
    model.fit(X, np.arange(len(X)) % 3 == 0, weight)
    assert np.isfinite(model.decision_function(X.assign(p=X.q, q=X.p))).all()


@pytest.mark.parametrize("kind", ["whole", "fractions"])
def test_random_weights_cost_about_what_they_cost_logistic_regression(kind):
    X = pd.read_parquet(outside("field/churn.parquet"))
    y, random = X.pop("y").astype(int), np.random.default_rng(0)
    weight = random.integers(1, 6, 3000) if kind == "whole" else random.exponential(size=3000)

    def cost(model):
        fits = (model.fit(X[:3000], y[:3000], w) for w in (None, weight))
        plain, weighted = (
            average_precision_score(y[3000:], f.predict_proba(X[3000:])[:, 1]) for f in fits
        )
        return plain - weighted

    assert cost(SmoothCAWNBClassifier(balance=1)) < cost(LogisticClassifier()) + 0.02


def test_table_of_counts_fits_as_its_cases_do():
    cases = pd.read_parquet(outside("field/wilms.parquet"))[["instit", "histol", "stage", "y"]]
    counted = cases.value_counts().rename("n").reset_index()
    X = counted.drop(columns=["y", "n"])
    plain = SmoothCAWNBClassifier(balance=1).fit(cases.drop(columns="y"), cases.y)
    weighted = SmoothCAWNBClassifier(balance=1).fit(X, counted.y, counted.n)
    np.testing.assert_allclose(weighted.predict_proba(X), plain.predict_proba(X), atol=1e-3)
