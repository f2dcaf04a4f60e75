"""A help centre given by its sitemap, on a server of the test's own."""

import gzip
import threading
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from supportgate_dagster.app.project.api import Project
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.home.answers import answers_digest, brand_answers, fetch_sites

THINGS = ("cup", "jug", "pot", "pan")
TEXTS = {f"a/{thing}": f"Wash the {thing}." for thing in THINGS}


def page(text, title="Washing"):
    return 200, {}, f"<nav>Home</nav><main><h1>{title}</h1><p>{text}</p></main>".encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.answers.get(self.path, (404, {}, b""))
        etag = f'"{zlib.crc32(body)}"'
        if status == 200 and self.headers["If-None-Match"] == etag:
            status, body = 304, b""
        self.server.asked[self.path] = status
        self.send_response(status)
        for name, value in ({"Content-Length": len(body), "ETag": etag} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Site(HTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.asked, self.project = f"http://127.0.0.1:{self.server_port}", {}, Project(home)
        index = f"<sitemapindex><sitemap><loc>{self.url}/pages.xml.gz</loc></sitemap></sitemapindex>"
        self.answers = {f"/{name}": page(text) for name, text in TEXTS.items()}
        self.answers["/sitemap.xml"] = 200, {}, index.encode()
        self.lists(TEXTS)

    def lists(self, names, day="2026-01-01"):
        entries = "".join(
            f"<url><loc>{self.url}/{name}</loc><lastmod>{day}</lastmod></url>" for name in names
        )
        xml = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
        self.answers["/pages.xml.gz"] = 200, {}, gzip.compress(xml.encode())

    def add(self, path="/sitemap.xml"):
        self.project.add("kite", answers=self.url + path)
        self.asked.clear()
        return self.project.home.brand("kite")


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def texts(brand):
    return {answer.id: answer.text for answer in brand_answers(brand)}


def test_pages_are_read_from_their_copies_without_the_network(site):
    brand = site.add()
    assert texts(brand) == TEXTS and answers_digest(brand) and not site.asked
    assert {(each.url, each.updated_at) for each in brand_answers(brand)} == {
        (f"{site.url}/{name}", "2026-01-01") for name in TEXTS
    }


def test_only_what_changed_is_fetched(site):
    brand = site.add()
    digest = answers_digest(brand)
    fetch_sites(brand)
    assert not any(path.startswith("/a/") for path in site.asked) and answers_digest(brand) == digest
    site.answers["/a/cup"] = page("Dry it.")
    site.lists(TEXTS, "2026-02-02")
    fetch_sites(brand)
    assert [site.asked[f"/{name}"] for name in TEXTS] == [200, 304, 304, 304]
    assert texts(brand) == TEXTS | {"a/cup": "Dry it."}


@pytest.mark.parametrize(
    "fault",
    [
        (503, {}, b""),
        (404, {}, b""),
        (403, {}, b""),
        (200, {}, b""),
        page("We are back soon."),
        (200, {"Content-Length": 999}, b"<p>Wash th"),
        (302, {"Location": "/sitemap.xml"}, b""),
    ],
)
@pytest.mark.parametrize("where", ["/pages.xml.gz", "/a/", "/"])
def test_a_site_at_fault_changes_no_answer(site, fault, where):
    brand = site.add()
    site.lists(TEXTS, "2026-02-02")
    site.answers |= {path: fault for path in site.answers if path.startswith(where)}
    fetch_sites(brand)
    assert texts(brand) == TEXTS


@pytest.mark.parametrize("answer", [(404, {}, b""), (410, {}, b""), (301, {"Location": "/a/jug"}, b"")])
def test_a_page_that_is_gone_is_withdrawn_but_not_one_that_is_only_unlisted(site, answer):
    brand = site.add()
    site.lists(["a/jug", "a/pot"])
    site.answers["/a/cup"] = answer
    fetch_sites(brand)
    assert set(texts(brand)) == {"a/jug", "a/pot", "a/pan"}


def test_robots_other_sites_and_large_pages_are_left_alone_and_named(site, caplog):
    elsewhere = f"http://localhost:{site.server_port}/elsewhere"  # this server, under another name
    site.answers["/robots.txt"] = 200, {}, b"User-agent: *\nDisallow: /*/cup$"
    site.answers["/a/jug"] = 301, {"Location": elsewhere}, b""
    site.answers["/a/pot"] = page("x" * 6_000_000)
    site.project.add("kite", answers=f"{site.url}/sitemap.xml")
    assert set(texts(site.project.home.brand("kite"))) == {"a/pan"}
    assert not {"/a/cup", "/elsewhere"} & set(site.asked)
    assert all(cause in caplog.text for cause in ("robots.txt", "another site", "over 5 MB"))


def test_an_address_that_is_no_sitemap_is_refused_with_advice(site):
    with pytest.raises(InputError, match=r"not a whole XML sitemap; try .*/sitemap\.xml"):
        site.add("/a/cup")
    assert site.project.home.brand_names() == []
