"""Turns each declared asset into a Dagster asset, partitioned by brand."""

import json
import socket
from collections.abc import Mapping

import dagster as dg

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.defs.brand_asset import BrandAsset
from supportgate_dagster.defs.materialize import materialize
from supportgate_dagster.defs.metadata import describe
from supportgate_dagster.defs.queues import MODEL_QUEUE, queue_tag
from supportgate_dagster.defs.resources import HomeResource
from supportgate_dagster.defs.staleness import sources_version
from supportgate_dagster.defs.step_context import reporting_to
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.store.build import Build

SOURCES_TAG = ".dagster/supportgate_sources"  # the prefix hides a tag from the UI


def dagster_asset(
    asset: BrandAsset, brands: dg.StaticPartitionsDefinition, on_fleet: bool
) -> dg.AssetsDefinition:
    @dg.asset(
        name=asset.name,
        description=asset.description,
        deps=list(asset.deps),
        group_name=asset.group,
        code_version=asset.code_version,
        partitions_def=brands,
        op_tags=queue_tag(asset.heavy),
        pool=MODEL_QUEUE if on_fleet and asset.heavy else None,
    )
    def step(context: dg.AssetExecutionContext, home: HomeResource) -> dg.MaterializeResult[None]:
        with reporting_to(context.log):
            brand = home.brand(context.partition_key, context.run.run_id)
            _require_launchers_files(asset, brand, context.run.tags)
            output, manifest = materialize(asset, brand, context.run.run_id)
        if manifest is None:
            # Skipping the output would also skip the children that have other parents.
            return dg.MaterializeResult(metadata={"applies": False}, data_version=dg.DataVersion("none"))
        build = Build(brand.home.build_folder(brand.name))
        return dg.MaterializeResult(
            metadata=describe(asset.name, output, build) if output else None,
            data_version=dg.DataVersion(manifest.version),
        )

    return step


def _require_launchers_files(asset: BrandAsset, brand: Brand, tags: Mapping[str, str]) -> None:
    """A worker with an older copy of `brands/` must not build, let alone release, from it."""
    expected = json.loads(tags.get(SOURCES_TAG, "{}")).get(asset.name)
    if expected and not (asset.applies(brand) and sources_version(asset, brand) == expected):
        raise InputError(
            f"{asset.name} was not built: {brand.folder} on the worker {socket.gethostname()}, or its "
            "version of supportgate, differs from what the run was launched with. Update it and run again."
        )
