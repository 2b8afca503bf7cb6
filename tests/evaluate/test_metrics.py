import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from cawnb.evaluate.metrics import METRICS, metrics_of, tally
from cawnb.evaluate.predictions import Predictions
from cawnb.table.sample import Sample


def measure(probability, label, weight):
    p, label, weight = map(np.array, (probability, label, weight))
    tallies = tally([Predictions(p, p / 2, p >= 0.5, np.array(0.5))], Sample((), label, weight))
    found = zip(METRICS.items(), metrics_of(tallies)[:, 0], strict=True)
    return {name: value for (name, metric), value in found if not metric.of_fit}


@given(st.integers(0, 10**6))
def test_metrics_agree_with_scikit_learns(seed):
    random = np.random.default_rng(seed)
    y, weight = np.arange(60) % 3 == 0, random.uniform(0.1, 3, 60)
    p = np.round(random.random(60), 1)
    called, weighted = p >= 0.5, {"sample_weight": weight}
    precision = metrics.precision_score(y, called, **weighted)
    recall = metrics.recall_score(y, called, **weighted)
    specificity = metrics.recall_score(~y, ~called, **weighted)
    expected = {
        "accuracy": metrics.accuracy_score(y, called, **weighted),
        "precision": precision,
        "recall": recall,
        "specificity": specificity,
        "f1": metrics.f1_score(y, called, **weighted),
        "g_measure": np.sqrt(precision * recall),
        "g_mean": np.sqrt(recall * specificity),
        "mcc": metrics.matthews_corrcoef(y, called, **weighted),
        "average_precision": metrics.average_precision_score(y, p, **weighted),
        "roc_auc": metrics.roc_auc_score(y, p, **weighted),
        "brier": metrics.brier_score_loss(y, p, **weighted),
        "log_loss": metrics.log_loss(y, p, **weighted),
        "calibrated_brier": metrics.brier_score_loss(y, p / 2, **weighted),
        "calibrated_log_loss": metrics.log_loss(y, p / 2, **weighted),
    }
    assert measure(p, y, weight) == pytest.approx(expected)


def test_with_no_positive_prediction_precision_is_undefined_and_f1_is_zero():
    found = measure([0.1, 0.2], [True, False], [1.0, 1.0])
    assert np.isnan(found["precision"])
    assert found["f1"] == 0
