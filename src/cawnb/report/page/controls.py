"""The steps of the page's sliders. Each starts at the headline result, and is monotonic."""

from collections.abc import Iterable, Iterator
from math import nan
from typing import NamedTuple

from cawnb.analyses.analysis import DatasetResult
from cawnb.learners.methods import Variant
from cawnb.report.figures.panel import BLUE, INK, Line, Panel, Point
from cawnb.report.figures.rulers import ruler

FINE_UP_TO, COARSE_STEP = 30, 5
SCALE_PARTS = 5


class SliderStep(NamedTuple):
    """The confusion counts at one position of a slider.

    `setting` is a proportion of the rows or a λ, and None for the headline result.
    """

    setting: float | None
    tp: float
    fp: float
    fn: float
    tn: float

    @property
    def proportion(self) -> float:
        """The proportion of the rows that are flagged."""
        return (self.tp + self.fp) / (self.tp + self.fp + self.fn + self.tn)

    @property
    def point(self) -> Point:
        """The recall and the precision, or NaN where one is undefined."""
        positives, alarms = self.tp + self.fn, self.tp + self.fp
        return self.tp / positives if positives else nan, self.tp / alarms if alarms else nan


class Control(NamedTuple):
    """A slider: its steps, and the index of the one at which it starts."""

    steps: list[SliderStep]
    start: int

    @property
    def labelled(self) -> list[int]:
        """The indices of the steps that its scale names: both ends, and a few between."""
        last = len(self.steps) - 1
        return sorted({round(last * k / SCALE_PARTS) for k in range(SCALE_PARTS + 1)})

    def panel(self, title: str) -> Panel:
        """Return the chart along which the slider moves a point, with a ring at its start."""
        points = [step.point for step in self.steps]
        most = max((y for _, y in points if y > 0), default=1)
        x, y = ruler("Positives caught (%)", 1), ruler("Alarms that are right (%)", most)
        start = Line([points[self.start]], INK, 0, marker="O", radius=6)
        return Panel(title, x, y, [Line(points, BLUE, 2), start], height=140, has_grid=True)


def _monotonic_steps(
    last: SliderStep, steps: Iterable[SliderStep], direction: int
) -> Iterator[SliderStep]:
    """Yield the steps that keep moving true and false positives up (`direction` 1) or down (-1)."""
    for step in steps:
        moves = direction * (step.tp - last.tp), direction * (step.fp - last.fp)
        # The page shows whole cases, so a smaller move would look like none.
        is_visible = (round(step.tp), round(step.fp)) != (round(last.tp), round(last.fp))
        if min(moves) >= -1e-9 and is_visible:
            last = step
            yield step


def _around(headline: SliderStep, steps: list[SliderStep]) -> Control:
    """Return a slider that starts at the headline. `steps` run from fewest alarms to most."""
    fewer = [
        *_monotonic_steps(
            headline, (s for s in steps[::-1] if s.proportion < headline.proportion), -1
        )
    ]
    more = [
        *_monotonic_steps(headline, (s for s in steps if s.proportion > headline.proportion), 1)
    ]
    return Control([*fewer[::-1], headline, *more], len(fewer))


def _is_offered(proportion: float, rows: float) -> bool:
    """Return whether the slider stops here: at fine steps up to `FINE_UP_TO`%, then coarse ones.

    A step must flag at least one row.
    """
    percent = round(100 * proportion, 6)
    return proportion * rows >= 1 and (percent <= FINE_UP_TO or percent % COARSE_STEP == 0)


def by_proportion(result: DatasetResult, variant: Variant) -> Control:
    """Return the slider over the proportion of rows flagged.

    Unlike a threshold, a proportion means the same to the saved model as to the folds' models.
    """
    evaluation = result.evaluation(variant.name)
    tp, fp, fn, tn = evaluation.headline.counts
    positives, rows = tp + fn, tp + fp + fn + tn
    steps = [
        SliderStep(gain.share, *map(float, gain.counts(positives, rows)))
        for gain in evaluation.curves.gains
        if _is_offered(gain.share, rows)
    ]
    return _around(SliderStep(None, tp, fp, fn, tn), steps)


def by_lambda(result: DatasetResult, variant: Variant) -> Control:
    """Return the slider over λ, from the largest down.

    The threshold stays fixed, because tuning it again would undo each change of λ.
    """
    evaluation = result.evaluation(variant.name)
    threshold = 0.5 if variant.threshold == "auto" else variant.threshold
    steps = [
        SliderStep(summary.setting.balance, *summary.counts)
        for summary in reversed(evaluation.summaries)
        if isinstance(summary.setting.balance, float) and summary.setting.threshold == threshold
    ]
    return _around(SliderStep(None, *evaluation.headline.counts), steps)


def along_figure(result: DatasetResult, variant: Variant) -> Control:
    """Return the slider along Figure 4.1, from the smallest λ. It starts at Table 4.2's row.

    Where each fold chose its λ, that row is a step of its own, beside their median.
    """
    path, headline = result.along_lambda(variant.name), result.untuned(variant.name)
    steps = [SliderStep(float(each.setting.balance or 0), *each.counts) for each in path]
    start = sum(float(step.setting or 0) < result.papers_balance(variant.name) for step in steps)
    if headline.setting.balance == "auto":
        steps.insert(start, SliderStep(None, *headline.counts))
    return Control(steps, start)
