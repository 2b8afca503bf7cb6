"""`cawnb.run`: the workflow's stages for one table, with nothing written between them."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib.externals.loky import get_reusable_executor
from joblib.parallel import get_active_backend
from sklearn.base import is_regressor
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from cawnb.analyses.catalogue import analyse
from cawnb.config.classifiers import is_classifier
from cawnb.config.loading import config_for_table, dataset_name
from cawnb.errors import InputError, quoted
from cawnb.evaluate.splits import Place, Splits, effort, outer_splits
from cawnb.learners.learner import mixes
from cawnb.notebook.sources import table_source
from cawnb.notebook.study import Study
from cawnb.study.design import StudyDesign
from cawnb.study.fitted import FittedStudy
from cawnb.study.reading import read_for_a_study, read_test_for_a_study
from cawnb.study.training.failures import MethodError
from cawnb.study.training.teams import PreparedFold, Team, prepare_each, weigh_each
from cawnb.study.training.trainer import FoldFit, Trained
from cawnb.table.dataset import Dataset
from cawnb.table.formats.folder import source_checksum
from cawnb.table.sample import Sample


def run(data: Any, target: str | int, *, n_jobs: int | None = None, **keys: Any) -> Study:
    """Compare methods on a table by cross-validation, as `cawnb run` does, but write no files.

    Parameters
    ----------
    data : DataFrame, str or Path
        A pandas, polars or Arrow table, or any file that `cawnb run` reads.
    target : str or int
        The column to predict, by name or position.
    n_jobs : int, default=None
        How many processes train at once, as in joblib. By default it is one for each core, unless
        `joblib.parallel_config` says otherwise. The numbers do not depend on it.
    **keys : dict
        The keys of `cawnb run --set`, such as `positive`, `scoring`, `group`, `time` or `folds`.
        `lambda` is `balance` here, and `test` may be a frame. `methods` may hold scikit-learn
        classifiers, also as `{name: classifier}`. The folds are drawn from `seed` and the
        dataset's name, so give a frame `name="loans"` to get the numbers of loans.csv.

    Returns
    -------
    Study
        The answer, the tables and the fitted models.

    References
    ----------
    docs/configuration.md lists the keys.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> import cawnb
    >>> frame = load_breast_cancer(as_frame=True).frame
    >>> methods = ["cawnb-smooth", {"stump": DecisionTreeClassifier(max_depth=1)}]
    >>> study = cawnb.run(frame, "target", methods=methods, repeats=1)
    >>> study.answer["method"]
    'cawnb-smooth'
    """
    test_data = keys.pop("test", None)
    settings = as_in_a_config(keys | {"target": target})
    file = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    name = str(settings.get("name") or (dataset_name(file) if file else "data"))
    config = config_for_table(name, str(file or name), settings, are_typed=True)
    (name,) = config.datasets
    options = config.options_of(name)

    incumbent = config.datasets[name].model_in_use
    source, source_name = table_source(data, "data", options)
    dataset, test = read_for_a_study(source, options, source_name, incumbent), None
    if test_data is not None:
        source, source_name = table_source(test_data, "test", options)
        test = read_test_for_a_study(dataset, source, options, source_name, incumbent)
    folds, repeats = effort(dataset, config.cv.folds, config.cv.repeats)
    splits = outer_splits(dataset, name, config.seed, folds, repeats)
    design = config.design_of(name).on(dataset.sample)
    # One thread, as in a workflow job, so that no result depends on the number of cores.
    with threadpool_limits(1):
        study = train(design, dataset, splits, test, n_jobs, config.on_failure == "record")
        result = analyse(study)
    return Study(result, study, source_checksum(file) if file else None)


_WORKFLOW_ONLY_KEYS = (
    *("output", "path", "url", "openml", "imblearn", "sha256", "download"),
    *("tutorial", "figures", "metrics", "reference"),
)
_COLUMN_KEYS = ("target", "group", "weight", "counts", "time", "fold", "incumbent", "follow_up")
# The names that a user of scikit-learn would try first, each with the key to suggest instead.
_SKLEARN_NAMES = {
    "cv": "folds",
    "groups": "group",
    "lambda_": "balance",
    "pos_label": "positive",
    "random_state": "seed",
    "sample_weight": "weight",
}


def as_in_a_config(keys: dict[str, Any]) -> dict[str, Any]:
    """Return the keyword arguments as config settings, refusing those that do not apply."""
    settings = {}
    for key, value in keys.items():
        if key in _WORKFLOW_ONLY_KEYS:
            raise InputError(
                f"cawnb.run takes no `{key}`: it studies one table, and writes no files."
            )
        if key in _SKLEARN_NAMES and not (key == "cv" and isinstance(value, dict)):
            raise InputError(
                f"cawnb.run takes no such `{key}`. Did you mean `{_SKLEARN_NAMES[key]}`?"
            )
        if key == "incumbent" and hasattr(value, "predict"):
            raise InputError(
                "`incumbent` takes a column or a model file. Put this model's scores in the "
                'frame or, if it is cawnb\'s, keep it with cawnb.save_model(model, "old.json").'
            )
        if key in _COLUMN_KEYS and np.ndim(value):
            raise InputError(f"`{key}` takes a column's name. Put these values in the frame.")
        is_numpy = isinstance(value, np.generic | np.ndarray | pd.Index | pd.Series)
        settings["lambda" if key == "balance" else key] = value.tolist() if is_numpy else value
    if settings.get("methods") is not None:
        settings["methods"] = list(_method_entries(settings["methods"]))
    return settings


def _method_entries(methods: Any) -> Iterator[Any]:
    """Yield the config's `methods` entries, one for each item of a `{name: classifier}`."""
    for entry in methods if isinstance(methods, list | tuple) else [methods]:
        if not isinstance(entry, Mapping):
            yield _checked_method(entry)
        elif entry.keys() & {"method", "estimator"}:
            yield entry
        else:
            for name, method in entry.items():
                key = "method" if isinstance(method, str) else "estimator"
                yield {"name": name, key: _checked_method(method)}


