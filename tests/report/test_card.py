"""The card on the page, in a browser."""

import re

import pytest
from by_hand import borrowers, holds
from databases import numbered, predicted
from project import quick_study
from pypdfium2 import PdfDocument

from cawnb import save_model

TICK = """(card, wanted) => wanted.map(lines => {
  card.querySelectorAll("input").forEach((box, k) => box.checked === lines[k] || box.click());
  return [...card.querySelectorAll("output")].map(own => own.value);
})"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    table = borrowers().replace({"purpose": {"boat": "<i>boat"}})
    study = quick_study(table, ["logistic", "cawnb-scorecard"], numeric="opened")
    study.save_report(file := tmp_path_factory.mktemp("card") / "report.html")
    return table, study, file


def test_ticking_gives_the_total_risk_and_decision_of_cawnb_predict(show, made, tmp_path):
    table, study, file = made
    save_model(study.models["cawnb-scorecard"], tmp_path / "card.json")
    expected = predicted(tmp_path / "card.json", numbered(table), tmp_path)
    card = show(file).locator(".card")
    names = card.locator("input").evaluate_all("boxes => boxes.map(box => box.name)")
    lines = zip(names, card.locator("label span").all_text_contents(), strict=True)
    ticks = list(zip(*(holds(table, *line).tolist() for line in lines), strict=True))
    totals, risks, decisions = zip(*card.evaluate(TICK, list(map(list, ticks))), strict=True)
    assert [total.replace("−", "-") for total in totals] == expected.points.tolist()
    assert [words == "flagged" for words in decisions] == (expected.prediction == "1").tolist()
    percent = (100 * expected.probability.astype(float)).tolist()
    assert list(map(float, risks)) == pytest.approx(percent, abs=0.051)


def test_two_bands_of_one_number_cannot_both_be_ticked(show, made):
    boxes = show(made[2]).locator(".card input[name=age]")
    boxes.nth(0).check()
    boxes.nth(1).check()
    assert not boxes.nth(0).is_checked()


def test_the_card_prints_alone_on_one_sheet(show, made):
    page = show(made[2])
    page.evaluate("window.print = () => {}")
    page.get_by_text("Print this card").click()
    page.emulate_media(media="print")
    (sheet,) = PdfDocument(page.pdf(format="A4"))
    text = " ".join(sheet.get_textpage().get_text_range().split())
    assert re.search(
        r"Points for defaulted = 1.*<i>boat or car.*Flag a case whose.*optimistic", text
    )
    assert "What should I use" not in text
    assert re.search(r"1,\d{3} rows.*20\d\d", text)


def test_the_total_shows_from_the_start_and_stays_in_view(show, made):
    card = show(made[2], 320).locator(".card")
    assert card.locator(".total output").first.inner_text() == "0"
    card.locator("input").last.evaluate("box => box.scrollIntoView({block: 'center'})")
    card.page.evaluate("scrollBy(0, 250)")
    assert card.locator("input").first.bounding_box()["y"] < 0
    assert card.locator(".total").bounding_box()["y"] == pytest.approx(0, abs=1)
