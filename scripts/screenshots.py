"""Renews the pictures in docs/images from a built demo: `python -m scripts.screenshots [HOME]`.

It needs `chromium` on PATH. It works on a copy of the home, in which it says yes to some of the trial's
replies so that the bound has moved. Dagster's picture, staleness.png, is taken by hand.
"""

import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, ViewportSize, sync_playwright

from supportgate_dagster.home.brand import Home

IMAGES = Path(__file__).parents[1] / "docs" / "images"
BRAND, REVIEWS = "fernhollow", 50
WINDOW = ViewportSize(width=1280, height=860)


def photograph(page: Page, url: str) -> None:
    def show(path: str, ready: str, name: str) -> None:
        page.goto(f"{url}/{path}")
        page.wait_for_selector(ready)
        page.wait_for_timeout(1000)  # for what fills itself in
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=IMAGES / f"{name}.png")

    show(f"reports/{BRAND}", "#verdict", "report")
    reviews = f"{url}/console/brands/{BRAND}/reviews"
    for _ in range(REVIEWS):
        reply = page.request.post(f"{reviews}/next", data={"name": "Ada"}).json()["item"]
        page.request.post(reviews, data={"name": "Ada", "key": reply["key"], "ok": True})
    show(f"#/{BRAND}/overview", ".trial-picture", "overview")
    page.evaluate("localStorage.setItem('name', 'Ada')")
    show(f"#/{BRAND}/review", ".bubble.agent", "console")


def main(home: Home) -> None:
    if not home.brand(BRAND).build.has("report"):
        sys.exit(f"{home.root} has no built {BRAND}. Run `make run` first.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        copy = shutil.copytree(home.root, Path(scratch) / "data")
        command = [sys.executable, "-m", "supportgate_dagster", "serve", "--no-auto-run", "--port", str(port)]
        with subprocess.Popen([*command, "--home", copy], stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr is not None
                print(server.stderr.readline(), end="")  # which it writes once it listens
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                photograph(browser.new_page(viewport=WINDOW), f"http://127.0.0.1:{port}")
            finally:
                server.terminate()


if __name__ == "__main__":
    main(Home.locate(*sys.argv[1:2]))
