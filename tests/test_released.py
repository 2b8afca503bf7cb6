"""What was written or stored against a release still works. The fixtures never change."""

import json
import pickle
import re
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from paper import ROOT
from sklearn.base import clone

from cawnb import load_model, save_model

RELEASED = ROOT / "tests/released"
PICKLES = sorted([*RELEASED.glob("pickles-*/*.joblib"), *RELEASED.glob("pickles-*/*.pickle")])


def unpickled(file):
    has_frame = file.parent.name >= "pickles-3" and file.stem in ("loaded", "scorecard")
    if has_frame and pd.__version__.startswith("2."):
        pytest.skip("pandas 2 cannot open the frame that pandas 3 put in this pickle")
    return joblib.load(file)


@pytest.mark.parametrize("script", sorted(RELEASED.glob("interface-*/*.py")), ids=lambda p: p.stem)
def test_released_program_runs(script, tmp_path):
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.filterwarnings("ignore:Skipped categories")
@pytest.mark.parametrize("file", PICKLES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_released_pickle_predicts_as_it_did_and_can_be_stored_again(file, tmp_path):
    rows, expected = pd.read_csv(file.with_name("rows.csv")), pd.read_csv(file.with_suffix(".csv"))
    opened = unpickled(file)
    save_model(opened, tmp_path / "model.json")
    for model in (opened, pickle.loads(pickle.dumps(opened)), load_model(tmp_path / "model.json")):
        found = model.explain(rows).assign(
            probability=model.predict_proba(rows)[:, 1],
            calibrated=model.predict_calibrated_proba(rows)[:, 1],
            prediction=model.predict(rows),
        )
        pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-12)
        assert clone(model).get_params() == opened.get_params()


@pytest.mark.filterwarnings("ignore:Skipped categories")
@pytest.mark.parametrize("file", sorted(RELEASED.glob("pickles-*/*.json")), ids=lambda f: f.stem)
def test_released_pickle_keeps_its_fitted_attributes(file, tmp_path):
    opened = unpickled(file.with_suffix(".joblib"))
    save_model(opened, tmp_path / "model.json")
    loaded, rows = load_model(tmp_path / "model.json"), pd.read_csv(file.with_name("rows.csv"))
    for name, expected in json.loads(file.read_text()).items():
        # A model file of that release held no loss history.
        for model in [opened] if name == "loss_history_" else [opened, loaded]:
            methods = {"joint": "predict_joint_log_proba", "points": "predict_points"}
            found = getattr(model, methods[name])(rows) if name in methods else getattr(model, name)
            if name == "cut_points_":
                assert [cuts if cuts is None else cuts.tolist() for cuts in found] == expected
            elif expected is None:
                assert found is None
            else:
                np.testing.assert_allclose(found, expected, rtol=1e-12, err_msg=name)


def test_released_pickles_open_in_a_process_that_has_imported_nothing():
    code = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb')).balance_"
    subprocess.run([sys.executable, "-c", code, RELEASED / "pickles-1/cawnb.pickle"], check=True)


def test_new_pickle_names_no_inner_class_and_a_newer_one_is_refused():
    model = joblib.load(RELEASED / "pickles-1/smooth.joblib")
    assert set(re.findall(rb"cawnb[\w.]*", pickle.dumps(model, 0))) == {
        b"cawnb.estimators.extensions"
    }
    with pytest.raises(ValueError, match="Upgrade cawnb"):
        clone(model).__setstate__(model.__getstate__() | {"_pickle_version": 99})


@pytest.mark.parametrize("gap", [None, np.nan])
def test_released_estimator_reads_a_lone_gap_as_it_does_among_words(gap):
    model = joblib.load(RELEASED / "pickles-2/logistic.joblib")
    rows = pd.read_csv(RELEASED / "pickles-2/rows.csv")
    assert pd.isna(rows.site[1])
    alone = model.decision_function(rows[1:2].assign(site=gap))
    assert alone[0] == model.decision_function(rows)[1]
