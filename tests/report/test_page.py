"""report.html, in a real browser with no network."""

import shutil

import pytest
from project import loans, outputs, read_table, run_steps, write_config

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


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    if BROWSER is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    folder = tmp_path_factory.mktemp("page")
    loans().rename(columns={"age": "<i>age</i>"}).replace({"yes": "<b>x</b>"}).to_csv(
        folder / "t.csv"
    )
    plan = run_steps(
        write_config(folder, {NAME: {"path": "t.csv", "target": -1}}), until="write_page"
    )
    address = (outputs(plan, "write_page")[0] / "report.html").absolute().as_uri()
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=BROWSER, args=QUIET)
        page, events = browser.new_context(offline=True).new_page(), []
        page.on("request", lambda request: request.url == address or events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(str(error)))
        page.goto(address)
        yield page, events, outputs(plan, "write_tables")[0] / "tables"
        browser.close()


def test_sliders_numbers_equal_the_tables(opened):
    page, _, tables = opened
    summary, folds = (
        read_table(tables / f"{n}.csv").query("threshold == '0.5'") for n in ("summary", "metrics")
    )
    page.locator(".slider input").focus()
    page.keyboard.press("Home")
    for balance in ("0.3", "0.6", "1"):
        shown = page.locator(".step:visible output").all_inner_texts()
        counts = folds[folds["lambda"] == balance][["tp", "fn", "fp", "tn"]].sum() / 2
        rates = 100 * summary[summary["lambda"] == balance][["recall", "precision", "f1"]].iloc[0]
        assert list(map(float, shown)) == pytest.approx(
            [float(balance), *counts, *rates], abs=0.051
        )
        page.keyboard.press("ArrowRight")


def test_users_text_shows_as_text(opened):
    page = opened[0]
    assert f"{NAME} positive: <b>x</b>" == page.locator(".answer h3").inner_text()
    assert "<i>age</i>" in page.locator("main").text_content()
    assert page.locator("b, td i").count() == 0


def test_page_fits_a_phone_and_makes_no_request_or_error(opened):
    page, events, _ = opened
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert events == []
