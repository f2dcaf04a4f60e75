"""Real Chromium. A script error, a blocked resource or a request to another host fails the test."""

import pytest

from supportgate_dagster_tests.chromium import PATIENCE_MS
from supportgate_dagster_tests.console.servers import serving


@pytest.fixture
def page(chromium):
    faults = []

    def watch(message):
        # A refusal, such as "no release yet", is logged too, and is the page's to explain.
        if message.type == "error" and "status of 4" not in message.text:
            faults.append(message.text)

    def stay_on_loopback(route):
        faults.append(route.request.url)
        route.abort()

    with chromium.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        context.route(lambda url: not url.startswith("http://127.0.0.1:"), stay_on_loopback)
        page = context.new_page()
        page.on("console", watch)
        page.on("pageerror", lambda error: faults.append(str(error)))
        yield page
    assert not faults


@pytest.fixture
def url(home):
    with serving(home) as (address, _):
        yield address
