"""The processes that `cawnb.run` trains in."""

import importlib
import os

import joblib
import pytest
import sklearn
from project import loans, quick_study
from sklearn.linear_model import LogisticRegression

CLASSIFIER = """
from sklearn.linear_model import LogisticRegression

class Mine(LogisticRegression):
    def fit(self, X, y):
        self.C = {C}
        return super().fit(X, y)
"""


def summary_of(classifier, n_jobs):
    return quick_study(loans(), [classifier], n_jobs=n_jobs).tables["summary"]


def test_reloaded_classifier_runs_its_new_code(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "reloaded_model.py").write_text(CLASSIFIER.format(C=1.0))
    module = importlib.import_module("reloaded_model")
    before = summary_of(module.Mine(), n_jobs=2)
    (tmp_path / "reloaded_model.py").write_text(CLASSIFIER.format(C=0.0001))
    importlib.reload(module)
    after = summary_of(module.Mine(), n_jobs=2)
    assert after.equals(summary_of(module.Mine(), n_jobs=1))
    assert not after.equals(before)


@pytest.mark.parametrize(
    ("config", "is_in_this_process"),
    [({"n_jobs": 2}, False), ({"n_jobs": 1}, True), ({"backend": "threading"}, True)],
)
def test_workers_follow_joblibs_config_and_get_scikit_learns(tmp_path, config, is_in_this_process):
    class Witness(LogisticRegression):
        def fit(self, X, y):
            (tmp_path / f"{os.getpid()} {sklearn.get_config()['working_memory']}").touch()
            return super().fit(X, y)

    with joblib.parallel_config(**config), sklearn.config_context(working_memory=77):
        quick_study(loans(), [Witness()], n_jobs=None)
    seen = [map(int, file.name.split()) for file in tmp_path.iterdir()]
    assert {(pid == os.getpid(), memory) for pid, memory in seen} == {(is_in_this_process, 77)}


def test_backend_that_returns_no_generator_gives_the_same_numbers():
    with joblib.parallel_config("multiprocessing"):
        summary = summary_of("nb", n_jobs=2)
    assert summary.equals(summary_of("nb", n_jobs=1))
