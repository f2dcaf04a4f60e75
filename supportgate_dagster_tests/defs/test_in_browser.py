"""Dagster's own UI, under `supportgate dev`."""

import socket

import pytest
from playwright.sync_api import expect

from supportgate_dagster_tests.homes import BRAND, run
from supportgate_dagster_tests.processes import eventually, free_port, post, started


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.browser
def test_the_reports_link_opens_it_and_the_console_ends_with_dagster(chromium, home, monkeypatch):
    port, console = free_port(), free_port()
    monkeypatch.setenv("SUPPORTGATE_CONSOLE_URL", f"http://127.0.0.1:{console}")
    (home.build_folder(BRAND) / "report.html").unlink()
    assert run(home, BRAND).exit_code == 0
    with started("dev", "--port", port, "--home", home.root) as dev:
        eventually(
            lambda: post(f"http://127.0.0.1:{port}/graphql", {"query": "{ assetNodes { id } }"})["data"][
                "assetNodes"
            ]
        )
        page = chromium.new_page()
        page.set_default_timeout(120_000)
        page.goto(f"http://127.0.0.1:{port}/assets/report?view=partitions&partition={BRAND}")
        with page.expect_popup() as opened:
            page.locator(f'a[href="http://127.0.0.1:{console}/reports/{BRAND}"]').first.click()
        expect(opened.value.locator("body")).to_contain_text("Go only with a person checking")
        page.context.close()
        dev.kill()  # Dagster alone, which then has no chance to stop anything
        assert eventually(lambda: is_closed(console))
