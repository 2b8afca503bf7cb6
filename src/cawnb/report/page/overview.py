"""The few large figures at the top of a study's page."""

from collections.abc import Iterator

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.incumbent import AgainstIncumbent
from cawnb.analyses.robustness import LATER_ROWS, NEW_VALUES, Robustness
from cawnb.errors import percent, quoted
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import Estimate
from cawnb.report.text.formatting import count_text, figure, interval_text
from cawnb.report.text.incumbent import BASIS_PHRASES, signed

# A figure, what it is, and a line of detail.
Tile = tuple[str, str, str]
MOST_TILES = 4
_HARDER = {LATER_ROWS: "on later rows", NEW_VALUES: "for new values of {}"}


def score_tile(goal: Goal, score: Estimate, name: str) -> Tile:
    return figure(goal, score.value), name, f"95% interval {interval_text(goal, score)}"


def _tiles(result: DatasetResult) -> Iterator[Tile]:
    goal, answer = result.goal, result.answer
    metrics = answer.evaluation.headline.metrics
    tp, fp, fn, tn = answer.evaluation.headline.counts
    if answer.has_learned_nothing:
        yield score_tile(Goal("roc_auc"), metrics["roc_auc"], "ROC AUC, where 50% is chance")
    robustness = result.found(Robustness)
    for check, column, score in robustness.falls if robustness else ():
        where = _HARDER.get(check, "without {}").format(quoted(column))
        yield score_tile(goal, score, f"{goal.title} {where}")
    if against := result.found(AgainstIncumbent):
        gain = against.corrected[answer.best.name].gain
        ends = f"95% interval {signed(goal, gain.low)} to {signed(goal, gain.high)}"
        unit = f"points of {goal.title}" if goal.direction > 0 else f"saved in {goal.title}"
        yield signed(goal, gain.value), f"{unit}, against today", ends
    yield score_tile(goal, answer.score, goal.title + BASIS_PHRASES[answer.basis])
    for proportion, name, part, whole in (
        (metrics["recall"].value, "of the positives are caught", tp, tp + fn),
        (metrics["precision"].value, "of the alarms are right", tp, tp + fp),
        ((tp + fp) / (tp + fp + fn + tn), "of the rows are flagged", tp + fp, tp + fp + fn + tn),
    ):
        if whole:
            yield f"{percent(proportion)}%", name, f"{count_text(part)} of {count_text(whole)}"


def study_tiles(result: DatasetResult) -> list[Tile]:
    """Return the best method's main figures. Any cautious one comes first."""
    return list(_tiles(result))[:MOST_TILES]
