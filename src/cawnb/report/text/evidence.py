"""The sentences that say what the recommended method achieves, and what that rests on."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.cards import Cards
from cawnb.analyses.holdout import Holdout
from cawnb.analyses.named_folds import NamedFolds
from cawnb.analyses.trust import Trust
from cawnb.errors import counted, listing, percent, quoted
from cawnb.evaluate.intervals import Estimate
from cawnb.evaluate.recalibration import RiskRange
from cawnb.learners.methods import Variant
from cawnb.report.text.formatting import (
    capacity_words,
    count_text,
    decimals,
    figure,
    interval_text,
    promise_text,
    score_text,
    with_interval,
)
from cawnb.study.results import Attainment
from cawnb.study.selection import (
    TIED,
    Answer,
    best_variant,
    is_at_chance,
    merit,
)

BASELINES = {
    "nobody": "flagging nobody",
    "everybody": "flagging everybody",
    "random": "picking rows at random",
    "constant": "giving every row the same probability",
}
MOST_TIES_NAMED = 2


def _title_with_lambda(result: DatasetResult, variant: Variant) -> str:
    """Return the method's title, followed by its λ if that is fixed."""
    balance = result.headline(variant.name).setting.balance
    return f"{variant.title} at λ = {balance:g}" if isinstance(balance, float) else variant.title


def _claim(result: DatasetResult, answer: Answer) -> str:
    """Return the main clause of the verdict: the best method, its score and any ties."""
    goal, name = result.goal, _title_with_lambda(result, answer.best)
    score = with_interval(goal, answer.score)
    if answer.basis == "test":
        return f"On the test file, {name} has {goal.title} {score}"
    measure = goal.title + (" on later periods" if answer.basis == "time" else "")
    superlative = "the lowest" if goal.direction < 0 else "the best"
    others = answer.ranking[1:]
    is_outscored = any(
        merit(result, other.variant.name) > merit(result, answer.best.name) for other in others
    )
    if not others or is_outscored:
        return f"{name} can be expected to have {measure} of {score}"
    name = f"Of the new models, {name}" if result.description.incumbent else name
    if tied := [other.variant.title for other in others if other.proof == TIED]:
        tied_text = (
            " and ".join(tied) if len(tied) <= MOST_TIES_NAMED else f"{len(tied)} other methods"
        )
        return f"{name} ties with {tied_text} for {superlative} {measure}: expect {score}"
    return f"{name} has {superlative} {measure}: expect {score}"


def reservations(result: DatasetResult, answer: Answer) -> Iterator[str]:
    """Yield each way in which the best method falls short, as a clause to follow "which"."""
    goal, advantage = result.goal, answer.advantage
    if answer.is_clear_drop:
        yield f"is clearly worse than cross-validation's {figure(goal, answer.expected.value)}"
    if answer.misses_constraint:
        reached = percent(answer.evaluation.headline.metrics[goal.kind].value)
        yield f"misses the minimum {goal.kind} of {100 * goal.value:g}%, with {reached}%"
    if result.breaks_directions(answer.best.name):
        yield "does not keep to the declared directions"
    if not advantage.is_ahead:
        name, score = advantage.baseline
        yield f"does not beat {BASELINES[name]} ({figure(goal, score)})"


def verdict(result: DatasetResult) -> str:
    """Return the best method's score and its reservations, in a sentence that can stand alone."""
    if result.answer.has_learned_nothing:
        return "Nothing was learned."
    answer, goal = result.answer, result.goal
    if math.isnan(answer.score.value):
        name = _title_with_lambda(result, answer.best)
        return f"{name} was chosen, but its {goal.title} is undefined on these rows."
    sentence = _claim(result, answer)
    shortfalls = " and ".join(reservations(result, answer))
    if shortfalls:
        sentence += f", which {shortfalls}"
    if answer.has_too_few_folds:
        sentence += "; but it has too few folds to tell whether it beats chance"
    holdout = result.found(Holdout)
    if new_rows := holdout and holdout.scores.get((answer.best.name, "new")):
        score = (
            "undefined" if math.isnan(new_rows.score.value) else with_interval(goal, new_rows.score)
        )
        rows = counted(new_rows.rows, "row")
        sentence += f"; on the {rows} {_new_rows_phrase(result)} alone, it is {score}"
    if result.notes_with("warning"):
        sentence += "; see the warning" if shortfalls or new_rows else "; but see the warning"
    return sentence + "."


def _new_rows_phrase(result: DatasetResult) -> str:
    """Return the phrase that says what makes the test file's new rows new."""
    description = result.description
    if description.column_for("group") and description.column_for("time"):
        return "of new groups dated after training"
    return "of new groups" if description.column_for("group") else "dated after training"


