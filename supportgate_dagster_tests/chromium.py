"""Real Chromium, for the tests of the report and of the console."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium")
    assert path, "The browser tests need `chromium` on PATH."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
