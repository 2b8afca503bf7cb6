"""Under `time`, each method's score in each period."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from cawnb.evaluate.baselines import baselines
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.splits import Splits
from cawnb.study.results import Period, Setting
from cawnb.study.scoring import headline_place, headline_row
from cawnb.study.summaries import on_new_rows
from cawnb.study.training.trainer import FoldFit
from cawnb.table.dataset import Dataset


def by_period(
    settings: list[Setting], fits: Iterable[FoldFit], data: Dataset, splits: Splits, goal: Goal
) -> Iterator[Period]:
    headline, row = settings[headline_place(settings)], [headline_row(settings)]
    labels = replace(data.sample, columns=())
    for fold, (fit, rows) in enumerate(zip(fits, splits, strict=True)):
        train, test = map(labels.take, rows)
        shown = replace(fit, probability=fit.probability[row], threshold=fit.threshold[row])
        _, score = on_new_rows([headline], shown, test, goal)
        prevalence = train.weight @ train.label / train.weight.sum()
        assert test.time is not None
        yield Period(
            headline.method,
            fold,
            data.description.time_text(test.time.min()),
            data.description.time_text(test.time.max()),
            len(train),
            len(test),
            int(test.label.sum()),
            str(goal),
            score.value,
            score.low,
            score.high,
            baselines(goal, test, prevalence)[0].score,
        )
