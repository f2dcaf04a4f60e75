from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from supportgate_dagster.report.ci import junit_xml, markdown_summary
from supportgate_dagster_tests.homes import run, set_key
from supportgate_dagster_tests.report.brands import MARKUP, Page, build_report, page_of


def outcomes(suite):
    return {case.get("name"): case[0].tag.replace("system-out", "passed") for case in suite}


def as_github_shows(markdown):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown).encode())


@pytest.mark.slow
def test_a_failed_gate_fails_the_run_and_its_case_and_still_gets_a_report(own_home, tmp_path):
    set_key(own_home, "awkward", "thresholds.toml", "gates.min_intent_macro_f1", 1.0)
    result = run(own_home, "awkward", "--junit", tmp_path / "gates.xml", "--summary", tmp_path / "gates.md")
    assert result.exit_code == 1, result.output

    [suite] = ElementTree.parse(tmp_path / "gates.xml").getroot()
    found = outcomes(suite)
    assert found["min_intent_macro_f1"] == "failure"
    assert found["valid_labels"] == "passed"
    assert found["unsafe_rate"] == found["certificate"] == "skipped"  # a warning, and a gate that is off
    assert (suite.get("tests"), suite.get("errors")) == (str(len(found)), "0")
    assert int(suite.get("failures")) == list(found.values()).count("failure")
    assert "(provisional)" in suite.find("*[@name='min_intent_macro_f1']/failure").get("message")

    build = build_report(own_home, "awkward")
    assert "No-go not released: min_intent_macro_f1 failed" in page_of(build).text
    assert (tmp_path / "gates.md").read_bytes() == build.file("report", "md")
    assert result.stdout.split()[-1] == str(build.path("report", "html"))


def test_an_unfinished_run_shows_its_error_and_not_the_earlier_gates(built):
    builds = {"awkward": built("awkward"), "empty": built("empty")}
    errors = {"awkward": f"row 3: {MARKUP}\x00\ufffe"}
    root = ElementTree.fromstring(junit_xml(builds, errors).encode())
    assert [outcomes(suite) for suite in root] == [{"run": "error"}, {"gates": "skipped"}]
    assert MARKUP in root.find(".//error").get("message")

    shown = as_github_shows(markdown_summary(builds, errors)).text
    assert f"awkward: the run did not finish row 3: {MARKUP}" in shown
    assert "macro-F1" not in shown


def test_markdown_keeps_text_from_files_as_text(built):
    page = as_github_shows(markdown_summary({"awkward": built("awkward")}))
    assert MARKUP in page.text
    assert {tag for tag, _ in page.tags} == {
        "h2",
        "h3",
        "ul",
        "li",
        "code",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }


def test_the_ci_files_hold_no_message(built):
    builds = {"awkward": built("awkward")}
    written = junit_xml(builds) + markdown_summary(builds)
    assert not [text for text in built("awkward").table("golden_set").text[1:] if text in written]