def cases_caught(result: DatasetResult) -> str:
    """Say how many positives the best method catches, and how many false alarms it raises."""
    headline = result.answer.evaluation.headline
    tp, fp, fn, tn = headline.counts
    is_average = result.repeats > 1 and not result.has_test
    subject = "On average it" if is_average else "It"
    if result.description.incumbent:
        # Beside an incumbent, "it" could be either.
        subject = ("On average " if is_average else "") + result.answer.best.title
    about = "an estimated " if result.description.schema.horizon else ""
    return (
        f"{subject} catches {about}{count_text(tp)} of the {count_text(tp + fn)} positives "
        f"({percent(headline.metrics['recall'].value)}%), with {counted(round(fp), 'false alarm')} "
        f"among {count_text(fp + tn)} negatives."
    )


def saved_instead(result: DatasetResult) -> Iterator[str]:
    """Describe the model in best.json, if the best method cannot be saved."""
    answer, goal = result.answer, result.goal
    if answer.saved and answer.saved != answer.best:
        saved = result.evaluation(answer.saved.name)
        caught, false_alarms, _, _ = map(count_text, saved.headline.counts)
        yield (
            f"{answer.best.title} cannot be saved, so best.json is {answer.saved.title}. That has "
            f"{goal.title} of {with_interval(goal, saved.score)}, and catches {caught} positives "
            f"with {false_alarms} false alarms."
        )


def consequences(result: DatasetResult) -> Iterator[str]:
    """Yield the best method's precision, the no-model baselines and the details of the goal."""
    if result.answer.has_learned_nothing:
        yield (
            "No method's 95% interval for ROC AUC lies above 50%, which is chance. Any gain in "
            "recall or F1 comes from flagging more rows."
        )
        return
    answer, goal = result.answer, result.goal
    headline, baselines = answer.evaluation.headline, result.baselines
    tp, fp, _, _ = headline.counts
    # These goals already report precision, with its interval.
    if tp + fp > 0 and goal.kind not in ("top", "recall", "precision"):
        precision = percent(headline.metrics["precision"].value)
        yield f"Its precision is {precision}%: that proportion of its alarms are right."
    scores = (f"{BASELINES[b.name]} scores {figure(goal, b.score)}" for b in baselines)
    yield f"Without a model, {' and '.join(scores)}."
    if goal.is_constraint:
        yield from about_the_minimum(result, answer)
    if goal.column:
        yield from about_the_costs(result, answer)


def _basis(result: DatasetResult, answer: Answer) -> Iterator[str]:
    """Say which rows the estimate rests on, and how it was corrected."""
    goal, name = result.goal, answer.best.name
    if answer.basis == "test":
        yield f"Cross-validation chose it, and expected {with_interval(goal, answer.expected)}."
        test_best = max(result.variants, key=lambda v: _test_sort_key(result, v.name))
        if _test_sort_key(result, test_best.name) > _test_sort_key(result, name):
            score = figure(goal, result.evaluation(test_best.name).score.value)
            yield f"{test_best.title} scores {score} on the test file, which is not used to choose."
        yield from capacity_words(goal, "the test file")
    measured = result.cross_validated(name).score
    if with_interval(goal, measured) != with_interval(goal, answer.expected):
        yield (
            f"The cross-validated estimate is corrected for selection bias: the best of "
            f"{len(result.variants)} methods does better in the comparison than on new data."
        )


def _test_sort_key(result: DatasetResult, method: str) -> float:
    """Return a sort key for the test score: higher is better, and undefined is worst."""
    score = result.evaluation(method).score.value
    return -math.inf if math.isnan(score) else result.goal.direction * score


def _range_over_folds(result: DatasetResult, method: str) -> Iterator[str]:
    """Yield the range of the method's score over named folds or periods, if there are any."""
    goal, named = result.goal, result.found(NamedFolds)
    folds = named.by_method[method] if named else []
    if scores := sorted(fold.score.value for fold in folds if not math.isnan(fold.score.value)):
        span = f"it ranges from {score_text(goal, scores[0])} to {figure(goal, scores[-1])}"
        if not result.is_by_time:
            yield f"By {result.description.column_for('fold')} {span}."
            return
        last = folds[-1].score.value
        latest = "undefined" if math.isnan(last) else figure(goal, last)
        yield f"By period {span}, and is {latest} in the latest, from {folds[-1].names[0]}."


