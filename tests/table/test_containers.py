"""A value is the same in every container, and to every command that reads new data."""

import io
import json
from datetime import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from paper import outside
from project import loans, quick_study
from reading import CLEAN, as_frame, read, text_of, values_of
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import cross_val_predict

from cawnb import CAWNBClassifier, LogisticClassifier, save_model
from cawnb.cli.main import main
from cawnb.errors import InputError
from cawnb.leakage.guards import read_dataset
from cawnb.table.formats.frame import as_pandas, frame_table
from cawnb.table.options import ReadingOptions

ROWS = 120


def drawn_table(seed):
    """Its rows are sorted by `zip`, as a partitioned folder's are."""
    random = np.random.default_rng(seed)
    risk = random.normal(size=ROWS)
    minutes = pd.to_timedelta(random.integers(500_000, size=ROWS), "min")
    zone = random.choice(["-08:00", "+05:45", "Z"])
    table = pd.DataFrame(
        {
            "size": (risk * 10.0 ** random.integers(-2, 5)).round(random.integers(2, 6)),
            "rate": (risk + random.normal(size=ROWS)).round(1).astype(np.float32),
            "visits": pd.array(random.poisson(3, ROWS), "Int64"),
            "city": random.choice(["Zürich", "北京", "a, b", 'say "hi"', "None"], ROWS),
            "urgent": random.random(ROWS) < 0.4,
            "born": pd.Timestamp(1960, 1, 1) + 20 * minutes,
            "when": (pd.Timestamp(2024, 1, 1) + minutes).strftime(f"%Y-%m-%dT%H:%M:%S{zone}"),
            "event": risk + 1.5 * random.normal(size=ROWS) > 1,
            "zip": np.sort(random.choice(["00501", "01234", "1234", "90210"], ROWS)),
        }
    )
    for name in ("size", "rate", "visits", "city", "born", "when"):
        table[name] = table[name].mask(random.random(ROWS) < random.choice([0, 0.1]))
    return table


def in_every_container(table, folder):
    typed = table.assign(rate=table.rate.astype(str).astype(float))
    table.to_csv(folder / "t.csv", index=False)
    typed.to_json(folder / "t.jsonl", orient="records", lines=True, date_format="iso")
    typed.to_excel(folder / "t.xlsx", index=False)
    table.to_parquet(folder / "t.parquet")
    table.to_parquet(folder / "by-zip", partition_cols=["zip"])
    pl.from_pandas(table).write_parquet(folder / "polars", partition_by="zip")
    return [folder / "t.csv", *sorted(folder.iterdir()), table, pl.from_pandas(table)]


