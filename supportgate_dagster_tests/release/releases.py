"""Further releases of the demo, made without a run."""

import dataclasses
import shutil

from upath import UPath

from supportgate_dagster.release.bundle import SPEC, candidate_bundle
from supportgate_dagster.release.registry import Releases
from supportgate_dagster_tests.homes import BRAND

SENT = {"text": "my book will not download"}  # which no rule holds


def publish_copy(home, id_, automated=None, rules=None, **policy):
    """Release the latest build under another id, with another policy, figure or version of the rules."""
    bundle = candidate_bundle(home, BRAND)
    changes = {"id": id_, "policy": dataclasses.replace(bundle.spec.policy, only_earned=False, **policy)}
    spec = bundle.spec.model_copy(update=changes | {"rules": rules or bundle.spec.rules})
    folder = shutil.copytree(bundle.folder, home.root / "copies" / id_)
    (folder / SPEC).write_text(spec.model_dump_json())
    if automated is not None:
        metrics = bundle.table("bootstrap_metrics")
        metrics.loc[metrics.metric == "traffic_auto_rate", "value"] = automated
        metrics.to_parquet(folder / "bootstrap_metrics.parquet")
    Releases(home, BRAND).publish(dataclasses.replace(bundle, spec=spec, folder=UPath(folder)), keep=5)