def _comparability(result: DatasetResult) -> Iterator[str]:
    """Yield a caveat if the methods were not all tuned for the same goal."""
    if not result.has_goal:
        yield (
            "This compares fixed settings. To have every method pursue one goal, set "
            "`lambda: auto` or a `scoring`."
        )
        return
    untuned_titles = []
    for variant in result.variants:
        balance = result.headline(variant.name).setting.balance
        is_tuned = "auto" in (balance, variant.threshold) or result.goal.is_threshold_free
        if not is_tuned or variant.goal != result.goal:
            untuned_titles.append(variant.title)
    if untuned_titles:
        yield f"These are held to a threshold or a goal of their own: {listing(untuned_titles)}."


def background(result: DatasetResult) -> Iterator[str]:
    """Yield how the answer was reached, and what else bears on it."""
    if result.answer.has_learned_nothing:
        return
    answer = result.answer
    yield from _basis(result, answer)
    yield from _range_over_folds(result, answer.best.name)
    yield from passed_over(result)
    yield from _comparability(result)


def _attainment_with_margin(result: DatasetResult, answer: Answer) -> Attainment | None:
    """Return what the best method attained, if it keeps the study's minimum with a margin."""
    attained = result.methods[answer.best.name].attained
    if attained is None or attained.score_without_margin is None or answer.best.goal != result.goal:
        return None
    return attained


def promise(result: DatasetResult, answer: Answer) -> Iterator[str]:
    """Say which minimum recall or precision the best method can promise, if the goal has one."""
    goal, final = result.goal, result.methods[answer.best.name].final
    if not (attained := _attainment_with_margin(result, answer)):
        return
    # A method without a saved model has the mean of its folds' promises.
    promised = final.final.rule.promised if final else attained.promised
    if promised is None:
        return
    if promised < goal.value - 1e-9:
        cause = "There are too few positives" if goal.kind == "recall" else "No threshold is able"
        yield (
            f"{cause} to promise {goal.constraint_text}, so its threshold is set for the most "
            f"that can be promised: {promise_text(goal, promised)}."
        )
    else:
        yield f"Its threshold is set to keep {promise_text(goal, goal.value)} on new cases."


def about_the_minimum(result: DatasetResult, answer: Answer) -> Iterator[str]:
    """Give the constrained metric, and what its safety margin costs."""
    goal = result.goal
    reached = answer.evaluation.headline.metrics[goal.kind]
    if reached.value >= 0:
        yield (
            f"The model's measured {goal.kind} is {percent(reached.value)}% "
            f"(95% interval {percent(reached.low)} to "
            f"{percent(reached.high)})."
        )
    attained = _attainment_with_margin(result, answer)
    if attained is None or attained.score_without_margin is None:
        return
    if (cost := attained.score_without_margin - attained.score) > 0:
        yield (
            f"The threshold's safety margin costs {percent(cost)} percentage points of "
            f"{goal.title} in cross-validation."
        )
    if result.is_by_time:
        yield "The promise assumes no drift: that later cases are like the earlier ones."


def about_the_costs(result: DatasetResult, answer: Answer) -> Iterator[str]:
    """Give the total cost under `cost=<column>`, and say how the amounts enter the decisions."""
    rows, column = sum(answer.evaluation.headline.counts), quoted(result.goal.column)
    baseline = result.baselines[0]
    yield (
        f"Its total cost on these rows is {rows * answer.score.value:,.0f}, against "
        f"{rows * baseline.score:,.0f} for flagging {baseline.name}."
    )
    if answer.best.threshold != "auto":
        return
    if result.are_amounts_known:
        yield f"It flags a case where risk × {column} exceeds 1 − risk."
    else:
        yield (
            f"It uses one threshold for every amount, because {column} is taken to be unknown at "
            "prediction time. To decide case by case, give it for every row as a numeric attribute."
        )


def why_not_the_top(result: DatasetResult) -> Iterator[str]:
    """Say why the method with the highest score is not recommended, if it is not."""
    answer, top = result.answer, best_variant(result)
    if answer.favourite is None or merit(result, top.name) <= merit(result, answer.best.name):
        return
    score = figure(result.goal, result.cross_validated(top.name).score.value)
    lead = f"{top.title} scores {score} in cross-validation, but that lead could well be chance"
    if answer.best == answer.favourite:
        yield f"{lead}. {answer.best.title} is strong on most tables, and nothing clearly beats it."
    else:
        yield f"{lead}. {answer.best.title} clearly beats the default, {answer.favourite.title}."


def passed_over(result: DatasetResult) -> Iterator[str]:
    """Yield why each method that scores at least as well as the recommended one was not chosen."""
    goal = result.goal
    for variant in (each.variant for each in result.answer.ranking if each.proof == "passed over"):
        metrics = result.headline(variant.name).metrics
        if is_at_chance(result, variant.name):
            auc = metrics["roc_auc"]
            interval = f"{percent(auc.low)} to {percent(auc.high)}"
            reason = f"it ranks rows no better than chance might (ROC AUC {interval})"
        elif result.breaks_directions(variant.name):
            reason = "it cannot keep to the declared directions"
        else:
            reached = percent(metrics[goal.kind].value)
            reason = f"it clearly misses the minimum {goal.kind}, with {reached}%"
        score = figure(goal, result.cross_validated(variant.name).score.value)
        yield f"{variant.title} scores {score}, but was passed over: {reason}."


