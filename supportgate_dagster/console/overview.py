"""Where a brand stands and what to do next, read from its build and its files."""

from dataclasses import asdict
from typing import Any

from supportgate_dagster.console.context import build_of
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.project.api import Project
from supportgate_dagster.release.registry import Releases
from supportgate_dagster.report.findings import Findings
from supportgate_dagster.report.summary import sections
from supportgate_dagster.report.verdict import Verdict, verdict

NOT_BUILT = Verdict("Not measured yet", "plain", "not released: it has not been run yet", [])


def brand_overview(brand: Brand) -> dict[str, Any]:
    """A file that cannot be read is named in `problem`: what was built from it is still worth seeing."""
    build, listing = build_of(brand), Releases(brand.home, brand.name).listing()
    gates = build.facts("gates")
    found = {
        "verdict": asdict(verdict(Findings(build)) if build.root.exists() else NOT_BUILT),
        "release": listing.current,
        "pinned": listing.pinned is not None,
        "report": build.has("report"),
        "exchanges": build.facts("conversations").get("exchanges"),
    }
    try:
        labelled = int(brand.labels.intent.notna().sum())
        # A build that its gates stopped has no release, and running it again would not change that.
        outdated = [
            state
            for state in Project(brand.home).status(brand.name)
            if state["state"] != "fresh" and (state["asset"] != "release" or gates.get("passed"))
        ]
        return found | {
            "intents": len(brand.taxonomy),
            "labelled": labelled,
            "outdated": outdated,
            "steps": _steps(brand, outdated),
        }
    except SupportgateError as error:
        return found | {"problem": str(error), "outdated": [], "steps": []}


def scorecard_of(brand: Brand) -> list[dict[str, Any]]:
    """The sections that `supportgate run` prints."""
    return [asdict(section) for section in sections(build_of(brand))]


def _steps(brand: Brand, outdated: list[dict[str, Any]]) -> list[dict[str, str]]:
    build, steps = build_of(brand), []

    def add(text: str, page: str = "", action: str = "") -> None:
        steps.append({"text": text, "page": page, "action": action})

    if build.has("clusters") and not brand.has_intents:
        add("Name the intents, starting from the clusters of the history.", "intents", "Name intents")
    sample = build.optional("golden_set", "to_label")
    if brand.has_intents and sample is not None:
        done = brand.labels.id[brand.labels.intent.notna()]
        if left := int((~sample.id.isin(done)).sum()):
            add(f"Label the sample: {left:,} to go.", "label", "Label")
    if outdated:
        add(
            f"The build is behind the brand's files. Bring it up to date with `supportgate run {brand.name}`."
        )
    if build.facts("label_audit").get("suspects"):
        add("The label audit doubts some labels. Read them again.", "label/reread", "Reread")
    if build.has("judge_scores") and build.facts("judge_validity").get("status") == "unchecked":
        add("The judge has not been checked against people. Rate some replies.", "rate", "Rate")
    return steps
