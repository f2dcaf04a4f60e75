"""What a person does on several pages."""

from supportgate_dagster_tests.homes import BRAND

PAGES = ("Overview", "Review", "Answers", "Live", "Try it", "Label", "Rate", "Intents", "Lab")


def open_as(page, url, path, name="Ada", brand=BRAND):
    page.context.add_init_script(f"try {{ localStorage.setItem('name', {name!r}) }} catch {{}}")
    page.goto(f"{url}/#/{brand}/{path}")
    page.wait_for_selector("main:not([aria-busy]) h1")


def go_to(page, name):
    """Through the navigation, which keeps the engineer's pages in a menu."""
    pages = page.get_by_label("Pages")
    if name not in PAGES[:4]:
        pages.get_by_text("Tools").click()
    pages.get_by_role("link", name=name, exact=True).click()


def open_details(page):
    """The Overview's. They stay open in that tab."""
    if (details := page.locator("main:not([aria-busy]) .details")).get_attribute("open") is None:
        details.locator("> summary").click()


def lose_next_response(page, path):
    """The server does the work, and the page never hears of it."""

    def lose(route):
        route.fetch()
        route.abort("connectionreset")

    page.route(f"**/{path}", lose, times=1)
