import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from paper import mixed_table

from cawnb import (
    BoostedCAWNBClassifier,
    CAWNBClassifier,
    LogisticClassifier,
    SmoothCAWNBClassifier,
    load_model,
    save_model,
)
from cawnb.errors import InputError

MODELS = [
    CAWNBClassifier(balance="auto", calibrate=True),
    CAWNBClassifier("mse", 0.3, missing_as_category=True, bounds=(0.0, np.inf), nominal=["age"]),
    CAWNBClassifier(weights="none", discretizer="quantile", scoring="f2"),
    LogisticClassifier(times=3, missing_as_category=True, scaler="minmax"),
    SmoothCAWNBClassifier(),
    BoostedCAWNBClassifier(),
    SmoothCAWNBClassifier(0.3, nominal=["age"], missing_as_category=True),
]
every = pytest.mark.parametrize("model", MODELS, ids=range(len(MODELS)))


def later_rows():
    X, _ = mixed_table(1)
    X.loc[:9, "site"] = "never met"
    X.loc[5:14, "size"] *= 1e6
    return X


@pytest.fixture
def path(tmp_path):
    save_model(CAWNBClassifier(balance=0.4).fit(*mixed_table(0)), tmp_path / "m.json")
    return tmp_path / "m.json"


def test_new_process_gives_the_same_probabilities(tmp_path):
    later_rows().to_pickle(tmp_path / "rows")
    for number, model in enumerate(MODELS):
        save_model(model.fit(*mixed_table(0)), tmp_path / f"{number}.json")
    code = f"""import cawnb, numpy, pandas
models = [cawnb.load_model(f"{{n}}.json") for n in range({len(MODELS)})]
numpy.save("found", [m.predict_proba(pandas.read_pickle("rows")) for m in models])"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    expected = [model.predict_proba(later_rows()) for model in MODELS]
    assert np.abs(np.load(tmp_path / "found.npy") - expected).max() <= 1e-12


@every
@pytest.mark.parametrize("labels", [(False, True), (7, 2), ("sound", "bad\n[\n 1,\n]")], ids=str)
def test_loaded_model_is_the_saved_one(tmp_path, model, labels):
    X, y = mixed_table(0)
    save_model(model.fit(X, np.array(labels)[y * 1]), tmp_path / "m.json")
    loaded, rows = load_model(tmp_path / "m.json"), later_rows()
    assert loaded.get_params() == model.get_params()
    assert loaded.predict(rows).tolist() == model.predict(rows).tolist()
    pd.testing.assert_frame_equal(loaded.explain(rows), model.explain(rows))
    save_model(loaded, tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "m.json").read_bytes()


@every
@pytest.mark.parametrize("flipped", [False, True])
def test_shares_sum_to_the_positive_log_odds_and_centre_on_training(model, flipped):
    X, y = mixed_table(0)
    shares = model.fit(X, y ^ flipped).explain(later_rows())
    log_odds = model.decision_function(later_rows()) * (-1 if flipped else 1)
    assert shares.sum(axis=1).to_numpy() == pytest.approx(log_odds, rel=1e-12, abs=1e-12)
    assert list(shares)[:4] == list(X)
    assert model.explain(X).drop(columns="baseline").mean().abs().max() < 1e-12


def documented_feature(feature, column, cell):
    """By docs/model-file.md alone, for a cell that is no gap."""
    kind = feature["kind"]
    if kind == "bins":
        return sum(cut < cell for cut in feature["cuts"])
    if kind == "categories":
        levels = feature["groups"] or range(len(feature["seen"]))
        by_code = dict(zip(feature["seen"], levels, strict=True))
        return by_code[column["spellings"].index(cell if isinstance(cell, str) else f"{cell:g}")]
    if kind == "gap":
        return 0
    if kind == "power":
        unscaled = (cell / feature["unit"]) ** feature["power"]
    else:
        inside = min(max(cell, feature["low"]), feature["high"])
        unscaled = np.arcsinh((inside - feature["median"]) / feature["width"])
    return (unscaled - feature["centre"]) / feature["spread"]


@every
def test_documented_formula_gives_the_log_odds(model, tmp_path):
    X, y = mixed_table(0)
    save_model(model.fit(X, y), tmp_path / "m.json")
    content, row = json.loads((tmp_path / "m.json").read_text()), X.dropna()[:1]
    plain, features = content["model"], []
    for feature in plain["features"]:
        column = content["columns"][feature["attribute"]]
        assert feature["label"].startswith(column["name"])
        features.append(documented_feature(feature, column, row[column["name"]].item()))
    total = plain["intercept"]
    for term in plain["terms"]:
        own = [features[place] for place in term["features"]]
        if term["kind"] == "product":
            total += term["coefficient"] * np.prod(own)
        else:
            if term["slots"]:
                own = [slots[level] for slots, level in zip(term["slots"], own, strict=True)]
            total += np.reshape(term["values"], term["shape"])[tuple(own)]
    assert model.decision_function(row)[0] == pytest.approx(total)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:900], r"cut off or damaged at line \d+"),
        (lambda text: "", "cut off"),
        (lambda text: text.replace('"threshold": 0.5', '"threshold": 0.4'), "has been edited"),
        (lambda text: text.replace('"sha256"', '"note"'), "has been edited"),
        (lambda text: text.replace('"format_version": 5', '"format_version": 6'), "Upgrade cawnb"),
        (lambda text: "a,b\n1,2\n", "not a model file"),
        (lambda text: '{"a": 1}', "not a model file"),
        (lambda text: '{"a":' * 100_000, "damaged"),
    ],
)
def test_damaged_file_gets_a_message(path, damage, message):
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=rf"m\.json: .*{message}"):
        load_model(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_change_of_layout_is_no_edit(path, encoding):
    text = json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True)
    path.write_text(text.replace(".0,\n", ",\n"), encoding, newline="\r\n")
    assert load_model(path).balance_ == 0.4
