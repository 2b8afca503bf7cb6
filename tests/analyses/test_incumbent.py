"""What is in use today gets the same folds and the same care, and the answer gives the gain."""

import json

import numpy as np
import pandas as pd
import pytest
from project import (
    built,
    lead_of,
    note_codes,
    quick_study,
    read_table,
    snakemake,
    write_config,
)
from scipy.special import expit
from sklearn.metrics import f1_score, roc_auc_score

import cawnb
from cawnb.cli.main import main
from cawnb.errors import InputError

GAIN = ["incumbent_score", "gain", "gain_low", "gain_high"]
GOALS = [
    *("f1", "f2", "g_mean", "cost=5", "cost=loss", "top=10%", "top=50", "recall>=0.8"),
    *("precision>=0.4", "roc_auc", "average_precision", "log_loss"),
]


def loans(seed=0, rows=900, noise=1.5):
    """The bureau's score runs backwards."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows)).round(4)
    bureau = (600 - 40 * (1.3 * a + b + noise * random.normal(size=rows))).round(2)
    defaulted = random.random(rows) < expit(-2.4 + 1.3 * a + b)
    return pd.DataFrame({"a": a, "b": b, "bureau": bureau, "defaulted": 1 * defaulted})


def study_of(table, methods=("logistic",), incumbent="bureau", **keys):
    return quick_study(table, list(methods), incumbent=incumbent, **keys)


def predicted(study, method, name="predictions"):
    return study.tables[name].query("method == @method").reset_index(drop=True)


def gain(study):
    return study.answer[GAIN].astype(float).tolist()


@pytest.fixture(scope="module")
def plain():
    return study_of(loans(noise=3), ["nb", "logistic"])


def test_it_stands_beside_the_methods_and_is_neither_an_attribute_nor_a_model(plain):
    for name in ("summary", "metrics", "operating-points", "gains", "net-benefit", "predictions"):
        assert "incumbent" in set(plain.tables[name].method)
    assert plain.tables["columns"].set_index("column").role["bureau"] == "incumbent"
    assert list(plain.models) == ["nb", "logistic"]
    assert list(plain.best_model.feature_names_in_) == ["a", "b"]
    places = [predicted(plain, m)[["repeat", "fold", "row"]] for m in ("logistic", "incumbent")]
    assert places[0].equals(places[1])


@pytest.mark.parametrize("method", ["cawnb-cll", "wanbia-mse", "cawnb-boosted", "cawnb-scorecard"])
def test_each_kind_of_method_is_compared_with_it(method):
    study = study_of(loans(noise=3), [method])
    ours, theirs = predicted(study, "incumbent"), study.answer.incumbent_score
    assert theirs == pytest.approx(f1_score(ours.label, ours.flagged))
    assert study.answer.gain == pytest.approx(study.answer.score - theirs)


def test_answer_leads_with_the_gain_less_the_selection_bias(plain):
    answer, theirs = plain.answer, predicted(plain, "incumbent")
    assert answer.incumbent_score == pytest.approx(f1_score(theirs.label, theirs.flagged))
    assert answer.gain == pytest.approx(answer.score - answer.incumbent_score)
    assert 0 < answer.gain_low < answer.gain < answer.gain_high
    words = repr(plain)
    assert words.index("is better than what is in use, 'bureau'") < words.index("has the best F1")
    assert f"{100 * answer.gain:+.1f} points" in words
    assert "A lower 'bureau' means more risk" in words


def test_each_fold_has_a_threshold_that_is_about_the_best_on_its_own_training_rows(plain):
    table, theirs = loans(noise=3), predicted(plain, "incumbent")
    for _, test in theirs.groupby("fold"):
        train, values = table.drop(test.row), table.bureau[test.row].to_numpy()
        caught = train.sort_values("bureau").defaulted.cumsum().to_numpy()
        best = (2 * caught / (caught[-1] + np.arange(1, len(train) + 1))).max()
        cut = values[test.flagged == 1].max()
        assert (test.flagged == (values <= cut)).all()
        assert f1_score(train.defaulted, train.bureau <= cut) > best - 0.03


def test_swaps_are_at_the_same_number_of_alarms(plain):
    ours, theirs = predicted(plain, "logistic"), predicted(plain, "incumbent")
    alarms = theirs.groupby("fold").flagged.transform("sum")
    new = ours.groupby("fold").probability.rank(ascending=False) <= alarms
    counts = pd.crosstab(new[ours.label == 1], theirs.flagged == 1)
    row = plain.tables["swaps"].set_index("method").loc["logistic"]
    assert (row.basis, row.flagged) == ("cross-validation", theirs.flagged.sum())
    assert row.iloc[3:7].tolist() == counts.to_numpy().ravel()[::-1].tolist()


@pytest.mark.parametrize("scoring", GOALS)
def test_a_score_its_negative_and_its_rank_give_the_same_gain_by_every_goal(scoring):
    table = loans(rows=400).assign(loss=np.arange(400) % 9)
    keys = {"scoring": scoring, "drop": "loss"}
    first = study_of(table, **keys)
    assert first.answer.gain_low < first.answer.gain < first.answer.gain_high
    for other in (-table.bureau, table.bureau.rank(method="dense").astype(int)):
        assert gain(study_of(table.assign(bureau=other), **keys)) == pytest.approx(gain(first))


def test_its_column_changes_no_other_prediction_or_comparison(plain):
    table = loans(noise=3).assign(bureau=loans(5).bureau.mask(np.arange(900) % 4 == 0))
    without = quick_study(table.drop(columns="bureau"), ["nb", "logistic"])
    for other in (study_of(table, ["nb", "logistic"]), without):
        for name in ("predictions", "comparisons"):
            ours = [
                t[~t.isin(["incumbent"]).any(axis=1)]
                for t in (plain.tables[name], other.tables[name])
            ]
            pd.testing.assert_frame_equal(*ours)
    assert without.answer[GAIN].isna().all()


def test_neither_order_nor_sign_matters_among_otherwise_identical_rows():
    table = loans().round({"a": 0, "b": 0})
    turned = table.sample(frac=1, random_state=0).assign(bureau=lambda t: -t.bureau)
    assert gain(study_of(turned)) == pytest.approx(gain(study_of(table)))


def test_a_better_incumbent_is_kept():
    table = loans(noise=0).drop(columns="a")
    study = study_of(table, scoring="roc_auc")
    assert study.answer.gain_high < 0
    assert study.answer["method"] == "logistic"
    assert "is worse than what is in use" in repr(study)
    assert lead_of(study)[0] == "Keep what is in use, 'bureau'."
    equal = repr(study_of(loans(noise=0)))
    assert "is not shown to differ from" in equal
    assert "Keep what is in use" in equal
    assert "recommended" not in equal


@pytest.mark.parametrize(
    ("alarm", "calm"), [("yes", "no"), ("no", "yes"), (1, 0), (True, False), ("x", None)]
)
def test_yes_or_no_is_a_fixed_decision(alarm, calm):
    table = loans()
    refused = table.bureau < 500
    study = study_of(table.assign(bureau=refused.map({True: alarm, False: calm})))
    theirs = predicted(study, "incumbent")
    assert theirs.flagged.tolist() == refused[theirs.row].tolist()
    assert study.answer.incumbent_score == pytest.approx(f1_score(table.defaulted, refused))
    assert f"is a fixed decision, and {str(alarm)!r} is its alarm" in repr(study)


def test_a_useless_decision_stays_fixed_and_one_that_flags_most_rows_is_understood():
    table = loans()
    for flags in (np.arange(900) % 9 == 0, table.bureau < 640):
        theirs = predicted(study_of(table.assign(bureau=flags)), "incumbent")
        assert theirs.flagged.tolist() == np.asarray(flags)[theirs.row].tolist()


def test_a_decision_that_misses_the_floor_does_not_win_by_its_precision():
    table = loans(rows=3000, noise=0)
    study = study_of(table.assign(bureau=table.bureau < 470), scoring="recall>=0.9")
    assert study.answer.gain_high < 0
    assert "is better than what is in use, 'bureau'. That decides it: 'bureau' misses" in repr(
        study
    )


@pytest.mark.parametrize(
    "grades",
    [
        list("ABCDEFG"),
        ["A1", "A2", "A10", "B1", "B2", "C1"],
        ["AAA", "AA+", "AA", "A-", "BBB", "BB", "B", "CCC"],
        ["Aaa", "Aa2", "A1", "Baa1", "Ba3", "B1"],
        ["<5", "5-9", "10-19", "20+"],
    ],
)
def test_a_grade_is_a_score_with_ties(grades):
    table = loans()
    place = pd.qcut(-table.bureau, len(grades), labels=False)
    study = study_of(table.assign(bureau=np.array(grades)[place]), scoring="roc_auc")
    assert gain(study) == pytest.approx(
        gain(study_of(table.assign(bureau=place), scoring="roc_auc"))
    )
    assert f"risk rises from {grades[0]!r} to {grades[-1]!r}" in repr(study)


@pytest.mark.parametrize("words", [["low", "medium", "high"], list("LMH"), list("GAR")])
def test_words_without_a_plain_order_go_by_their_risk(words):
    table = loans()
    place = pd.qcut(-table.bureau, 3, labels=False)
    study = study_of(table.assign(bureau=np.array(words)[place]))
    assert gain(study) == pytest.approx(gain(study_of(table.assign(bureau=place))))
    assert "have no plain order" in repr(study)


def test_both_sides_are_compared_on_the_rows_that_have_a_value():
    table = loans()
    table.loc[table.a > 1, "bureau"] = np.nan
    study, known = study_of(table), table.bureau.notna()
    ours, theirs = predicted(study, "logistic"), predicted(study, "incumbent")
    shared = ours[known[ours.row].to_numpy()]
    assert (len(ours), theirs.row.tolist()) == (900, shared.row.tolist())
    expected = f1_score(shared.label, shared.flagged) - f1_score(theirs.label, theirs.flagged)
    assert study.answer.gain == pytest.approx(expected)
    assert f"{known.sum()} rows, which leaves out {(~known).sum()} that" in repr(study)


def test_a_score_that_began_late_is_compared_on_the_periods_that_can_learn_it():
    table = loans(rows=1800).assign(day=np.arange(1800), who=np.arange(1800) // 3)
    table.loc[:700, "bureau"] = np.nan
    study = study_of(table, time="day", group="who")
    periods = study.tables["periods"].groupby("method").fold.agg(list)
    assert periods.to_dict() == {"incumbent": [2, 3, 4], "logistic": [0, 1, 2, 3, 4]}
    assert sorted(set(predicted(study, "incumbent").fold)) == [2, 3, 4]
    assert study.tables["metrics"].query("method == 'incumbent'").tp.count() == 3
    assert study.tables["swaps"].basis.tolist() == ["time"]
    assert "gain in F1 on later periods" in repr(study)


def test_on_a_test_file_the_interval_for_roc_auc_is_delongs():
    i = np.arange(400)
    y = 1 * (i * 37 % 11 < 2)
    a, bureau = (np.sin(i * 1.7) + 0.9 * y).round(3), (3 * np.cos(i * 0.9) + 1.5 * y).round()
    test = pd.DataFrame({"a": a, "bureau": -bureau, "defaulted": y})
    study = study_of(loans().drop(columns="b"), test=test, scoring="roc_auc")
    # From roc.test(method = "delong") of R's pROC 1.19.1.
    assert gain(study) == pytest.approx([0.698225833, 0.096833029, 0.012836286, 0.180829773])
    assert study.answer.incumbent_score == pytest.approx(roc_auc_score(y, bureau))
    assert study.tables["swaps"].basis.tolist() == ["cross-validation", "test"]


@pytest.mark.parametrize("scoring", ["roc_auc", "f1"])
def test_copies_within_groups_do_not_narrow_the_interval_on_a_test_file(scoring):
    train, test = loans().assign(who=np.arange(900)), loans(1).assign(who=-1 - np.arange(900))
    once, thrice = (
        study_of(train, group="who", scoring=scoring, test=pd.concat([test] * k)) for k in (1, 3)
    )
    assert np.ptp(gain(thrice)[2:]) == pytest.approx(np.ptp(gain(once)[2:]), rel=0.3)


def test_counts_give_the_result_of_their_cases():
    cases = loans().round({"a": 0, "b": 0, "bureau": -2})
    counted = cases.value_counts().reset_index()
    assert gain(study_of(counted, counts="count")) == pytest.approx(gain(study_of(cases)))


@pytest.fixture(scope="module")
def last_year(tmp_path_factory):
    path = tmp_path_factory.mktemp("old") / "old.json"
    cawnb.save_model(quick_study(loans(7), ["logistic"], drop=["b"]).best_model, path)
    return path


def test_a_model_file_is_its_scores_and_is_said_to_be_flattered_by_its_own_rows(last_year):
    table = loans()
    study = study_of(table, incumbent=last_year)
    scores = cawnb.load_model(last_year).decision_function(table)
    assert gain(study) == pytest.approx(gain(study_of(table.assign(old=scores), incumbent="old")))
    assert "model_has_seen_rows" not in note_codes(study)
    for seen in (loans(7), pd.concat([table, loans(7)])):
        assert "old.json was trained on some or all of these rows" in repr(
            study_of(seen, incumbent=last_year)
        )
    assert "In the test file: The model old.json" in repr(
        study_of(table, incumbent=last_year, test=loans(7))
    )


def test_the_workflow_takes_a_model_beside_the_config_and_repeats_from_its_version(
    last_year, tmp_path
):
    (tmp_path / "old.json").write_bytes(last_year.read_bytes())
    loans().to_csv(tmp_path / "t.csv", index=False)
    loans(1).to_csv(tmp_path / "later.csv", index=False)
    entry = {"path": "t.csv", "target": "defaulted", "incumbent": "old.json", "test": "later.csv"}
    others = {"plain": {"path": "t.csv", "target": "defaulted"}, "t": entry}
    write_config(
        tmp_path, others, methods=["logistic"], figures="all", cv={"folds": 5, "repeats": 1}
    )
    assert "than what is in use, 'old.json'" in snakemake(tmp_path)
    version = (tmp_path / "results/latest").resolve()
    answers = read_table(version / "tables/answer.csv").set_index("dataset")
    expected = study_of(tmp_path / "t.csv", incumbent=last_year, test=tmp_path / "later.csv")
    assert answers.loc["t", GAIN].tolist() == pytest.approx(gain(expected))
    assert answers.loc["plain", GAIN].isna().all()
    assert (version / "figures/t/swaps.png").exists()
    assert "incumbent" in set(
        pd.read_parquet(version / "tables/holdout-predictions.parquet").method
    )
    built(version / "config.yaml", output=str(tmp_path / "results"))
    assert (tmp_path / "results/latest").resolve() == version


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({}, {"incumbent": "burea"}, "`incumbent`: there is no column 'burea'. Did you mean"),
        ({}, {"incumbent": "defaulted"}, "in both `target` and `incumbent`"),
        ({}, {"incumbent": "gone.json"}, "gone.json: it cannot be read"),
        ({}, {"incumbent": cawnb.CAWNBClassifier()}, "keep it with cawnb.save_model"),
        ({}, {"methods": [{"incumbent": "nb"}]}, "Give the method another `name`"),
        (
            {},
            {"test": loans(1).drop(columns="bureau")},
            "lacks the training file's column 'bureau'",
        ),
        ({}, {"test": loans(1).assign(bureau=np.nan)}, "needs values for rows of both classes"),
        (
            {"bureau": lambda t: np.where(t.bureau < 500, "x", None)},
            {"test": loans(1).assign(bureau=lambda t: np.where(t.bureau < 500, "Y", None))},
            "the `incumbent` is 'Y', and training has only",
        ),
        (
            {"bureau": lambda t: np.where(t.bureau < 500, "yes", "no")},
            {"test": loans(1).assign(bureau=lambda t: np.where(t.bureau < 500, "Y", "N"))},
            "Write it as training does",
        ),
        ({"bureau": 1}, {}, "'bureau' has one value"),
        ({"bureau": np.nan}, {}, "'bureau' is empty"),
        ({"bureau": [f"id-{k}" for k in range(900)]}, {}, "900 values such as 'id-0'"),
        ({"bureau": ["refer", *map(str, range(899))]}, {}, "row 0, column 'bureau'.*`missing`"),
        ({"bureau": lambda t: t.bureau.where(t.defaulted == 0)}, {}, "rows of both classes"),
        ({"bureau": lambda t: t.bureau.where(t.b > 1.2)}, {"time": "b"}, "has too few values"),
    ],
)
def test_mistakes_name_their_remedy(change, keys, message):
    with pytest.raises(InputError, match=message):
        study_of(loans().assign(**change), **keys)


def checked(capsys, model, table, folder, rival):
    table.to_csv(folder / "later.csv", index=False)
    status = main(["check", str(model), str(folder / "later.csv"), "--against", str(rival)])
    return status, "".join(capsys.readouterr())


def test_check_sets_a_challenger_against_its_champion_each_at_its_own_threshold(
    last_year, plain, tmp_path, capsys
):
    later = loans(2, 3000)
    cawnb.save_model(plain.best_model, tmp_path / "new.json")
    _, printed = checked(capsys, tmp_path / "new.json", later, tmp_path, last_year)
    ours, theirs = (
        f1_score(later.defaulted, model.predict(later))
        for model in (plain.best_model, cawnb.load_model(last_year))
    )
    assert f"{tmp_path}/new.json is better than what is in use" in printed
    assert f"is {100 * (ours - theirs):+.1f} points" in printed
    assert "flatters" not in printed
    assert (
        "Keep what is in use"
        in checked(capsys, last_year, later, tmp_path, tmp_path / "new.json")[1]
    )
    assert "flatters" in checked(capsys, tmp_path / "new.json", loans(7), tmp_path, last_year)[1]


def test_check_against_a_column_gives_it_as_many_alarms(plain, tmp_path, capsys):
    later, model = loans(2, 2000, noise=3), tmp_path / "new.json"
    later.loc[:99, "bureau"] = np.nan
    cawnb.save_model(plain.best_model, model)
    _, printed = checked(capsys, model, later, tmp_path, "bureau")
    known = later[100:]
    flags = plain.best_model.predict(known)
    theirs = f1_score(known.defaulted, known.bureau.rank() <= flags.sum())
    assert (
        f"and what is in use {theirs:.1%}. That is on 1,900 labelled rows, without 100" in printed
    )
    assert f"At the same {flags.sum()} alarms" in printed
    assert f"against {roc_auc_score(known.defaulted, -known.bureau):.1%}" in printed
    assert "A lower 'bureau' means more risk" in printed
    status, printed = checked(capsys, model, later.drop(columns="defaulted"), tmp_path, "bureau")
    assert status == 2
    assert "--against needs the rows' outcomes" in printed


def against(capsys, model, table, folder):
    cawnb.save_model(model, folder / "new.json")
    table.to_csv(folder / "later.csv", index=False)
    files = str(folder / "new.json"), str(folder / "later.csv")
    main(["check", *files, "--against", "bureau", "--target", "defaulted", "--json"])
    found = json.loads(capsys.readouterr().out)["against"]
    return [found[key] for key in GAIN]


def test_check_against_takes_counts_as_cases(tmp_path, capsys):
    train, later = (loans(seed).round({"a": 0, "b": 0, "bureau": -2}) for seed in (0, 1))
    model = study_of(train.value_counts().reset_index(), counts="count").best_model
    assert against(capsys, model, later.value_counts().reset_index(), tmp_path) == pytest.approx(
        against(capsys, model, later, tmp_path)
    )


@pytest.mark.parametrize("keys", [{"group": "who"}, {"weight": "w", "scoring": "top=180"}])
def test_check_against_agrees_with_a_test_file(tmp_path, capsys, keys):
    train = loans().assign(who=np.arange(900), w=2)
    later = pd.concat([loans(1, 300).assign(who=-1 - np.arange(300), w=2)] * 4)
    study = study_of(train, test=later, drop=["who", "w"], **{"scoring": "roc_auc"} | keys)
    found = against(capsys, study.best_model, later, tmp_path)
    assert found[:2] == pytest.approx(gain(study)[:2])
    assert found[2:] == pytest.approx(gain(study)[2:], abs=0.02 if "weight" in keys else 1e-9)
    if "weight" in keys:
        assert "top 180 are 10% of training's rows, and so 10% of the test file" in repr(study)


def test_an_estimators_capacity_is_a_share_of_its_own_rows(tmp_path, capsys):
    X, y = loans()[["a", "b"]], loans().defaulted
    by_count, by_proportion = (
        against(capsys, cawnb.LogisticClassifier(scoring=top).fit(X, y), loans(1), tmp_path)
        for top in ("top=90", "top=10%")
    )
    assert by_count == pytest.approx(by_proportion)


def test_an_incumbent_that_is_written_otherwise_in_the_test_file_gets_a_warning():
    train, later = loans(), loans(1)
    assert "incumbent_scale_differs" not in note_codes(study_of(train, test=later))
    rescaled = study_of(train, test=later.assign(bureau=later.bureau / 1000))
    assert "incumbent_scale_differs" in note_codes(rescaled)
    assert "Check that it has the same scale" in lead_of(rescaled)[-1]
    train["bureau"] = pd.qcut(train.bureau, 3, list("CBA")).astype(str)
    later["bureau"] = pd.qcut(later.bureau, 3, list("DBA")).astype(str)
    warning = lead_of(study_of(train, test=later))[-1]
    assert "such as 'D', so the comparison leaves out 300 rows" in warning


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_an_incumbent_does_not_win_from_clearly_below_the_floor(seed):
    train, later = (
        table.assign(bureau=table.bureau < 550)
        for table in (loans(noise=0), loans(seed, 400, noise=0))
    )
    study = study_of(train, test=later, scoring="precision>=0.75")
    assert study.answer.gain_high < 0
    assert "is not shown to differ" in repr(study) or "That decides it" in repr(study)
    assert "is worse than" not in repr(study)
    assert "'bureau' misses the minimum precision" in repr(study)
