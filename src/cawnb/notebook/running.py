"""`cawnb.run`: the workflow's stages for one table, with nothing written between them."""

import os
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from cawnb.config.one_table import config_for_table, dataset_name
from cawnb.evaluate.splits import effort, outer_splits
from cawnb.notebook.keys import as_in_a_config
from cawnb.notebook.sources import table_source
from cawnb.notebook.study import Study
from cawnb.notebook.training import train
from cawnb.study.comparing import compare
from cawnb.study.incumbent.model_in_use import load_model_in_use
from cawnb.study.reading import read_for_a_study
from cawnb.table.formats.folder import source_checksum
from cawnb.table.holdout import read_test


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
    config = config_for_table(name, str(file or name), settings)
    (name,) = config.datasets
    options = config.options_of(name)

    incumbent = config.datasets[name].model_in_use
    source, source_name = table_source(data, "data", options)
    dataset = read_for_a_study(source, options, source_name, load_model_in_use(incumbent, source))
    test = None
    if test_data is not None:
        source, source_name = table_source(test_data, "test", options)
        test = read_test(
            source, options, dataset, source_name, load_model_in_use(incumbent, source)
        )
    folds, repeats = effort(dataset.sample, config.cv.folds, config.cv.repeats)
    splits = outer_splits(dataset, name, config.seed, folds, repeats)
    design = config.design_of(name).on(dataset.sample)
    # One thread, as in a workflow job, so that no result depends on the number of cores.
    with threadpool_limits(1):
        trained = train(design, dataset, splits, test, n_jobs)
        result = compare(design, dataset, splits, trained, test)
    sha256 = source_checksum(file) if file else None
    return Study(result, dataset, test, splits, trained, design, sha256)
