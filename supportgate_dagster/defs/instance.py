"""A home's Dagster instance, which the CLI and `dagster dev` share."""

from pathlib import Path

import dagster as dg
from filelock import FileLock

from supportgate_dagster.home.layout import Home
from supportgate_dagster.storage.files import write_atomically

SETTINGS = Path(__file__).with_name("dagster.yaml")


def prepare_instance(home: Home) -> Path:
    """The folder to use as DAGSTER_HOME. A `dagster.yaml` that is already there is left as it is."""
    if not (settings := home.dagster_folder / "dagster.yaml").exists():
        write_atomically(settings, SETTINGS.read_bytes())
    return home.dagster_folder


def open_instance(home: Home) -> dg.DagsterInstance:
    if home.trial:
        # A trial's materializations are not the brand's assets, so they stay out of the lineage graph.
        return dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}})
    with FileLock(home.lock_file(".instance")):  # two first runs would both create its tables
        instance = dg.DagsterInstance.from_config(str(prepare_instance(home)))
        instance.get_runs(limit=1)
        instance.all_asset_keys()
    return instance
