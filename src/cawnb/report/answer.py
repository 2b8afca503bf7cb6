"""The answer for one dataset, in plain words and as a row of answer.csv."""

import math
from collections.abc import Iterator
from typing import Any

from cawnb.errors import listing
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.subgroups import Subgroup, clear_gaps
from cawnb.learners.methods import Variant
from cawnb.report.paper_tables import percent
from cawnb.storage import file_name
from cawnb.study.results import DatasetResult, Estimate
from cawnb.study.selection import (
    Answer,
    answer_of,
    best_variant,
    floor_miss,
    has_too_few_folds,
    is_at_chance,
    merit,
)

_BASELINES = {
    "nobody": "flagging nobody",
    "everybody": "flagging everybody",
    "random": "picking rows at random",
    "constant": "giving every row the same probability",
}


def model_path(result: DatasetResult, variant: Variant) -> str:
    return f"models/{file_name(result.name)}/{file_name(variant.name)}.json"


def answer_row(result: DatasetResult) -> list[Any]:
    """After the dataset's name."""
    found = answer_of(result)
    score, model = found.score, found.saved and model_path(result, found.saved)
    named = [found.best.name, str(result.goal), found.basis]
    return [*named, score.value, score.low, score.high, *found.baselines[0], model]


def subgroups_of(result: DatasetResult) -> list[Subgroup]:
    """Of the recommended method, on the rows that the answer goes by."""
    name = best_variant(result).name
    return result.holdout[name].subgroups if result.holdout else result.subgroups[name]


def warnings_of(result: DatasetResult) -> list[str]:
    return [*result.warnings, *clear_gaps(subgroups_of(result))]


