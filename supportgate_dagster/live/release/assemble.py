"""Gathers a brand's built assets into a candidate bundle."""

from datetime import UTC, datetime

import pandas as pd

from supportgate_dagster.agent.custom_rules import rules_version
from supportgate_dagster.agent.examples import FILE as EXAMPLES
from supportgate_dagster.agent.fit.learning import ALL_FOLDS, taught_file
from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.golden import load_taxonomy
from supportgate_dagster.live.release.bundle import ANSWERS, MODEL, TAUGHT, BundleSpec, write_bundle
from supportgate_dagster.storage.build import Build, Output
from supportgate_dagster.storage.files import list_files, write_atomically

# What the regression gate pairs with; evidence and drafts would only keep customers' text for longer.
KEPT_PREDICTIONS = ["id", "text", "intent", "confidence", "risk", "fit"]


def assemble_candidate(brand: Brand, build: Build) -> Output:
    index, gates, policy = build.manifest("vector_index"), build.facts("gates"), build.facts("policy")
    spec = BundleSpec(
        id=build.facts("replies")["release"],
        brand=brand.name,
        created_at=datetime.now(UTC),
        models=brand.settings.models.with_endpoints(),
        agent=brand.settings.agent,
        intents=load_taxonomy(build.table("taxonomy")) if build.has("taxonomy") else {},
        policy=Policy(**policy["policy"]),
        index=index.content if index else None,
        answers=build.facts("answers").get("indexed", False),
        fit=build.facts("lessons")["fit_weights"][ALL_FOLDS],
        approved=build.facts("lessons")["approved"],
        instructions=brand.instructions,
        drafter=brand.settings.systems.get(brand.settings.fronted or ""),
        rules=rules_version(brand.home.root),
        facts={
            "exchanges": build.facts("conversations").get("exchanges"),
            "passed": gates.get("passed", False),
            "verdict": gates.get("verdict"),
            "certificate": policy["certificate"],
        },
    )
    tables = {name: build.table(name) for name in ("bootstrap_metrics", "gates") if build.has(name)}
    if build.has("predictions"):
        contexts = build.table("golden_set", columns=["id", "context"])
        kept = build.table("predictions", columns=KEPT_PREDICTIONS).merge(contexts, on="id")
        tables["predictions"] = kept.merge(build.table("decisions", columns=["id", "escalate"]))
    folder = build.new_folder("candidate")
    write_bundle(folder, spec, build.file("classifier", MODEL) if spec.intents else None, tables)
    for name in list_files(source := build.folder("answers")) if spec.answers else ():
        write_atomically(folder / ANSWERS / name, (source / name).read_bytes())
    if ALL_FOLDS in build.facts("lessons")["taught"]:
        write_atomically(folder / TAUGHT, build.file("lessons", taught_file(ALL_FOLDS)))
    if build.facts("lessons")["examples"]:
        write_atomically(folder / EXAMPLES, build.file("lessons", EXAMPLES))
    summary = {
        "id": spec.id,
        "passed": spec.facts["passed"],
        "verdict": spec.facts["verdict"],
        "index": spec.index,
        **spec.models.model_dump(include={"encoder", "classifier", "drafter"}),
    }
    return Output(pd.DataFrame([summary]), facts=summary, folder=folder)
