"""A check leads with the model's own goal, and judges only what the labels allow."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from paper import ROOT
from project import quick_study
from sklearn.metrics import precision_score, recall_score

import cawnb
from cawnb.cli.main import main
from cawnb.errors import InputError


def rows(seed, slope=2.0, level=-3.0, count=8000):
    random = np.random.default_rng(seed)
    x, loss = random.normal(size=count).round(3), random.integers(1, 20, count)
    is_positive = random.random(count) < 1 / (1 + np.exp(-level - slope * x))
    return pd.DataFrame({"x": x, "loss": loss, "defaulted": 1 * is_positive})


def model_for(scoring, **draw):
    return quick_study(rows(0, **draw), ["logistic"], scoring=scoring).best_model


def kinds(found):
    return [finding["kind"] for finding in found.findings]


def with_more_misses(model, table, share):
    """Some unflagged negatives turn out to be positive."""
    is_missed = (model.predict(table) == 0) & (np.arange(len(table)) % round(1 / share) == 0)
    return table.assign(defaulted=table.defaulted | is_missed)


def test_a_minimum_recall_that_is_clearly_missed_fails():
    model = model_for("recall>=0.9")
    found = cawnb.check(model, rows(1))
    assert found.verdict == "pass"
    assert str(found).splitlines()[1].startswith("  Its goal, recall>=0.9, is ")
    later = with_more_misses(model, rows(1), 0.02)
    found = cawnb.check(model, later)
    assert found.goal["value"] == pytest.approx(recall_score(later.defaulted, model.predict(later)))
    assert found.goal["value"] < 0.86 and "goal" in kinds(found)
    assert "Its goal, recall>=0.9, is clearly missed" in str(found)


@pytest.mark.parametrize("made_by", ["study", "estimator"])
def test_a_cost_that_has_doubled_fails(made_by):
    X = rows(0)[["x", "loss"]]
    model = model_for("cost=loss")
    if made_by == "estimator":
        model = cawnb.LogisticClassifier(scoring="cost=loss").fit(X, rows(0).defaulted)
    later = rows(1)
    assert cawnb.check(model, later, target="defaulted").verdict == "pass"
    costly = later.assign(defaulted=later.defaulted | ((later.loss > 14) & (later.index % 9 == 0)))
    found, flagged = cawnb.check(model, costly, target="defaulted"), model.predict(costly[list(X)])
    cost = np.where(costly.defaulted, (1 - flagged) * costly.loss, flagged).mean()
    assert found.goal["value"] == pytest.approx(cost)
    assert cost > 1.4 * found.goal["expected"] and "goal" in kinds(found)


def test_a_model_without_an_inner_score_is_held_to_its_cross_validated_one():
    model = cawnb.load_model(ROOT / "tests/released/format-3/version/models/loans/best.json")
    table = pd.read_csv(ROOT / "tests/released/format-3/rows.csv")
    table[model._schema.target] = np.resize(model.classes_, len(table))
    assert cawnb.check(model, table).goal["expected"] == pytest.approx(
        model.metrics_["f1"]["value"], abs=0.02
    )


@pytest.mark.parametrize("has_other_rows", [True, False])
def test_labels_of_flagged_rows_alone_show_precision(has_other_rows):
    model, later = model_for("precision>=0.6"), rows(1)
    flagged = model.predict(later) == 1

    def checked(table):
        reviewed = table.assign(defaulted=table.defaulted.where(flagged))
        return cawnb.check(model, reviewed if has_other_rows else reviewed[flagged])

    found = checked(later)
    assert (found.verdict, found.outcomes) == ("pass", "flagged")
    assert found.metrics == {"precision": pytest.approx(precision_score(later.defaulted, flagged))}
    assert "but not its recall" in str(found).splitlines()[0]
    worse = checked(later.assign(defaulted=later.defaulted * (later.index % 2)))
    assert {"goal", "calibration"} <= set(kinds(worse))


def test_labels_of_a_random_part_are_judged_in_full():
    later = rows(1).assign(defaulted=lambda t: t.defaulted.where(t.index % 10 == 0))
    assert cawnb.check(model_for("f1"), later).outcomes == "all"


def test_a_renamed_target_is_said_first():
    model, later = model_for("f1"), rows(1).rename(columns={"defaulted": "bad"})
    found = cawnb.check(model, later)
    assert found.outcomes == "none"
    assert "no outcomes were checked" in str(found).splitlines()[0]
    assert cawnb.check(model, later, target="bad").outcomes == "all"


def test_risks_that_are_much_too_timid_fail():
    found = cawnb.check(model_for("f1", slope=1, level=-2), rows(1, slope=2.2, level=-2.9))
    assert any("too timid" in finding["message"] for finding in found.findings)


@pytest.fixture
def files(tmp_path):
    cawnb.save_model(model_for("f1"), tmp_path / "m.json")
    rows(1).to_csv(tmp_path / "new.csv", index=False)
    return str(tmp_path / "m.json"), str(tmp_path / "new.csv")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_an_error_and_no_failure(files):
    with Path("/dev/full").open("w") as full:
        words = [sys.executable, "-m", "cawnb", "check", *files, "--json"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "No space left" in done.stderr


def test_python_gives_what_the_commands_print(files, capsys):
    found = cawnb.check(*files, against="loss")
    assert main(["check", *files, "--against", "loss"]) == 0
    assert capsys.readouterr().out == f"{found}\n"
    main(["check", *files, "--against", "loss", "--json"])
    assert json.loads(capsys.readouterr().out) == found.to_dict()
    model = cawnb.load_model(files[0])
    assert cawnb.check(model, rows(1), against="loss").to_dict() == found.to_dict()
    assert cawnb.check(model, rows(1), against=model).against["gain"] == 0
    main(["export", files[0], "--sql", "duckdb", "--table", "t", "--reasons", "1"])
    assert capsys.readouterr().out == cawnb.to_sql(model, "duckdb", "t", reasons=1)
    with pytest.raises(InputError, match="Did you mean 'postgres'"):
        cawnb.to_sql(model, "postgresql", "t")
