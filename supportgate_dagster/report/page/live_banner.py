"""The report's account of what is live. The file has that of when it was written; the console renews it."""

from supportgate_dagster.home.layout import Home
from supportgate_dagster.release.live import LiveState
from supportgate_dagster.report.page.rendering import render

START, END = b"<!--live-->", b"<!--/live-->"


def with_live_banner(page: bytes, live: LiveState, home: Home) -> bytes:
    before, start, rest = page.partition(START)
    if start:
        after = rest.partition(END)[2]
    else:  # a report of an earlier version
        before, main, after = page.partition(b"<main>")
        before += main
    return before + render("live.html", home, live=live, is_served=True, is_replaced=False) + after
