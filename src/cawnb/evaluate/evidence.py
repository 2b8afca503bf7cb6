"""What one dataset says about each of the paper's claims. docs/statistics.md gives the rules."""

import numpy as np

from cawnb.evaluate.intervals import Jackknife, difference, nadeau_bengio
from cawnb.evaluate.metrics import PLACE, defined_mean
from cawnb.evaluate.results import Evidence
from cawnb.evaluate.scoring import MethodScores

_PRECISION, _RECALL = PLACE["precision"], PLACE["recall"]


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


def _rival(method: MethodScores, scores: list[MethodScores]) -> MethodScores | None:
    """The plain naive Bayes with the same bins or, failing that, any."""
    plain = [s for s in scores if s.variant.method == "nb" and s.variant.threshold == 0.5]
    bins = method.variant.learner.preparation
    return min(plain, key=lambda s: s.variant.learner.preparation != bins, default=None)


def gather_evidence(scores: list[MethodScores], thresholds: list[float]) -> list[Evidence]:
    """For each CAWNBλ method, against naive Bayes. Without that in the run there is none."""
    found = []
    for method in scores:
        bayes = _rival(method, scores)
        is_papers = method.variant.method in ("cawnb-cll", "cawnb-mse")
        if bayes is None or not is_papers or method.variant.threshold != 0.5:
            continue
        swept = [i for i, s in enumerate(bayes.settings) if s.headline or s.threshold in thresholds]
        curve = bayes.jackknife[:, swept]
        on_path = [
            i
            for i, s in enumerate(method.settings)
            if isinstance(s.balance, float) and s.balance > 0 and s.threshold == 0.5
        ]
        path = method.jackknife[:, on_path]
        gain = Jackknife(_gains(path.whole, curve.whole), _gains(path.deleted, curve.deleted))
        auc = method.headline[PLACE["roc_auc"]]
        estimates = {
            "lambda-steers": difference(path[_RECALL, 0], path[_RECALL, -1]),
            "beats-threshold": nadeau_bengio(gain.value, gain.pseudo_values),
        }
        for claim in ("recall-higher", "f1-higher", "accuracy-close"):
            metric = PLACE[claim.partition("-")[0]]
            estimates[claim] = difference(method.headline[metric], bayes.headline[metric])
        precision_shift = float(path[_PRECISION, 0].value - path[_PRECISION, -1].value)
        learned = nadeau_bengio(auc.value, auc.pseudo_values)
        found.append(
            Evidence(method.variant.name, estimates, precision_shift, learned, len(on_path) > 1)
        )
    return found
