"""How well each method served a goal, on the folds it never saw."""

from cawnb.evaluate.confusion import Confusion
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import Jackknife, other_folds
from cawnb.evaluate.metrics import PLACE
from cawnb.study.results import Attainment, Summary
from cawnb.study.scoring import MethodScores, headline_place
from cawnb.study.summaries import goal_estimate
from cawnb.table.sample import Sample


def goal_jackknife(scores: MethodScores, goal: Goal) -> Jackknife:
    if goal.metric:
        return scores.headline[PLACE[goal.metric]]
    sums = scores.fine.sums[:, headline_place(scores.settings)]
    whole, deleted = (
        goal.score(Confusion(*part[:4]), part[-1])
        for part in (sums.sum(axis=-1), other_folds(sums))
    )
    return Jackknife(whole, deleted, scores.is_serial, scores.parts)


def attainment(scores: MethodScores, headline: Summary, goal: Goal, sample: Sample) -> Attainment:
    score = goal_estimate(goal, headline, goal_jackknife(scores, goal).estimate, sample)
    counts = Confusion(*scores.headline_counts)
    # A fold without positives says nothing about recall. One without alarms misses its precision.
    judged = (counts.tp + counts.fn > 0) | (goal.kind != "recall")
    held = int((judged & (goal.shortfall(counts) == 0)).sum()) if goal.is_floor else None
    return Attainment(str(goal), score.value, score.low, score.high, held, int(judged.sum()))
