"""A dataset's answer in words, as the terminal, the notebook and the page all give it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.cards import Cards
from cawnb.analyses.incumbent import AgainstIncumbent
from cawnb.analyses.robustness import Robustness
from cawnb.analyses.trust import Trust
from cawnb.errors import percent
from cawnb.report.text.design import outcome, question
from cawnb.report.text.evidence import (
    BASELINES,
    Judgement,
    background,
    benefit,
    calibration,
    cases_caught,
    consequences,
    price_of_a_card,
    promise,
    reservations,
    saved_instead,
    verdict,
    why_not_the_top,
)
from cawnb.report.text.incumbent import IncumbentText
from cawnb.report.text.robustness import condition, harder_scores
from cawnb.study.selection import RankedMethod, best_variant

# The user is told if the saved model and the folds' models differ by this factor in rows flagged.
FLAGGED_RATIO = 1.5
# A smaller difference, as a proportion of the prevalence, is too few rows to matter.
LEAST_DIFFERENCE = 0.2
_RECOMMENDATIONS = {
    "use": "Use {best}.",
    "switch": "Switch to {best}.",
    "conditional": "{verb} {best} if {condition}.",
    "pilot": "{best} is {place} these methods. Pilot it before you rely on it.",
    "not_ready": "{best} is {place} these methods, but it is not ready for use.",
    "keep": "{keep}",
    "do_not_use": "Do not use any of these models.",
}


@dataclass(frozen=True)
class AnswerText:
    """The sentences of an answer.

    `lead` is the recommendation and its evidence, and `achieved` the rest of what that method does.
    `brief` can stand alone. `ranking` has every method, with any incumbent just after the best.
    `card_prices`, `calibrations` and `benefits` are by method.
    """

    outcome: str
    lead: list[str]
    brief: str
    mismatches: list[str]
    question: list[str]
    achieved: list[str]
    background: list[str]
    ranking: list[RankedMethod]
    incumbent: IncumbentText | None
    card_prices: dict[str, str]
    calibrations: dict[str, Judgement]
    benefits: dict[str, Judgement]

    @property
    def shortlist(self) -> list[RankedMethod]:
        return [ranked for ranked in self.ranking if ranked.role]


def answer_text(result: DatasetResult) -> AnswerText:
    against, cards, trust = result.found(AgainstIncumbent), result.found(Cards), result.found(Trust)
    incumbent = IncumbentText.of(result, against) if against else None
    best, *others = result.answer.ranking
    achieved = list(consequences(result))
    if incumbent:
        best = best._replace(role="the best new model") if incumbent.keep else best
        # Only the answer gives its difference, allowing for selection bias and for the test file.
        others.insert(0, RankedMethod(result.shown[-1], incumbent.role, None, "see above"))
    if incumbent and not result.answer.has_learned_nothing:
        achieved.insert(0, cases_caught(result))
        if not _has_reservations(result):
            achieved.insert(0, verdict(result))
    brief = " ".join([*harder_scores(result), verdict(result)])
    return AnswerText(
        outcome(result),
        [_recommendation(result, incumbent), *harder_scores(result), *_evidence(result, incumbent)],
        f"{incumbent.brief} {brief}" if incumbent else brief,
        list(_flag_rate_mismatch(result)),
        question(result),
        achieved,
        list(background(result)),
        [best, *others],
        incumbent,
        {name: price_of_a_card(result, cards, name) for name in cards.by_method} if cards else {},
        {name: calibration(result, trust, name) for name in trust.calibrations} if trust else {},
        {name: benefit(result, trust, name) for name in trust.calibrations} if trust else {},
    )


def _has_reservations(result: DatasetResult) -> bool:
    """Return whether the best score is undefined, rests on too few folds or falls short."""
    answer = result.answer
    is_undefined = math.isnan(answer.score.value)
    return is_undefined or answer.has_too_few_folds or any(reservations(result, answer))


def verdict_of(result: DatasetResult) -> str:
    """Return what to do, as answer.csv gives it: one of the keys of `_RECOMMENDATIONS`."""
    against = result.found(AgainstIncumbent)
    if against and IncumbentText.of(result, against).keep:
        return "keep"
    if result.answer.has_learned_nothing:
        return "do_not_use"
    if _has_reservations(result):
        return "not_ready"
    if result.found(Robustness):
        return "conditional"
    if not result.answer.advantage.is_clear:
        return "pilot"
    return "switch" if against else "use"


def _recommendation(result: DatasetResult, incumbent: IncumbentText | None) -> str:
    """Return one short sentence that says what to do."""
    best, robustness = result.answer.best, result.found(Robustness)
    verb = "Switch to" if incumbent else "Use"
    return _RECOMMENDATIONS[verdict_of(result)].format(
        best=best.title,
        place="the best of" if best == best_variant(result) else "our choice among",
        keep=incumbent and incumbent.keep,
        verb=verb if result.answer.advantage.is_clear else "Pilot",
        condition=robustness and condition(robustness),
    )


def _evidence(result: DatasetResult, incumbent: IncumbentText | None) -> Iterator[str]:
    """Yield the sentences that support the recommendation."""
    if incumbent:
        yield from (incumbent.comparison, incumbent.switching)
    if result.answer.has_learned_nothing:
        yield verdict(result)
        return
    # Against an incumbent, the cases are those of switching, and the one estimate is the gain.
    if not incumbent:
        yield cases_caught(result)
    if not incumbent or _has_reservations(result):
        yield verdict(result)
    yield from promise(result, result.answer)
    _, baseline, is_ahead, is_clear = result.answer.advantage
    if is_ahead and not is_clear:
        yield f"The data does not yet show that it is better than {BASELINES[baseline.name]}."
    yield from why_not_the_top(result)
    yield from saved_instead(result)


def _flag_rate_mismatch(result: DatasetResult) -> Iterator[str]:
    """Yield a note if the saved model flags far more or fewer rows than the folds' models.

    The saved model chose its own λ and threshold, which need not behave as those of the folds did.
    """
    saved = result.answer.saved
    if saved is None or saved.capacity or result.has_test or result.answer.has_learned_nothing:
        return
    tp, fp, fn, tn = result.headline(saved.name).counts
    rows = tp + fp + fn + tn
    fold_rate = (tp + fp) / rows
    saved_rate = result.finals[saved.name].references()[0].flagged
    matters = abs(fold_rate - saved_rate) > LEAST_DIFFERENCE * (tp + fn) / rows
    if max(fold_rate, saved_rate) > FLAGGED_RATIO * min(fold_rate, saved_rate) and matters:
        yield (
            f"The saved model's own threshold flags {percent(saved_rate)}% of its training rows, "
            f"where the folds' models flagged {percent(fold_rate)}%. For the figures above, "
            f"add `--top {percent(fold_rate)}%`."
        )
