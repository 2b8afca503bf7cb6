"""A program written against the release at commit 96a0c98. It runs in an empty folder."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import cawnb
from cawnb import CAWNBClassifier, LogisticClassifier, SmoothCAWNBClassifier, load_model, save_model

random = np.random.default_rng(0)
y = np.arange(160) % 4 == 0
X = pd.DataFrame(
    {
        "size": np.round(random.normal(size=160) + 2 * y, 2),
        "age": np.round(random.normal(40, 9, 160) + 9 * y, 1),
        "code": random.integers(0, 3, 160),
        "colour": np.where(random.random(160) < 0.2 + 0.4 * y, "red", "blue"),
    }
)
labels = np.where(y, "bad", "good")

shared = {
    "nominal": ["code"],
    "missing_as_category": True,
    "pos_label": "bad",
    "scoring": "f2",
    "calibrate": True,
    "random_state": 1,
}
bayes = {"weights": "class", "solver": "lbfgs", "discretizer": "quantile", "bins": 4}
descent = {"learning_rate": 0.2, "batch_size": 40, "epochs": 200}
models = [
    CAWNBClassifier("mse", 0.5, bounds=(0.0, 2.0), l2=0.1, **bayes, **shared),
    CAWNBClassifier(objective="cll", balance="auto", weights="shared", **shared),
    LogisticClassifier("newton", scaler="minmax", times=2, l2=0.1, balance="auto", **shared),
    LogisticClassifier(solver="minibatch", **descent, **shared),
    SmoothCAWNBClassifier("auto", interactions=3, l2=1.0, **shared),
    SmoothCAWNBClassifier(balance=0.5, **shared),
]
particular = {
    CAWNBClassifier: ["weights_", "cut_points_", "objective_"],
    LogisticClassifier: ["coef_", "intercept_", "loss_", "loss_history_"],
    SmoothCAWNBClassifier: ["objective_"],
}
for model in models:
    model.fit(X=X, y=labels, sample_weight=np.ones(160))
    assert model.score(X, labels) > 0.7
    assert (model.classes_.tolist(), model.pos_label_) == (["bad", "good"], "bad")
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (4, list(X))
    for name in ["balance_", "threshold_", "converged_", *particular[type(model)]]:
        getattr(model, name)
    assert np.allclose(np.exp(model.predict_log_proba(X=X)), model.predict_proba(X=X))
    assert np.allclose(model.explain(X=X).sum(axis=1), -model.decision_function(X=X))
    assert model.predict_calibrated_proba(X=X, prevalence=0.1).shape == (160, 2)
    save_model(model=model, path="model.json")
    loaded = load_model(path="model.json")
    assert (loaded.predict(X=X) == model.predict(X)).all()
    assert (loaded.metrics_, loaded.provenance_["made_by"]) == (None, "estimator")
assert models[0].predict_joint_log_proba(X=X).shape == (160, 2)


def command(*words, module="cawnb"):
    done = subprocess.run([sys.executable, "-m", module, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def header(path):
    with Path(path).open(encoding="utf-8") as file:
        return next(csv.reader(file))


table = X.assign(customer=np.arange(160) // 2, w=1 + np.arange(160) % 2, outcome=labels)
table.assign(part=np.arange(160) // 2 % 3).to_csv("loans.csv", index=False)
table[:80].to_csv("later.csv", index=False)
reading = ["--target", "outcome", "--positive", "bad", "--set", "group=customer"]
quickly = ["--set", "folds=3", "--set", "cv.repeats=1", "--set", "methods=[nb,logistic]"]
assert command("--version")
command("init", "project")
assert Path("project/Snakefile").exists()
assert "datasets:" in command("inspect", "loans.csv", *reading)
command("run", "loans.csv", *reading, *quickly, "--output", "first", "--cores", "2")
extras = ["--id", "customer", "--explain", "--calibrated", "--prevalence", "0.1"]
model_file = "first/latest/models/loans/logistic.json"
command("predict", model_file, "loans.csv", *extras, "--set", "decimal=.", "--output", "found.csv")
assert header("found.csv")[:8] == [
    *("row", "probability", "prediction", "calibrated_probability"),
    *("customer", "main_reason", "log_odds", "baseline"),
]
assert 0 < load_model(model_file).metrics_["recall"]["value"] <= 1

dataset = {
    **{"path": "loans.csv", "url": "http://127.0.0.1/never-fetched", "sha256": "0" * 64},
    **{"member": None, "columns": [], "target": "outcome", "positive": "bad", "negative": "good"},
    **{"drop": [], "nominal": ["code"], "numeric": ["age"], "group": "customer", "fold": "part"},
    **{"test": "later.csv", "weight": "w", "missing_as_category": True, "lambda": "auto"},
    **{"scoring": "recall>=0.8", "tutorial": {"columns": ["size", "age"], "times": 2}},
    **{"separator": ",", "decimal": ".", "encoding": "utf-8", "header": True},
    **{"missing": ["-999"], "not_missing": ["NA"], "match_case": True},
}
binned = {"discretizer": "uniform", "bins": 4, "solver": "newton", "bounds": [0, 2], "l2": 0.1}
limits = ("rows", "columns", "cells", "categories", "unpacked_bytes", "config_values")
config = {
    **{"name": "all", "seed": 1, "output": "second", "download": False},
    "cv": {"folds": 3, "repeats": 1, "folds_per_job": "auto"},
    **{"lambdas": [0.3, 1], "thresholds": [0.3, 0.5], "limits": dict.fromkeys(limits, 10**6)},
    "methods": [
        {"method": "nb", "threshold": 0.5},
        {"name": "binned", "method": "cawnb-cll", **binned},
        {"method": "cawnb-smooth", "interactions": 2, "scoring": "recall>=0.8"},
        {"method": "logistic-minibatch", "scaler": "minmax", "times": 2, **descent},
        {"method": "smote-nb", "neighbours": 3},
        {"name": "own", "estimator": "sklearn.svm.SVC", "params": {"C": 2}},
    ],
    "datasets": {"loans": dataset},
}
Path("all.yaml").write_text(json.dumps(config))
Path("Snakefile").write_text(
    f"include: {cawnb.snakefile()!r}\n"
    "rule all:\n    default_target: True\n    input: rules.results.input\n"
)
command("--cores", "2", "--configfile", "all.yaml", module="snakemake")
command("verify", "second/latest")
assert "Headline metrics" in command("compare", "first/latest", "second/latest")

metrics = ["accuracy", "precision", "recall", "specificity", "f1", "g_measure", "g_mean", "mcc"]
metrics += ["average_precision", "roc_auc", "brier", "log_loss"]
estimates = ",".join(metric + part for metric in metrics for part in ("", "_sd", "_low", "_high"))
for name, columns in {
    "datasets": "dataset,rows,attributes,missing,positive,positives,negatives,imbalance_ratio",
    "columns": "dataset,column,role,reason",
    "metrics": "dataset,method,lambda,threshold,repeat,fold,tp,fp,fn,tn," + ",".join(metrics),
    "summary": "dataset,method,lambda,threshold,headline," + estimates,
    "holdout": "dataset,method,lambda,threshold,headline," + estimates,
    "comparisons": "dataset,method,baseline,metric,difference,low,high,p_value,p_unadjusted",
    "claims": "claim,dataset,method,verdict,estimate,low,high",
    "operating-points": "dataset,method,scoring,score,low,high,floor_held,folds",
    "notes": "dataset,note",
}.items():
    assert ",".join(header(f"second/latest/tables/{name}.csv")).startswith(columns), name
assert list(pd.read_parquet("second/latest/tables/predictions.parquet"))[:9] == [
    *("dataset", "method", "lambda", "repeat", "fold"),
    *("row", "label", "probability", "threshold"),
]
