"""The evidence on each of the paper's claims, and its verdict. docs/statistics.md has the rules."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from cawnb.analyses.analysis import Analysis, DatasetResult
from cawnb.analyses.gaps import gaps_of
from cawnb.evaluate.intervals import Uncertain, difference, mean_of
from cawnb.evaluate.metrics import PLACE, defined_mean
from cawnb.study.fitted import FittedMethod, FittedStudy

_PRECISION, _RECALL = PLACE["precision"], PLACE["recall"]


def _precision_gain(path: np.ndarray, curve: np.ndarray) -> float:
    """Return the mean precision of the λ points above the threshold curve, at equal recall.

    Both arrays have axes (metric, point).
    """
    curve = curve[:, ~np.isnan(curve[_PRECISION])]
    if not curve.size:
        return np.nan
    # Where several thresholds have the same recall, keep the one with the highest precision.
    order = np.lexsort([-curve[_PRECISION], curve[_RECALL]])
    recalls, best = np.unique(curve[_RECALL, order], return_index=True)
    matched = np.interp(path[_RECALL], recalls, curve[_PRECISION, order][best])
    return float(defined_mean(path[_PRECISION] - matched))


def _precision_gains(path: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """Apply `_precision_gain` along the axes after (metric, point): repeats and deleted folds."""
    places = np.ndindex(path.shape[2:])
    gains = [_precision_gain(path[..., *place], curve[..., *place]) for place in places]
    return np.reshape(gains, path.shape[2:])


@dataclass(frozen=True)
class ClaimEvidence:
    """One method's estimate for each claim. `has_path` says that the grid has a λ inside (0, 1).

    For a mean, `covered` counts by claim the datasets that have an estimate.
    """

    method: str
    estimates: dict[str, Uncertain]
    precision_shift: float
    roc_auc: Uncertain
    has_path: bool
    covered: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Claims(Analysis):
    """The evidence for each CAWNBλ method against naive Bayes, both at a threshold of 0.5."""

    evidence: list[ClaimEvidence]

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self | None:
        scored = [method for method in study.methods.values() if _at_half(method) is not None]
        naive_bayes = [method for method in scored if method.variant.method == "nb"]
        evidence = []
        for method in scored:
            is_weighted = method.variant.method in ("cawnb-cll", "cawnb-mse")
            # With a λ of its own, a method is not trained along the grid.
            if naive_bayes and is_weighted and "lambda" not in method.variant.settings:
                # The one with the same bins, if there is one.
                bins = method.variant.learner.preparation
                bayes = min(naive_bayes, key=lambda each: each.variant.learner.preparation != bins)
                evidence.append(_evidence(method, bayes, study.design.thresholds))
        return cls(evidence) if evidence else None


def _at_half(method: FittedMethod) -> int | None:
    """Return the index of the setting with the headline λ and a threshold of 0.5, if any."""
    wanted = method.settings[method.scores.headline].balance, 0.5
    return next((i for i, setting in enumerate(method.settings) if setting[:2] == wanted), None)


def _evidence(method: FittedMethod, bayes: FittedMethod, thresholds: list[float]) -> ClaimEvidence:
    ours, theirs = (each.scores.jackknife[:, _at_half(each)] for each in (method, bayes))
    swept = [i for i, s in enumerate(bayes.settings) if s.threshold in (0.5, *thresholds)]
    on_path = [
        i
        for i, s in enumerate(method.settings)
        if isinstance(s.balance, float) and s.balance > 0 and s.threshold == 0.5
    ]
    curve, path = bayes.scores.jackknife[:, swept], method.scores.jackknife[:, on_path]
    whole = _precision_gains(path.whole, curve.whole)
    gain = replace(path, whole=whole, deleted=_precision_gains(path.deleted, curve.deleted))
    estimates = {
        "lambda-steers": difference(path[_RECALL, 0], path[_RECALL, -1]),
        "beats-threshold": gain.over_folds(gain.value, gain.pseudo_values),
    }
    for claim in ("recall-higher", "f1-higher", "accuracy-close"):
        metric = PLACE[claim.partition("-")[0]]
        estimates[claim] = difference(ours[metric], theirs[metric])
    precision_shift = float(path[_PRECISION, 0].value - path[_PRECISION, -1].value)
    roc_auc = ours[PLACE["roc_auc"]].estimate()
    return ClaimEvidence(method.variant.name, estimates, precision_shift, roc_auc, len(on_path) > 1)


CLAIMS = {
    "lambda-steers": "λ trades precision for recall, as a threshold does",
    "beats-threshold": "Moving λ beats moving naive Bayes's threshold",
    "recall-higher": "Recall is above naive Bayes's",
    "f1-higher": "F1 is above naive Bayes's",
    "accuracy-close": "Accuracy stays close to naive Bayes's",
}
ACCURACY_TOLERANCE = 0.03
PAPERS_DATASETS = ("breast-cancer", "haberman", "yeast", "hayes-roth")
# The paper argues these from one dataset, and the others from the mean of all.
PAPERS_SCOPE = {"lambda-steers": "yeast", "beats-threshold": "yeast"}


def is_papers(results: list[DatasetResult]) -> bool:
    """Return whether the run repeats the paper's experiment, perhaps with a few additions.

    It must compare CAWNBλ with naive Bayes, and half of its datasets must be the paper's. A single
    one with a goal is a study of that table.
    """
    papers = sum(result.name in PAPERS_DATASETS for result in results)
    is_a_study = len(results) == 1 and results[0].has_goal
    is_complete = all(result.found(Claims) for result in results) and not gaps_of(results)
    return is_complete and 2 * papers >= len(results) and not is_a_study


class Verdict(NamedTuple):
    """The verdict on one claim for one method.

    `dataset` is None for the mean, which covers so many `datasets`.
    """

    claim: str
    dataset: str | None
    method: str
    verdict: str
    estimate: float
    low: float
    high: float
    reason: str
    datasets: int | None


def judge(claim: str, dataset: str | None, evidence: ClaimEvidence, has_learned: bool) -> Verdict:
    """Return whether a claim holds, fails or is inconclusive, with the reason."""
    estimate = evidence.estimates[claim]
    low, high = (float(end) for end in estimate.interval())
    if claim == "accuracy-close":
        holds = low >= -ACCURACY_TOLERANCE and high <= ACCURACY_TOLERANCE
        fails = high < -ACCURACY_TOLERANCE or low > ACCURACY_TOLERANCE
    else:
        holds, fails = low > 0, high <= 0
    if claim == "lambda-steers":
        holds = holds and not evidence.precision_shift >= 0
        fails = fails and evidence.has_path
    if fails:
        verdict = "fails"
    elif holds and has_learned:
        verdict = "holds"
    else:
        verdict = "inconclusive"
    if np.isnan([low, high]).any():
        reason = "a precision or a recall is undefined, so there is no estimate"
    elif holds and not has_learned:
        reason = "the method ranks no better than chance"
    elif claim == "accuracy-close":
        reason = f"the interval lies {'within' if holds else 'outside' if fails else 'across'} ±3"
    elif claim == "lambda-steers" and low > 0:
        reason = "recall rises, " + (
            "and precision falls" if holds else "but precision does not fall"
        )
    elif high <= 0:
        reason = "the interval is not above 0" if fails else "no λ between 0 and 1 was tried"
    else:
        reason = "the interval is above 0" if holds else "the interval includes 0"
    value, datasets = float(estimate.value), evidence.covered.get(claim)
    return Verdict(claim, dataset, evidence.method, verdict, value, low, high, reason, datasets)


def _averaged(by_dataset: list[ClaimEvidence]) -> ClaimEvidence:
    """Return one method's evidence, averaged over the datasets that have an estimate."""
    estimates, covered = {}, {}
    for claim in CLAIMS:
        each = [evidence.estimates[claim] for evidence in by_dataset]
        defined = [estimate for estimate in each if np.isfinite(estimate.interval()).all()]
        estimates[claim], covered[claim] = mean_of(defined or each), len(defined)
    return ClaimEvidence(
        by_dataset[0].method,
        estimates,
        float(defined_mean(np.array([evidence.precision_shift for evidence in by_dataset]))),
        mean_of([evidence.roc_auc for evidence in by_dataset]),
        all(evidence.has_path for evidence in by_dataset),
        covered,
    )


def verdicts(results: list[DatasetResult]) -> list[Verdict]:
    """Return all verdicts: at the paper's scope first, then the other means, then by dataset."""
    on_datasets = [
        (result.name, evidence, result.has_learned(evidence.method))
        for result in results
        if (claims := result.found(Claims))
        for evidence in claims.evidence
    ]
    cases: list[tuple[str | None, ClaimEvidence, bool]] = []
    for method in dict.fromkeys(evidence.method for _, evidence, _ in on_datasets):
        own = [case for case in on_datasets if case[1].method == method]
        mean = _averaged([evidence for _, evidence, _ in own])
        has_learned = any(learned for *_, learned in own) and mean.roc_auc.interval()[0] > 0.5
        cases.append((None, mean, bool(has_learned)))
    cases += on_datasets
    all_verdicts = [judge(claim, *case) for claim in CLAIMS for case in cases]
    scopes = [None, *(result.name for result in results)]

    def sort_key(verdict: Verdict) -> int:
        if verdict.dataset == PAPERS_SCOPE.get(verdict.claim):
            return -1
        return scopes.index(verdict.dataset)

    return sorted(all_verdicts, key=sort_key)
