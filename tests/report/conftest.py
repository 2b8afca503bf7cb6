import shutil

import pytest

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def show():
    """Opens a file in a real browser with no network. It must ask for none, and not fail."""
    if BROWSER is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=BROWSER, args=QUIET)
        page, events = browser.new_context(offline=True).new_page(), []
        page.set_default_timeout(15_000)
        page.on(
            "request",
            lambda request: (
                request.url.startswith(("file:", "data:")) or events.append(request.url)
            ),
        )
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(str(error)))

        def opened(file, width=1000):
            page.emulate_media(media="screen")
            page.set_viewport_size({"width": width, "height": 800})
            page.goto("about:blank")
            page.goto(file.absolute().as_uri())
            return page

        yield opened
        browser.close()
    assert events == []