def count_text(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def score_text(goal: Goal, score: float) -> str:
    """A loss is given as it is, and anything else in percent."""
    if goal.direction > 0 or math.isnan(score):
        return percent(score)
    return f"{score:.3g}" if abs(score) < 999 else f"{score:,.0f}"


def _figure(goal: Goal, score: float) -> str:
    return score_text(goal, score) + ("%" if goal.direction > 0 else "")


def _with_interval(goal: Goal, score: Estimate) -> str:
    unit = " false alarms" if goal.kind == "cost" and not goal.column else ""
    low, high = (score_text(goal, end) for end in (score.low, score.high))
    return f"{_figure(goal, score.value)}{unit} (95% interval {low} to {high})"


def _named(result: DatasetResult, variant: Variant) -> str:
    balance = result.headline(variant.name).setting.balance
    return f"{variant.title} at λ = {balance:g}" if isinstance(balance, float) else variant.title


def _verdict(result: DatasetResult, found: Answer) -> str:
    """One sentence that is safe to read alone."""
    goal, name, baseline = result.goal, _named(result, found.best), found.baselines[0]
    figure = _with_interval(goal, found.score)
    if found.basis == "test":
        verdict = f"On the test file, {name} has {goal.title} {figure}"
    else:
        when = " on later periods" if found.basis == "time" else ""
        praise = "the lowest" if goal.direction < 0 else "the best"
        has = (
            f"{praise} {goal.title}{when}:"
            if len(result.variants) > 1
            else f"{goal.title}{when} of"
        )
        verdict = f"{name} has {has} {figure}"
    doubts = []
    if found.basis == "test" and _is_clear_drop(goal, found):
        doubts.append(
            f"is clearly worse than cross-validation's {_figure(goal, found.expected.value)}"
        )
    if _misses_floor(result, found):
        reached = percent(found.summary.metrics[goal.kind].value)
        doubts.append(f"misses the floor, with {goal.kind} of {reached}% for {100 * goal.value:g}%")
    if result.breaks_directions(found.best.name):
        doubts.append("does not keep to the declared directions")
    if not goal.direction * (found.score.value - baseline.score) > 1e-12:
        doubts.append(
            f"does not beat {_BASELINES[baseline.name]} ({_figure(goal, baseline.score)})"
        )
    if math.isnan(found.score.value):
        return f"{name} was chosen, but its {goal.title} is undefined on these rows."
    verdict += f", which {' and '.join(doubts)}" if doubts else ""
    if has_too_few_folds(result, found.best.name) and found.basis != "test":
        verdict += (
            f"; but with {result.folds}, there are too few folds to tell whether it beats chance"
        )
    warning = "; see the warning" if doubts else "; but see the warning"
    return verdict + (warning if warnings_of(result) else "") + "."


def _is_clear_drop(goal: Goal, found: Answer) -> bool:
    """The gap exceeds the two intervals' arms towards each other, as for independent estimates."""
    worse, better = (found.score, found.expected)[:: goal.direction]
    return better.value - worse.value > math.hypot(
        worse.high - worse.value, better.value - better.low
    )


def _misses_floor(result: DatasetResult, found: Answer) -> bool:
    if found.basis != "test":
        return floor_miss(result, found.best.name) > 0
    goal = result.goal
    return goal.is_floor and not found.summary.metrics[goal.kind].value >= goal.value - 1e-12


def _consequences(result: DatasetResult, found: Answer) -> Iterator[str]:
    goal, metrics, (tp, fp, fn, tn) = result.goal, found.summary.metrics, found.summary.counts
    yield (
        f"It catches {tp:,.0f} of the {tp + fn:,.0f} positives "
        f"({percent(metrics['recall'].value)}%), with {fp:,.0f} false alarms "
        f"among {fp + tn:,.0f} negatives."
    )
    if tp + fp > 0:
        yield f"{percent(metrics['precision'].value)}% of its alarms are right."
    if goal.kind == "top":
        yield f"It flags {(tp + fp) / (tp + fp + fn + tn):.1%} of the rows."
    scores = (f"{_BASELINES[b.name]} scores {_figure(goal, b.score)}" for b in found.baselines)
    baseline = found.baselines[0].score
    is_ahead = goal.direction * (found.score.value - baseline) > 0
    doubt = "; its interval does not rule out being no better"
    is_close = is_ahead and found.score.low <= baseline <= found.score.high
    yield f"Without a model, {' and '.join(scores)}{doubt if is_close else ''}."
    if goal.is_floor:
        attained, reached = result.attained[found.best.name], result.headline(found.best.name)
        yield (
            f"The floor, {goal.floor_text}, held on {attained.floor_held} of {attained.folds} "
            f"unseen folds; over all of them {goal.kind} was "
            f"{percent(reached.metrics[goal.kind].value)}%."
        )


def _basis(result: DatasetResult, found: Answer) -> Iterator[str]:
    goal, name = result.goal, found.best.name
    plain = _figure(goal, result.attained[name].score)
    if found.basis == "test":
        yield f"Cross-validation chose it, and expected {_with_interval(goal, found.expected)}."
        ahead = max(result.variants, key=lambda v: _on_test(result, v.name))
        if _on_test(result, ahead.name) > _on_test(result, name):
            score = _figure(goal, result.holdout[ahead.name].score.value)
            yield f"{ahead.title} scores {score} on the test file, which is not used to choose."
    if plain != _figure(goal, found.expected.value):
        yield f"The tables show {plain}, before allowing for its being the best of several."
    if periods := [p for p in result.periods if p.method == name and not math.isnan(p.score)]:
        scores, last = sorted(period.score for period in periods), periods[-1]
        yield (
            f"By period it ranges from {score_text(goal, scores[0])} to "
            f"{_figure(goal, scores[-1])}, and is {_figure(goal, last.score)} in the latest, "
            f"from {last.start}."
        )


def _on_test(result: DatasetResult, method: str) -> float:
    score = result.holdout[method].score.value
    return -math.inf if math.isnan(score) else result.goal.direction * score


def _passed_over(result: DatasetResult, variant: Variant) -> str:
    goal, metrics = result.goal, result.headline(variant.name).metrics
    if is_at_chance(result, variant.name):
        auc = metrics["roc_auc"]
        reason = (
            f"it ranks rows no better than chance might (ROC AUC {auc.low:.2f} to {auc.high:.2f})"
        )
    elif result.breaks_directions(variant.name):
        reason = "it cannot keep to the declared directions"
    else:
        reason = (
            f"it clearly misses the floor, with {goal.kind} of {percent(metrics[goal.kind].value)}%"
        )
    score = _figure(goal, result.attained[variant.name].score)
    return f"{variant.title} scores {score}, but was passed over: {reason}."


def _rivals(result: DatasetResult, best: Variant) -> Iterator[str]:
    goal, variants = result.goal, {variant.name: variant for variant in result.variants}
    groups: dict[str, list[tuple[float, str]]] = {
        "Its lead is not proven over": [],
        "Its lead is likely, but could be luck among so many comparisons, over": [],
        "It is clearly ahead of": [],
    }
    unproven, likely, clear = groups.values()
    for pair in result.comparisons:
        if pair.metric != (goal.metric or "score") or best.name not in (pair.method, pair.baseline):
            continue
        sign = goal.direction * (1 if pair.method == best.name else -1)
        other = variants[pair.baseline if pair.method == best.name else pair.method]
        if merit(result, other.name) > merit(result, best.name):
            yield _passed_over(result, other)
            continue
        low, high = (
            score_text(goal, end + 0) for end in sorted([sign * pair.low, sign * pair.high])
        )
        gap = score_text(goal, abs(pair.difference))
        group = clear if pair.p_value < 0.05 else likely if pair.p_unadjusted < 0.05 else unproven
        interval = f"{low} to {high}".replace("-", "−")
        group.append((abs(pair.difference), f"{other.title} (by {gap}; {interval})"))
    for words, gaps in groups.items():
        if gaps:
            yield f"{words} {listing((text for _, text in sorted(gaps)), 30)}."


def _fairness(result: DatasetResult) -> Iterator[str]:
    if not result.attained_own:
        yield (
            "This compares fixed settings. To have every method pursue one goal, set "
            "`lambda: auto` or a `scoring`."
        )
        return
    apart = []
    for variant in result.variants:
        balance = result.headline(variant.name).setting.balance
        is_tuned = "auto" in (balance, variant.threshold) or result.goal.is_threshold_free
        if not is_tuned or variant.goal != result.goal:
            apart.append(variant.title)
    if apart:
        yield f"These are held to a threshold or a goal of their own: {listing(apart)}."


def answer(result: DatasetResult) -> list[str]:
    """The first sentence is the verdict."""
    found = answer_of(result)
    holdout = result.holdout.get(found.best.name)
    has_test_skill = holdout and holdout.headline.metrics["roc_auc"].low > 0.5
    if is_at_chance(result, found.best.name) and not has_test_skill:
        return [
            "Nothing was learned.",
            "No method's 95% interval for ROC AUC lies above 0.5, which is chance. Any gain in "
            "recall or F1 comes from calling more rows positive, and no claim holds.",
        ]
    sentences = [_verdict(result, found), *_consequences(result, found), *_basis(result, found)]
    sentences += [*_rivals(result, found.best), *_fairness(result)]
    if found.saved and found.saved != found.best:
        score = _figure(result.goal, result.attained[found.saved.name].score)
        sentences.append(
            f"{found.best.title} cannot be saved, so best.json is {found.saved.title}, "
            f"which scores {score} in cross-validation."
        )
    return sentences
