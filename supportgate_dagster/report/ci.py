"""A run's gates for a CI system: JUnit XML, and a Markdown summary."""

import re
from collections.abc import Mapping
from xml.etree import ElementTree

from supportgate_dagster.report.summary import headline, sections
from supportgate_dagster.storage.build import Build

COUNTED = {"tests": ".//testcase", "failures": ".//failure", "errors": ".//error", "skipped": ".//skipped"}


def junit_xml(builds: Mapping[str, Build], errors: Mapping[str, str] | None = None) -> str:
    """A suite for each brand and a case for each gate. Only what blocks a release is a failure.

    `errors` says why a brand's run did not finish; its gates, which are an earlier run's, are left out.
    """
    errors = errors or {}
    root = ElementTree.Element("testsuites", name="supportgate")
    for brand in dict.fromkeys([*builds, *errors]):
        suite = ElementTree.SubElement(root, "testsuite", name=brand)
        if brand in errors:
            _case(suite, "run", "error", errors[brand])
        elif (gates := builds[brand].optional("gates")) is None:
            _case(suite, "gates", "skipped", headline(builds[brand]))
        else:
            for gate in gates.itertuples():
                if gate.status == "passed":
                    _case(suite, gate.gate, None, gate.detail)
                elif gate.status == "off" or gate.blocking:
                    outcome = "skipped" if gate.status == "off" else "failure"
                    _case(suite, gate.gate, outcome, f"{gate.status}: {gate.detail}")
                else:
                    _case(suite, gate.gate, "skipped", f"warning: {gate.detail}")
    for element in (root, *root):
        element.attrib |= {count: str(len(element.findall(path))) for count, path in COUNTED.items()}
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode() + "\n"


def markdown_summary(
    builds: Mapping[str, Build], errors: Mapping[str, str] | None = None, trial: bool = False
) -> str:
    """Each brand's scorecard. `errors` is as for `junit_xml`."""
    errors, blocks = errors or {}, []
    for brand in dict.fromkeys([*builds, *errors]):
        if brand in errors:
            blocks += [f"## {_escape(brand)}: the run did not finish", _escape(errors[brand])]
            continue
        blocks.append(f"## {_escape(brand)}: {_escape(headline(builds[brand], trial))}")
        for section in sections(builds[brand]):
            blocks.append(f"### {_escape(section.title)}")
            if section.rows:
                header = section.header or [""] * len(section.rows[0])
                table = [header, ["---"] * len(header), *section.rows]
                blocks.append("\n".join(f"| {' | '.join(map(_escape, row))} |" for row in table))
            if section.sentences:
                blocks.append("\n".join(f"- {_escape(sentence)}" for sentence in section.sentences))
    return "\n\n".join(blocks) + "\n"


def _case(suite: ElementTree.Element, name: str, outcome: str | None, detail: str) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname=f"supportgate.{suite.get('name')}", name=name)
    if outcome:
        ElementTree.SubElement(case, outcome, message=_one_line(detail))
    ElementTree.SubElement(case, "system-out").text = _one_line(detail)


def _one_line(text: str) -> str:
    """XML cannot hold most control characters, even escaped, and a line break would end a table's row."""
    return "".join(character if character.isprintable() else " " for character in text)


def _escape(text: str) -> str:
    """Ids, intents and labellers' names come from people's files, and must not become markup or links."""
    return re.sub(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", _one_line(text))
