"""report.html, in a real browser with no network."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from paper import ROOT
from project import (
    loans,
    outputs,
    read_table,
    run_steps,
    write_config,
)

from cawnb.report.page.render import render_page
from cawnb.study.claims import verdicts
from cawnb.workflow.steps.records import read_record

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
NAME = '<b>x</b> "</script>'
LONG = "a_very_long_name_without_any_place_to_break_it_" * 2
A4 = 718


def plain(folder):
    table = loans().rename(columns={"age": "<i>age</i>"}).replace({"yes": "<b>x</b>"})
    table.to_csv(folder / "t.csv")
    return write_config(folder, {NAME: {"path": "t.csv", "target": -1}})


def one_dataset(folder, table, methods, name="t", **keys):
    table.to_csv(folder / "t.csv", index=False)
    dataset = {"path": "t.csv", "target": "defaulted"} | keys
    return write_config(folder, {name: dataset}, methods=methods, cv={"folds": 5, "repeats": 1})


def study(folder):
    """A floor, a test file, time and subgroups, with skewed, rare and many-valued attributes."""

    def table(seed):
        rows, random = loans(seed, 900), np.random.default_rng(seed)
        y = rows.defaulted == "yes"
        return (
            rows.drop(columns="colour")
            .assign(
                day=np.arange(900),
                debt=[
                    f"${x:.0f}"
                    for x in np.exp(random.normal(2 + 2 * y, 2)) * (random.random(900) < 0.7)
                ],
                job=[f"job {n}" for n in random.integers(0, 25, 900) + 8 * y],
                pox=(random.random(900) < 0.05 * y) * 1,
            )
            .drop(columns="age")
        )

    table(1).to_csv(folder / "later.csv", index=False)
    keys = {"scoring": "recall>=0.8", "test": "later.csv", "time": "day", "subgroups": "site"}
    return one_dataset(folder, table(0), ["cawnb-boosted", "logistic"], **keys)


def noise(folder):
    table = loans().assign(defaulted=np.random.default_rng(1).permutation(loans().defaulted))
    return one_dataset(folder, table, ["nb", "cawnb-cll"])


def long_names(folder):
    table = (
        loans(rows=300).replace({"red": LONG}).rename(columns={"size": LONG, "colour": f"{LONG}2"})
    )
    twins = [{"name": LONG, "method": "cawnb-smooth"}, "cawnb-smooth"]
    return one_dataset(folder, table, twins, LONG, subgroups=f"{LONG}2")


def many(folder):
    loans().to_csv(folder / "t.csv", index=False)
    datasets = {f"set {n}": {"path": "t.csv", "target": -1, "lambda": 0.6} for n in range(30)}
    return write_config(folder, datasets, cv={"folds": 5, "repeats": 1})


KINDS = {kind.__name__: kind for kind in (plain, study, noise, long_names, many)}
every = pytest.mark.parametrize("kind", [*KINDS, "paper"])


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """Gives the page of a kind of report, freshly loaded, and its tables."""
    if BROWSER is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    made = {"paper": (ROOT / "results/reference/report.html", ROOT / "results/reference/tables")}
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=BROWSER, args=QUIET)
        page, events = browser.new_context(offline=True).new_page(), []
        page.on(
            "request",
            lambda request: (
                request.url.startswith(("file:", "data:")) or events.append(request.url)
            ),
        )
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(str(error)))

        def opened(kind, width=1000):
            if kind not in made:
                folder = tmp_path_factory.mktemp(kind)
                plan = run_steps(KINDS[kind](folder))
                results = list(map(read_record, outputs(plan, "score_dataset")))
                html = render_page("run", results, verdicts(results), [], {"SHA-256": "0" * 64})
                (folder / "report.html").write_text(html, encoding="utf-8")
                made[kind] = folder / "report.html", outputs(plan, "write_tables")[0] / "tables"
            page.emulate_media(media="screen")
            page.set_viewport_size({"width": width, "height": 700})
            page.goto("about:blank")
            page.goto(made[kind][0].absolute().as_uri())
            return page, made[kind][1]

        yield opened
        browser.close()
    assert events == []


def numbers(locator):
    return [float(text.replace(",", "")) for text in locator.all_inner_texts()]


def test_sliders_numbers_equal_the_tables(visit):
    page, tables = visit("plain")
    summary, folds = (
        read_table(tables / f"{n}.csv").query("threshold == '0.5'") for n in ("summary", "metrics")
    )
    page.locator(".slider input").focus()
    page.keyboard.press("Home")
    for balance in ("0.3", "0.6", "1"):
        counts = folds[folds["lambda"] == balance][["tp", "fn", "fp", "tn"]].sum() / 2
        rates = 100 * summary[summary["lambda"] == balance][["recall", "precision", "f1"]].iloc[0]
        shown = numbers(page.locator(".slider .step:visible output"))
        assert shown == pytest.approx([float(balance), *counts, *rates], abs=0.051)
        page.keyboard.press("ArrowRight")


@pytest.mark.parametrize("kind", ["plain", "study", "long_names", "many", "paper"])
def test_threshold_control_opens_at_the_answers_own_numbers(visit, kind):
    page, _ = visit(kind)
    said = re.search(
        r"catches (\d+) of the (\d+) .* with (\d+) false",
        page.locator(".answer").first.inner_text(),
    )
    control = page.locator(".control").first
    caught, missed, alarms, _ = numbers(control.locator(".step:visible output"))
    assert (caught, caught + missed, alarms) == pytest.approx(
        list(map(int, said.groups())), abs=0.51
    )
    control.locator("input").press("End")
    assert numbers(control.locator(".step:visible output"))[1::2] == [0, 0]


@pytest.mark.parametrize("panel", [".control", ".slider"])
def test_slider_matrix_and_spoken_text_agree_after_back(visit, panel):
    page, _ = visit("plain")
    page.locator(f"{panel} input").press("Home")
    page.locator(f"{panel} input").press("ArrowRight")
    for _ in range(2):
        place = int(page.locator(f"{panel} input").input_value())
        step = page.locator(f"{panel} .step").nth(place)
        assert step.is_visible()
        caught = step.locator("td output").first.inner_text()
        assert f"{caught} caught" in page.locator(f"{panel} input").get_attribute("aria-valuetext")
        page.goto("about:blank")
        page.go_back()


def test_users_text_shows_as_text(visit):
    page, _ = visit("plain")
    assert f"{NAME} positive: <b>x</b>" == page.locator(".answer h3").inner_text()
    assert "<i>age</i>" in page.locator("main").text_content()
    assert page.locator("b, td i").count() == 0


@pytest.mark.parametrize(("kind", "is_last"), [("plain", True), ("paper", False)])
def test_page_follows_the_readers_questions_and_own_data_has_the_claims_last(visit, kind, is_last):
    page, _ = visit(kind)
    headings = page.locator("h2, section > h3").all_inner_texts()
    questions = [
        "What to use",
        "How good is it?",
        "Why does it decide as it does?",
        "What to watch for",
        "How to apply it",
    ]
    assert [heading for heading in dict.fromkeys(headings) if heading in questions] == questions
    assert (headings[-2] == "The paper's claims") == is_last
    assert re.search(
        r"cawnb predict '?models/.*/best\.json", page.locator(".answer").first.inner_text()
    )


def test_terms_are_explained_where_they_first_appear_and_verdicts_show_their_rule(visit):
    page, _ = visit("paper")
    # The heading is the run's name.
    text = page.locator("main").text_content().strip().removeprefix("paper")
    for term, meaning in (
        ("λ", "naive Bayes with learned weights"),
        ("CLL", "log-likelihood"),
        ("MSE", "squared error"),
        ("paper", "Fan, Li"),
        ("control", "moves the threshold"),
    ):
        assert meaning in text[text.index(term) :][:60]
    haberman = page.locator("details", has_text="On haberman").locator("tr").nth(1).text_content()
    assert re.search(r"inconclusive.*but precision does not fall", haberman)
    assert not re.search(r"(?<![/\w])(cawnb|wanbia)-(cll|mse|smooth)", text)


def test_effect_plots_can_be_read(visit):
    page, _ = visit("study")
    model = page.locator("details", has_text="What the final model does: Boosted")
    model.evaluate("details => details.open = true")
    assert "raises the chance that defaulted = yes" in model.inner_text()

    def plot(title):
        return model.locator("figure").filter(has=page.locator(f'svg[aria-label="{title}"]'))

    debt = plot("debt")
    ticks = [float(text.replace(",", "")) for text in debt.locator(".tick.x").all_text_contents()]
    assert debt.locator(".axis-title").all_text_contents() == ["debt ($)", "Share of the log-odds"]
    assert ticks == sorted(set(ticks))
    assert (ticks[0], ticks[-1] > 1000, debt.locator("polygon").count() > 10) == (0, True, True)
    assert "gap" in plot("size").locator(".tick.x").all_text_contents()
    assert "rarer categories are not shown" in plot("job").inner_text()
    pair = model.locator('svg[aria-label*=" × "]').first
    assert re.search(r"−[\d.]+\+[\d.]+$", "".join(pair.locator("text").all_text_contents()))


def test_one_rare_value_does_not_flatten_the_other_effects(visit):
    page, _ = visit("paper")
    model = page.locator("#dataset-3 details", has_text="does: Logistic").first
    reach = float(model.locator('svg[aria-label="alm"] .tick.y').last.text_content())
    heights = model.locator('svg[aria-label="alm"] polyline').nth(1).get_attribute("points")
    assert reach < 20
    assert np.ptp([float(point.split(",")[1]) for point in heights.split()]) > 50


CUT = """() => {
  const found = [];
  for (const svg of document.querySelectorAll("svg")) {
    const frame = svg.getBoundingClientRect(), texts = [...svg.querySelectorAll("text")];
    const boxes = texts.map(text => text.getBoundingClientRect());
    const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
    const wide = (a, b) => shared(a, b, "left", "right");
    const high = (a, b) => shared(a, b, "top", "bottom");
    boxes.forEach((a, i) => {
      const isOut = wide(a, frame) < a.width - 1 || high(a, frame) < a.height - 1;
      if (isOut || boxes.slice(i + 1).some(b => wide(a, b) > 1 && high(a, b) > 3))
        found.push(svg.ariaLabel + ": " + texts[i].textContent);
    });
  }
  return found;
}"""


@every
def test_nothing_is_cut_on_a_phone_or_on_a4(visit, kind):
    page, _ = visit(kind, 360)
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(CUT) == []
    table = page.locator("section .scroll").first
    table.evaluate("box => box.scrollLeft = 9999")
    assert 0 <= table.locator("td").first.bounding_box()["x"] < 30
    page.locator(".back a").last.click()
    assert page.evaluate("scrollY") < 50
    page.set_viewport_size({"width": A4, "height": 1000})
    page.emulate_media(media="print")
    spare = "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
    assert max(page.locator(".scroll, html").evaluate_all(spare)) <= 1


def test_identical_curves_both_show(visit):
    page, _ = visit("long_names")
    lines = page.locator('svg[aria-label="ROC curve"] polyline:has(title)').all()
    assert lines[0].get_attribute("points") == lines[1].get_attribute("points")
    assert (
        float(lines[0].get_attribute("stroke-width"))
        > float(lines[1].get_attribute("stroke-width")) + 1
    )


def test_study_design_shows_in_the_page_and_its_methods_paragraph(visit):
    page, tables = visit("study")
    text = page.locator("main").text_content()
    for words in (
        "On the test file",
        "Floor held",
        "By period",
        "ordered by day",
        "recall of at least 80%",
    ):
        assert words in text
    groups = pd.read_csv(tables / "holdout-subgroups.csv")
    groups = groups[groups.method == pd.read_csv(tables / "answer.csv").method[0]]
    shown = [
        float(t.split("\n")[0])
        for t in page.locator(".subgroups td:nth-child(5)").all_inner_texts()
    ]
    assert shown == pytest.approx((100 * groups.recall).tolist(), abs=0.051)


def test_page_that_learned_nothing_recommends_nothing(visit):
    card = visit("noise")[0].locator(".answer").inner_text()
    assert "Nothing was learned." in card
    assert "cawnb predict" not in card
