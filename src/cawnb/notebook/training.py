"""Train every method of a study in memory, on as many cores as are asked for."""

from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import Any

from joblib.externals.loky import get_reusable_executor
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from cawnb.evaluate.splits import Place, Splits
from cawnb.learners.learner import mixes
from cawnb.study.design import StudyDesign
from cawnb.study.training.teams import PreparedFold, Team, prepare_each, weigh_each
from cawnb.study.training.trainer import FoldFit, Trained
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
) -> list[dict[str, FoldFit]]:
    return list(team.fit_folds(sample, splits, prepared.keys(), prepared.values()))


def _fit_finals(team: Team, sample: Sample, test: Dataset | None) -> dict[str, Trained]:
    """Return each method's final fit and its predictions for any test set, without its folds."""
    rows = team.all_rows(sample)
    finals = team.fit_finals(rows)
    holdouts = team.predict(rows, test.sample.columns) if test else {}
    return {name: Trained([], final, holdouts.get(name)) for name, final in finals.items()}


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
) -> dict[str, Trained]:
    """Return each method's fits, by its name."""
    sample = data.sample
    places = splits.places()
    teams = design.teams
    words = list(weigh_each(data, splits))
    prepared = {}
    for preparation in dict.fromkeys(team.preparation for team in teams):
        prepared_folds = prepare_each(preparation, sample, splits, places, words)
        prepared[preparation] = dict(zip(places, prepared_folds, strict=True))
    batches = [(team, batch) for team in teams for batch in _batches(team, splits)]
    tasks: list[Callable[[], Any]] = [partial(_fit_finals, team, sample, test) for team in teams]
    for team, batch in batches:
        batch_folds = {place: prepared[team.preparation][place] for place in batch}
        tasks.append(partial(_fit_folds, team, sample, splits, batch_folds))
    outcomes = _parallel(design, n_jobs)(delayed(_on_one_thread)(task) for task in tasks)
    results = list(tqdm(outcomes, total=len(tasks), unit="batch", leave=False))

    # The tasks were one final fit for each team, and then the batches of folds.
    finals, folds = ChainMap(*results[: len(teams)]), list(chain(*results[len(teams) :]))
    return {
        name: replace(final, folds=[fits[name] for fits in folds if name in fits])
        for name, final in finals.items()
    }
