"""report.html, in a real browser with no network."""

import re
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from project import (
    built,
    loans,
    write_config,
)
from pypdfium2 import PdfDocument
from scenes import late_fees

NAME = '<b>x</b> "</script>'
LONG = "a_very_long_name_without_any_place_to_break_it_" * 2
A4 = 718
OPEN_ALL = "document.querySelectorAll('details').forEach(d => d.open = true)"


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


def doubtful(folder):
    """A conditional verdict and a warning, under `time` and costs."""
    table = late_fees().rename(columns={"y": "defaulted"}).rename_axis("day").reset_index()
    table["owes"] = table.late_fees > 0
    keys = {"scoring": "cost=5", "time": "day", "subgroups": "owes", "drop": "owes"}
    return one_dataset(folder, table, ["cawnb-smooth", "logistic"], **keys)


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
    datasets = {f"set {n}": {"path": "t.csv", "target": -1, "lambda": 0.6} for n in range(5)}
    return write_config(
        folder, datasets, methods=["logistic", "cawnb-cll"], cv={"folds": 5, "repeats": 1}
    )


KINDS = {kind.__name__: kind for kind in (plain, study, doubtful, noise, long_names, many)}
every = pytest.mark.parametrize("kind", [*KINDS, "paper"])


@pytest.fixture(scope="module")
def visit(show, tmp_path_factory, request):
    """Gives the page of a kind of report, freshly loaded, and the tables if a test reads them."""
    made = {}

    def opened(kind, width=1000):
        if kind == "paper":
            version = request.getfixturevalue("paper_run")[0]
            made[kind] = version / "report.html", version / "tables"
        elif kind not in made:
            folder = tmp_path_factory.mktemp(kind)
            config = KINDS[kind](folder)
            version = built(config) / "latest"
            made[kind] = version / "report.html", version / "tables"
        return show(made[kind][0], width), made[kind][1]

    return opened


def numbers(locator):
    return [float(text.replace(",", "")) for text in locator.all_inner_texts()]


@pytest.mark.parametrize("kind", ["plain", "study", "long_names", "many", "paper"])
def test_threshold_control_opens_at_the_answers_own_numbers(visit, kind):
    page, _ = visit(kind)
    page.evaluate(OPEN_ALL)
    said = re.search(
        r"catches ([\d.]+) of the (\d+) .* with ([\d.]+) false",
        page.locator("section .answer").first.inner_text(),
    )
    control = page.locator(".control").first
    caught, missed, alarms, _ = numbers(control.locator(".step:visible output"))
    assert (caught, caught + missed, alarms) == pytest.approx(list(map(float, said.groups())))
    control.locator("input").press("End")
    assert numbers(control.locator(".step:visible output"))[1::2] == [0, 0]


@pytest.mark.parametrize("panel", [".control", ".slider"])
def test_slider_matrix_and_spoken_text_agree_after_back(visit, panel):
    page, _ = visit("plain")
    page.evaluate(OPEN_ALL)
    page.locator(f"{panel} input").press("Home")
    page.locator(f"{panel} input").press("ArrowRight")
    for _ in range(2):
        place = int(page.locator(f"{panel} input").input_value())
        step = page.locator(f"{panel} .step").nth(place)
        page.evaluate(OPEN_ALL)
        assert step.is_visible()
        caught = step.locator("output").first.inner_text()
        assert f"{caught} caught" in page.locator(f"{panel} input").get_attribute("aria-valuetext")
        page.goto("about:blank")
        page.go_back()


def test_users_text_shows_as_text(visit):
    page, _ = visit("plain")
    assert page.locator("h1").text_content() == f"Predicting defaulted = <b>x</b> in {NAME}"
    assert "<i>age</i>" in page.locator("main").text_content()
    assert page.locator("b, td i").count() == 0


