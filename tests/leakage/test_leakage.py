"""With default keys, nothing leaks from one fold into another, or from the outcome."""

import numpy as np
import pandas as pd
import pytest
from paper import NAMES, ROOT, load, outside
from project import note_codes, quick_study, snakemake, write_config
from scenes import applicants, early_leavers, patients, smoted

import cawnb
from cawnb import DataWarning, LogisticClassifier, SmoothCAWNBClassifier
from cawnb.cli.main import main
from cawnb.errors import InputError

MEMORISER = {"name": "forest", "method": "balanced-forest", "params": {"n_estimators": 15}}


def study_of(table, method="logistic", **keys):
    return quick_study(table, [method], "y", **keys)


def headline(study):
    return study.tables["summary"].query("headline").iloc[0]


def notes(study):
    return " ".join(study.tables["notes"].note)


def role(study, column):
    return study.tables["columns"].set_index("column").role[column]


def cases(seed=0, rows=600, rate=0.2):
    random = np.random.default_rng(seed)
    y = random.random(rows) < rate
    numbers = (random.normal(size=(rows, 5)) + 0.4 * y[:, None]).round(2)
    return pd.DataFrame(numbers, columns=list("abcde")).assign(y=y * 1)


def visits(seed=0, people=200):
    """Five rows a person and three fixed columns, none of which says anything of the outcome."""
    random, person = np.random.default_rng(seed), np.arange(people).repeat(5)
    levels = {"age": 50, "height": 30, "weight": 40}
    fixed = {name: random.integers(0, count, people)[person] for name, count in levels.items()}
    table = pd.DataFrame(fixed).assign(pulse=random.normal(size=len(person)).round(2))
    return table.assign(patient=person, y=(random.random(people) < 0.25)[person] * 1)


VARIATIONS = {
    "whole": lambda table: table,
    "a third deleted": lambda table: table.sample(frac=2 / 3, random_state=0),
    "as text": lambda table: table.assign(x0="p" + table.x0.astype(str)),
}


