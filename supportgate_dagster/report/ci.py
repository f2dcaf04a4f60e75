"""A run for a CI system: what fails it beyond its gates, JUnit XML, and a Markdown summary."""

import re
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

from supportgate_dagster.core.personal_data import mask
from supportgate_dagster.evaluation.gates.systems import scenario_summary
from supportgate_dagster.report.figures import one_line
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.summary import gate_label, summarize, system_headline, system_sections
from supportgate_dagster.report.verdict import verdict
from supportgate_dagster.storage.build import Build
from supportgate_dagster.systems.answers import AGENT
from supportgate_dagster.trials.verdicts import GO

COUNTED = {"tests": ".//testcase", "failures": ".//failure", "errors": ".//error", "skipped": ".//skipped"}
# Punctuation, an underscore that is not inside a word, and what GitHub would turn into a link or an emoji.
MARKUP = re.compile(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=[\w/+-])|(?<=[wW]{3})\.")

MOST_SHOWN = 100  # failures in a summary, which GitHub limits to 1 MB. The XML has them all
SHOWN_CHARS = 1500

Case = tuple[str, str | None, str]  # name; failure, error, skipped or None for a pass; why, in lines


def unmet_demands(build: Build, system: str | None, require: str | None) -> list[Case]:
    """What fails a run although no gate has stopped a release, and no verdict is `no_go`."""
    found, cases = Findings(build), list[Case]()
    for name in _gated(found, system):
        played = found.own("scenarios", system=name)
        is_told = name == AGENT and found.has_agent_verdict  # by its gate
        if len(played) and not is_told and (played.status != "passed").any():
            cases.append((f"{name}: scenarios", "failure", f"{name}: {scenario_summary(played)}"))
    return cases + _required(found, system, require)


def _required(found: Findings, system: str | None, require: str | None) -> list[Case]:
    played = found.own("scenarios", system=system or "")
    if system and found.facts("reply_checks").get(system) == 0 and played.empty:
        return [
            (f"{system}: asked", "failure", f"{system} was asked nothing. Give it messages or a scenario.")
        ]
    rows = {name: found.verdicts.get(name) for name in _gated(found, system)} if require else {}
    return [
        (
            f"{name}: require go",
            "failure",
            f"A go is required, and {name} "
            + (f"is {row['verdict']}. {row['reason']}" if row else "has no verdict."),
        )
        for name, row in rows.items()
        if row is None or row["verdict"] != GO
    ]


def _gated(found: Findings, system: str | None) -> list[str]:
    """The systems by which the run exits."""
    return [system] if system else [AGENT] if AGENT in found.verdicts else [*found.verdicts] or [AGENT]


def junit_xml(
    builds: Mapping[str, Build],
    errors: Mapping[str, str] | None = None,
    system: str | None = None,
    require: str | None = None,
) -> str:
    """A suite for each brand and a case for each gate, scenario and failed reply.

    `errors` says why a brand's run did not finish; its gates, which are an earlier run's, are left out.
    """
    errors = errors or {}
    root = ElementTree.Element("testsuites", name="supportgate")
    for brand in dict.fromkeys([*builds, *errors]):
        suite = ElementTree.SubElement(root, "testsuite", name=brand)
        cases: list[Case] = [("run", "error", errors[brand])] if brand in errors else []
        if not cases:
            found = Findings(builds[brand])
            cases = [*_cases(found, system), *_required(found, system, require), *_details(found, system)]
        for name, outcome, detail in cases:
            lines = [one_line(line) for line in detail.split("\n")]
            case = ElementTree.SubElement(
                suite, "testcase", classname=f"supportgate.{brand}", name=one_line(name)
            )
            if outcome:
                ElementTree.SubElement(case, outcome, message=" ".join(lines)).text = "\n".join(lines)
            ElementTree.SubElement(case, "system-out").text = " ".join(lines)
    for element in (root, *root):
        element.attrib |= {count: str(len(element.findall(path))) for count, path in COUNTED.items()}
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def _cases(found: Findings, system: str | None) -> Iterator[Case]:
    if system or (found.verdicts.keys() - {AGENT} and not found.has_agent_verdict):
        for name in [system] if system else found.verdicts:
            row = found.verdicts[name]
            yield name, "failure" if row["verdict"] == "no_go" else None, f"{row['verdict']}: {row['reason']}"
        return
    for gate in found.table("gates").itertuples():
        marks = f" ({gate.note})" if gate.note else ""
        if gate.status == "passed":
            yield gate.gate, None, gate.detail + marks
        elif gate.blocking and gate.status != "off":
            yield gate.gate, "failure", f"{gate.status}: {gate.detail}{marks}"
        else:
            yield gate.gate, "skipped", f"{gate_label(gate)}: {gate.detail}{marks}"
    if diagnosis := found.facts("diagnosis_gate"):
        outcome = None if diagnosis["verdict"] == "go" else "skipped"
        yield "diagnosis_gate", outcome, f"{diagnosis['verdict']}: {diagnosis['detail']}"
    elif not found.has_agent_verdict:
        yield "gates", "skipped", verdict(found).headline