def test_own_page_follows_the_readers_questions_and_has_no_claims(visit):
    page, _ = visit("plain")
    assert page.locator(".question").all_inner_texts()[:5] == [
        "What should I use?",
        "Can I rely on its risks?",
        "What drives it?",
        "Who is served worse?",
        "How do I apply it?",
    ]
    text = page.locator("main").text_content()
    assert "claim" not in text
    assert "λ" not in page.locator(".asked").inner_text()
    assert re.search(r"cawnb predict '?models/.*/best\.json", text)


@every
def test_notes_appear_once_and_without_backticks(visit, kind):
    page, _ = visit(kind)
    assert "`" not in page.locator("main").text_content()
    for section in page.locator("section").all()[:2]:
        shown = section.locator(".notes li, .warning").all_text_contents()
        notes = [text.removeprefix("Warning: ") for text in shown]
        assert len(notes) == len(set(notes))


def test_print_leaves_out_the_folded_sections_until_they_are_opened(visit):
    page, _ = visit("study")
    assert "We analysed" not in page.locator("main").inner_text()
    assert page.locator("table:not(:has(thead))").count() == 1
    page.emulate_media(media="print")

    def printed():
        sheets = PdfDocument(page.pdf(format="A4"))
        text = " ".join(sheet.get_textpage().get_text_range() for sheet in sheets)
        return len(sheets), " ".join(text.split())

    sheets, folded = printed()
    page.locator("details").evaluate_all("sections => sections.forEach(s => s.open = true)")
    _, opened = printed()
    assert sheets <= 8
    assert "Can I rely on its risks?" in folded
    assert "We analysed" in folded
    assert "How each column was read" in folded
    assert "scikit-learn 1" not in opened
    for words in ("Every metric and curve", "does: Logistic regression"):
        assert (words in folded, words in opened) == (False, True)


def test_names_are_whole_in_the_plots(visit):
    page, _ = visit("long_names")
    model = page.locator(".model")
    assert LONG in model.locator("figure .title").all_inner_texts()
    assert f"{LONG}(" in "".join(model.locator("svg text").all_text_contents()).replace(" ", "")
    assert "…" not in model.text_content()


