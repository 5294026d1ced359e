"""Chromium against a real `giuria serve`. Every window fails its test if a page misbehaves."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from .window import Window

_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="package")
def chromium():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def window(chromium):
    """Opens a window with cookies of its own. Options are those of Playwright's `new_context`."""
    opened = []

    def open_window(server, person=None, **options):
        opened.append(Window(chromium, server.url, person, **options))
        return opened[-1]

    yield open_window
    for one in opened:
        one.page.context.close()
    assert [fault for one in opened for fault in one.faults] == []
