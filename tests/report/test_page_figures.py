"""Every figure on the page, read in a browser, equals the result tables'."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from paper import ROOT
from project import loans, quick_study

import cawnb
from cawnb.cli.main import main

METHODS = ["nb", "logistic", "cawnb-cll", "cawnb-smooth"]
READ_ROWS = "rows => rows.map(row => [row.dataset.method, [...row.cells].map(c => c.textContent)])"
MOVE = """panel => {
  const input = panel.querySelector("input"), start = input.valueAsNumber, seen = [];
  for (let place = 0; place <= input.max; place++) {
    input.value = place;
    input.dispatchEvent(new Event("input"));
    const step = panel.querySelector(".step:not([hidden])");
    const read = tag => [...step.querySelectorAll(tag)].map(found => found.textContent);
    seen.push({counts: read("output"), setting: read("data"), command: read("code")});
  }
  return [panel.dataset.method, input.labels[0].textContent, start, seen];
}"""


def numbers(text):
    found = re.findall(r"(?<![\w.])−?\d[\d,]*\.?\d*", text.replace("95% interval", ""))
    return [float(number.replace(",", "").replace("−", "-")) for number in found]


def whole_cases(counts):
    return pytest.approx(list(counts), abs=0.501)


def dated(seed, first):
    return loans(seed, 600).assign(day=first + np.arange(600))


class Tables:
    """What the files say, in the page's units."""

    def __init__(self, study):
        self.tables, self.answer = study.tables, study.answer
        self.prefix = "holdout-" if "holdout" in study.tables else ""
        self.is_cost = self.answer["scoring"].startswith("cost")

    def shown(self, *scores):
        if self.is_cost:
            return pytest.approx(scores, rel=0.0051, abs=1e-9)
        return pytest.approx([100 * score for score in scores], abs=0.051)

    def score(self, method, table):
        (row,) = self.tables[table][self.tables[table].method == method].itertuples()
        return self.shown(row.score, row.low, row.high)

    def counts(self, method, balance=None):
        rows = self.tables[f"{self.prefix}predictions"]
        rows = rows[rows.method == method]
        if balance is None:
            rows = rows.dropna(subset="calibrated_probability")
        else:
            rows = rows[rows["lambda"] == balance].assign(flagged=lambda r: r.probability >= 0.5)
        y, flagged = rows.label.to_numpy(), rows.flagged.to_numpy(float)
        cells = y @ flagged, y @ (1 - flagged), (1 - y) @ flagged, (1 - y) @ (1 - flagged)
        return np.array(cells) / rows.repeat.nunique()

    def difference(self, method):
        best, goal = self.answer["method"], self.answer["scoring"]
        metric = {"f1": "f1", "precision>=0.6": "recall"}.get(goal, "score")
        pairs = self.tables["comparisons"].query(f"metric == {metric!r}")
        (pair,) = (p for p in pairs.itertuples() if {p.method, p.baseline} == {best, method})
        sign = (1 if pair.method == best else -1) * (-1 if self.is_cost else 1)
        return self.shown(sign * pair.difference, *sorted([sign * pair.low, sign * pair.high]))


@pytest.fixture(
    scope="module",
    params=[
        (scoring, design)
        for scoring in ("f1", "cost=5", "precision>=0.6", "top=10%")
        for design in ("folds", "time", "test", "time test")
    ],
    ids=" ".join,
)
def opened(request, show, tmp_path_factory):
    scoring, design = request.param
    keys = {"time": "day"} if "time" in design else {"drop": "day"}
    keys |= {"test": dated(1, 600)} if "test" in design else {}
    study = quick_study(
        dated(0, 0), METHODS, cv={"folds": 5, "repeats": 2}, scoring=scoring, **keys
    )
    file = tmp_path_factory.mktemp("page") / "report.html"
    study.save_report(file)
    return show(file), Tables(study)


def test_answer_equals_its_table(opened):
    page, files = opened
    verdict = page.locator(".answer").inner_text()
    said = re.search(r"([\d.]+)%?(?: false alarms)? \(95% interval ([\d.]+) to ([\d.]+)", verdict)
    assert list(map(float, said.groups())) == files.shown(*files.answer[["score", "low", "high"]])
    caught = re.search("catches.*negatives", page.locator(".answer").inner_text())[0]
    tp, fn, fp, tn = files.counts(files.answer["method"])
    shown_tp, positives, recall, shown_fp, negatives = numbers(caught)
    assert [shown_tp, positives, shown_fp, negatives] == whole_cases([tp, tp + fn, fp, fp + tn])
    assert recall == pytest.approx(100 * tp / (tp + fn), abs=0.051)


def test_each_methods_score_counts_and_difference_equal_the_tables(opened):
    page, files = opened
    rows = page.locator(".standings tbody tr").evaluate_all(READ_ROWS)
    assert sorted(method for method, _ in rows) == sorted(METHODS)
    assert rows[0][0] == files.answer["method"]
    assert 2 <= page.locator(".standings tbody tr:visible").count() <= 3
    for method, (_, *cells) in rows:
        if files.prefix:
            assert numbers(cells.pop(0)) == files.score(method, "holdout-scores")
        assert numbers(" ".join(cells[:3])) == whole_cases(files.counts(method)[:3])
        if method != files.answer["method"]:
            assert numbers(cells[-2]) == files.difference(method)