def _checked_method(method: Any) -> Any:
    """Return the method if it is a string, a class or a classifier, and otherwise raise."""
    if isinstance(method, str | type):
        return method
    if not is_classifier(method) or (hasattr(method, "__sklearn_tags__") and is_regressor(method)):
        raise InputError(
            f"`methods`: {quoted(method)} is neither a method's id nor a classifier. "
            'Give a list such as ["nb", SVC(), {"my tree": DecisionTreeClassifier()}].'
        )
    return method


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


def _attempt(task: Callable[[], Any], records: bool) -> Any:
    """Return what a task gives or, if the run `records` them, its method's error.

    It runs on one thread, as a workflow job does, so that no result depends on the cores.
    """
    try:
        with threadpool_limits(1):
            return task()
    except MethodError as error:
        if records:
            return error
        raise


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
    design: StudyDesign,
    data: Dataset,
    splits: Splits,
    test: Dataset | None,
    n_jobs: int | None,
    records: bool,
) -> FittedStudy:
    """Fit each method. Unless the run `records` it, the error of one that fails is raised."""
    sample = data.sample
    places = splits.places()
    teams = design.teams
    words = list(weigh_each(data, splits))
    prepared = {}
    for preparation in dict.fromkeys(team.preparation for team in teams):
        prepared_folds = prepare_each(preparation, sample, splits, places, words)
        prepared[preparation] = dict(zip(places, prepared_folds, strict=True))
    tasks: list[tuple[Team, Callable[[], Any]]] = []
    for team in teams:
        for batch in _batches(team, splits):
            batch_folds = {place: prepared[team.preparation][place] for place in batch}
            tasks.append((team, partial(_fit_folds, team, sample, splits, batch_folds)))
        tasks.append((team, partial(_fit_finals, team, sample, test)))
    outcomes = _parallel(design, n_jobs)(delayed(_attempt)(task, records) for _, task in tasks)
    # With None, tqdm draws only on a terminal. A notebook's output is none, but can redraw a line.
    disable = False if "ipykernel" in sys.modules else None
    progress = tqdm(outcomes, total=len(tasks), unit="batch", leave=False, disable=disable)

    folds: list[dict[str, FoldFit]] = []
    trained: dict[str, Trained] = {}
    errors: dict[str, MethodError] = {}
    for outcome, (team, _) in zip(progress, tasks, strict=True):
        if isinstance(outcome, MethodError):
            errors = dict.fromkeys(team.names, outcome) | errors
        elif isinstance(outcome, list):
            folds += outcome
        else:
            for name, final in outcome.items():
                trained[name] = replace(final, folds=[fits[name] for fits in folds if name in fits])
    return FittedStudy(design, data, splits, test, trained).with_failures(errors, records)
