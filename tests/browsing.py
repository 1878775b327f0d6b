"""Fixtures that open pages in a real browser."""

import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable and not os.environ.get("CI"):
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="module")
def tab(browser):
    """One for all of a file's tests, since opening it takes longer than most of them."""
    tab, faults = browser.new_page(offline=True), []
    tab.set_default_timeout(20_000)
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    return tab, faults


@pytest.fixture
def page(tab):
    """A tab in which a script error, a dialog, a blocked load or a request for anything but a page fails."""
    page, faults = tab
    faults.clear()
    page.goto("about:blank")
    page.set_viewport_size({"width": 1280, "height": 720})
    yield page
    assert faults == []