@pytest.mark.parametrize("variation", VARIATIONS)
@pytest.mark.parametrize("name", ["visits", "wheeze", "union", "colon"])
def test_real_repeated_rows_get_the_grouped_score(name, variation):
    table = VARIATIONS[variation](pd.read_parquet(outside(f"repeated/{name}.parquet")))
    default, grouped = (study_of(table, "nb", **keys) for keys in ({}, {"group": "x0"}))
    assert role(default, "x0") == "group"
    assert headline(default).roc_auc == pytest.approx(headline(grouped).roc_auc, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_noise_without_an_id_scores_as_chance(seed):
    table = visits(seed).drop(columns="patient")
    default, leaky = (study_of(table, MEMORISER, **keys) for keys in ({}, {"group": False}))
    assert headline(default).roc_auc < 0.62 < 0.9 < headline(leaky).roc_auc
    assert "repeated entities" in str(default)


@pytest.mark.parametrize("keys", [{}, {"drop": "patient"}], ids=["kept", "dropped"])
def test_id_becomes_the_group_and_the_answer_says_so(keys):
    study = study_of(visits(), **keys)
    assert role(study, "patient") == "group"
    assert "200 repeated entities" in " ".join(str(study).split())
    assert "patient" not in study.best_model.feature_names_in_


def test_entities_with_gaps_in_their_id_are_grouped_whatever_the_order_of_the_rows():
    table = visits()
    table["patient"] = table.patient.where(table.index % 23 > 0)
    first, second = (study_of(rows) for rows in (table, table[::-1]))
    assert headline(first).equals(headline(second))
    folds = first.tables["predictions"].set_index("row").fold
    assert folds.groupby(table.patient).nunique().max() == 1


@pytest.mark.parametrize(("key", "known"), [("time", "800"), ("fold", "1,000")])
def test_users_own_design_stays_and_known_entities_are_counted(key, known):
    study = study_of(visits().assign(visit=np.arange(1000) % 5), **{key: "visit"})
    assert f"For {known} of the 1,000 rows" in notes(study)
    assert role(study, "patient") == "dropped"


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_categories_and_measurements_are_no_entities(seed):
    random = np.random.default_rng(seed)
    airport, age = random.integers(0, 80, 4000), random.integers(18, 90, 4000)
    odds = np.exp(random.normal(0, 0.7, 80)[airport] + (age - 75) / 8)
    table = pd.DataFrame({"airport": airport.astype(str), "region": airport % 7, "age": age})
    table = table.assign(decade=age // 10, y=random.random(4000) < odds / (1 + odds))
    study = study_of(table, "nb", positive="True")
    assert not {"repeated_entities", "duplicates_grouped"} & set(note_codes(study))
    assert role(study, "airport") == "nominal"


def test_estimator_keeps_entities_whole_in_its_inner_folds():
    table = visits()
    X, new = table.drop(columns=["patient", "y"]), visits(1).drop(columns=["patient", "y"])
    with pytest.warns(DataWarning, match="repeated entities"):
        model = SmoothCAWNBClassifier().fit(X, table.y)
    leaky = SmoothCAWNBClassifier().fit(X, table.y, groups=np.arange(len(X)))
    assert model.predict_proba(new)[:, 1].std() < 0.1 < leaky.predict_proba(new)[:, 1].std()


@pytest.mark.parametrize("is_counted", [False, True], ids=["copied", "counted"])
@pytest.mark.parametrize("is_coarse", [False, True], ids=["fine", "coarse"])
def test_oversampled_positives_get_the_score_without_the_copies(is_coarse, is_counted):
    table = cases(rows=1500, rate=0.06)
    table = table.round() if is_coarse else table
    counts = 1 + 2 * table.y
    if is_counted:
        copied, keys = table.assign(n=counts), {"counts": "n"}
    else:
        copied, keys = table.loc[table.index.repeat(counts)], {}
    default, leaky = (
        study_of(copied, MEMORISER, **keys, **more) for more in ({}, {"group": False})
    )
    assert headline(default).f1 == pytest.approx(headline(study_of(table, MEMORISER)).f1, abs=0.07)
    assert headline(default).f1 < 0.3 < 0.6 < headline(leaky).f1
    assert "distorted the prevalence" in notes(default)


def test_some_duplicates_stay_in_one_fold_and_keep_their_weight():
    table = pd.concat([cases(), cases()[:80]], ignore_index=True)
    study = study_of(table)
    folds = study.tables["predictions"].set_index("row").fold.sort_index().to_numpy()
    assert (folds[:80] == folds[600:]).all()
    assert "160 rows are duplicates" in notes(study)
    assert note_codes(study) == ["duplicates_grouped"]
    apart = study_of(table.assign(site=np.arange(680) % 7), group="site")
    assert "duplicates_across_folds" in note_codes(apart)


@pytest.mark.parametrize("name", [*NAMES, "binary"])
def test_rows_that_agree_by_chance_stay_as_they_are(name):
    X, y = load(name) if name in NAMES else (cases().iloc[:, :5] > 0, cases().y)
    table = X.rename(columns=lambda column: f"x{column}").assign(y=y * 1)
    assert headline(study_of(table, "nb")).equals(headline(study_of(table, "nb", group=False)))


@pytest.mark.parametrize(("name", "step"), [("x", 9), ("pid", 900)])
def test_serial_number_that_follows_the_outcome_is_dropped(name, step):
    table = cases()
    table = table.iloc[np.argsort(table.y + np.random.default_rng(1).normal(0, 0.6, 600))]
    table[name] = np.random.default_rng(1).integers(1, step, 600).cumsum()
    assert f"Dropped '{name}'" in notes(study_of(table))
    assert role(study_of(table, keep=name), name) == "numeric"


def test_near_unique_measurement_is_kept_even_in_its_order():
    table = cases()
    table["income"] = np.random.default_rng(1).lognormal(11 - table.y / 2, 0.6).round()
    assert role(study_of(table.sort_values("income")), "income") == "numeric"


GIVEAWAYS = {
    "number": lambda y, noise: (8 * y + noise).round(2),
    "category": lambda y, noise: np.where(y, "closed", np.where(noise > 0, "open", "new")),
    "recovered": lambda y, noise: np.where(y & (noise > 0.5), (1000 * noise).round(), 0),
    "gap": lambda y, noise: np.where(y & (noise > 0), noise.round(2), np.nan),
}


def with_giveaways(*names):
    table, noise = cases(), np.random.default_rng(1).normal(size=600)
    return table.assign(**{name: GIVEAWAYS[name](table.y == 1, noise) for name in names})


@pytest.mark.parametrize("name", GIVEAWAYS)
def test_giveaway_stops_a_study_until_it_is_dropped_or_kept_and_warns_in_an_estimator(name):
    table = with_giveaways(name)
    with pytest.raises(InputError, match=f"'{name}'.*`drop`.*`keep`"):
        study_of(table)
    assert role(study_of(table, drop=name), name) == "dropped"
    assert role(study_of(table, keep=name), name) != "dropped"
    with pytest.warns(DataWarning, match=f"'{name}'"):
        LogisticClassifier(l2=1).fit(table.drop(columns="y"), table.y)


def test_workflow_and_inspect_name_every_giveaway(tmp_path, capsys):
    with_giveaways(*GIVEAWAYS).to_csv(tmp_path / "t.csv", index=False)
    write_config(tmp_path, {"t": {"path": "t.csv", "target": "y"}})
    assert main(["inspect", str(tmp_path / "t.csv")]) == 0
    for printed in (capsys.readouterr().out, snakemake(tmp_path, succeeds=False)):
        assert "put 'number', 'category', 'recovered', 'gap' in `drop`" in printed


def test_strong_columns_are_each_named_beside_the_answer():
    table, random = cases(), np.random.default_rng(1)
    table = table.assign(**{name: random.normal(2.3 * table.y).round(2) for name in ("fee", "tax")})
    assert "predicted by 'fee' (ROC AUC about 0.9" in " ".join(str(study_of(table)).split())
    assert "'tax'" in notes(study_of(table, keep="fee"))
    assert "strong_predictors" not in note_codes(study_of(table, keep=["fee", "tax"]))
    assert "strong_predictors" in note_codes(study_of(table, keep="fee", numeric="tax"))


@pytest.mark.parametrize("scale", [1 / 600, 1000.5])
def test_weights_far_from_one_give_the_model_of_weights_with_a_mean_of_one(scale):
    table, weight = cases(), np.random.default_rng(1).uniform(0.2, 2, 600)
    X, weight = table.drop(columns="y"), weight / weight.mean()
    usual, scaled = (
        study_of(table.assign(w=weight * k), "cawnb-smooth", weight="w") for k in (1, scale)
    )
    assert headline(scaled).log_loss == pytest.approx(headline(usual).log_loss, abs=1e-4)
    usual, scaled = (SmoothCAWNBClassifier().fit(X, table.y, weight * k) for k in (1, scale))
    assert scaled.predict_proba(X) == pytest.approx(usual.predict_proba(X), abs=0.02)


def test_subgroups_count_entities():
    table = pd.read_parquet(outside("repeated/visits.parquet"))
    men = study_of(table, subgroups="sex").tables["subgroups"].set_index("value").loc["m"]
    assert (men.positives, men.positive_entities) == (147, 26)
    assert men.recall_high - men.recall_low > 0.25


def test_group_true_is_refused():
    with pytest.raises(InputError, match="`group` needs a column, or `false`"):
        cawnb.run(cases(), "y", group=True)


@pytest.mark.parametrize("ids", ["P{:04}".format, lambda k: 7 * k], ids=["text", "numbers"])
@pytest.mark.parametrize("keys", [{}, {"drop": "patient_id"}])
def test_patients_with_irregular_visits_are_grouped(ids, keys):
    table = patients(ids=ids)
    default, leaky = (study_of(table, MEMORISER, **more) for more in (keys, {"group": False}))
    assert role(default, "patient_id") == "group"
    assert headline(default).roc_auc < 0.62 < 0.7 < headline(leaky).roc_auc


def test_whatever_is_dropped_as_an_id_is_grouped_by():
    table = cases().assign(
        ticket=[f"t{k % 580}" for k in range(600)], holder=[f"h{k // 2}" for k in range(600)]
    )
    folds = study_of(table).tables["predictions"].set_index("row").fold
    for column in ("ticket", "holder"):
        assert folds.groupby(table[column]).nunique().max() == 1


def test_a_balance_is_no_row_number_in_a_file_that_is_sorted_by_it():
    balance = np.random.default_rng(0).integers(0, 90_000, 600)
    table = cases().assign(balance=balance).sort_values("balance")
    assert role(study_of(table), "balance") == "numeric"


def test_potassium_is_no_entity():
    file = ROOT / "examples/keel/all/glass-0-1-2-3_vs_4-5-6.dat"
    if not file.exists():
        pytest.skip("needs KEEL's sets: ./run python examples/get_keel.py")
    assert "repeated_entities" not in note_codes(quick_study(file, ["nb"], -1))


def test_a_measurement_whose_commonest_value_marks_the_positives_is_no_entity():
    random, table = np.random.default_rng(0), cases(rows=220, rate=0.25)
    is_zero = (table.y == 1) & (random.random(220) < 0.6)
    trace = np.where(is_zero, 0, random.integers(1, 70, 220) / 100)
    table = table.assign(trace=trace, detected=trace > 0.2)
    assert "repeated_entities" not in note_codes(study_of(table, keep=["trace", "detected"]))


def test_only_keep_vouches_for_a_column():
    file, column = outside("cases/typed-leak.csv"), "collection_desk"
    with pytest.raises(InputError, match=f"put '{column}' in `drop`"):
        quick_study(file, ["nb"], nominal=column)
    assert role(quick_study(file, ["nb"], nominal=column, keep=column), column) == "nominal"


def test_smote_before_the_study_stops_it():
    with pytest.raises(InputError, match="from before oversampling"):
        study_of(smoted(applicants()))
    assert "would_stop" in note_codes(study_of(smoted(applicants()), guards="report"))
    with pytest.raises(InputError, match="from before oversampling"):
        quick_study(outside("cases/smoted.csv"), ["nb"], "event")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (lambda: smoted(applicants()), "SMOTE"),
        (lambda: cases().pipe(lambda t: t.loc[t.index.repeat(1 + 2 * t.y)]), "all of one class"),
        (
            lambda: (
                early_leavers()[0]
                .rename(columns={"months": "futime"})
                .assign(futime=lambda t: t.futime / (1 + t.y))
            ),
            "follow-up time",
        ),
        (lambda: cases().assign(iban=[f"DE{k // 3}" for k in range(600)]), "identifier"),
    ],
)
def test_fit_warns_of_what_a_study_acts_on(table, message):
    with pytest.warns(DataWarning, match=message):
        LogisticClassifier(l2=1).fit(table().drop(columns="y"), table().y)