def predicted(capsys, model, file):
    assert main(["predict", str(model), str(file)]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


@pytest.mark.parametrize("seed", range(4))
def test_every_container_gives_the_same_dataset_and_predictions(seed, tmp_path, capsys):
    (tmp_path / "data").mkdir()
    table, keys = drawn_table(seed), {"numeric": ["born"], "calendar": ["when"]}
    csv, *others = in_every_container(table, tmp_path / "data")
    expected = read_dataset(csv, ReadingOptions("event", **keys))
    assert len(expected.sample.columns) == 10
    model = quick_study(csv, [{"method": "logistic", "l2": 1}], "event", **keys).best_model
    save_model(model, tmp_path / "m.json")
    risks = predicted(capsys, tmp_path / "m.json", csv).probability
    for source in others:
        is_frame = hasattr(source, "columns")
        opened = frame_table(as_pandas(source)) if is_frame else source
        found = read_dataset(opened, ReadingOptions("event", **keys))
        pd.testing.assert_frame_equal(as_frame(found), as_frame(expected), check_exact=True)
        assert found.description.positive == expected.description.positive
        if is_frame:
            assert model.predict_proba(source)[:, 1] == pytest.approx(risks, abs=1e-11)
        else:
            assert predicted(capsys, tmp_path / "m.json", source).probability.equals(risks)
    for k in range(5):
        row = {name: table[name].iloc[k] for name in table}
        assert model.predict_one(row)["probability"] == pytest.approx(risks[k], abs=1e-11)


def case(name, **keys):
    return as_frame(read_dataset(outside(f"cases/{name}"), ReadingOptions("event", **keys)))


def test_the_reported_containers(tmp_path, capsys):
    lines = outside("cases/local-times.jsonl").read_text().splitlines()
    hours = [json.loads(line)["when"][11:13] + ":00" for line in lines]
    assert case("local-times.jsonl", calendar=["when"])["when: hour"].tolist() == hours
    assert set(case("by-zip.parquet").zip) == {"00501", "01234", "1234", "90210"}
    file = outside("cases/float32-card.parquet")
    model = quick_study(file, ["cawnb-scorecard"], "event").best_model
    save_model(model, tmp_path / "m.json")
    by_command = predicted(capsys, tmp_path / "m.json", file).prediction
    assert model.predict(pd.read_parquet(file)).tolist() == by_command.tolist()


def test_a_time_of_day_is_days_in_a_frame_as_in_a_file(tmp_path):
    table = pd.DataFrame({"x": [time(6), time(18), None] * 8, "y": np.arange(24) % 4 == 0})
    in_frame = values_of(read_dataset(frame_table(table), ReadingOptions("y")))
    assert in_frame == values_of(read(tmp_path, table.to_parquet()))
    assert [row[0] for row in in_frame[:3]] == [0.25, 0.75, None]


def test_the_reported_layouts():
    for name, sizes in {"tab-padded.csv": (150, 18), "long-preamble.csv": (12, 4)}.items():
        label = case(name).label
        assert (len(label), label.sum()) == sizes


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("title", ["Note {}: for checking", "key{},value", "remark{},,,"])
def test_a_title_may_be_longer_than_the_table(tmp_path, separator, title):
    above = "".join(title.format(k).replace(",", separator) + "\n" for k in range(60))
    for target in ("paid", -1):
        dataset = read(tmp_path, above + text_of(separator=separator), target=target)
        assert values_of(dataset) == CLEAN


@pytest.mark.parametrize("padded", ["\t,", ",\t", "\t;\t"])
def test_tabs_at_the_edges_of_cells_are_padding(tmp_path, padded):
    assert values_of(read(tmp_path, text_of(separator=padded))) == CLEAN


def test_a_hudi_table_is_refused(tmp_path):
    (tmp_path / "t/.hoodie").mkdir(parents=True)
    loans().to_parquet(tmp_path / "t/part.parquet")
    with pytest.raises(InputError, match="Hudi table"):
        read_dataset(tmp_path / "t", ReadingOptions("defaulted"))


def test_json_lines_may_have_comments_and_a_code_fence(tmp_path):
    lines = loans().to_json(orient="records", lines=True)
    fenced = read(tmp_path, f"```jsonl\n# Exported today\n{lines}// The end\n```\n")
    assert values_of(fenced) == values_of(read(tmp_path, lines))


def test_the_encoding_is_stored_and_settles_a_later_file(tmp_path, capsys):
    table = loans().assign(site=lambda t: np.where(t.age > 45, "是", "否"))
    notes = np.where(table.index % 2, "这位客户已经按时还款", "请联系我们的服务中心")
    table.assign(note=notes).to_csv(tmp_path / "t.csv", index=False, encoding="gbk")
    model = quick_study(tmp_path / "t.csv", ["logistic"], drop="note").best_model
    save_model(model, tmp_path / "m.json")
    table.to_csv(tmp_path / "new.csv", index=False, encoding="gbk")
    found = predicted(capsys, tmp_path / "m.json", tmp_path / "new.csv").probability
    assert found.tolist() == pytest.approx(model.predict_proba(table)[:, 1])


def test_a_test_file_and_a_check_read_the_outcomes_alike(tmp_path, capsys):
    def messy(seed):
        table = loans(seed, 200).assign(w=1 + np.arange(200) % 3)
        table.loc[:9, "defaulted"] = ["pending"] * 6 + ["withdrawn"] * 4
        return table.assign(age=table.age.mask(table.index % 9 == 0, 0))

    keys = {"positive": "yes", "negative": "no", "weight": "w"}
    keys["missing"] = {"age": 0, "defaulted": ["pending"]}
    study = quick_study(messy(0), ["logistic"], test=messy(1), **keys)
    save_model(study.best_model, tmp_path / "m.json")
    messy(1).to_csv(tmp_path / "new.csv", index=False)
    main(["check", str(tmp_path / "m.json"), str(tmp_path / "new.csv"), "--json"])
    found, held_out = json.loads(capsys.readouterr().out), study.tables["holdout"].query("headline")
    assert found["labelled_rows"] == 190
    for metric in ("roc_auc", "f1"):
        assert found["metrics"][metric] == pytest.approx(held_out[metric].item())
    notes = [note for note in study.tables["notes"].note if note.startswith("In the test file")]
    assert [f"In the test file: {warning}" for warning in found["warnings"]] == notes
    assert notes == [
        "In the test file: Left out 6 rows with no target.",
        "In the test file: Left out 4 rows with other labels.",
    ]
    with pytest.raises(
        InputError, match=r"`missing`: there is no column 'aeg'. Did you mean 'age'"
    ):
        quick_study(loans(), missing={"aeg": [0]})


def test_a_huge_integer_gets_a_message():
    X = loans()
    model = CAWNBClassifier(discretizer="quantile").fit(X, X.pop("defaulted"))
    with pytest.raises(InputError, match="column 'age': the value is infinite"):
        model.predict_one(dict(X.iloc[0]) | {"age": 10**400})


@pytest.mark.parametrize("labels", [("no", "yes"), (2, 1)])
def test_a_pos_label_that_scikit_learn_has_recoded_is_refused(labels):
    X = loans()
    is_positive = X.pop("defaulted") == "yes"
    y, model = np.array(labels)[1 * is_positive], LogisticClassifier(l2=1, pos_label=labels[1])
    with pytest.raises(InputError, match=r"recode the labels as 0 and 1. Leave pos_label out"):
        cross_val_predict(model, X, y, method="predict_proba")
    with pytest.raises(InputError, match="recode"):
        VotingClassifier([("ours", model)]).fit(X, y)
    assert model.fit(X, y).pos_label_ == labels[1]
    commoner = 1 * ~is_positive.to_numpy()
    assert model.set_params(pos_label=1).fit(X, commoner).pos_label_ == 1
    assert cross_val_predict(model.set_params(pos_label=True), X, commoner).any()