def test_terms_are_explained_where_they_first_appear(visit):
    page, _ = visit("paper")
    text = page.locator("main").text_content().partition("What was reproduced")[2]
    for term, meaning in (
        ("CAWNBλ", "naive Bayes with learned weights"),
        ("CLL (", "log-likelihood"),
        ("MSE (", "squared error"),
        ("control", "moves the threshold"),
    ):
        assert meaning in text[text.index(term) :][:60]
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
    assert debt.locator(".axis-title").all_text_contents() == [
        "debt ($)",
        "Contribution to the log-odds",
    ]
    assert ticks == sorted(set(ticks))
    assert (ticks[0], ticks[-1] > 1000, debt.locator("polygon").count() > 10) == (0, True, True)
    assert "missing" in plot("size").locator(".tick.x").all_text_contents()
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
  for (const svg of document.querySelectorAll("figure > svg")) {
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
BEYOND_THE_SCREEN = """parts => parts.filter(part => {
  const {left, right} = part.getBoundingClientRect();
  return left < 0 || right > innerWidth || part.scrollWidth > Math.ceil(right - left);
}).map(part => part.textContent.slice(0, 40))"""


@every
def test_nothing_is_cut_on_a_phone_or_on_a4(visit, kind):
    page, _ = visit(kind, 320)
    page.evaluate(OPEN_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert page.evaluate(CUT) == []
    assert page.locator("figure, img, .tiles li, code").evaluate_all(BEYOND_THE_SCREEN) == []
    table = page.locator("section .scroll").first
    table.evaluate("box => box.scrollLeft = 9999")
    assert 0 <= table.locator("td").first.bounding_box()["x"] < 30
    page.locator(".back a").last.click()
    assert page.evaluate("scrollY") < 50
    page.set_viewport_size({"width": A4, "height": 1000})
    page.emulate_media(media="print")
    spare = "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
    assert max(page.locator(".scroll, html").evaluate_all(spare)) <= 1


def test_identical_curves_both_show_and_the_recommended_is_thicker(visit):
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
        "Minimum met",
        "Does it hold in each period?",
        "a test file of 900 rows",
        "For Logistic regression, a missing number became the mean",
        "For Boosted CAWNBλ, a missing value was a value of its own",
        "ordered by day",
        "recall of at least 80%",
    ):
        assert words in text
    groups = pd.read_csv(tables / "holdout-subgroups.csv")
    groups = groups[groups.method == pd.read_csv(tables / "answer.csv").method[0]]
    shown = [t.split("\n") for t in page.locator(".subgroups td:nth-child(3)").all_inner_texts()]
    assert [float(cell[0]) for cell in shown] == pytest.approx(100 * groups.recall, abs=0.051)
    counts = zip(groups.recall * groups.positives, groups.positives, strict=True)
    assert [cell[-1] for cell in shown] == [f"{caught:.0f} of {n}" for caught, n in counts]


def test_page_that_learned_nothing_recommends_nothing(visit):
    card = visit("noise")[0].locator(".answer").inner_text()
    assert "Nothing was learned." in card
    assert "cawnb predict" not in card


@pytest.mark.parametrize("kind", ["plain", "study", "doubtful", "many", "paper"])
def test_first_screen_has_the_verdict_large_figures_and_a_chart(visit, kind):
    page, _ = visit(kind, 1280)
    assert 3 <= page.locator(".hero").first.locator(".tiles li").count() <= 4
    for part in (".answer", ".tiles", "figure > svg"):
        box = page.locator(part).first.bounding_box()
        assert box["y"] + box["height"] < 800


def test_a_conditional_verdict_and_a_warning_come_before_any_figure(visit):
    page, tables = visit("doubtful")
    answer = pd.read_csv(tables / "answer.csv").iloc[0]
    assert (answer.verdict, answer.basis) == ("conditional", "time")
    assert "if 'late_fees' is known" in page.locator(".answer strong").inner_text()
    assert "owes" in page.locator(".answer .warning").first.inner_text()
    without = pd.read_csv(tables / "robustness.csv").score.item()
    costs = [float(text) for text in page.locator(".tiles strong").all_inner_texts()[:2]]
    assert costs == pytest.approx([without, answer.score], rel=0.01)
    assert page.locator("table.folds tbody tr").count() == 5


@every
def test_every_link_leads_somewhere(visit, kind):
    page, tables = visit(kind)
    links = set(page.locator("a").evaluate_all("all => all.map(a => a.getAttribute('href'))"))
    places = {link for link in links if link.startswith("#")}
    assert len(places) > 3 < len(links - places)
    assert [place for place in places if page.locator(place).count() != 1] == []
    assert [file for file in links - places if not (tables.parent / unquote(file)).is_file()] == []


def test_slider_moves_its_point_to_the_recall_and_precision_of_its_counts(visit):
    control = visit("plain")[0].locator(".hero .linked").first
    chart = control.locator("figure > svg")
    left, bottom, right, top = map(float, chart.get_attribute("data-frame").split())
    for key in ("Shift", "ArrowRight", "End"):
        control.locator("input").press(key)
        caught, missed, alarms, _ = numbers(control.locator(".step:visible output"))
        x, y = (float(chart.locator(".cursor").get_attribute(name)) for name in ("cx", "cy"))
        assert [(x - left) / (right - left), (y - bottom) / (top - bottom)] == pytest.approx(
            [caught / (caught + missed), caught / (caught + alarms)], abs=0.03
        )


def test_copy_button_copies_the_command(visit):
    page, _ = visit("plain")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator(".command button").click()
    page.get_by_text("Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == page.locator(".command code").inner_text()


def test_dark_style_is_for_the_screen_only(visit):
    page, _ = visit("plain")
    backgrounds = []
    for media in ("screen", "print"):
        page.emulate_media(media=media, color_scheme="dark")
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    page.emulate_media(color_scheme="light")
    assert backgrounds == ["rgb(21, 24, 28)", "rgb(255, 255, 255)"]
