"""`cawnb check`, and the ranked list with its reasons."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from paper import ROOT, outside
from project import loans, published_model, quick_study
from sklearn.metrics import f1_score

from cawnb import CAWNBClassifier, SmoothCAWNBClassifier, load_model, plot_effects, save_model
from cawnb.cli.main import main
from cawnb.estimators.arguments import columns_in_order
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
    assert printed.splitlines()[1].startswith(f"  {column!r} has drifted: ")
    assert "addr_state" not in printed
    assert words in printed
    assert main(["predict", str(model), str(tmp_path / "new.csv")]) == 0
    assert f"Warning: {column!r} has shifted" in capsys.readouterr().err


@pytest.mark.parametrize("rows", [200, 5000])
def test_unchanged_samples_rarely_cry_drift(lending, rows):
    model = load_model(lending[0])
    (columns, _), random, cries = (
        columns_in_order(lending[1], model._schema),
        np.random.default_rng(0),
        0,
    )
    for _ in range(200):
        drift, drawn = (
            Drift(model._final.references()[0], list(lending[1])),
            random.integers(len(lending[1]), size=rows),
        )
        drift.add(tuple(column.take(drawn) for column in columns), np.ones(rows))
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


@pytest.fixture
def checked(tmp_path, capsys):
    """What --json prints, whose verdict must match the exit status and the words."""

    def run(model, rows, *flags):
        save_model(model, tmp_path / "m.json")
        rows.to_csv(tmp_path / "later.csv", index=False)
        words = ["check", str(tmp_path / "m.json"), str(tmp_path / "later.csv"), *flags]
        status, printed = main(words), capsys.readouterr().out
        assert main([*words, "--json"]) == status
        found = json.loads(capsys.readouterr().out)
        assert found["verdict"] == ["pass", "fail"][status]
        assert printed.startswith(found["verdict"].upper())
        assert ("What to do: " in printed) == bool(status)
        assert not status or found["findings"][0]["message"] in printed.splitlines()[1]
        return found

    return run


def kinds(found):
    return [finding["column"] or finding["kind"] for finding in found["findings"]]


@pytest.mark.parametrize("made_by", ["study", "calibrated estimator", "estimator"])
def test_shuffled_labels_fail_and_lead(checked, made_by):
    credit = pd.read_parquet(outside("field/credit.parquet")).sample(frac=1, random_state=0)
    train, later = credit[:2200], credit[2200:]
    if made_by == "study":
        model = quick_study(train, ["cawnb-smooth"], "y").best_model
    else:
        model = SmoothCAWNBClassifier(calibrate=made_by != "estimator")
        model.fit(train.drop(columns="y"), train.y)
    assert kinds(checked(model, later, "--target", "y")) == []
    found = checked(model, later.assign(y=np.roll(later.y, 1)), "--target", "y")
    assert kinds(found)[0] == "ranking"
    assert found["metrics"]["roc_auc"] == pytest.approx(0.5, abs=0.04)


def risks(seed, slope=1.0, level=-2.0, rows=6000):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows).round(3)
    chance = 1 / (1 + np.exp(-level - slope * x))
    return pd.DataFrame({"x": x, "defaulted": 1 * (random.random(rows) < chance)})


def test_a_clear_change_of_prevalence_or_calibration_fails(checked):
    model = quick_study(risks(0, slope=3), ["logistic"]).best_model
    assert kinds(checked(model, risks(1, slope=3))) == []
    assert kinds(checked(model, risks(1, slope=3, level=-3))) == ["prevalence", "calibration"]
    flatter = checked(model, risks(1, slope=2, level=-1.5))
    assert "too extreme" in flatter["findings"][-1]["message"]
    assert "prevalence" not in kinds(flatter)
    assert kinds(checked(model, risks(1, slope=3, level=-3, rows=40))) == []
    assert kinds(checked(model, risks(1, slope=3).assign(defaulted=0))) == ["prevalence"]


def test_amounts_in_cents_drift_though_most_are_zero(checked):
    refunds = pd.read_csv(outside("cases/refunds.csv"))
    model = quick_study(refunds, ["cawnb-smooth"], "event").best_model
    assert kinds(checked(model, refunds)) == []
    found = checked(model, pd.read_csv(outside("cases/refunds-in-cents.csv")))
    assert kinds(found) == ["refund"]
    assert "of the values other than 0, 100% are over" in found["findings"][0]["message"]


@pytest.mark.parametrize("stores", [300, 3000])
def test_a_gross_change_among_rare_categories_drifts(checked, stores):
    def shops(seed, low, high):
        codes = np.random.default_rng(seed).integers(low, high, 1500)
        return risks(seed, rows=1500).assign(store=[f"s{code}" for code in codes])

    model = quick_study(shops(0, 0, stores), ["nb"], keep="store").best_model
    for unchanged in (shops(0, 0, stores), shops(1, 0, stores)):
        assert kinds(checked(model, unchanged)) == []
    for changed in (shops(1, 0, stores // 10), shops(1, stores, 2 * stores)):
        assert set(kinds(checked(model, changed))) - {"calibration"} == {"store"}


def test_weights_count_on_both_sides(checked):
    def sampled(seed):
        """Nine in ten of the safe rows are left out, and the rest stand for them."""
        rows = risks(seed, rows=20_000).assign(w=lambda t: np.where(t.x < 0.5, 5, 0.5))
        return rows[(rows.w < 1) | (rows.index % 10 == 0)]

    train = sampled(0).assign(w=lambda t: t.w.where(t.x < 1.5, 0))
    model = quick_study(train, ["logistic"], weight="w").best_model
    own = checked(model, train)
    assert (kinds(own), own["weighted_by"]) == ([], ["w"])
    assert own["flagged"] == pytest.approx(own["flagged_in_training"])
    assert own["columns"][0]["score"] == pytest.approx(0, abs=1e-9)
    model = quick_study(sampled(0), ["logistic"], weight="w").best_model
    for later in (sampled(1), sampled(1).drop(columns="w"), risks(1)):
        assert kinds(checked(model, later)) == []
    assert "x" in kinds(checked(model, sampled(1).assign(w=1)))


def test_a_table_of_counts_is_checked_as_its_cases(checked):
    cases = risks(0).round()
    counted = cases.value_counts().reset_index()
    model = quick_study(counted, ["logistic"], counts="count").best_model
    assert kinds(checked(model, counted)) == []
    later = risks(1, slope=0.3, level=-1).assign(x=lambda t: t.x + 1).round()
    each, together = (checked(model, t) for t in (later, later.value_counts().reset_index()))
    assert {"ranking", "prevalence", "x"} <= set(kinds(together))
    assert together["findings"] == each["findings"]
    assert together["metrics"] == pytest.approx(each["metrics"])
    assert (together["rows"], together["positives"]) == (6000, later.defaulted.sum())


def test_what_cannot_be_checked_has_a_status_of_its_own(trained, capsys, tmp_path):
    (tmp_path / "short.csv").write_text("age,site\n30,north\n")
    for words in (
        [trained[0], "gone.csv"],
        ["gone.json", trained[1]],
        [trained[0], str(tmp_path / "short.csv")],
    ):
        assert main(["check", *words]) == main(["check", *words, "--json"]) == 2
        printed, errors = capsys.readouterr()
        assert json.loads(printed)["verdict"] == "error"
        assert json.loads(printed)["error"] in errors


def test_version_2_model_is_still_checked(capsys):
    released = ROOT / "tests/released/format-2"
    model = released / "estimator.json"
    assert main(["check", str(model), str(released / "rows.csv")]) == 0
    assert "shows no drift" in capsys.readouterr().out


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
    by_proportion = predicted(capsys, *trained, "--top", "5%")
    assert by_proportion.equals(predicted(capsys, *trained, "--top", "15"))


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