def _details(found: Findings, system: str | None) -> Iterator[Case]:
    """Each scenario, and each failed reply beside the old one. A customer's message is named by its id."""
    for name in _gated(found, system):
        for row in found.own("scenarios", system=name).fillna({"transcript": ""}).itertuples():
            title = f"{name}: scenario {row.scenario}"
            if row.status == "passed":
                yield title, None, f"passed in {row.passed} of {row.runs} runs"
            else:
                yield (
                    title,
                    "failure",
                    mask(f"{row.status}: {one_line(row.detail)}\n{row.transcript}".strip()),
                )
        for row in found.own("reply_checks", system=name).fillna("").itertuples():
            old = "Approved answer" if row.check == "contradiction" else "Old"
            lines = [row.why, row.old and f"{old}: {row.old}", row.reply and f"New: {row.reply}"]
            detail = "\n".join(mask(one_line(line))[:SHOWN_CHARS] for line in lines if line)
            yield f"{name}: {row.check} in the reply to {row.id}", "failure", detail


def failures(found: Findings, system: str | None) -> list[tuple[str, list[str]]]:
    """The title and the lines of each failed scenario and reply."""
    return [(title, detail.split("\n")) for title, outcome, detail in _details(found, system) if outcome]


def markdown_summary(
    builds: Mapping[str, Build],
    errors: Mapping[str, str] | None = None,
    subset: bool = False,
    system: str | None = None,
    require: str | None = None,
) -> str:
    """Each brand's scorecard. `errors` is as for `junit_xml`."""
    errors = errors or {}
    return "\n".join(
        f"## {_escape(brand)}: the run did not finish\n\n{_escape(errors[brand])}\n"
        if brand in errors
        else markdown(Findings(builds[brand], subset), system, require)
        for brand in dict.fromkeys([*builds, *errors])
    )


def markdown(found: Findings, system: str | None = None, require: str | None = None) -> str:
    headline = system_headline(found, system) if system else f"{found.brand}: {verdict(found).headline}"
    blocks = [f"## {_escape(headline)}", *(_prose(why) for _, _, why in _required(found, system, require))]
    for section in system_sections(found, system) if system else summarize(found):
        if section.quoted:  # this goes to pull requests and CI logs, where customers' words do not belong
            continue
        blocks.append(f"### {_escape(section.title)}")
        if section.rows:
            header = section.header or [""] * len(section.rows[0])
            table = [header, ["---"] * len(header), *section.rows]
            blocks.append("\n".join(f"| {' | '.join(map(_prose, row))} |" for row in table))
        if section.sentences:
            blocks.append("\n".join(f"- {_prose(sentence)}" for sentence in section.sentences))
    for name in _gated(found, system):
        if len(played := found.own("scenarios", system=name)):
            blocks += [f"### Scenarios of {_escape(name)}", _prose(scenario_summary(played))]
    failed = failures(found, system)
    for title, lines in failed[:MOST_SHOWN]:
        blocks += [f"### {_escape(title)}", "\n".join(f"- {_escape(line)}" for line in lines)]
    if len(failed) > MOST_SHOWN:
        blocks.append(f"{len(failed) - MOST_SHOWN:,} more failures are in the JUnit file.")
    return "\n\n".join(blocks) + "\n"


def _prose(text: str) -> str:
    """Keeps `commands` as code. Only plain characters make one, so a code span can hold no markup."""
    pieces = re.split(r"""(`[\w ./="-]+`)""", one_line(text))
    return "".join(piece if place % 2 else _escape(piece) for place, piece in enumerate(pieces))


def _escape(text: str) -> str:
    """Ids, intents and labellers' names come from people's files, and must not become markup or links."""
    return MARKUP.sub(r"\\\g<0>", one_line(text))