def price_of_a_card(result: DatasetResult, cards: Cards, method: str) -> str:
    """Say how much of the score is lost by using this points card instead of the best method."""
    goal, best = result.goal, result.answer.best
    card = "A points card" if len(cards.by_method) == 1 else f"The card {result.title_of(method)}"
    card += f" of {counted(len(cards.by_method[method].lines), 'line')}"
    if method == best.name:
        return f"{card} loses nothing here: it is the recommended model."
    words = f"{card} is an alternative to {best.title}"
    ranked = next(each for each in result.answer.ranking if each.variant.name == method)
    if difference := ranked.behind:
        unit = " percentage points" if goal.direction > 0 else ""
        verb = "loses"
        if difference.value < 0:
            verb, (value, sd, low, high) = "gains", difference
            difference = Estimate(-value, sd, -high, -low)
        words += f". In cross-validated {goal.title} it {verb} "
        words += f"{score_text(goal, difference.value)}{unit}"
        words += f" (95% interval {interval_text(goal, difference)})"
    if result.has_test:
        card_score, best_score = (
            figure(goal, result.evaluation(name).score.value) for name in (method, best.name)
        )
        words += f". On the test file it has {card_score}, against {best_score}"
    return f"{words}."


class Judgement(NamedTuple):
    """A short `verdict`, and the evidence for it in `grounds`."""

    verdict: str
    grounds: str


def _estimate_text(estimate: Estimate) -> str:
    """Format an estimate and its interval to two decimal places."""
    value, low, high = (decimals(x, 2) for x in (estimate.value, estimate.low, estimate.high))
    return f"{value} ({low} to {high})"


def _range_words(worst: RiskRange) -> str:
    """Give the expected and observed positives in the worst calibrated range of risks."""
    low, high = (f"{100 * risk:g}%" for risk in (worst.low, worst.high))
    span = f"below {high}" if worst.low == 0 else f"of {low} to {high}"
    return (
        f"rows with a risk {span} should hold {worst.expected:,.0f} positives, and hold "
        f"{worst.observed:,.0f}"
    )


def calibration(result: DatasetResult, trust: Trust, method: str) -> Judgement:
    """Judge the calibration curve: its slope, its intercept, and every range of risks."""
    faults, worst, is_range_clear, is_confirmed = trust.calibrations[method]
    if faults:
        verdict = f"No: its calibrated risks are {' and '.join(faults)}."
    elif worst and is_range_clear:
        verdict = f"Not everywhere: {_range_words(worst)}."
    elif worst:
        verdict = f"Only roughly: {_range_words(worst)}, which could be chance."
    elif is_confirmed:
        verdict = "Yes: its calibrated risks match what happened."
    else:
        verdict = "Only roughly: these rows neither confirm its calibrated risks nor refute them."
    metrics = result.evaluation(method).headline.metrics
    slope, intercept = metrics["calibration_slope"], metrics["calibration_intercept"]
    return Judgement(
        verdict,
        f"The calibration slope is {_estimate_text(slope)} and the intercept "
        f"{_estimate_text(intercept)}; 1 and 0 are ideal.",
    )


def _useful_range(risks: list[float]) -> str:
    """Say for which thresholds a method has a net benefit."""
    if not risks:
        return "On the decision curve, it gains little over flagging everybody or nobody."
    low, high = risks[0], risks[-1]
    return (
        f"By the decision curve, it pays for anyone who would act from a risk of {100 * low:.3g}% "
        f"to {100 * high:.3g}%."
    )


def benefit(result: DatasetResult, trust: Trust, method: str) -> Judgement:
    """Judge, by the dataset's goal, whether the method beats the baseline that needs no model."""
    goal, advantage = result.goal, result.answer.advantages[method]
    if not result.evaluation(method).headline.metrics["roc_auc"].low > 0.5:
        return Judgement("Not shown.", "Its interval for ROC AUC includes 50%, which is chance.")
    if advantage.is_clear:
        word = "Yes"
    elif advantage.is_ahead:
        word = "Not shown"
    else:
        word = "No"
    name, score = advantage.baseline
    verdict = (
        f"{word}: its {goal.title} is {figure(goal, advantage.score.value)}, against "
        f"{figure(goal, score)} for {BASELINES[name]}."
    )
    return Judgement(verdict, _useful_range(trust.useful_risks[method]))
