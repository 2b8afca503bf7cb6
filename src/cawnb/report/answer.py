"""The answer for one dataset, in plain words."""

import numpy as np

from cawnb.errors import listing
from cawnb.evaluate.results import DatasetResult, shared_goal
from cawnb.models.decision.goals import Goal
from cawnb.models.methods import Variant
from cawnb.report.paper_tables import percent


def count_text(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def _achieved(result: DatasetResult, variant: Variant) -> tuple[float, float, float]:
    """What the dataset's goal measures, with its interval."""
    if shared_goal(result.variants):
        return result.attained[variant.name][1:4]
    f1 = result.headline(variant.name).metrics["f1"]
    return f1.value, f1.low, f1.high


def _merit(result: DatasetResult, variant: Variant) -> tuple[bool, float, float]:
    """Methods that aim at a floor land on either side of it, so only a clear miss counts."""
    goal, miss = result.goal, 0.0
    if goal.is_floor:
        miss = max(
            goal.value - np.nan_to_num(result.headline(variant.name).metrics[goal.kind].high), 0
        )
    score = goal.direction * float(np.nan_to_num(_achieved(result, variant)[0]))
    return result.has_learned(variant.name), -miss, round(score, 10)


def best_variant(result: DatasetResult, among: list[Variant] | None = None) -> Variant:
    """By the goal, among the methods that learned something. A tie goes to the one listed first."""
    return max(among or result.variants, key=lambda variant: _merit(result, variant))


def score_text(goal: Goal, score: float) -> str:
    return f"{score:.3g}" if goal.kind == "cost" else percent(score)


def _verdict(result: DatasetResult, best: Variant) -> str:
    goal = result.goal
    value, low, high = (score_text(goal, number) for number in _achieved(result, best))
    praise, unit = ("lowest", " false alarms") if goal.kind == "cost" else ("best", "%")
    verdict = (
        f"{best.title} has the {praise} {goal.title}{_setting_text(result, best)}: "
        f"{value}{unit} (95% interval {low} to {high})."
    )
    if not goal.is_floor:
        return verdict
    attained, reached = result.attained[best.name], result.headline(best.name).metrics[goal.kind]
    if _merit(result, best)[1] < 0:
        verdict = f"No method keeps the floor. {best.title} is nearest, at {value}% {goal.title}."
    return (
        f"{verdict} The floor, {goal.floor_text}, held on {attained.floor_held} of "
        f"{attained.folds} unseen folds; over all of them {goal.kind} was "
        f"{percent(reached.value)}%."
    )


def _setting_text(result: DatasetResult, variant: Variant) -> str:
    balance = result.headline(variant.name).setting.balance
    if balance != "auto":
        return "" if balance is None else f" at λ = {balance:g}"
    return f", with λ chosen in each fold (median {result.usual_balance(variant.name):g})"


def answer(result: DatasetResult) -> list[str]:
    """The first sentence is the verdict."""
    best = best_variant(result)
    summary = result.headline(best.name)
    if not result.has_learned(best.name):
        return [
            "Nothing was learned.",
            "No method's 95% interval for ROC AUC lies above 0.5, which is chance. Any gain in "
            "recall or F1 comes from calling more rows positive, and no claim holds.",
        ]
    recall, precision = summary.metrics["recall"], summary.metrics["precision"]
    tp, fp, fn, tn = summary.counts
    sentences = [
        _verdict(result, best),
        f"It catches {tp:,.0f} of the {tp + fn:,.0f} positives ({percent(recall.value)}%), at a "
        f"cost of {fp:,.0f} false alarms among {fp + tn:,.0f} negatives."
        + f" {percent(precision.value)}% of its alarms are right."
        * (tp + fp > 0),
    ]
    variants = {variant.name: variant for variant in result.variants}
    metric = "score" if shared_goal(result.variants) else "f1"
    alike: list[str] = []
    behind: list[str] = []
    for pair in result.comparisons:
        if pair.metric == metric and best.name in (pair.method, pair.baseline):
            other = variants[pair.baseline if pair.method == best.name else pair.method]
            ours, theirs = _merit(result, best), _merit(result, other)
            is_behind = theirs[1] < ours[1] == 0 or (pair.p_value < 0.05 and theirs[2] < ours[2])
            (behind if is_behind else alike).append(other.title)
    if alike and not behind:
        sentences.append("No other method can be told apart from it.")
    elif alike:
        sentences.append(f"These cannot be told apart from it: {listing(alike, 30)}.")
    if behind:
        sentences.append(f"It is clearly ahead of: {listing(behind, 30)}.")
    return sentences
