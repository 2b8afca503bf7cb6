"""`cawnb check`, and the ranked list with its reasons."""

import io

import numpy as np
import pandas as pd
import pytest
from paper import ROOT, outside
from project import loans, published_model
from sklearn.metrics import f1_score

from cawnb import CAWNBClassifier, SmoothCAWNBClassifier, load_model, plot_effects, save_model
from cawnb.cli.main import main
from cawnb.estimators.columns import columns_in_order
from cawnb.model.drift import Drift


@pytest.fixture(scope="module")
def lending(tmp_path_factory):
    X = pd.read_parquet(outside("field/lending.parquet")).sample(frac=1, random_state=0)
    y, path = X.pop("y"), tmp_path_factory.mktemp("lending") / "m.json"
    save_model(SmoothCAWNBClassifier().fit(X[:4800], y[:4800]), path)
    return path, X[4800:]


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("annual_inc", lambda x: x / 12, "are up to"),
        ("int_rate", lambda x: x + 8, "are over"),
        ("revol_util", lambda x: x.mask(np.arange(len(x)) % 10 > 0), "90% are missing"),
    ],
)
def test_changed_column_is_named_by_check_and_by_predict(
    lending, tmp_path, capsys, column, change, words
):
    model, later = lending
    later.to_csv(tmp_path / "same.csv", index=False)
    assert main(["check", str(model), str(tmp_path / "same.csv")]) == 0
    assert "shows no drift" in capsys.readouterr().out
    later.assign(**{column: change(later[column])}).to_csv(tmp_path / "new.csv", index=False)
    assert main(["check", str(model), str(tmp_path / "new.csv")]) == 1
    printed = capsys.readouterr().out
    assert f"has drifted from training in {column!r}." in printed
    assert words in printed
    assert main(["predict", str(model), str(tmp_path / "new.csv")]) == 0
    assert f"Warning: {column!r} has shifted" in capsys.readouterr().err


@pytest.mark.parametrize("rows", [200, 5000])
def test_unchanged_samples_rarely_cry_drift(lending, rows):
    model = load_model(lending[0])
    (columns, _), random, cries = (
        columns_in_order(lending[1], model._recipe),
        np.random.default_rng(0),
        0,
    )
    for _ in range(200):
        drift, drawn = (
            Drift(model._final, list(lending[1])),
            random.integers(len(lending[1]), size=rows),
        )
        drift.add(tuple(column.take(drawn) for column in columns))
        cries += any(shift.is_drift for shift in drift.shifts())
    assert cries <= 10


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    file = published_model(folder, loans(rows=400), ["logistic"])
    loans(1, 300).to_csv(folder / "new.csv", index=False)
    return str(file), str(folder / "new.csv")


def predicted(capsys, *words):
    assert main(["predict", *words]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


def test_file_with_the_target_is_scored_and_a_shift_has_its_effect(trained, capsys, tmp_path):
    new = loans(1, 300)
    f1 = f1_score(new.defaulted == "yes", predicted(capsys, *trained).prediction == "yes")
    assert main(["check", *trained]) == 0
    assert f"{f1:.3f}" in next(
        line for line in capsys.readouterr().out.splitlines() if line[:2] == "F1"
    )
    new.assign(age=new.age + 30).to_csv(tmp_path / "older.csv", index=False)
    assert main(["check", trained[0], str(tmp_path / "older.csv")]) == 1
    line = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("age"))
    slope = load_model(trained[0]).coef_[0, 1]
    assert float(line.split()[-2]) == pytest.approx(
        slope * (new.age.mean() + 30 - loans(rows=400).age.mean()), abs=0.01
    )


def test_version_1_model_says_what_it_cannot_check(capsys):
    released = ROOT / "tests/released/format-1"
    assert main(["check", str(released / "estimator.json"), str(released / "rows.csv")]) == 0
    assert "version 1 model, which does not hold training's distribution" in capsys.readouterr().out
    with pytest.raises(ValueError, match="older cawnb"):
        plot_effects(load_model(released / "estimator.json"))


def test_top_rows_are_the_riskiest_with_their_own_values_as_reasons(trained, capsys):
    every, new = predicted(capsys, *trained, "--explain"), loans(1, 300)
    top = predicted(capsys, *trained, "--top", "20", "--reasons", "6", "--id", "site")
    assert top.row.tolist() == every.nlargest(20, "probability").row.tolist()
    assert top["rank"].tolist() == list(range(1, 21))
    for row in top.itertuples():
        name = every.filter(like="share: ").loc[row.row].idxmax().removeprefix("share: ")
        assert row.reason_1 == f"{name} = {new.loc[row.row, name]}"
    assert top.reason_6.isna().all()
    assert top.site.fillna("").tolist() == new.site[top.row].fillna("").tolist()


def test_top_may_be_a_share_of_the_rows(trained, capsys):
    by_share = predicted(capsys, *trained, "--top", "5%")
    assert by_share.equals(predicted(capsys, *trained, "--top", "15"))


def test_top_rows_are_found_across_batches(trained, capsys, monkeypatch):
    whole = predicted(capsys, *trained, "--top", "250", "--reasons", "1")
    monkeypatch.setattr("cawnb.table.formats.table.BATCH_CELLS", 1)
    assert predicted(capsys, *trained, "--top", "250", "--reasons", "1").equals(whole)


def test_importances_and_plots_survive_saving(tmp_path):
    X = loans(rows=400)
    model = CAWNBClassifier(discretizer="quantile").fit(X, X.pop("defaulted"))
    sizes = model.explain(X).drop(columns="baseline").abs().mean().to_numpy()
    save_model(model, tmp_path / "m.json")
    loaded = load_model(tmp_path / "m.json")
    assert loaded.feature_importances_ == pytest.approx(sizes / sizes.sum())
    assert plot_effects(loaded).axes[0].get_xlabel() == X.columns[sizes.argmax()]
