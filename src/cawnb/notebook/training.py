"""Train every method of a study in memory, on as many cores as are asked for."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any

from joblib.externals.loky import get_reusable_executor
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from cawnb.evaluate.predictions import FoldFit
from cawnb.evaluate.splits import Place, Splits
from cawnb.learners.learner import mixes
from cawnb.study.design import StudyDesign
from cawnb.study.training.preparing import PreparedFold, prepare_each
from cawnb.study.training.teams import Team
from cawnb.study.training.trainer import FinalFit, Trained
from cawnb.study.training.weighing import weigh_each
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Sample


def _batches(team: Team, splits: Splits) -> Iterator[list[Place]]:
    """Yield the outer folds in batches, each of which is one parallel task.

    A repeat's folds share their inner models, so they form one batch. If the method has separate
    inner folds, each outer fold is a batch.
    """
    has_inner_folds = mixes(team.trainers[0].variant.learner)
    batches = groupby(splits.places(), key=lambda place: place if has_inner_folds else place.repeat)
    return (list(places) for _, places in batches)


def _fit_folds(
    team: Team, sample: Sample, splits: Splits, prepared: dict[Place, PreparedFold]
) -> list[list[FoldFit]]:
    return list(team.fit_folds(sample, splits, prepared.keys(), prepared.values()))


def _fit_finals(
    team: Team, sample: Sample, test: Sample | None
) -> list[tuple[FinalFit | None, FoldFit | None]]:
    """Return each method's final fit on all the rows, and its fit for the test set, if any."""
    rows = team.all_rows(sample)
    return [
        (trainer.fit_final(rows), None if test is None else trainer.fit_fold(rows, test.columns))
        for trainer in team.trainers
    ]


def _on_one_thread(task: Callable[[], Any]) -> Any:
    """Run a task on one thread, as a workflow job does, so that no result depends on the cores."""
    with threadpool_limits(1):
        return task()


def _parallel(design: StudyDesign, n_jobs: int | None) -> Parallel:
    """Return the workers for a study: `n_jobs`, or as `parallel_config` says, or one per core."""
    backend, configured_jobs = get_active_backend()
    if n_jobs is None:
        n_jobs = configured_jobs or -1
    has_own_classifier = any("estimator" in variant.settings for variant in design.variants)
    if has_own_classifier and n_jobs != 1:
        # joblib keeps its workers, and they would keep the user's modules as they first were.
        get_reusable_executor(reuse=True).shutdown()
    return_as = "generator" if backend.supports_return_generator else "list"
    # Without `max_nbytes`, joblib would hand long columns over as read-only memory maps.
    return Parallel(n_jobs, return_as=return_as, max_nbytes=None)


def train(
    design: StudyDesign, data: Dataset, splits: Splits, test: Dataset | None, n_jobs: int | None
) -> list[Trained]:
    """Return each method's fits, in the order of the design."""
    sample = data.sample
    places = splits.places()
    teams = design.teams
    words = list(weigh_each(data, splits))
    prepared = {}
    for preparation in dict.fromkeys(team.preparation for team in teams):
        prepared_folds = prepare_each(preparation, sample, splits, places, words)
        prepared[preparation] = dict(zip(places, prepared_folds, strict=True))
    batches = [(team, batch) for team in teams for batch in _batches(team, splits)]
    tasks: list[Callable[[], Any]] = [
        partial(_fit_finals, team, sample, test.sample if test else None) for team in teams
    ]
    for team, batch in batches:
        batch_folds = {place: prepared[team.preparation][place] for place in batch}
        tasks.append(partial(_fit_folds, team, sample, splits, batch_folds))
    outcomes = _parallel(design, n_jobs)(delayed(_on_one_thread)(task) for task in tasks)
    results = list(tqdm(outcomes, total=len(tasks), unit="batch", leave=False))

    # The tasks were one final fit for each team, and then the batches of folds.
    final_results, batch_results = results[: len(teams)], results[len(teams) :]
    folds: dict[str, list[FoldFit]] = defaultdict(list)
    trained = {}
    for (team, _), batch_fits in zip(batches, batch_results, strict=True):
        for name, fits in zip(team.names, zip(*batch_fits, strict=True), strict=True):
            folds[name] += fits
    for team, finals in zip(teams, final_results, strict=True):
        for name, (final, holdout) in zip(team.names, finals, strict=True):
            trained[name] = Trained(folds[name], final, holdout)
    return [trained[variant.name] for variant in design.variants]