def test_metrics_periods_and_calibration_equal_the_tables(opened):
    page, files = opened
    metrics = ("f1", "recall", "precision", "accuracy", "g_mean", "average_precision", "roc_auc")
    for place, name in [("details.folds", "summary"), ("details.holdout", "holdout")][
        : 1 + bool(files.prefix)
    ]:
        table = files.tables[name].query("headline").set_index("method")
        rows = page.locator(f"{place} .metrics tbody tr").evaluate_all(READ_ROWS)
        assert len(rows) == len(METHODS)
        for method, (_, *cells) in rows:
            columns = [m + end for m in metrics for end in ("", "_low", "_high")]
            expected = 100 * table.loc[method, columns].astype(float)
            assert numbers(" ".join(cells)) == pytest.approx(expected.tolist(), abs=0.051)
    best = table.loc[files.answer["method"]]
    ends = [
        f"calibration_{m}{end}" for m in ("slope", "intercept") for end in ("", "_low", "_high")
    ]
    grounds = page.locator(".calibration .aside").inner_text()
    assert numbers(grounds)[:6] == pytest.approx(best[ends].tolist(), abs=0.0051)
    if "periods" in files.tables:
        periods = files.tables["periods"].query("method == @best.name").itertuples()
        rows = page.locator("table.folds tbody tr").evaluate_all(READ_ROWS)
        for period, (_, cells) in zip(periods, rows, strict=True):
            expected = files.shown(period.score, period.low, period.high, period.baseline_score)
            assert numbers(" ".join(cells[4:6])) == expected


def test_each_control_has_a_label_opens_on_the_headline_moves_one_way_and_equals_the_tables(opened):
    page, files = opened
    panels = page.locator(".control, .slider").all()
    assert [panel.get_attribute("class") for panel in panels] == ["control", "slider", "slider"]
    for panel in panels:
        method, label, start, steps = panel.evaluate(MOVE)
        counts = np.array([numbers(" ".join(step["counts"])) for step in steps])
        assert len(label.split()) > 3
        assert list(counts[start]) == whole_cases(files.counts(method))
        moves = np.diff(counts[:, [0, 2]], axis=0)
        assert (moves >= 0).all() and (moves.sum(axis=1) > 0).all()
        gains = files.tables[f"{files.prefix}gains"].query("method == @method")
        for place in set(range(len(steps))) - {start}:
            (setting,), (tp, fn, fp, tn) = steps[place]["setting"], counts[place]
            if steps[place]["command"]:
                (gain,) = gains[np.isclose(gains.share, float(setting) / 100)].itertuples()
                expected = gain.recall * (tp + fn), gain.share * (tp + fn + fp + tn)
                assert (tp, tp + fp) == pytest.approx(expected, abs=1.1)
                assert steps[place]["command"][0].endswith(f"--top {float(setting):g}%")
            else:
                assert list(counts[place]) == whole_cases(files.counts(method, setting))


def test_controls_command_lists_that_share_of_new_rows_with_true_risks(show, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study, new = quick_study(loans(rows=1000), ["cawnb-cll"], scoring="f2"), loans(1, 3000)
    study.save_report("report.html")
    cawnb.save_model(study.best_model, "best.json")
    new.to_csv("new-rows.csv", index=False)
    step = show(tmp_path / "report.html").locator(".control .step:visible")
    assert main([*shlex.split(step.locator("code").inner_text())[1:], "--output", "out.csv"]) == 0
    listed = pd.read_csv("out.csv")
    assert len(listed) == pytest.approx(30 * float(step.locator("data").inner_text()), abs=1)
    observed = (new.defaulted[listed.row] == "yes").mean()
    assert listed.probability.mean() == pytest.approx(observed, abs=0.04)


def test_first_three_questions_fit_two_screens_for_the_example(show, tmp_path):
    keys = {"group": "customer", "repeats": 2, "methods": [*METHODS, "cawnb-mse"]}
    cawnb.run(ROOT / "examples/loans.csv", "defaulted", **keys).save_report(tmp_path / "r.html")
    page = show(tmp_path / "r.html", 1280)
    for question in (".calibration", ".benefit"):
        verdict, plot = (
            page.locator(f"{question} {t}").bounding_box() for t in ("strong", "figure")
        )
        assert verdict["y"] < plot["y"] < 1600 - plot["height"]


@pytest.mark.parametrize("scoring", ["f1", "cost=5"])
@pytest.mark.parametrize("later", [False, True])
def test_the_gain_and_the_swaps_are_the_tables(show, tmp_path, scoring, later):
    def scored(seed):
        table = loans(seed, 600)
        score = np.random.default_rng(seed).normal(size=600) - (table.defaulted == "yes")
        return table.assign(**{"<b>score": score.mask(table.index % 10 == 0)})

    keys = {"incumbent": "<b>score", "scoring": scoring, "test": scored(1) if later else None}
    study = quick_study(scored(0), ["nb", "logistic"], **keys)
    study.save_report(tmp_path / "report.html")
    page, tables, answer = show(tmp_path / "report.html"), Tables(study), study.answer
    lead = page.locator(".answer p").nth(1).text_content()
    assert "what is in use, '<b>score'" in lead
    assert numbers(lead) == tables.shown(answer.gain, answer.gain_low, answer.gain_high)
    swaps = study.tables["swaps"].set_index(["method", "basis"]).loc[answer["method"], answer.basis]
    drawn = page.locator(
        ".swaps svg[aria-label^='At the same'] text[text-anchor=start]"
    ).all_text_contents()
    assert numbers(" ".join(drawn)) == whole_cases(swaps.filter(like="own_").iloc[1:])
    if later:
        row = page.locator(".standings [data-method=incumbent] td").nth(1).text_content()
        assert numbers(row)[:1] == tables.shown(answer.incumbent_score)
    assert page.locator(".trust polyline", has_text="In use today").count() == 2
