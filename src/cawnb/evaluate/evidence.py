"""What one dataset says about each of the paper's claims. docs/statistics.md gives the rules."""

import numpy as np

from cawnb.evaluate.intervals import Jackknife, corrected, difference
from cawnb.evaluate.metrics import METRICS, defined_mean
from cawnb.evaluate.results import Evidence
from cawnb.evaluate.scoring import MethodScores

_PRECISION, _RECALL = METRICS.index("precision"), METRICS.index("recall")


def _precision_gain(path: np.ndarray, curve: np.ndarray) -> float:
    """The mean height of the λ points above the threshold curve; axes (metric, point)."""
    curve = curve[:, ~np.isnan(curve[_PRECISION])]
    if not curve.size:
        return np.nan
    order = np.lexsort([-curve[_PRECISION], curve[_RECALL]])
    recalls, best = np.unique(curve[_RECALL, order], return_index=True)
    matched = np.interp(path[_RECALL], recalls, curve[_PRECISION, order][best])
    return float(defined_mean(path[_PRECISION] - matched))


def _gains(path: np.ndarray, curve: np.ndarray) -> np.ndarray:
    places = np.ndindex(path.shape[2:])
    gains = [_precision_gain(path[..., *place], curve[..., *place]) for place in places]
    return np.reshape(gains, path.shape[2:])


def _rival(own: MethodScores, scores: list[MethodScores]) -> MethodScores | None:
    """The plain naive Bayes with the same bins or, failing that, any."""
    plain = [s for s in scores if s.variant.method == "nb" and s.variant.threshold == 0.5]
    bins = own.variant.learner.preparation
    return min(plain, key=lambda s: s.variant.learner.preparation != bins, default=None)


def gather_evidence(scores: list[MethodScores], thresholds: list[float]) -> list[Evidence]:
    """For each CAWNBλ method, against naive Bayes. Without that in the run there is none."""
    found = []
    for own in scores:
        bayes = _rival(own, scores)
        is_papers = own.variant.method in ("cawnb-cll", "cawnb-mse")
        if bayes is None or not is_papers or own.variant.threshold != 0.5:
            continue
        swept = [i for i, s in enumerate(bayes.settings) if s.headline or s.threshold in thresholds]
        curve = bayes.jackknife[:, swept]
        on_path = [
            i
            for i, s in enumerate(own.settings)
            if isinstance(s.balance, float) and s.balance > 0 and s.threshold == 0.5
        ]
        path = own.jackknife[:, on_path]
        gain = Jackknife(_gains(path.whole, curve.whole), _gains(path.deleted, curve.deleted))
        auc = own.headline[METRICS.index("roc_auc")]
        estimates = {
            "lambda-steers": difference(path[_RECALL, 0], path[_RECALL, -1]),
            "beats-threshold": corrected(gain.value, gain.pseudo_values),
        }
        for claim in ("recall-higher", "f1-higher", "accuracy-close"):
            metric = METRICS.index(claim.partition("-")[0])
            estimates[claim] = difference(own.headline[metric], bayes.headline[metric])
        precision_shift = float(path[_PRECISION, 0].value - path[_PRECISION, -1].value)
        learned = corrected(auc.value, auc.pseudo_values)
        found.append(
            Evidence(own.variant.name, estimates, precision_shift, learned, len(on_path) > 1)
        )
    return found
